"""A file as both encodings describe it, before PROTOs and Inlines are expanded."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from engine.formats.vrml import schema, values
from engine.formats.vrml.schema import Field
from engine.limits import OverLimit, check_limit, limit


def check_depth(depth: int, place: str) -> None:
    if depth > limit("depth"):
        check_limit("depth", depth, f"{place}: the depth to which nodes are nested")


def check_nodes(count: int, place: str, what: str = "that the world expands to") -> None:
    if count > limit("entities"):
        check_limit("entities", count, f"{place}: the number of nodes {what}")


class Skipped:
    """What was left out: one line for each kind of thing, with the first place it was seen."""

    def __init__(self) -> None:
        self._places: dict[str, str] = {}

    def add(self, place: str, what: str) -> None:
        self._places.setdefault(what, place)

    def lines(self) -> list[str]:
        return [f"{place}: {what}" for what, place in self._places.items()]


@dataclass(eq=False, slots=True)
class Source:
    """One file."""

    path: Path
    skipped: Skipped
    radians: float = 1.0
    metres: float = 1.0
    pixels: int = 0
    """In the images that are written out in the file."""
    folder: Path = field(init=False)

    def __post_init__(self) -> None:
        self.folder = self.path.parent

    def set_unit(self, category: str, factor: float) -> None:
        if not 0 < factor < math.inf:
            raise ValueError(f"a unit must be a positive number, not {factor}")
        if category == "angle":
            self.radians = factor
        elif category == "length":
            self.metres = factor

    def value(self, type: str, text: str, place: str, label: str) -> Any:
        """The value of the field `label`, with rotations in radians. May raise ValueError."""
        try:
            value = values.from_text(
                type, text, lambda fault: self.skipped.add(place, f"{label}: {fault}")
            )
        except OverLimit as fault:
            raise OverLimit(f"{place}: {label}: {fault}") from None
        if type == "SFImage":
            # A few bytes can declare a large image, so they are counted together.
            self.pixels += value.shape[0] * value.shape[1]
            check_limit("image_pixels", self.pixels, f"{place}: the size of the file's images")
        if self.radians != 1 and type.endswith("Rotation"):
            value[..., 3] = self.angle(value[..., 3])
        return value

    def angle(self, value: Any) -> Any:
        largest = abs(value) if isinstance(value, float) else float(abs(value).max(initial=0))
        if not math.isfinite(float(largest) * self.radians):
            raise ValueError("an angle is not a finite number of radians")
        return value * self.radians


class Element:
    """A node as written. Its node fields hold lists of Elements and References."""

    __slots__ = ("aside", "fields", "links", "loose", "name", "place", "proto", "type")

    def __init__(self, type: str, name: str | None, place: str, proto: Proto | None) -> None:
        self.type, self.name, self.place, self.proto = type, name, place, proto
        self.fields: dict[str, Any] = {}
        self.links: list[tuple[str, str]] = []
        """Each IS: the field here, and the one of the enclosing PROTO."""
        self.loose: list[Child] = []
        """XML children whose field shows only once their type is known."""
        self.aside: list[Child] = []
        """Nodes in fields that are stepped over."""

    def declared(self) -> dict[str, Field] | None:
        """The fields that it may have, or None if its type is skipped."""
        return self.proto.fields if self.proto else schema.node_types().get(self.type)

    def find(self, name: str) -> tuple[str, Field] | None:
        """The proper name and the kind of a field that can be given a value."""
        fields = self.declared() or {}
        if self.proto is None:
            name = schema.RENAMED.get((self.type, name), name)
        found = fields.get(name)
        return None if found is None or found.is_event else (name, found)

    def step_over(self, name: str, skipped: Skipped) -> None:
        if name != "metadata" and self.declared() is not None:
            skipped.add(self.place, f"unknown field {name} of {self.type} is skipped")


@dataclass(eq=False, slots=True)
class Reference:
    """A use of a name. It means the nearest definition before it, or else the last after it."""

    name: str
    place: str
    scope: Scope
    earlier: Element | Import | None

    @property
    def target(self) -> Element | Import | None:
        return self.earlier or self.scope.names.get(self.name)


@dataclass(eq=False, slots=True)
class Import:
    inline: Reference
    exported: str


Child = Element | Reference


@dataclass(eq=False, slots=True)
class Scope:
    """A file's top level or a PROTO's body: the reach of a name."""

    source: Source
    outer: Scope | None = None
    roots: list[Child] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)
    routes: list[tuple[Reference, str, Reference, str]] = field(default_factory=list)
    names: dict[str, Element | Import] = field(default_factory=dict)
    protos: dict[str, Proto] = field(default_factory=dict)
    exports: dict[str, Reference] = field(default_factory=dict)
    uses: int = 0
    """How often it refers to a node by name."""

    def add(self, type: str, name: str | None, place: str, proto: Proto | None) -> Element:
        element = Element(type, name, place, proto)
        self.elements.append(element)
        if name is not None:
            self.names[name] = element
        return element

    def refer(self, name: str, place: str) -> Reference:
        self.uses += 1
        return Reference(name, place, self, self.names.get(name))

    def proto(self, name: str) -> Proto | None:
        scope: Scope | None = self
        while scope is not None:
            if name in scope.protos:
                return scope.protos[name]
            scope = scope.outer
        return None

    def declare(self, proto: Proto) -> None:
        # Files declare newer standard nodes as EXTERNPROTOs, for browsers that lack them.
        standard = proto.name in schema.node_types() and proto.urls is not None
        if not (standard and any(url.startswith("urn:") for url in proto.urls or ())):
            self.protos[proto.name] = proto


@dataclass(eq=False, slots=True)
class Proto:
    """A PROTO, or with `urls` an EXTERNPROTO, whose own body stays empty."""

    name: str
    place: str
    body: Scope
    fields: dict[str, Field] = field(default_factory=dict)
    urls: tuple[str, ...] | None = None
