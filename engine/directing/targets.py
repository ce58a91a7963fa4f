"""Find the entity and the attribute that stand for what a tween or a timeline moves."""

from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import DEGREES
from engine.components.field_paths import check_field, field_name, holder_of, read_field
from engine.components.field_types import is_byte_color, to_numbers
from engine.components.placement import Transform
from engine.components.playback import Playback
from engine.components.root_motion import RootMotion
from engine.components.target import Target
from engine.components.track import built_in_field
from engine.ecs.features import kind_of
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.motion.curve import Curve, shape_of
from engine.storage.fields import FieldTable


class Subject(NamedTuple):
    entity: int
    attribute: str


def is_object(target: object) -> bool:
    """Whether a target is one of the user's objects, and no attempt at naming an entity."""
    return not (target is None or isinstance(target, int | float | str | np.number))


def subject_of(store: Store, who: str, target: Any, attribute: Any) -> Subject:
    """`attribute` is a name, a path, or a path paired with a type of component or an object."""
    fields, owner, path = store[FieldTable], *_split(store, target, attribute)
    if owner is None:
        return Subject(
            store.registry.record(target).entity, "rotation" if path == DEGREES else path
        )
    name, root = field_name(owner, path), owner
    if isinstance(owner, type) and (root := store.registry.components(target).get(owner)) is None:
        entity = store.registry.describe(target)
        raise EngineError(f"{who} animates {name}, but {entity} has no {owner.__name__}")
    if isinstance(holder := holder_of(root, path)[0], Playback):
        raise EngineError(f"{name} cannot be animated, since a pose depends on time alone")
    if isinstance(holder, Transform) and any(
        record.parts.get(Transform) is holder for record in store.registry.holding(RootMotion)
    ):
        raise EngineError(
            f"{name} cannot be animated, since each change to the Transform of a RootMotion steers "
            "it; assign to it in each tick instead"
        )
    check_field(who, name, root, path)
    if to_numbers(value := read_field(root, path)) is None:
        raise EngineError(f"{who} animates {name}, but that holds {value!r}, and not numbers")
    if isinstance(owner, type):
        record = store.registry.record(target)
    else:
        record, owner = fields.record_for(root), Target
    fields.bind(record, name, owner, path)
    return Subject(record.entity, name)


def _split(store: Store, target: Any, attribute: Any) -> tuple[Any, str]:
    """The type of component or the object that has the field, or else None; then the path."""
    if isinstance(target, type):
        raise EngineError(f"{target.__name__} is a class; animate one of its objects")
    if not isinstance(attribute, str):
        owner, path = attribute
        if not isinstance(owner, type):
            return owner, path
        if is_object(target):
            if not isinstance(target, owner):
                raise EngineError(f"{field_name(owner, path)} is no field of {target!r}")
            return target, path
        return None if built_in_field(owner, path) else owner, path
    if is_object(target):
        return target, attribute
    prefix, _, path = attribute.partition(".")
    if path:
        for kind in store.registry.components(target):
            if kind.__name__ == prefix:
                return _split(store, target, (kind, path))
    return None, attribute


def value_of_field(store: Store, subject: Subject) -> Any:
    """What the user's field holds now; None if the subject is no field."""
    fields, record = store[FieldTable], store.registry.record(subject.entity)
    field = fields.state(record, subject.attribute)
    return None if field is None else read_field(fields.root(record, field), field.path)


def settle_type(store: Store, subject: Subject, *given: Any) -> None:
    """If the subject is a field, settle its type for these values, which the user gave."""
    fields, record = store[FieldTable], store.registry.record(subject.entity)
    if (field := fields.state(record, subject.attribute)) is not None:
        keys = [each for each in given if isinstance(each, np.ndarray | np.number)]
        field.expect(fields.root(record, field), np.concatenate([[], *keys], axis=None))


def check_field_curves(store: Store, subject: Subject, curves: set[Curve]) -> None:
    like = value_of_field(store, subject)
    if (present := to_numbers(like)) is None:
        return
    for curve in curves:
        shape = shape_of(curve)
        if shape != present.shape and not (shape == (3,) and is_byte_color(like)):
            raise EngineError(
                f"{subject.attribute} has shape {present.shape}, but is given shape {shape}"
            )
        if curve.space in ("hsv", "oklab", "linear_light") and curve.values.max() > 1:
            raise EngineError(f"{subject.attribute}: {curve.space!r} blends colours from 0 to 1")


def hint_at_field(store: Store, record: Record, name: str) -> str:
    """What to add to an error, if a name that the entity lacks is a field of its component."""
    for kind, component in store.registry.components(record.entity).items():
        if kind_of(kind) is None and read_field(component, name) is not None:
            return f". For the field of its component, write {field_name(kind, name)!r}"
    return ""
