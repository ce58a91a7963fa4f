"""Read the values that have no column: angles in degrees, and the fields of the user's objects."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from engine.animation.attributes import DEGREES
from engine.components.field_paths import field_name, read_field
from engine.components.field_types import to_numbers
from engine.components.placement import REST, Transform
from engine.components.track import KeyframeTrack
from engine.directing.targets import is_object
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.motion import angles, splicing
from engine.motion.arrays import Array
from engine.motion.curve import degrees_at
from engine.storage.active_writer import active_writer
from engine.storage.attributes import Attributes
from engine.storage.clocks import Clocks
from engine.view import SceneView


def is_derived(targets: Iterable[object], attribute: str) -> bool:
    return attribute == DEGREES or any(map(is_object, targets))


def derived(pipeline: Pipeline, target: Any, attribute: str) -> Any:
    pipeline.evaluate()
    store = pipeline.store
    if not is_object(target):
        record = store.registry.select(target)[0]
        return (
            degrees(store, record)
            if attribute == DEGREES
            else store[Attributes].value(record, attribute)
        )
    if (values := to_numbers(read_field(target, attribute))) is None:
        raise EngineError(f"{field_name(target, attribute)} is no field that holds numbers")
    return values[()]


def sample(pipeline: Pipeline, view: SceneView, times: Array, attribute: str, chosen: Any) -> Array:
    """(times, targets, ...) values, of one target or of many."""
    targets = (
        list(chosen) if isinstance(chosen, Iterable) and not isinstance(chosen, str) else [chosen]
    )
    if is_derived(targets, attribute):
        return _at_times(
            pipeline, times, lambda: [derived(pipeline, each, attribute) for each in targets]
        )
    pipeline.store.registry.reconcile()
    records = pipeline.store.registry.select(targets)
    return _at_times(pipeline, times, lambda: view.values(records, attribute))


def _at_times(pipeline: Pipeline, times: Array, read: Callable[[], Any]) -> Array:
    with pipeline.visiting() as visit:
        shape = np.shape(read())
        samples = np.empty((times.size, *shape), np.float32)
        for sample, time in zip(samples, times.ravel(), strict=True):
            visit(time)
            sample[...] = read()
    return samples.reshape(times.shape + shape)


def degrees(store: Store, record: Record) -> Array:
    """An evaluated entity's rotation as angles, with any whole turns that it was given."""
    rotation = store[Attributes].value(record, "rotation")
    active = active_writer(store, record, "rotation")
    given = record.parts.get(Transform, REST).euler_degrees
    if active is not None and active.pieces:
        given = splicing.value_at(active.pieces, active.time, degrees=True)
    elif active is not None and "rotation" in (track := record.parts[KeyframeTrack]):
        clocks = store[Clocks]
        given = degrees_at(track["rotation"], float(clocks.eased[clocks.rows(record.handle)]))
    # A clip, a path, a constraint or an override may have had the last word.
    meant = angles.from_euler_degrees(given, angles.DEFAULT_ORDER)
    if min(np.abs(meant - rotation).max(), np.abs(meant + rotation).max()) < 1e-4:
        return np.array(given)
    return angles.to_euler_degrees(rotation, angles.DEFAULT_ORDER)
