"""Nodes with fields, and the routes between them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.motion.arrays import Array


class Node:
    """A VRML node. `fields` holds every field of its type, as the file or the user gave them."""

    __slots__ = ("fields", "folder", "name", "place", "type")

    def __init__(
        self,
        type: str,
        fields: dict[str, Any],
        name: str | None = None,
        place: str = "",
        folder: Path | None = None,
    ) -> None:
        """`place` is like "world.wrl, line 12", and `folder` is where its URLs start from."""
        self.type, self.fields, self.name = type, fields, name
        self.place, self.folder = place, folder

    def __repr__(self) -> str:
        named = self.type if self.name is None else f"{self.type} {self.name!r}"
        return f"{named} ({self.place})" if self.place else named


class Route(NamedTuple):
    """Field names are bare: no "set_" before them and no "_changed" after."""

    source: Node
    output: str
    target: Node
    input: str


class Binding(NamedTuple):
    """An attribute that shows a routed-to field."""

    node: int
    """Its entity's number in the cast."""
    attribute: str
    convert: Callable[[Array], Array] | None = None
    """An affine map from the field's values, (k, ...), to the attribute's."""


@dataclass(frozen=True, eq=False, slots=True)
class Touch:
    """A component: the TouchSensors that a click on this entity, or below it, fires."""

    sensors: tuple[Node, ...]
