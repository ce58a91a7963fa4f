"""Constraints, which change the animated pose: reach for, face or keep near something."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from engine.components.base import Check, Component, one_of, optional, whole_number
from engine.errors import EngineError
from engine.motion.arrays import Array, flag, frozen, point, within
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


def _from_zero_to(most: float) -> Check:
    return lambda value, what: float(within(value, 0, most, what))


@dataclass(eq=False)
class IK(Component):
    """Turn the `bones` joints above this one, so that it reaches a world point or an entity.

    The limb bends towards `pole`, which is a point or an entity too, or else as it is animated.
    """

    target: Any
    bones: int = 2
    pole: Any = None
    weight: float = 1.0

    checks: ClassVar[dict[str, Check]] = {
        "target": point_or_entity,
        "bones": whole_number(1),
        "pole": optional(point_or_entity),
        "weight": _from_zero_to(1),
    }


@dataclass(eq=False)
class LookAt(Component):
    """Point the `forward` axis at a world point or an entity, with the top towards world `up`.

    It turns from the animated rotation by at most `max_degrees`, and by `weight` of that. It does
    not turn while the target is gone or at the entity's own place.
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
        "weight": _from_zero_to(1),
        "max_degrees": optional(_from_zero_to(math.inf)),
    }


@dataclass(eq=False)
class Follow(Component):
    """Stay at a world `offset` from an entity, trailing it smoothly by `smoothing` seconds.

    With `orient` it turns with the entity too, as its offset does, but never takes its scale.
    """

    entity: int
    offset: Any = (0.0, 0.0, 0.0)
    smoothing: float = 0.0
    _: KW_ONLY
    orient: bool = False

    checks: ClassVar[dict[str, Check]] = {
        "entity": _entity,
        "offset": point,
        "smoothing": _from_zero_to(math.inf),
        "orient": flag,
    }
