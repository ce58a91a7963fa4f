"""The fields of each IK, LookAt and Follow, and where those that are animated get their values."""

from typing import Any, ClassVar

import numpy as np

from engine.animation.hinges import hinge_of
from engine.components.constraints import IK, Follow, LookAt
from engine.components.instance import Instance
from engine.components.placement import Member, Parent
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.kernels.following import sample_spacing
from engine.kernels.rows import Index, gather
from engine.motion.arrays import Array
from engine.motion.frames import AXIS_TURNS
from engine.storage.attributes import Attributes
from engine.storage.nodes import Nodes
from engine.storage.table import KeyedTable

_POINT = (3,)
_MOST_HELPERS = 16
"""More joints than a forearm or a shin has beside its hand or foot."""


class ConstraintTable(KeyedTable):
    """A column for each `animated` field, which is NaN where the field is None or an entity.

    Beside it, "NAME source" is the handle of the attribute's animated value, or -1. "NAME entity"
    is the entity that a field names, or 0.
    """

    kind: ClassVar[type]
    animated: ClassVar[dict[str, tuple[int, ...]]]
    targets: ClassVar[tuple[str, ...]]
    """The fields that may name an entity."""
    precision: ClassVar[type] = np.float32

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._nodes, self._attributes = store, store[Nodes], store[Attributes]
        for name, shape in self.animated.items():
            self.add_column(name, self.precision, shape)
            self.add_column(f"{name} source", np.intp)
        for name in self.targets:
            self.add_column(f"{name} entity", np.int64)
        self._sourced: set[str] = set()

    def pack(self, records: list[Record]) -> None:
        if not (records := self.keep(records, [self.kind in record.parts for record in records])):
            return
        rows = self.ensure([record.handle for record in records])
        parts = [record.parts[self.kind] for record in records]
        for name in self.targets:
            self._pack_entities(name, rows, records, [getattr(each, name) for each in parts])
        for name, shape in self.animated.items():
            given, missing = (getattr(each, name) for each in parts), np.full(shape, np.nan)
            values = [missing if x is None or isinstance(x, int) else x for x in given]
            self[name][..., rows] = np.array(values).T
            self[f"{name} source"][rows] = [self._source(record, name) for record in records]
        self._sourced = {name for name in self.animated if self[f"{name} source"].max() >= 0}
        for record in records:
            if record.edited or record.rebind:
                for name in record.loose:
                    if name in record.parts[self.kind].checks:
                        self._check_animated(record, name)
        self._pack_own(rows, records, parts)

    def _pack_own(self, rows: Array, records: list[Record], parts: list[Any]) -> None:
        raise NotImplementedError

    def _pack_entities(
        self, name: str, rows: Array, records: list[Record], given: list[Any]
    ) -> None:
        entities = np.array([each if isinstance(each, int) else 0 for each in given])
        new = self._set_planned(f"{name} entity", rows, entities) & (entities > 0)
        for each in np.flatnonzero(new & (self._nodes.rows_of_entities(entities) < 0)):
            effect = "has no pole" if name == "pole" else "does nothing"
            self._warn(
                records[each],
                f"{effect}: its {name}, entity {entities[each]}, is not in this scene or has no "
                "place",
            )

    def _set_planned(self, name: str, rows: Array, values: Any) -> Array:
        """Set a column on which the order of solving depends. Returns where it has changed."""
        new: Array = self[name][rows] != values
        self[name][rows] = values
        self.version += bool(new.any())
        return new

    def _source(self, record: Record, name: str) -> int:
        location = record.loose.get(name)
        return location.handle if location and location.shape == self.animated[name] else -1

    def _check_animated(self, record: Record, name: str) -> None:
        if name not in self.animated:
            self._warn(record, f"keeps its {name}, which cannot be animated")
        elif self._source(record, name) < 0:
            needs = "three numbers" if self.animated[name] else "one number"
            self._warn(record, f"keeps its {name}, which can only be animated by {needs}")

    def _warn(self, record: Record, problem: str) -> None:
        self._store.warn_about(record, self.kind.__name__, problem)

    def present(self, name: str, rows: Index, nodes: Array | None = None) -> Array:
        """A field's values now. Those that name `nodes`, which are rows or -1, are their places."""
        values = gather(self[name], rows)
        if nodes is not None:
            values = np.where(nodes < 0, values, gather(self._nodes["world"][:3, 3], nodes))
        if name in self._sourced and (sources := self[f"{name} source"][rows]).max() >= 0:
            table = self._attributes.loose[3 if self.animated[name] else 1]
            moving = gather(table["value"], table.rows(sources)).reshape(values.shape)
            values = np.where((sources < 0) | np.isnan(moving), values, moving)
        return values


