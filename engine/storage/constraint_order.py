"""The order in which constraints are solved, which is kept until the structure changes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.ecs.records import Record
from engine.ecs.store import Packed, Store
from engine.kernels.rows import Index, Rows, as_index, as_rows
from engine.kernels.transforms import Subtree
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes
from engine.storage.constraints import ConstraintTable, Follows, Limbs, LookAts
from engine.storage.nodes import Nodes


class Batch(NamedTuple):
    """Constraints of one table that are solved by one call."""

    table: ConstraintTable
    rows: Index
    joints: Array
    """(joints, n) node rows: a parent or -1, then those from the first that moves to its own."""
    moved: Rows
    """The nodes that they write to, joint by joint."""
    targets: dict[str, Array]
    """For each field in which any of them names an entity, the node rows, or -1."""


class Wave(NamedTuple):
    """Constraints that do not depend on one another, and the nodes that they move."""

    batches: list[Batch]
    below: Subtree


class ConstraintOrder(Packed):
    """Each constraint comes after those that move it or its targets, circles apart.

    Of those that begin at one node, a Follow comes first, then a LookAt, then IKs.
    """

    def __init__(self, store: Store) -> None:
        self._nodes = store[Nodes]
        self._tables = store[Follows], store[LookAts], store[Limbs]
        self._waves: list[Wave] = []
        self._planned: tuple[object, list[int]] = None, []
        self._turned: set[int] | None = None
        store[Attributes].constrained = self.constrained

    def waves(self) -> list[Wave]:
        if not any(table.count for table in self._tables):
            self._planned, self._waves, self._turned = (None, []), [], None
            return self._waves
        levels, versions = self._nodes.levels(), [table.version for table in self._tables]
        if self._planned[0] is not levels or self._planned[1] != versions:
            self._waves, self._planned, self._turned = self._plan(), (levels, versions), None
        return self._waves

    def constrained(self, record: Record) -> list[str]:
        """The attributes of an entity that its own constraints, or IKs below it, write."""
        if not (waves := self.waves()):
            return []
        follows, look_ats, limbs = self._tables
        if self._turned is None:
            rows = [x.joints[1:-1].ravel() for w in waves for x in w.batches if x.table is limbs]
            self._turned = {h for each in rows for h in self._nodes["handle"][each].tolist()}
        follow = record.parts.get(follows.kind)
        names = ["translation"] if follow else []
        if (
            look_ats.kind in record.parts
            or record.handle in self._turned
            or (follow and follow.orient)
        ):
            names.append("rotation")
        return names

    def _groups(self, parents: Array) -> Iterator[Batch]:
        """All the constraints that can be solved, in groups that are alike."""
        nodes, (follows, _, limbs) = self._nodes, self._tables
        for table in self._tables:
            key = "bones" if table is limbs else "spacing" if table is follows else None
            keys = table[key] if key else np.zeros(table.count)
            for value in np.unique(keys):
                rows = np.flatnonzero(keys == value)
                chain = [nodes.rows(table["handle"][rows])]
                for _ in range(min(int(value), nodes.count) if table is limbs else 0):
                    chain.append(parents[chain[-1]])
                    if chain[-1].max() < 0:
                        break
                joints = np.array([parents[chain[-1]], *chain[::-1]])
                targets = {
                    name: nodes.rows_of_entities(table[f"{name} entity"][rows])
                    for name in table.targets
                }
                usable = (joints[1] >= 0) & (targets.get("entity", 0) >= 0)
                if usable.any():
                    yield self._some(Batch(table, rows, joints, rows, targets), usable)

    def _some(self, group: Batch, chosen: Array) -> Batch:
        """They go in the order of their nodes, whose rows are then often consecutive."""
        some = np.flatnonzero(chosen)
        some = some[np.argsort(group.joints[1, some], kind="stable")]
        rows, joints = np.arange(group.table.count)[group.rows][some], group.joints.take(some, 1)
        moved = joints[1:-1] if len(joints) > 2 else joints[1]
        targets = {name: x[some] for name, x in group.targets.items() if x[some].max() >= 0}
        return Batch(group.table, as_index(rows), joints, as_rows(moved.ravel()), targets)

    def _plan(self) -> list[Wave]:
        # The last entry answers for row -1, here and in the arrays below.
        parents = np.append(self._nodes.parent_rows(), -1)
        if not (groups := list(self._groups(parents))):
            return []
        tops = np.concatenate([group.joints[1] for group in groups])
        edges = np.cumsum([group.joints.shape[1] for group in groups])[:-1]
        waves = []
        for ready in _in_order(self._dependencies(groups, tops, parents)):
            chosen = zip(groups, np.split(ready, edges), strict=True)
            batches = [self._some(group, some) for group, some in chosen if some.any()]
            waves.append(Wave(batches, self._nodes.subtree(tops[ready])))
        return waves

    def _dependencies(self, groups: list[Batch], tops: Array, parents: Array) -> Array:
        """(3, n): the last constraints to move each one's nodes, its target and its pole, or -1."""
        nodes, follows = self._nodes, self._tables[0]
        numbers = np.arange(len(tops))
        kinds = np.concatenate([[self._tables.index(x.table)] * x.joints.shape[1] for x in groups])
        entities = nodes["entity"][np.concatenate([group.joints[-1] for group in groups])]
        order = np.lexsort((entities, kinds, tops))
        shared = tops[order[1:]] == tops[order[:-1]]
        lasts = order[np.append(~shared, True)]
        # For each node, the last constraint to move its matrix, and the last to move its origin.
        turner = np.append(np.append(lasts, -1)[nodes.nearest_above(tops[lasts])], -1)
        mover = turner[parents]
        mover[tops[kinds == 0]] = numbers[kinds == 0]

        needs = np.full((3, len(tops)), -1)
        needs[0] = turner[parents[tops]]
        needs[0, order[1:][shared]] = order[:-1][shared]
        begin = 0
        for table, rows, joints, _, targets in groups:
            whole = follows["orient"][rows] if table is follows else False
            for line, found in enumerate(targets.values(), 1):
                needs[line, begin : begin + len(found)] = np.where(
                    whole, turner[found], mover[found]
                )
            begin += joints.shape[1]
        return np.where(needs == numbers, -1, needs)


def _in_order(needs: Array) -> Iterator[Array]:
    """Masks of those that are ready in turn. A circle is broken at the targets of its members."""
    waiting = np.append(np.ones(needs.shape[1], bool), False)
    while waiting.any():
        ready = waiting[:-1] & ~waiting[needs].any(axis=0)
        if not ready.any():
            ready = _in_circles(needs, waiting[:-1]) & ~waiting[needs[0]]
        waiting[:-1] &= ~ready
        yield ready


def _in_circles(needs: Array, waiting: Array) -> Array:
    """Those that wait, less those that only hang from a circle."""
    while True:
        needed = waiting & np.isin(np.arange(len(waiting)), needs[:, waiting])
        if (needed == waiting).all():
            return waiting
        waiting = needed
