"""Nodes with fields, and the routes between them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.motion.arrays import Array, frozen_if_array, restore_frozen


class Node:
    """A VRML node. `fields` holds every field of its type, as the file or the user gave them.

    `place` is like "world.wrl, line 12", and `folder` is where its URLs start from.
    """

    __slots__ = ("fields", "folder", "name", "place", "type")

    def __init__(
        self,
        type: str,
        fields: dict[str, Any],
        name: str | None = None,
        place: str = "",
        folder: Path | None = None,
    ) -> None:
        self.type, self.fields, self.name = type, fields, name
        self.place, self.folder = place, folder

    def __getstate__(self) -> Any:
        # Once a world is read, its tree lives on as entities. Following it here would drag in the
        # whole file, and overflow the stack for a deep one.
        state: Any = super().__getstate__()
        extra, slots = state
        return extra, slots | {"fields": {k: _without_nodes(v) for k, v in self.fields.items()}}

    def __setstate__(self, state: Any) -> None:
        restore_frozen(self, state)
        for value in self.fields.values():
            frozen_if_array(value)

    def __repr__(self) -> str:
        named = self.type if self.name is None else f"{self.type} {self.name!r}"
        return f"{named} ({self.place})" if self.place else named


def _without_nodes(value: Any) -> Any:
    if isinstance(value, list):
        return [each for each in value if not isinstance(each, Node)]
    return None if isinstance(value, Node) else value


class Route(NamedTuple):
    """Field names are bare: no "set_" before them and no "_changed" after."""

    source: Node
    output: str
    target: Node
    input: str


class Binding(NamedTuple):
    """An attribute that shows a routed-to field."""

    node: int
    """Its entity's number among the nodes of the asset."""
    attribute: str
    convert: Callable[[Array], Array] | None = None
    """An affine map from the field's values, (k, ...), to the attribute's. It must pickle."""


@dataclass(frozen=True, eq=False, slots=True)
class Touch:
    """A component: the TouchSensors that a click on this entity, or below it, fires."""

    sensors: tuple[Node, ...]
