"""The entities that have a place: their local transforms, parents and world matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.animation.attributes import ATTRIBUTES, TRANSFORM_ATTRIBUTES
from engine.components.placement import REST, Member, Parent, Transform
from engine.components.track import KeyframeTrack
from engine.ecs.features import PLACING
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.kernels.rows import Index
from engine.kernels.transforms import (
    Levels,
    Subtree,
    flat,
    nearest_above,
    plan_levels,
    plan_subtree,
)
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes
from engine.storage.table import KeyedTable

PIVOT_ATTRIBUTES = ("center", "scale_orientation")
NO_PARENT = -1


class Nodes(KeyedTable):
    """Float32 `translation` (3,), `rotation` (4,), `scale` (3,) and `world` (4, 4).

    `parent` is a handle. Few scenes use a `center` or a `scale_orientation`, so the others have no
    such columns.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.add_column("entity", np.int64)
        self.add_column("parent", np.intp, default=NO_PARENT)
        self._add_attributes(TRANSFORM_ATTRIBUTES)
        self.add_column("world", np.float32, (4, 4), np.eye(4))
        store[Attributes].providers.append(self)
        self.disorder = 0
        """How many nodes in a hierarchy have come or gone since the rows were last sorted."""
        self.has_crowds = False
        """Whether that put the joints of crowds side by side."""
        self._registry, self._changed = store.registry, store.changed
        self._levels, self._levels_version = flat(0), -1
        self._by_entity = (-1, np.zeros(0, np.intp))

    def _add_attributes(self, names: Any) -> None:
        for name in names:
            if name not in self:
                rest = ATTRIBUTES[name].rest
                self.add_column(name, np.float32, np.shape(rest), rest)

    def has_column(self, record: Record, name: str) -> bool:
        parts = record.parts
        # A node with no place may have a field called "rotation" that is no transform.
        if Member in parts and name not in parts.get(KeyframeTrack, ()):
            return name in TRANSFORM_ATTRIBUTES and not PLACING.isdisjoint(parts)
        if name in PIVOT_ATTRIBUTES and Transform in parts:
            self._add_attributes(PIVOT_ATTRIBUTES)
            return True
        return name in TRANSFORM_ATTRIBUTES

    def pack(self, records: list[Record]) -> None:
        """Add these entities, or put them back in their rest pose."""
        children, known = self._registry.children, self._registry.records
        belongs = [
            (
                KeyframeTrack in r.parts
                and not TRANSFORM_ATTRIBUTES.isdisjoint(r.parts[KeyframeTrack])
            )
            or not PLACING.isdisjoint(r.parts)
            or r.entity in children
            or not (Member in r.parts or TRANSFORM_ATTRIBUTES.isdisjoint(r.claims))
            for r in records
        ]
        if not (records := self.keep(records, belongs)):
            return
        rows = self.ensure([record.handle for record in records])
        self["entity"][rows] = [record.entity for record in records]
        parents = [
            known[r.parts[Parent].entity].handle if Parent in r.parts else NO_PARENT
            for r in records
        ]
        if moves := int(np.count_nonzero(self["parent"][rows] != parents)):
            self.disorder += moves
            self["parent"][rows], self._levels_version = parents, -1
        given = [(i, r.parts[Transform]) for i, r in enumerate(records) if Transform in r.parts]
        for name in (*TRANSFORM_ATTRIBUTES, *PIVOT_ATTRIBUTES):
            rest = getattr(REST, name)
            moved = {i: value for i, each in given if (value := getattr(each, name)) is not rest}
            values = np.array(list(moved.values()))
            if name in PIVOT_ATTRIBUTES and moved and (values != rest).any():
                self._add_attributes(PIVOT_ATTRIBUTES)
            if name in self:
                self[name][:, rows] = rest[:, None]
                if moved:
                    self[name][:, rows[list(moved)]] = values.T
        self._changed.update(TRANSFORM_ATTRIBUTES)

    def remove(self, rows: Array, in_order: bool = False) -> Index:
        parents = self["parent"][rows]
        # Whole characters go from a crowd that is sorted joint by joint, and leave it sorted.
        if self.has_crowds and (inner := np.isin(parents, self["handle"][rows])).any():
            self.disorder += int(np.count_nonzero(~inner))
            return super().remove(rows, in_order=True)
        self.disorder += int(np.count_nonzero(parents != NO_PARENT))
        return super().remove(rows, in_order)

    def parent_rows(self) -> Array:
        # The last of the rows by handle is always -1, and so answers for NO_PARENT.
        return self._row_of.take(self["parent"])

    def rows_of(self, records: Sequence[Record]) -> Array:
        """The row of each entity, which must have a place."""
        rows = self.rows(np.array([record.handle for record in records], np.intp))
        if (rows < 0).any():
            entity = self._registry.describe(records[int(rows.argmin())].entity)
            raise EngineError(f"{entity} has no place; give it a Transform")
        return rows

    def rows_of_entities(self, entities: Array) -> Array:
        """The row of each entity, or -1."""
        if self._by_entity[0] != self.version:
            self._by_entity = self.version, np.argsort(self["entity"], kind="stable")
        known, order = self["entity"], self._by_entity[1]
        found = order.take(np.searchsorted(known, entities, sorter=order), mode="clip")
        return np.where(known[found] == entities, found, -1)

    def levels(self) -> Levels:
        """The multiplications that make world matrices; a new object after any change."""
        if self._levels_version != self.version:
            nested = self["parent"].max(initial=NO_PARENT) != NO_PARENT
            self._levels = plan_levels(self.parent_rows()) if nested else flat(self.count)
            self._levels_version = self.version
        return self._levels

    def nearest_above(self, rows: Array) -> Array:
        """For each node, the place in `rows` of itself or its nearest ancestor there, or -1."""
        return nearest_above(self.levels().steps, self.count, rows)

    def subtree(self, tops: Array) -> Subtree:
        rows = np.flatnonzero(self.nearest_above(tops) >= 0)
        return plan_subtree(self._row_of.take(self["parent"][rows]), rows)
