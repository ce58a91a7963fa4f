"""Where an entity is, and what it is called."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from engine.components.base import Check, Component, whole_number
from engine.motion.arrays import Array, finite_array, frozen, point, vector
from engine.motion.quaternions import check_rotations, normalized


def _rotation(value: object, what: str) -> Array:
    quaternion = vector(value, 4, f"{what} (a quaternion x, y, z, w)")
    check_rotations(quaternion, what)
    return frozen(normalized(quaternion))


def per_axis(value: object, what: str) -> Array:
    """Three numbers, from three or from one for all axes."""
    array = finite_array(value, what)
    return frozen(np.full(3, array)) if array.ndim == 0 else vector(value, 3, what)


@dataclass(eq=False)
class Transform(Component):
    """The rest pose, relative to the parent: what shows wherever nothing animates the entity."""

    translation: Any = (0.0, 0.0, 0.0)
    rotation: Any = (0.0, 0.0, 0.0, 1.0)
    scale: Any = 1.0

    _checks: ClassVar[dict[str, Check]] = {
        "translation": point,
        "rotation": _rotation,
        "scale": per_axis,
    }


@dataclass(eq=False)
class Parent(Component):
    """Makes the entity's transform relative to another's. They share no clock."""

    entity: int

    _checks: ClassVar[dict[str, Check]] = {"entity": whole_number(1)}
    _writable: ClassVar[bool] = False


@dataclass(frozen=True, eq=False, slots=True)
class Name:
    text: str
