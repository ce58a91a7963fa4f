"""The glTF properties that can be animated, and how each follows from a scene's attributes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.components.shapes import Shape
from engine.components.surface import Surface
from engine.ecs.records import Record
from engine.formats.gltf.export.document import Json
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.motion.colors import to_linear_light
from engine.rendering.deforming import surface_geometry
from engine.rendering.layout import lay_out
from engine.storage.drawables import MATERIAL_ATTRIBUTES
from engine.view import SceneView

VISIBLE = "(shown)"
"""A source that is 0 while `visible` or a Switch hides the entity, and otherwise 1."""
DEFORMED = "(deformed)"
"""A source that holds the positions of a shape's vertices."""
COLORS = ("color", "emissive")
"""The sources that are read in linear light."""


def same(values: Array) -> Array:
    return values


class Rule(NamedTuple):
    """`convert` takes an (n, width) array for each source and gives the property's n values."""

    sources: tuple[str, ...]
    convert: Callable[..., Array] = same
    affine: bool = True
    """Whether it is affine in each source while the others are still, so that keys carry over."""
    role: str = ""
    """How an error reaches the world: as a "translation", "rotation", "scale" or "shape"."""


class Port(NamedTuple):
    """One property that some animation moves."""

    record: Record
    rule: Rule
    target: Json


class Keys(NamedTuple):
    """A glTF sampler. CUBICSPLINE has three rows of values for each time."""

    times: Array
    values: Array
    interpolation: str = "LINEAR"


def pointer(path: str) -> Json:
    return {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": path}}}


def float32_below(times: Array) -> Array:
    """Rounded down, so that what happens at a time has happened by then in the file too."""
    near = times.astype(np.float32)
    return np.where(near > times, np.nextafter(near, np.float32(-np.inf)), near)


def present(view: SceneView, record: Record, rule: Rule) -> Array:
    sources = (source_of(view, record, name) for name in rule.sources)
    return np.asarray(rule.convert(*sources)[0])


def source_of(view: SceneView, record: Record, name: str) -> Array:
    """(1, width), as the entity's components give it unless it is animated."""
    if name == VISIBLE:
        return _shown(view, np.array([record.handle]))
    if name == DEFORMED:
        return geometry_of(view, record).positions.reshape(1, -1)
    value = np.array(view.value(record, name), np.float64).reshape(1, -1)
    return to_linear_light(value) if name in COLORS else value


def geometry_of(view: SceneView, record: Record) -> Geometry:
    """A shape's geometry now, before any morph or skin."""
    shape = record.parts[Shape]
    geometry: Geometry = shape.base_geometry
    if not record.loose:
        return geometry
    if isinstance(shape, Surface):
        return surface_geometry(view, record, shape)
    if "vertices" not in record.loose or "vertices" not in shape.checks:
        return geometry
    positions = view.value(record, "vertices").astype(np.float32)
    return Geometry(**{**vars(geometry), "positions": positions})


def reader(view: SceneView, records: Sequence[Record], rule: Rule) -> Callable[[], Array]:
    """A function that gives (n, width): one rule's present values for many entities."""
    sources = [_source_reader(view, records, name) for name in rule.sources]
    return lambda: rule.convert(*(source() for source in sources))


def _source_reader(view: SceneView, records: Sequence[Record], name: str) -> Callable[[], Array]:
    handles = np.array([record.handle for record in records])
    nodes, drawables = view.nodes, view.drawables
    if name == VISIBLE:
        return lambda: _shown(view, handles)
    if name in TRANSFORM_ATTRIBUTES or (name == "center" and name in nodes):
        return lambda: nodes[name].take(nodes.rows(handles), axis=1).T
    if name in MATERIAL_ATTRIBUTES and all(Shape in record.parts for record in records):
        decode = to_linear_light if name in COLORS else same
        return lambda: decode(np.atleast_2d(drawables[name][..., drawables.rows(handles)]).T)
    return lambda: np.concatenate([source_of(view, record, name) for record in records])


def _shown(view: SceneView, handles: Array) -> Array:
    return lay_out(view, None).shows(view.nodes.rows(handles))[:, None].astype(np.float64)