class Follows(ConstraintTable):
    """Each also has `orient`, `smoothing` and the `spacing` of its samples of the past."""

    kind, targets = Follow, ("entity",)
    animated: ClassVar[dict[str, tuple[int, ...]]] = {"offset": _POINT}

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.add_column("orient", bool)
        self.add_column("smoothing", np.float64)
        self.add_column("spacing", np.float64)

    def _pack_own(self, rows: Array, records: list[Record], parts: list[Any]) -> None:
        self._set_planned("orient", rows, [each.orient for each in parts])
        self["smoothing"][rows] = [each.smoothing for each in parts]
        self._set_planned("spacing", rows, sample_spacing(self["smoothing"][rows]))


class LookAts(ConstraintTable):
    """Each also has a (3,) `up`, and a (4,) `turn` that takes its forward axis to -z."""

    kind, targets, precision = LookAt, ("target",), np.float64
    animated: ClassVar[dict[str, tuple[int, ...]]] = {
        "target": _POINT,
        "weight": (),
        "max_degrees": (),
    }

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.add_column("up", np.float64, (3,))
        self.add_column("turn", np.float64, (4,))

    def _pack_own(self, rows: Array, records: list[Record], parts: list[Any]) -> None:
        self["up"][:, rows] = np.array([each.up for each in parts]).T
        self["turn"][:, rows] = np.array([AXIS_TURNS[each.forward] for each in parts]).T


class Limbs(ConstraintTable):
    """The IKs. Each also has its number of `bones`, and a (3,) `hinge` as for `ik.two_bone`."""

    kind, targets = IK, ("target", "pole")
    animated: ClassVar[dict[str, tuple[int, ...]]] = {
        "target": _POINT,
        "pole": _POINT,
        "weight": (),
    }

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.add_column("bones", np.intp)
        self.add_column("hinge", np.float32, (3,))

    def _pack_own(self, rows: Array, records: list[Record], parts: list[Any]) -> None:
        for each in np.flatnonzero(self._set_planned("bones", rows, [x.bones for x in parts])):
            record, bones = records[each], parts[each].bones
            above = self._ancestors(record)
            if (joints := sum(Parent in x.parts for x in (record, *above))) < bones:
                problem = f"it needs {bones} joints above it, and there are {joints}"
                self._warn(record, f"does nothing: {problem}")
            elif bones == 2 and (others := self._others_moved(record, above[0])) > _MOST_HELPERS:
                self._warn(record, f"turns {others} other joints, as it does not hang from a limb")
            instances = (x.parts[Instance] for x in above if Instance in x.parts)
            owner = next((x for x in instances if record.entity in x.entities), None)
            self["hinge"][:, rows[each]] = (
                hinge_of(owner.asset, owner.entities.index(record.entity)) if owner else 0
            )

    def _others_moved(self, end: Record, middle: Record) -> int:
        family = self._store.registry.family
        return len(list(family(middle.entity))) - len(list(family(end.entity))) - 1

    def _ancestors(self, record: Record) -> list[Record]:
        above = []
        while link := record.parts.get(Parent) or record.parts.get(Member):
            above.append(record := self._store.registry.records[link.entity])
        return above
