"""What surrounds a whole scene. Only its first component of each kind counts."""

from dataclasses import dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component, in_range, optional
from engine.components.material import as_texture
from engine.errors import EngineError
from engine.geometry.texture import Texture
from engine.motion.arrays import Array, finite_array, flag, positive
from engine.motion.colors import as_color


def _colors(value: object, what: str) -> Array:
    colors = finite_array(value, what)
    if colors.size and (colors.ndim > 2 or colors.shape[-1:] != (3,)):
        raise EngineError(f"{what} must be rows of (r, g, b), not of shape {colors.shape}")
    return colors.reshape(-1, 3)


def number_list(value: object, what: str) -> Array:
    return finite_array(value, what).reshape(-1)


def _faces(value: Any, what: str) -> tuple[Texture | None, ...]:
    if not isinstance(value, list | tuple) or len(value) != 6:
        raise EngineError(f"{what} must be six pictures: right, left, top, bottom, front and back")
    return tuple(None if face is None else as_texture(face, what) for face in value)


@dataclass(eq=False)
class Backdrop(Component):
    """Bands of colour and a box of pictures, infinitely far away, that turn with the entity.

    Each colour after the first has an angle: from straight up for sky, and down for ground.
    """

    sky_colors: Any = ((0.0, 0.0, 0.0),)
    sky_angles: Any = ()
    ground_colors: Any = ()
    ground_angles: Any = ()
    faces: Any = None

    checks: ClassVar[dict[str, Check]] = {
        "sky_colors": _colors,
        "sky_angles": number_list,
        "ground_colors": _colors,
        "ground_angles": number_list,
        "faces": optional(_faces),
    }


@dataclass(eq=False)
class Fog(Component):
    """Hides things wholly at `visibility`, in the entity's own units. At 0 there is no fog."""

    color: Any = (1.0, 1.0, 1.0)
    visibility: float = 0.0
    exponential: bool = False

    checks: ClassVar[dict[str, Check]] = {
        "color": as_color,
        "visibility": in_range(0),
        "exponential": flag,
    }


@dataclass(eq=False)
class Floor(Component):
    """A component that draws an endless, level floor with a grid, on which shadows fall.

    It lies at y = 0 unless its entity is moved. By default its `color` suits the background, and
    the `spacing` of its lines, in world units, suits the size of the scene. Only a scene's first
    floor is drawn.
    """

    color: Any = None
    spacing: float | None = None

    checks: ClassVar[dict[str, Check]] = {
        "color": optional(as_color),
        "spacing": optional(positive),
    }


@dataclass(eq=False)
class Headlight(Component):
    """White light along the line of sight. On or off, it takes the place of the default lights."""

    on: bool = True

    checks: ClassVar[dict[str, Check]] = {"on": flag}
