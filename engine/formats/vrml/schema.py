"""The fields of each node type: their types, defaults and directions."""

import re
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.errors import unknown
from engine.formats.vrml import values
from engine.formats.vrml.catalogue import CATALOGUE
from engine.routes.graph import Node

Access = Literal["in", "out", "exposed", "initial"]

ACCESS: dict[str, Access] = {
    "eventIn": "in",
    "inputOnly": "in",
    "eventOut": "out",
    "outputOnly": "out",
    "exposedField": "exposed",
    "inputOutput": "exposed",
    "field": "initial",
    "initializeOnly": "initial",
}

RENAMED = {("Switch", "choice"): "children", ("LOD", "level"): "children"}

ANGLES = {
    "Arc2D": ("startAngle", "endAngle"),
    "ArcClose2D": ("startAngle", "endAngle"),
    "Background": ("skyAngle", "groundAngle"),
    "CylinderSensor": ("diskAngle", "minAngle", "maxAngle", "offset"),
    "ElevationGrid": ("creaseAngle",),
    "Extrusion": ("creaseAngle",),
    "IndexedFaceSet": ("creaseAngle",),
    "SpotLight": ("beamWidth", "cutOffAngle"),
    "TextureBackground": ("skyAngle", "groundAngle"),
    "TextureTransform": ("rotation",),
    "Viewpoint": ("fieldOfView",),
}
"""The plain numbers that a UNIT statement for angles applies to."""

_CONTAINERS = {
    "appearance": "Appearance",
    "color": "Color|ColorRGBA",
    "coord": "Coordinate|CoordinateDouble",
    "displacers": "HAnimDisplacer",
    "fontStyle": "FontStyle",
    "geometry": "Box|Cone|Cylinder|Sphere|Text|Extrusion|ElevationGrid"
    "|.*(Face|Line|Point|Quad|Triangle|Fan|Strip)Set|(?!.*Interpolator).*2D",
    "layers": "Layer",
    "material": ".*Material",
    "normal": "Normal",
    "texCoord": "TextureCoordinate",
    "texture": ".*Texture",
    "textureTransform": "TextureTransform",
}
_STAND_INS = {
    ("CADFace", "children"): "shape",
    ("HAnimHumanoid", "coord"): "skinCoord",
    ("HAnimHumanoid", "normal"): "skinNormal",
}


class Field(NamedTuple):
    type: str
    access: Access
    default: Any = None

    @property
    def is_event(self) -> bool:
        return self.access in ("in", "out")


class DeclaredNode(Node):
    """A node whose fields the file declares: a PROTO's interface, or a node that is skipped."""

    __slots__ = ("declared",)
    declared: dict[str, Field]


def field_type(node: Node, bare_name: str) -> str:
    """The type, such as "SFRotation", of a field or an event."""
    fields = fields_of(node)
    if bare_name not in fields:
        raise unknown(f"field of {node!r}", bare_name, fields)
    return fields[bare_name].type


def fields_of(node: Node) -> dict[str, Field]:
    """Fields and events by bare name."""
    return node.declared if isinstance(node, DeclaredNode) else node_types().get(node.type, {})


def bare(name: str) -> str:
    return name.removeprefix("set_").removesuffix("_changed")


def is_metadata(type: str) -> bool:
    return type.startswith("Metadata")


@cache
def container(parent: str, child: str) -> str:
    """The field in which XML puts a node that names none. `parent` may not have it."""
    matches = (name for name, types in _CONTAINERS.items() if re.fullmatch(types, child))
    name = next(matches, "children")
    return _STAND_INS.get((parent, name), name)


@cache
def defaults(type: str) -> tuple[dict[str, Any], tuple[str, ...]]:
    """A type's default values, and the names of the lists that each node needs a copy of."""
    found = {name: each.default for name, each in node_types()[type].items() if not each.is_event}
    return found, tuple(name for name, value in found.items() if isinstance(value, list))


@cache
def node_types() -> dict[str, dict[str, Field]]:
    """The fields of every type that is understood. Default arrays are shared, so read-only."""
    types: dict[str, dict[str, Field]] = {}
    for line in filter(None, CATALOGUE.replace("\n ", " ").splitlines()):
        name, _, entries = line.partition(":")
        types[name] = {}
        for entry in map(str.strip, entries.split(";")):
            types[name] |= types[entry[1:]] if entry[0] == "@" else _fields(*entry.split(None, 2))
    return {name: fields for name, fields in types.items() if name[0] != "_"}


def _fields(marked: str, names: str, text: str = "") -> dict[str, Field]:
    type = marked.lstrip("<>")
    if type != marked:
        return dict.fromkeys(names.split(","), Field(type, "in" if marked[0] == ">" else "out"))
    text = text.strip('"') if type == "SFString" else text
    default = values.from_text(type, text, lambda _: None) if text else values.empty(type)
    if isinstance(default, np.ndarray):
        default.flags.writeable = False
    return dict.fromkeys(names.split(","), Field(type, "exposed", default))
