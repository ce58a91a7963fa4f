"""Who writes each attribute of each entity, and where its present value is kept."""

import bisect
import contextlib
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import ATTRIBUTES, TRANSFORM_ATTRIBUTES, Priority
from engine.animation.clip import Shapes
from engine.components.instance import Instance
from engine.components.material import DEFAULT_MATERIAL
from engine.components.placement import REST, Member, Transform
from engine.components.shapes import Shape
from engine.components.text import Text, ink_on
from engine.components.track import KeyframeTrack
from engine.components.trails import Trail
from engine.ecs.features import DESCRIBING, KINDS
from engine.ecs.records import NOTHING, Record
from engine.ecs.store import Store
from engine.errors import EngineError, unknown
from engine.motion.arrays import Array
from engine.storage.table import KeyedTable


class Claim(NamedTuple):
    """Says that a clip, layer, timeline, tween or override writes an attribute."""

    priority: Priority
    writer: int
    """A handle that stands for the writer."""
    shape: tuple[int, ...]


_PRIORITY = operator.attrgetter("priority")


class Location(NamedTuple):
    table: KeyedTable
    column: str
    handle: int
    shape: tuple[int, ...]


class Attributes:
    """An attribute lives in a column of one of the `providers`, or else loose, in a row of its own.

    Claims are made at once, and rows when the entity is packed. A row that nothing has written
    holds the attribute's rest value, or NaN if there is none.
    """

    def __init__(self, store: Store) -> None:
        self.providers: list[Any] = []
        """KeyedTables with a method `has_column(record, name)`."""
        self.loose: dict[int, KeyedTable] = {}
        """By width, tables with one float32 column, "value"."""
        self.moved: set[tuple[Priority, int]] = set()
        """The writers whose targets have moved or gone, in the round that is being packed."""
        self.constrained: Callable[[Record], list[str]] = lambda record: []
        """Gives the attributes of an entity that constraints write, which need no claims."""
        self._store, self._registry = store, store.registry
        self._claimed: dict[tuple[Priority, int], tuple[Any, Shapes]] = {}
        self._orphaned: set[tuple[Priority, int]] = set()

    # Who writes

    def claim(
        self, priority: Priority, writer: int, entities: Sequence[int] | None, shapes: Shapes
    ) -> None:
        """Replace all of one writer's claims. Nodes are places in `entities`, or else entities."""
        old = self._claimed.pop((priority, writer), (None, {}))
        if shapes:
            self._claimed[priority, writer] = entities, shapes
        if old == (entities, shapes):
            return
        records, new = self._registry.records, (entities, shapes)
        for change, (targets, named) in ((self.drop_claim, old), (self.add_claim, new)):
            claims = {shape: Claim(priority, writer, shape) for shape in set(named.values())}
            for (node, name), shape in named.items():
                if record := records.get(node if targets is None else targets[node]):
                    change(record, name, claims[shape])

    def add_claim(self, record: Record, name: str, claim: Claim) -> None:
        if record.claims is NOTHING:
            record.claims = {}
        others = record.claims.setdefault(name, [])
        covered = _is_covered(record, others, claim)
        bisect.insort(others, claim, key=_PRIORITY)
        if not covered:
            self._registry.refresh(record, rebind=claim.priority == Priority.LAYER)

    def drop_claim(self, record: Record, name: str, claim: Claim) -> None:
        if claim in (claims := record.claims.get(name, [])):
            claims.remove(claim)
            if not claims:
                del record.claims[name]
            # A layer goes on writing all that a clip leaves to it.
            if not (_is_covered(record, claims, claim) and claims[0].priority > claim.priority):
                self._registry.refresh(record, rebind=claim.priority == Priority.LAYER)

    def animated(self, record: Record) -> list[str]:
        """The names of an entity's animated attributes."""
        own = self.animated_by_components(record)
        return list(dict.fromkeys([*own, *record.claims, *self.constrained(record)]))

    def animated_by_components(self, record: Record) -> list[str]:
        found = ((KINDS[kind].animates, part) for kind, part in record.parts.items())
        return [name for find, part in found if find for name in find(part, record.parts)]

    # Where it is kept

    def pack(self, records: list[Record]) -> None:
        self.moved, self._orphaned = self._orphaned, set()
        for record in records:
            track, claims, old = record.parts.get(KeyframeTrack), record.claims, record.loose
            names = () if track is None else track.attributes
            plain = TRANSFORM_ATTRIBUTES.issuperset(names) and Member not in record.parts
            if old or not plain or (claims and not TRANSFORM_ATTRIBUTES.issuperset(claims)):
                self._place(record, {} if track is None else track.shapes())
            if record.packed is not NOTHING:
                moved = record.loose != old or record.replaced(Shape)
                record.rebind |= moved
                if claims and (moved or record.edited):
                    # A layer falls back on the entity's rest values, which an edit may change.
                    self.moved.update(_writers(record, Priority.CLIP if moved else Priority.LAYER))

    def _place(self, record: Record, own: dict[str, tuple[int, ...]]) -> None:
        loose = {}
        for name, shape in ({n: c[0].shape for n, c in record.claims.items()} | own).items():
            column = self._column(record, name)
            if column is not None and column.shape == shape:
                continue
            location = record.loose.get(name)
            if location is None or location.shape != shape:
                location = self._new_location(shape)
            loose[name] = location
            if name not in own:
                table, rest = location.table, self.rest(record, name, shape, np.nan)
                row = table.ensure([location.handle])[0]
                table["value"][:, row] = rest.ravel()
        gone = (old for name, old in record.loose.items() if loose.get(name) is not old)
        self._registry.handles.retired += [location.handle for location in gone]
        record.loose = loose or NOTHING

    def _new_location(self, shape: tuple[int, ...]) -> Location:
        if (width := int(np.prod(shape))) not in self.loose:
            self.loose[width] = KeyedTable()
            self.loose[width].add_column("value", np.float32, (width,))
        return Location(self.loose[width], "value", self._registry.handles.take(), shape)

    def _column(self, record: Record, name: str) -> Location | None:
        for table in self.providers:
            if table.has_column(record, name):
                return Location(table, name, record.handle, table[name].shape[:-1])
        return None

    def discard(self, handles: Array) -> None:
        for table in self.loose.values():
            table.discard(handles)
        for record in self._registry.deleted:
            if record.claims:
                self._orphaned.update(_writers(record, Priority.CLIP))
            if record.loose:
                self._registry.handles.retired += [each.handle for each in record.loose.values()]

    def locate(self, record: Record, name: str) -> Location:
        """Where an attribute that is animated is kept."""
        location = record.loose.get(name) or self._column(record, name)
        assert location is not None
        return location

    def location(self, record: Record, name: str) -> Location | None:
        """Where an attribute is kept, unless it is only a field of a component."""
        if (location := record.loose.get(name)) is None and (
            name in TRANSFORM_ATTRIBUTES
            or name in record.claims
            or name in self.animated_by_components(record)
        ):
            location = self._column(record, name)
        return location if location and location.table.rows(location.handle) >= 0 else None

    # Its value

    def value(self, record: Record, name: str) -> Any:
        """A float64 copy of an attribute's present value."""
        if (location := self.location(record, name)) is not None:
            table, column, handle, shape = location
            value = np.array(table[column][..., table.rows(handle)], np.float64).reshape(shape)
            if name in TRANSFORM_ATTRIBUTES or not (value.size and np.isnan(value.flat[0])):
                return value[()]
        return self.described(record, name)

    def values(self, records: Sequence[Record], name: str) -> Array:
        """(n, ...) float32: one attribute of many entities."""
        stored: dict[tuple[KeyedTable, str], list[tuple[int, int]]] = {}
        described, shapes = {}, set()
        for place, record in enumerate(records):
            location = self.location(record, name)
            if location is None:
                described[place] = np.asarray(self.described(record, name), np.float32)
            else:
                stored.setdefault(location[:2], []).append((place, location.handle))
            shapes.add(described[place].shape if location is None else location.shape)
        if len(shapes) > 1:
            raise EngineError(f"{name} has different shapes on these entities: {sorted(shapes)}")
        values = np.empty((len(records), *next(iter(shapes), ())), np.float32)
        for (table, column), members in stored.items():
            places, handles = np.array(members).T
            found = table[column][..., table.rows(handles)].T.reshape(len(places), -1)
            values[places] = found.reshape(-1, *values.shape[1:])
            for place in places[np.isnan(found[:, :1]).any(axis=1)].tolist():
                described[place] = self.rest(records[place], name, values.shape[1:], np.nan)
        for place, value in described.items():
            values[place] = value
        return values

    def described(self, record: Record, name: str) -> Any:
        """The value that an entity's components give an attribute, before any animation."""
        components = _describing(record, name, self._store.background)
        for component in components:
            if name in component.checks:
                value = getattr(component, name)
                return value.copy() if isinstance(value, np.ndarray) else value
        if name in ("visible", "opacity"):
            return 1.0
        choices = [*self.animated_by_components(record), *record.claims]
        choices += [key for each in components for key in each.checks]
        owner = self._registry.describe(record.entity)
        raise unknown(f"attribute of {owner}:", name, dict.fromkeys(choices))

    def rest(self, record: Record, name: str, shape: tuple[int, ...], otherwise: float) -> Array:
        """The first value of this shape among the components' and the schema's."""
        components = _describing(record, name, self._store.background)
        given = [getattr(each, name) for each in components if name in each.checks]
        for value in (*given, ATTRIBUTES[name].rest if name in ATTRIBUTES else None):
            with contextlib.suppress(TypeError, ValueError):
                if value is not None and np.shape(value) == shape:
                    return np.asarray(value, np.float64)
        return np.full(shape, otherwise)


