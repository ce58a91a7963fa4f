"""The entities that turn to face something, and the order in which they must."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.components.look_at import LookAt
from engine.motion.arrays import Array
from engine.motion.frames import AXIS_TURNS
from engine.storage.nodes import Nodes
from engine.storage.table import KeyedTable

NO_TARGET = -1


class Wave(NamedTuple):
    """Look-ats that can turn at once. `nodes`, `parents` and `targets` are node rows, or -1."""

    rows: Array
    nodes: Array
    parents: Array
    targets: Array
    has_children: bool


class LookAts(KeyedTable):
    def __init__(self, nodes: Nodes) -> None:
        super().__init__()
        # The target as given, or 0 for a point; then its handle, while it lives.
        self.add_column("entity", np.int64)
        self.add_column("target", np.intp)
        self.add_column("point", np.float64, (3,))
        self.add_column("up", np.float64, (3,))
        self.add_column("axis_turn", np.float64, (4,))
        # The rotation to fall back on, unless an earlier stage writes one at every tick.
        self.add_column("rest", np.float32, (4,))
        self.add_column("animated", bool)
        self._nodes = nodes
        self._waves: list[Wave] = []
        self._planned_for: object = None

    def aim(
        self,
        handles: Sequence[int],
        look_ats: Sequence[LookAt],
        targets: Sequence[int],
        animated: Sequence[bool],
    ) -> Array:
        """Add or update entities now in their rest pose. Returns which have a new target."""
        rows = self.ensure(handles)
        entities = [each.target if isinstance(each.target, int) else 0 for each in look_ats]
        points = [(0, 0, 0) if isinstance(each.target, int) else each.target for each in look_ats]
        retargeted: Array = self["entity"][rows] != entities
        self["entity"][rows], self["target"][rows] = entities, targets
        self["point"][:, rows] = np.array(points).T
        self["up"][:, rows] = np.array([each.up for each in look_ats]).T
        self["axis_turn"][:, rows] = np.array([AXIS_TURNS[each.forward] for each in look_ats]).T
        self["rest"][:, rows] = self._nodes["rotation"][:, self._nodes.rows(handles)]
        self["animated"][rows] = animated
        self._planned_for = None
        return retargeted

    def lose_targets(self, handles: Array) -> None:
        """Stop watching deleted entities, before their handles go to new ones."""
        if self.count and (lost := np.isin(self["target"], handles)).any():
            self["target"][lost] = NO_TARGET
            self._nodes.changed.add("rotation")
            self._planned_for = None

    def waves(self) -> list[Wave]:
        """Each look-at comes after those that move it or its target, circles apart."""
        # The nodes make a new list of steps whenever their rows or parents change.
        steps = self._nodes.steps()
        planned = self._planned_for
        if not isinstance(planned, tuple) or planned[0] is not steps or planned[1] != self.version:
            self._waves, self._planned_for = self._plan_waves(), (steps, self.version)
        return self._waves

    def _plan_waves(self) -> list[Wave]:
        nodes, parents = self._nodes, self._nodes.parent_rows()
        own = nodes.rows(self["handle"])
        targets = np.where(self["target"] == NO_TARGET, -1, nodes.rows(self["target"]))
        # These arrays have one entry more than there are nodes, which answers for row -1.
        done = np.ones(nodes.count + 1, bool)
        done[own] = False
        is_parent = np.zeros_like(done)
        is_parent[parents] = True
        # Each node's nearest ancestor that looks at something, by pointer doubling.
        mover = np.append(parents, -1)
        while (climbing := done[mover] & (mover >= 0)).any():
            mover[climbing] = mover[mover[climbing]]
        target_movers = np.where(mover[targets] == own, -1, mover[targets])

        waves, waiting = [], np.arange(self.count)
        while len(waiting):
            placed = done[mover[own[waiting]]]
            ready = placed & done[target_movers[waiting]]
            if not ready.any():
                ready = placed & is_parent[own[waiting]]
            rows, waiting = waiting[ready], waiting[~ready]
            turning = own[rows]
            done[turning] = True
            has_children = bool(is_parent[turning].any())
            waves.append(Wave(rows, turning, parents[turning], targets[rows], has_children))
        return waves
