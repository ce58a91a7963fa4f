"""Constraints, which change the animated pose: reach for, face or keep near something."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from engine.components.base import (
    Check,
    Component,
    fraction,
    in_range,
    one_of,
    optional,
    whole_number,
)
from engine.errors import EngineError
from engine.motion.arrays import Array, flag, frozen, point
from engine.motion.frames import AXES
from engine.motion.quaternions import normalized

forward_axis = one_of(*AXES)


def direction(value: object, what: str) -> Array:
    """A unit vector, from any but zero."""
    vector = point(value, what)
    if not vector.any():
        raise EngineError(f"{what} must be a direction such as (0, 1, 0), not zero")
    return frozen(normalized(vector / np.abs(vector).max()))


def point_or_entity(value: object, what: str) -> int | Array:
    if isinstance(value, str):
        raise EngineError(f"{what} must be a point or an entity; look names up with scene.find")
    if isinstance(value, int | np.integer):
        return int(whole_number(1)(value, f"{what}, as an entity,"))
    return point(value, f"{what}, unless it is an entity,")


def _entity(value: object, what: str) -> int:
    if not isinstance(value, int | np.integer):
        hint = "; look names up with scene.find" if isinstance(value, str) else ""
        raise EngineError(f"{what} must be an entity, not {value!r}{hint}")
    return int(whole_number(1)(value, what))


@dataclass(eq=False)
class IK(Component):
    """A component that bends a limb so that this joint reaches a target, by inverse kinematics.

    Put it on the joint that is to reach, such as a foot. It turns the `bones` joints above that
    one, and never stretches them. `target` is a point in the world or an entity. The knee or elbow
    points towards `pole`, which is a point or an entity too, or else bends as it is animated.
    `weight` mixes from the animated pose at 0 to the solved one at 1.
    """

    target: Any
    bones: int = 2
    pole: Any = None
    weight: float = 1.0

    checks: ClassVar[dict[str, Check]] = {
        "target": point_or_entity,
        "bones": whole_number(1),
        "pole": optional(point_or_entity),
        "weight": fraction,
    }


@dataclass(eq=False)
class LookAt(Component):
    """A component that turns its entity to face `target`, a point in the world or an entity.

    `forward` is the entity's own axis that points at the target, such as "-z" or "+x". Its top
    stays towards `up`, a direction in the world. It turns from its animated rotation by at most
    `max_degrees`, and then by the fraction `weight` of that. It does not turn while the target is
    gone or is at the entity's own place.
    """

    target: Any
    up: Any = (0.0, 1.0, 0.0)
    forward: str = "-z"
    weight: float = 1.0
    max_degrees: float | None = None

    checks: ClassVar[dict[str, Check]] = {
        "target": point_or_entity,
        "up": direction,
        "forward": forward_axis,
        "weight": fraction,
        "max_degrees": optional(in_range(0)),
    }


@dataclass(eq=False)
class Follow(Component):
    """A component that keeps its entity at an `offset` from another entity.

    The offset is in world units, along the world's axes. `smoothing` is the number of seconds by
    which it trails behind. With `orient=True` it turns with the other entity too, as its offset
    does, which hangs a prop on a joint. It never takes the other's scale.
    """

    entity: int
    offset: Any = (0.0, 0.0, 0.0)
    smoothing: float = 0.0
    _: KW_ONLY
    orient: bool = False

    checks: ClassVar[dict[str, Check]] = {
        "entity": _entity,
        "offset": point,
        "smoothing": in_range(0),
        "orient": flag,
    }