def _is_covered(record: Record, others: list[Claim], claim: Claim) -> bool:
    """Whether a clip's or layer's claim makes no difference to an entity that has these others."""
    return (
        len(others) == 1
        and others[0].priority <= Priority.LAYER
        and claim.priority <= Priority.LAYER
        and others[0].shape == claim.shape
        and KeyframeTrack not in record.parts
    )


def _describing(record: Record, name: str, background: Array) -> list[Any]:
    parts = record.parts
    components = [parts[kind] for kind in DESCRIBING if kind in parts]
    components.append(parts.get(Transform, REST))
    # Of a trail's fields, only this one is an attribute: its colour is not its entity's.
    if name == "width" and Trail in parts:
        components.append(parts[Trail])
    if Shape in parts:
        return [*components, parts[Shape].default_material]
    if Instance in parts:
        return [*components, DEFAULT_MATERIAL]
    return [*components, ink_on(background)] if Text in parts else components


def _writers(record: Record, lowest: Priority) -> list[tuple[Priority, int]]:
    """The clips and layers that write to an entity. They come first, before any timelines."""
    return [
        claim[:2]
        for claims in record.claims.values()
        for claim in claims[: bisect.bisect(claims, Priority.LAYER, key=_PRIORITY)]
        if claim.priority >= lowest
    ]
