"""The entities that have a Text: their words, and where their numbers are read."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.components.instance import Instance
from engine.components.material import DEFAULT_MATERIAL, Material
from engine.components.shapes import Shape
from engine.components.text import ANCHORS, DEFAULT_SIZES, Text
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError, warn
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes, Location
from engine.storage.readings import Reading, Readings
from engine.storage.table import KeyedTable
from engine.typography.layout import Letters, Typesetter
from engine.typography.markup import Field, fields_of, parse
from engine.typography.runs import is_right_to_left, lacking

_SETTINGS = {
    "size": 1,
    "drawn": 1,
    "opacity": 1,
    "color": 3,
    "pixel_offset": 2,
    "screen_position": 2,
}
"""With how many numbers each has."""
# Tuples that hold the one object `math.nan` are equal, though other NaNs never are.
_UNSET = Reading(math.nan)


def is_texts_own(record: Record, name: str) -> bool:
    """A shape keeps the colour and any size for itself; a placed root hands its material down."""
    if (shape := record.parts.get(Shape)) is not None:
        return name != "color" and not (name == "size" and name in shape.checks)
    return Instance not in record.parts or name in Text.checks


class _Entry(NamedTuple):
    """All that a group needs of one text. It is compared, so holds no component."""

    mode: str
    text: str
    font: str | None
    anchor: str
    entity: int
    handle: int
    settings: tuple[Reading, ...]
    fields: tuple[Reading, ...]


class TextGroup:
    """The texts of one mode, in the order of their entities."""

    def __init__(self, entries: list[_Entry]) -> None:
        self.mode = entries[0].mode
        self.entities = np.array([each.entity for each in entries])
        self.handles = np.array([each.handle for each in entries])
        self.anchors = np.array([ANCHORS[each.anchor] for each in entries])
        self.typesetter = Typesetter([parse(x.text) for x in entries], [x.font for x in entries])
        self._settings = Readings([one for each in entries for one in each.settings])
        self._fields = Readings([one for each in entries for one in each.fields])

    def letters(self) -> Letters:
        return self.typesetter.lay_out(self.anchors, self._fields.values())

    def settings(self) -> dict[str, Array]:
        """Each (n, width) at present. A colour or a screen position that was not given is NaN."""
        values = self._settings.values().reshape(len(self.entities), -1)
        edges = np.cumsum(list(_SETTINGS.values()))[:-1]
        return dict(zip(_SETTINGS, np.hsplit(values, edges), strict=True))


class Texts(KeyedTable):
    """Packing only notes what has changed, so that a scene that is never drawn loads no font."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self.add_column("record", object, default=None)
        self.add_column("source", np.intp, default=-1)
        self.add_column("stale", bool)
        self.add_column("entry", object, default=None)
        self._store, self._attributes = store, store[Attributes]
        self._groups: dict[str, TextGroup | None] = {}
        """By mode; absent where it must be made again."""
        self._reported: set[str] = set()
        self._clock = KeyedTable()
        self._clock.add_column("time", np.float64)
        self._clock.ensure([0])

    def pack(self, records: list[Record]) -> None:
        if texts := self.keep(records, [Text in record.parts for record in records]):
            self._mark_readers([record.handle for record in texts])
            rows = self.ensure([record.handle for record in texts])
            self["record"][rows], self["stale"][rows] = texts, True

    def discard(self, handles: Any) -> None:
        """Every changed entity that has no Text comes here, though a text may read from it."""
        if self.count and len(handles):
            self._mark_readers(handles)
            rows = self.rows(handles)
            for entry in filter(None, self["entry"][rows[rows >= 0]]):
                self._groups.pop(entry.mode, None)
            super().discard(handles)

    def _mark_readers(self, handles: Any) -> None:
        self["stale"][np.isin(self["source"], handles)] = True

    def groups(self) -> list[TextGroup]:
        """Valid until the scene is edited or its time moves."""
        self._clock["time"][0] = self._store.time
        for row in np.flatnonzero(self["stale"]).tolist():
            self._refresh(row)
        for mode in DEFAULT_SIZES.keys() - self._groups.keys():
            entries = sorted((x for x in self["entry"] if x.mode == mode), key=lambda x: x.entity)
            self._groups[mode] = group = TextGroup(entries) if entries else None
            if group and (missing := group.typesetter.missing - self._reported):
                self._reported |= missing
                warn(f"{lacking(missing)}. Give the Text a `font` that has them")
        return [group for mode in DEFAULT_SIZES if (group := self._groups[mode])]

    def _refresh(self, row: int) -> None:
        record, old = self["record"][row], self["entry"][row]
        text, registry = record.parts[Text], self._store.registry
        source = record if text.source is None else registry.records.get(text.source)
        try:
            settings = [one for name in _SETTINGS for one in self._setting(record, name)]
            fields = [self._field(source, field) for field in fields_of(parse(text.text))]
        except EngineError as error:
            raise EngineError(f"the Text {text.text!r}: {error}") from None
        described = text.mode, text.text, text.font, text.anchor, record.entity, record.handle
        self["entry"][row] = entry = _Entry(*described, tuple(settings), tuple(fields))
        self["source"][row], self["stale"][row] = -1 if source is None else source.handle, False
        if entry == old:
            return
        for mode in (entry.mode, old and old.mode):
            self._groups.pop(mode, None)
        if is_right_to_left(text.text) and not (old and is_right_to_left(old.text)):
            warn(
                f"the Text {text.text!r} is set from left to right, and its letters are not joined"
            )
        if source is None and fields:
            warn(f"the Text {text.text!r} reads entity {text.source}, which does not exist")
        if text.mode != "screen" and settings[-1] != _UNSET:
            warn(f"the Text {text.text!r} has a screen_position, which needs mode='screen'")

    def _setting(self, record: Record, name: str) -> list[Reading]:
        width, own = _SETTINGS[name], is_texts_own(record, name)
        location = self._attributes.location(record, name) if own else None
        if location is not None and math.prod(location.shape) != width:
            raise EngineError(f"its {name} is animated by values of shape {location.shape}")
        material = record.parts.get(Material, DEFAULT_MATERIAL) if own else DEFAULT_MATERIAL
        rest = getattr(record.parts[Text] if name in Text.checks else material, name)
        if name == "color" and (rest == DEFAULT_MATERIAL.color).all():
            rest = None
        rests = [math.nan] * width if rest is None else np.ravel(rest).tolist()
        return [Reading(value, location, n if location else 0) for n, value in enumerate(rests)]

    def _field(self, source: Record | None, field: Field) -> Reading:
        name, element, _ = field
        location = None if source is None else self._attributes.location(source, name)
        if location is None and name == "time" and element is None:
            return Reading(math.nan, Location(self._clock, "time", 0, ()))
        if source is None:
            return _UNSET
        if location is not None:
            rest = self._attributes.rest(source, name, location.shape, math.nan)
        else:
            try:
                rest = np.asarray(self._attributes.described(source, name), np.float64)
            except EngineError as error:
                raise EngineError(f"{error}. For the braces themselves, double them") from None
            except (TypeError, ValueError):
                raise EngineError(f"{name} is no number") from None
        if (element or 0) >= rest.size or (element is None and rest.size > 1):
            choices = f"{name}[0] to {name}[{rest.size - 1}]" if rest.size > 1 else name
            raise EngineError(f"a field shows one number, so write {choices}")
        value = float(rest.flat[element or 0])
        return Reading(math.nan if math.isnan(value) else value, location, element or 0)
