"""What entities hand down to all below them: whether they show, and a group's material."""

from collections.abc import Collection

import numpy as np

from engine.animation.attributes import ATTRIBUTES
from engine.components.environment import Fog
from engine.components.instance import Instance
from engine.components.lights import Light
from engine.components.material import DEFAULT_MATERIAL, Material
from engine.components.placement import Member
from engine.components.shapes import Shape
from engine.components.text import Text
from engine.components.track import KeyframeTrack
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.storage.attributes import Attributes
from engine.storage.drawables import MATERIAL_ATTRIBUTES
from engine.storage.table import KeyedTable

_NAMES = frozenset({"visible", *MATERIAL_ATTRIBUTES})
_SHOWING = frozenset({Shape, Light, Fog, Member})
"""With one of these, a colour is the entity's own."""


class Appearances(KeyedTable):
    """A row for each entity that animates `visible`, and each group with a material.

    A *group* is an entity that shows nothing itself, such as a placed root. Its columns are NaN
    where it leaves its descendants as they are.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        for name in _NAMES:
            self.add_column(name, np.float32, ATTRIBUTES[name].shape or (), np.nan)
        store[Attributes].providers.append(self)

    def has_column(self, record: Record, name: str) -> bool:
        if name not in _NAMES or Member in record.parts:
            return False
        return name == "visible" or name in _handed_down(record)

    def pack(self, records: list[Record]) -> None:
        if not (records := self.keep(records, list(map(self._belongs, records)))):
            return
        rows = self.ensure([record.handle for record in records])
        for name in _NAMES:
            self[name][..., rows] = np.nan
        for row, record in zip(rows.tolist(), records, strict=True):
            if Material in record.parts:
                for name in _handed_down(record):
                    value = getattr(record.parts[Material], name)
                    if np.any(value != getattr(DEFAULT_MATERIAL, name)):
                        self[name][..., row] = value

    def _belongs(self, record: Record) -> bool:
        parts = record.parts
        own = parts[KeyframeTrack].attributes if KeyframeTrack in parts else ()
        if _NAMES.isdisjoint(own) and _NAMES.isdisjoint(record.claims):
            return Material in parts and _is_group(record)
        return any(self.has_column(record, name) for name in (*own, *record.claims))


def _handed_down(record: Record) -> Collection[str]:
    if not _is_group(record):
        return ()
    return MATERIAL_ATTRIBUTES if Instance in record.parts else ("opacity",)


def _is_group(record: Record) -> bool:
    parts = record.parts
    return _SHOWING.isdisjoint(parts) and (Text not in parts or Instance in parts)
