"""The entities that have a place: their local transforms, parents and world matrices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.components.placement import Transform
from engine.motion.arrays import Array
from engine.storage.table import Index, KeyedTable, as_index, stretches

REST = Transform()
TRANSFORM_ATTRIBUTES = frozenset({"translation", "rotation", "scale"})
PIVOT_ATTRIBUTES = frozenset({"center", "scale_orientation"})
NO_PARENT = -1

# Past this depth, a long thin chain is cheaper to multiply by doubling than level by level.
_DEEP = 48


class Step(NamedTuple):
    """Multiply the matrices of `children` by those of `ancestors`."""

    children: Index
    ancestors: Index
    """One for each child, or one for all."""


class Nodes(KeyedTable):
    def __init__(self) -> None:
        super().__init__()
        self.add_column("entity", np.int64)
        self.add_column("parent", np.intp, default=NO_PARENT)
        for name in TRANSFORM_ATTRIBUTES:
            rest = getattr(REST, name)
            self.add_column(name, np.float32, rest.shape, rest)
        self.add_column("world", np.float32, (4, 4), np.eye(4))
        self.changed: set[str] = set()
        """The attributes written since the world matrices were last computed."""
        self.unscaled = True
        self.disorder = 0
        """How many nodes in a hierarchy have come or gone since the rows were last sorted."""
        self._steps: list[Step] = []
        self._steps_version = -1

    def place(
        self,
        handles: Sequence[int],
        entities: Sequence[int],
        parents: Sequence[int],
        transforms: Sequence[Transform | None],
    ) -> None:
        """Add these entities, or put them back in their rest pose."""
        rows = self.ensure(handles)
        self["entity"][rows] = entities
        if moves := int(np.count_nonzero(self["parent"][rows] != parents)):
            self.disorder += moves
            self["parent"][rows] = parents
            self._steps_version = -1
        given = [index for index, transform in enumerate(transforms) if transform is not None]
        for name in (*TRANSFORM_ATTRIBUTES, *PIVOT_ATTRIBUTES):
            rest = getattr(REST, name)
            moved = [index for index in given if getattr(transforms[index], name) is not rest]
            values = np.array([getattr(transforms[index], name) for index in moved])
            if name in PIVOT_ATTRIBUTES and moved and (values != rest).any():
                self.add_pivots()
            if name in self:
                self[name][:, rows] = rest[:, None]
                if moved:
                    self[name][:, rows[moved]] = values.T
        self.changed |= TRANSFORM_ATTRIBUTES

    def remove(self, rows: Array) -> Array:
        self.disorder += int(np.count_nonzero(self["parent"][rows] != NO_PARENT))
        return super().remove(rows)

    def add_pivots(self) -> None:
        """Few scenes use a centre or a scale orientation, so the others have no such columns."""
        for name in PIVOT_ATTRIBUTES:
            if name not in self:
                self.add_column(name, np.float32, getattr(REST, name).shape, getattr(REST, name))

    def steps(self) -> list[Step]:
        """The multiplications that turn local matrices into world matrices, in order."""
        if self._steps_version != self.version:
            self._steps = self._plan_steps()
            self._steps_version = self.version
        return self._steps

    def parent_rows(self) -> Array:
        return np.where(self["parent"] == NO_PARENT, -1, self.rows(self["parent"]))

    def _plan_steps(self) -> list[Step]:
        if self["parent"].max(initial=NO_PARENT) == NO_PARENT:
            return []
        parents = self.parent_rows()
        depths, doublings = _depths(parents)
        deepest = int(depths.max())
        if deepest > _DEEP and np.count_nonzero(depths) < deepest * _DEEP:
            return doublings
        return [step for level in _levels(depths)[1:] for step in _steps(level, parents[level])]


def levels_of(parents: Array) -> list[Array]:
    """The rows at each depth, roots first."""
    return _levels(_depths(parents)[0])


def _levels(depths: Array) -> list[Array]:
    return np.split(np.argsort(depths, kind="stable"), np.cumsum(np.bincount(depths))[:-1])


def _steps(children: Array, parents: Array) -> list[Step]:
    """One level, cut where it can be into stretches that need no gathering."""
    if (parents == parents[0]).all():
        return [Step(as_index(children), slice(int(parents[0]), int(parents[0]) + 1))]
    parts = stretches((np.diff(children) != 1) | (np.diff(parents) != 1)) or [slice(None)]
    return [Step(as_index(children[part]), as_index(parents[part])) for part in parts]


def _depths(parents: Array) -> tuple[Array, list[Step]]:
    """Each node's depth, by pointer doubling, and the steps that the doubling took."""
    depths = (parents >= 0).astype(np.intp)
    ancestors = parents.copy()
    steps = []
    while len(children := np.flatnonzero(ancestors >= 0)):
        above = ancestors[children]
        steps.append(Step(children, above))
        depths[children] += depths[above]
        ancestors[children] = ancestors[above]
    return depths, steps
