"""Check and set the values that are given by hand."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.animation.attributes import (
    ATTRIBUTES,
    DEGREES,
    TRANSFORM_ATTRIBUTES,
    TRIPLES,
    space_of,
    uniform_width,
)
from engine.components.track_checks import warn_if_out_of_range
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.errors import EngineError
from engine.motion.angles import checked_rotations
from engine.motion.arrays import Array, finite_array, points_3d
from engine.motion.colors import as_color
from engine.motion.quaternions import check_rotations, normalized
from engine.storage.attributes import Attributes
from engine.storage.fields import FieldTable
from engine.storage.nodes import Nodes
from engine.storage.overrides import Overrides


def override(pipeline: Pipeline, records: Sequence[Record], name: str, values: Any) -> None:
    store, attributes = pipeline.store, pipeline.store[Attributes]
    if not isinstance(name, str):
        raise EngineError(f"the attribute to override must be a name, not {name!r}")
    if not records:
        return
    pipeline.pack()
    if name == DEGREES:
        name, values = "rotation", checked_rotations(values, f"the override of {name}")
    if any(store[FieldTable].state(record, name) for record in records):
        raise EngineError(f"{name} is a field of your own; assign to it instead")
    if name in TRANSFORM_ATTRIBUTES:
        store[Nodes].rows_of(records)
        shapes = {ATTRIBUTES[name].shape}
    else:
        shapes = {_shape(attributes, record, name) for record in records}
    if len(shapes) > 1:
        raise EngineError(
            f"{name} has different shapes on these entities: {sorted(map(str, shapes))}"
        )
    checked = _checked(name, values, len(records), shapes.pop() or ())
    warn_if_out_of_range("the override of", name, checked, records[0].parts.values())
    store[Overrides].set(records, name, checked)
    pipeline.invalidate()


def _shape(attributes: Attributes, record: Record, name: str) -> tuple[int, ...]:
    if name in record.loose:
        return tuple(record.loose[name].shape)
    value = attributes.described(record, name)
    if name not in ATTRIBUTES and name not in attributes.animated(record):
        raise EngineError(f"{name} cannot be animated, so it cannot be overridden")
    return (3,) if name in TRIPLES else np.shape(value)


def _checked(name: str, values: Any, count: int, shape: tuple[int, ...]) -> Array:
    """(count, *shape), from one value for all or one for each."""
    what = f"the override of {name}"
    if isinstance(values, str):
        values = as_color(values, what)
    elif isinstance(values, list | tuple) and any(isinstance(each, str) for each in values):
        values = [as_color(each, what) for each in values]
    array = points_3d(values, what) if name == "translation" else finite_array(values, what)
    if uniform_width(name) and array.shape in ((), (count,)) and array.shape != shape:
        array = array[..., None].repeat(uniform_width(name), axis=-1)
    if array.shape not in (shape, (count, *shape)):
        raise EngineError(
            f"{what} needs values of shape {shape} or {(count, *shape)}, not {array.shape}"
        )
    if space_of(name) == "rotation":
        check_rotations(array, what)
        array = normalized(array)
    return np.broadcast_to(array, (count, *shape))
