"""The entities that turn to face something, and the order in which they must."""

from typing import NamedTuple

import numpy as np

from engine.components.look_at import LookAt
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.motion.arrays import Array
from engine.motion.frames import AXIS_TURNS
from engine.storage.nodes import Nodes, Subtree
from engine.storage.table import KeyedTable


class Wave(NamedTuple):
    """Look-ats that can turn at once. `nodes`, `parents` and `targets` are node rows, or -1."""

    rows: Array
    nodes: Array
    parents: Array
    targets: Array
    below: Subtree


class LookAts(KeyedTable):
    """Each has a `target` entity, or 0 and a (3,) `point`; a (3,) `up`; and a (4,) `turn`."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.add_column("target", np.int64)
        self.add_column("point", np.float64, (3,))
        self.add_column("up", np.float64, (3,))
        self.add_column("turn", np.float64, (4,))
        self._store, self._nodes = store, store[Nodes]
        self._waves: list[Wave] = []
        self._planned: tuple[object, int] = (None, -1)

    def pack(self, records: list[Record]) -> None:
        if not (records := self.keep(records, [LookAt in record.parts for record in records])):
            return
        rows = self.ensure([record.handle for record in records])
        look_ats = [record.parts[LookAt] for record in records]
        targets = np.array([x.target if isinstance(x.target, int) else 0 for x in look_ats])
        points = [(0, 0, 0) if isinstance(x.target, int) else x.target for x in look_ats]
        new = np.flatnonzero(self["target"][rows] != targets)
        self["target"][rows], self["point"][:, rows] = targets, np.array(points).T
        self["up"][:, rows] = np.array([each.up for each in look_ats]).T
        self["turn"][:, rows] = np.array([AXIS_TURNS[each.forward] for each in look_ats]).T
        if len(new):
            self._planned = (None, -1)
            for each in new[(self._nodes.rows_of_entities(targets[new]) < 0) & (targets[new] > 0)]:
                self._store.warnings.append(
                    f"the LookAt of {self._store.registry.describe(records[each].entity)} does "
                    f"nothing: its target, entity {targets[each]}, is not in this scene or has no "
                    "place"
                )

    def waves(self) -> list[Wave]:
        """Each look-at comes after those that move it or its target, circles apart."""
        levels = self._nodes.levels()
        if self._planned[0] is not levels or self._planned[1] != self.version:
            self._waves, self._planned = self._plan_waves(), (levels, self.version)
        return self._waves

    def _plan_waves(self) -> list[Wave]:
        nodes, parents = self._nodes, self._nodes.parent_rows()
        own, targets = nodes.rows(self["handle"]), nodes.rows_of_entities(self["target"])
        # For each node, the look-at that moves it. The last entries answer for -1.
        nearest = np.append(nodes.nearest_above(own), -1)
        mover = np.append(nearest[parents], -1)
        target_movers = np.where(mover[targets] == np.arange(self.count), -1, mover[targets])
        done = np.append(np.zeros(self.count, bool), True)
        waves, waiting = [], np.arange(self.count)
        while len(waiting):
            placed = done[mover[own[waiting]]]
            ready = placed & done[target_movers[waiting]]
            if not ready.any():
                ready = placed & np.isin(own[waiting], parents)
            rows, waiting = waiting[ready], waiting[~ready]
            done[rows], turning = True, own[rows]
            waves.append(
                Wave(rows, turning, parents[turning], targets[rows], nodes.subtree(turning))
            )
        return waves
