"""Turns any geometry node into a Surface."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.components.surface import Surface
from engine.formats.vrml import faces, flat, grids
from engine.formats.vrml.draft import nodes_in
from engine.formats.vrml.meshes import COLORS, NORMALS, POINTS, UVS, Fields, Maker, Report, Values
from engine.geometry import primitives
from engine.geometry.vertices import Geometry
from engine.limits import limit, limited
from engine.motion.arrays import Array
from engine.routes.graph import Node

Planner = Callable[[Fields, Values, Report], Maker]

# The product of two such numbers still fits a single float.
_LARGEST = 1e18
_CORNERS_PER_LETTER = 100

_REGULAR = ("TriangleSet", "TriangleStripSet", "TriangleFanSet", "QuadSet")
_PLANNERS: dict[str, Planner] = {
    "IndexedFaceSet": faces.plan_face_set,
    "IndexedLineSet": faces.plan_indexed_lines,
    "LineSet": faces.plan_lines,
    "PointSet": faces.plan_points,
    "ElevationGrid": grids.plan_elevation,
    "Extrusion": grids.plan_extrusion,
    **{
        prefix + kind: partial(faces.plan_regular, prefix + kind)
        for kind in _REGULAR
        for prefix in ("", "Indexed")
    },
}
_FIXED: dict[str, Callable[[Fields], Geometry]] = {
    "Arc2D": flat.arc,
    "ArcClose2D": flat.closed_arc,
    "Circle2D": flat.circle,
    "Disk2D": flat.disk,
    "Polyline2D": flat.polyline,
    "Polypoint2D": flat.dots,
    "Rectangle2D": flat.rectangle,
    "TriangleSet2D": flat.triangles,
}
_SOLIDS = ("Box", "Sphere", "Cylinder", "Cone")

# The field that holds a node, the types that may stand there with the shape of one value, the
# field of that node, and the attribute.
_LISTS: tuple[tuple[str, dict[str, int], str, str], ...] = (
    ("coord", {"Coordinate": 3, "CoordinateDouble": 3}, "point", POINTS),
    ("normal", {"Normal": 3}, "vector", NORMALS),
    ("color", {"Color": 3, "ColorRGBA": 4}, "color", COLORS),
    ("texCoord", {"TextureCoordinate": 2}, "point", UVS),
)
_OWN_LISTS: dict[str, dict[str, tuple[str, tuple[int, ...]]]] = {
    "ElevationGrid": {"height": (grids.HEIGHT, ())},
    "Extrusion": {
        "spine": (grids.SPINE, (3,)),
        "crossSection": (grids.SECTION, (2,)),
        "scale": (grids.SCALE, (2,)),
        "orientation": (grids.ORIENTATION, (4,)),
    },
}


class Built(NamedTuple):
    shape: Surface
    solid: bool
    """Whether back faces are hidden."""
    inputs: dict[tuple[Node, str], str]
    """For each field that can be animated, the attribute under which `shape.deform` takes it."""


def corners_of(node: Node) -> int:
    """Roughly how many vertices `build` would make, each face having its own."""
    fields = node.fields
    if node.type == "Extrusion":
        return grids.CORNERS_PER_POINT * len(fields["spine"]) * len(fields["crossSection"])
    if node.type == "ElevationGrid":
        columns, rows = (max(int(fields[name]), 0) for name in ("xDimension", "zDimension"))
        return grids.CORNERS_PER_POINT * columns * rows
    if node.type == "Text":
        return _CORNERS_PER_LETTER * sum(map(len, fields["string"]))
    lists = [*fields.values(), *(each.fields.get("point") for each in nodes_in(node, "coord"))]
    indices = fields.get("coordIndex", fields.get("index"))
    if indices is not None and len(indices):
        return len(indices)
    return max((len(each) for each in lists if isinstance(each, np.ndarray)), default=0)


def build(node: Node, report: Report) -> Built | None:
    """None if there is nothing to draw. A shape with inputs may be empty until they arrive."""

    def complain(problem: str) -> None:
        report(f"{node!r}: {problem}")

    fields = {name: _made_finite(value, name, complain) for name, value in node.fields.items()}
    solid = bool(fields.get("solid", node.type != "Text" and node.type not in _FIXED))
    if node.type in _PLANNERS:
        return _deformable(node, fields, solid, complain)
    if node.type in _SOLIDS:
        shape = _solid(node.type, fields, complain)
    elif node.type in _FIXED:
        shape = Surface(_FIXED[node.type](fields))
    elif node.type == "Text":
        from engine.formats.vrml.text import lay_out

        style = fields.get("fontStyle")
        given = {} if style is None else style.fields
        styling = {name: _made_finite(value, name, complain) for name, value in given.items()}
        shape = Surface(lay_out(fields, styling, complain))
    else:
        complain("this is not geometry that can be drawn")
        return None
    return Built(shape, solid, {}) if len(shape.geometry.indices) else None


def _solid(kind: str, fields: Fields, report: Report) -> Surface:
    if kind == "Box":
        geometry, extent = primitives.unit_box(), np.asarray(fields["size"]) / 2
    elif kind == "Sphere":
        geometry, extent = primitives.unit_sphere(), np.full(3, fields["radius"])
    else:
        whole = primitives.unit_cone() if kind == "Cone" else primitives.unit_cylinder()
        parts = (bool(fields.get(part, True)) for part in ("bottom", "side", "top"))
        geometry = primitives.parts_of(whole, *parts)
        radius = fields["bottomRadius" if kind == "Cone" else "radius"]
        extent = np.array([radius, fields["height"] / 2, radius])
    if extent.min() < 0:
        report("a negative size is drawn as a positive one")
    return Surface(geometry, tuple(np.abs(extent).tolist()))


def _deformable(node: Node, fields: Fields, solid: bool, report: Report) -> Built | None:
    inputs, rest = {}, {}
    for holder, widths, field, name in _LISTS:
        source = fields.get(holder)
        if source is not None and source.type == "MultiTextureCoordinate":
            source = next(iter(source.fields.get("texCoord", ())), None)
        if source is not None and source.type in widths:
            inputs[source, field] = name
            given = _made_finite(np.asarray(source.fields[field], dtype=np.float64), field, report)
            rest[name] = _rows(given, (widths[source.type],))
        elif source is not None:
            report(f"{source.type} cannot be its {holder} and is left out")
    for field, (name, shape) in _OWN_LISTS.get(node.type, {}).items():
        inputs[node, field] = name
        rest[name] = _rows(np.asarray(fields[field], dtype=np.float64), shape)
    if node.type == "Extrusion":
        rest[grids.ORIENTATION] = _quaternions(rest[grids.ORIENTATION])
    elif node.type != "ElevationGrid" and POINTS not in rest:
        return None

    deform = _Deformer(partial(_PLANNERS[node.type], {**fields, "place": node.place}), rest, report)
    return Built(Surface(deform({}), inputs=tuple(rest), deform=deform), solid, inputs)


class _Deformer:
    """Makes the geometry from any values, planning again when a list changes its length."""

    def __init__(self, plan: Callable[[Values, Report], Maker], rest: Values, report: Report):
        self._plan, self._rest = plan, rest
        self._limits = {"elements": limit("elements")}
        self._rest_lengths = _lengths(rest)
        self._makers = {self._rest_lengths: plan(rest, report)}

    def __call__(self, animated: Values) -> Geometry:
        values = dict(self._rest)
        for name in animated.keys() & values.keys():
            given = np.array(animated[name], dtype=np.float64)
            values[name] = _rows(_made_finite(given, name, _ignore), values[name].shape[1:])
        lengths = _lengths(values)
        # Read once: a scene on another thread may empty the cache at any moment.
        maker = self._makers.get(lengths)
        if maker is None:
            with limited(self._limits):
                maker = self._plan(values, _ignore)
            makers = self._makers
            kept = makers if len(makers) <= 8 else {self._rest_lengths: makers[self._rest_lengths]}
            self._makers = {**kept, lengths: maker}
        return maker(values)


def _ignore(problem: str) -> None:
    """Nobody listens once the file has been read."""


def _lengths(values: Values) -> tuple[int, ...]:
    return tuple(map(len, values.values()))


def _rows(numbers: Array, shape: tuple[int, ...]) -> Array:
    """As many whole values of this shape as the numbers fill."""
    width = shape[0] if shape else 1
    return numbers.ravel()[: numbers.size // width * width].reshape(-1, *shape)


def _made_finite(value: Any, field: str, report: Report) -> Any:
    """The value, with any numbers in it made finite and small enough to multiply."""
    if not isinstance(value, float | np.ndarray) or np.abs(value).max(initial=0) <= _LARGEST:
        return value
    report(f"{field} has numbers that are not finite or are beyond {_LARGEST:g}; they become 0")
    return np.where(np.abs(value) <= _LARGEST, value, 0.0)[()]


def _quaternions(rotations: Array) -> Array:
    lengths = np.linalg.norm(rotations[:, :3], axis=1, keepdims=True)
    halves = np.where(lengths > 0, rotations[:, 3:], 0) / 2
    axes = rotations[:, :3] / np.where(lengths > 0, lengths, 1)
    return np.hstack([axes * np.sin(halves), np.cos(halves)])
