"""Where an entity is, and what it is called."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from engine.components.base import Check, Component, whole_number
from engine.errors import EngineError
from engine.motion import angles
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


@dataclass(eq=False, init=False)
class Transform(Component):
    """A component that gives an entity its position, rotation and scale, relative to its parent.

    This is the rest pose, which shows wherever nothing animates the entity. `translation` is
    (x, y, z), or (x, y) with z = 0. `rotation` is a quaternion (x, y, z, w); give `euler_degrees`
    instead for angles about x, y and z. `scale` is one number or three.

    The entity is scaled along the axes of the quaternion `scale_orientation` and then rotated, both
    about the point `center`.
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

    def __init__(
        self,
        translation: Any = _ORIGIN,
        rotation: Any = _IDENTITY,
        scale: Any = _UNSCALED,
        *,
        center: Any = _ORIGIN,
        scale_orientation: Any = _IDENTITY,
        euler_degrees: Any = None,
    ) -> None:
        self.translation, self.rotation, self.scale = translation, rotation, scale
        self.center, self.scale_orientation = center, scale_orientation
        if euler_degrees is not None:
            if rotation is not _IDENTITY:
                raise EngineError("give a Transform `rotation` or `euler_degrees`, not both")
            self.euler_degrees = euler_degrees

    @property
    def euler_degrees(self) -> Any:
        """The rotation as degrees about x, y and z, applied about fixed axes in the order z, x, y.

        You can assign to it, and angles that you gave read back as given.
        """
        rotation, degrees = getattr(self, "_given_degrees", (None, None))
        if rotation != self.rotation.tolist():
            degrees = angles.to_euler_degrees(self.rotation, angles.DEFAULT_ORDER)
        return frozen(np.array(degrees))

    @euler_degrees.setter
    def euler_degrees(self, value: Any) -> None:
        degrees = vector(value, 3, "Transform euler_degrees (about x, y and z)")
        self.rotation = angles.from_euler_degrees(degrees, angles.DEFAULT_ORDER)
        object.__setattr__(self, "_given_degrees", (self.rotation.tolist(), degrees))


REST = Transform()


@dataclass(eq=False)
class Parent(Component):
    """A component that makes an entity's transform relative to that of another `entity`.

    The child moves with its parent and is despawned with it, but keeps a clock of its own.
    """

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
