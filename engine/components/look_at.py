"""Turn to face something."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.components.base import Check, Component, one_of, whole_number
from engine.errors import EngineError
from engine.motion.arrays import Array, frozen, point
from engine.motion.frames import AXES
from engine.motion.quaternions import normalized

forward_axis = one_of(*AXES)


def direction(value: object, what: str) -> Array:
    """A unit vector, from any but zero."""
    vector = point(value, what)
    if not vector.any():
        raise EngineError(f"{what} must be a direction such as (0, 1, 0), not zero")
    return frozen(normalized(vector / np.abs(vector).max()))


def _target(value: object, what: str) -> int | Array:
    if isinstance(value, str):
        raise EngineError(f"{what} must be a point or an entity; look names up with scene.find")
    if isinstance(value, int | np.integer):
        return int(whole_number(1)(value, f"{what}, as an entity,"))
    return point(value, f"{what}, unless it is an entity,")


@dataclass(eq=False)
class LookAt(Component):
    """Point the `forward` axis at a world point or an entity, with the top towards world `up`.

    It wins over any other rotation, except while the target is gone or at the entity's own place.
    """

    target: Any
    up: Any = (0.0, 1.0, 0.0)
    forward: str = "-z"

    checks: ClassVar[dict[str, Check]] = {
        "target": _target,
        "up": direction,
        "forward": forward_axis,
    }
