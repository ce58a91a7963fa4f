"""Where an entity is, and what it is called."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from engine.components.base import Check, Component, whole_number
from engine.motion.arrays import Array, finite_array, frozen, point, vector
from engine.motion.quaternions import check_rotations, normalized

_ORIGIN, _IDENTITY, _UNSCALED = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0, 1.0), 1.0


def _unless(default: object, check: Check) -> Check:
    """Most fields are left at their default, which need be checked and stored only once."""
    stored = check(default, "")
    return lambda value, what: stored if value is default else check(value, what)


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
    """The rest pose, relative to the parent: what shows wherever nothing animates the entity.

    It scales along the axes of `scale_orientation` and then rotates, both about `center`.
    """

    translation: Any = _ORIGIN
    rotation: Any = _IDENTITY
    scale: Any = _UNSCALED
    _: KW_ONLY
    center: Any = _ORIGIN
    scale_orientation: Any = _IDENTITY

    checks: ClassVar[dict[str, Check]] = {
        "translation": _unless(_ORIGIN, point),
        "rotation": _unless(_IDENTITY, _rotation),
        "scale": _unless(_UNSCALED, per_axis),
        "center": _unless(_ORIGIN, point),
        "scale_orientation": _unless(_IDENTITY, _rotation),
    }


REST = Transform()


@dataclass(eq=False)
class Parent(Component):
    """Makes the entity's transform relative to another's. They share no clock."""

    entity: int

    checks: ClassVar[dict[str, Check]] = {"entity": whole_number(1)}
    writable: ClassVar[bool] = False


@dataclass(frozen=True, eq=False, slots=True)
class Name:
    text: str


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    """Belongs to an entity as a child does, but has no place."""

    entity: int
