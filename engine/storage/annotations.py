"""Arrows, trails and ghosts, as rows."""

import numpy as np

from engine.components.figures import Arrow
from engine.components.shapes import Shape
from engine.components.trails import Ghosts, Trail
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.storage.attributes import Attributes
from engine.storage.nodes import Nodes
from engine.storage.table import KeyedTable

ENDS = ("start", "end")


def _warn_of_fixed(store: Store, records: list[Record], kind: type, *names: str) -> None:
    for record in records:
        if record.edited or record.rebind:
            for name in record.loose.keys() & names:
                what = type(record.parts[kind]).__name__
                store.warn_about(record, what, f"keeps its {name}, which cannot be animated")


class Arrows(KeyedTable):
    """Each end is a (3,) point, or else NaN and an entity. `velocity` is 0 where it has an end."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        for name in ENDS:
            self.add_column(name, np.float32, (3,))
            self.add_column(f"{name} entity", np.int64)
        self.add_column("velocity", np.float64)
        self._store, self._nodes = store, store[Nodes]
        store[Attributes].providers.append(self)

    def has_column(self, record: Record, name: str) -> bool:
        return name in ENDS and isinstance(record.parts.get(Shape), Arrow)

    def pack(self, records: list[Record]) -> None:
        belongs = [isinstance(record.parts.get(Shape), Arrow) for record in records]
        if not (records := self.keep(records, belongs)):
            return
        rows = self.ensure([record.handle for record in records])
        _warn_of_fixed(self._store, records, Shape, "velocity_seconds")
        arrows = [record.parts[Shape] for record in records]
        self["velocity"][rows] = [arrow.velocity_seconds or 0 for arrow in arrows]
        animated = self._store[Attributes].animated
        for record, arrow in zip(records, arrows, strict=True):
            if record.edited and arrow.velocity_seconds and "end" in animated(record):
                self._store.warn_about(record, "Arrow", "shows a velocity, so has no end to move")
        for name in ENDS:
            ends = [getattr(arrow, name) for arrow in arrows]
            points = [x if isinstance(x, np.ndarray) else np.full(3, np.nan) for x in ends]
            entities = np.array([x if isinstance(x, int) else 0 for x in ends])
            new = (self[f"{name} entity"][rows] != entities) & (entities > 0)
            self[name][:, rows], self[f"{name} entity"][rows] = np.transpose(points), entities
            for each in np.flatnonzero(new & (self._nodes.rows_of_entities(entities) < 0)):
                cause = f"its {name}, entity {entities[each]}, has no place in this scene"
                self._store.warn_about(records[each], "Arrow", f"is not drawn: {cause}")


class Trails(KeyedTable):
    """`tint` is NaN where the trail has its entity's colour."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.add_column("seconds", np.float64)
        self.add_column("width", np.float32)
        self._store = store
        self.add_column("tint", np.float32, (3,))
        store[Attributes].providers.append(self)

    def has_column(self, record: Record, name: str) -> bool:
        return name == "width" and Trail in record.parts and not _shape_has_width(record)

    def pack(self, records: list[Record]) -> None:
        if records := self.keep(records, [Trail in record.parts for record in records]):
            rows = self.ensure([record.handle for record in records])
            _warn_of_fixed(self._store, records, Trail, "seconds")
            trails = [record.parts[Trail] for record in records]
            for name in ("seconds", "width"):
                self[name][rows] = [getattr(trail, name) for trail in trails]
            tints = [(np.nan,) * 3 if trail.color is None else trail.color for trail in trails]
            self["tint"][:, rows] = np.transpose(tints)


def _shape_has_width(record: Record) -> bool:
    return Shape in record.parts and "width" in record.parts[Shape].checks


class Ghosted(KeyedTable):
    """The entities that have Ghosts."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store = store
        self.add_column("count", np.intp)
        self.add_column("seconds", np.float64)

    def pack(self, records: list[Record]) -> None:
        if records := self.keep(records, [Ghosts in record.parts for record in records]):
            rows = self.ensure([record.handle for record in records])
            _warn_of_fixed(self._store, records, Ghosts, "count", "seconds")
            for name in ("count", "seconds"):
                self[name][rows] = [getattr(record.parts[Ghosts], name) for record in records]
