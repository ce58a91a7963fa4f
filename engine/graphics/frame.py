"""One picture described as plain arrays: all that passes from a scene to a renderer.

Colours are sRGB from 0 to 1. Arrays may be strided views of a scene's storage, so they are
read-only and valid only until its next tick.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array


@dataclass(frozen=True)
class View:
    """A camera that looks down its own -Z axis, with +Y up."""

    world: Array
    """(4, 4), rigid."""
    fov_degrees: float
    """The vertical field of view."""
    near: float
    far: float
    height: float | None = None
    """If given, the view is orthographic and shows this much of the world vertically."""


@dataclass(frozen=True)
class Lamp:
    """A light in world space. Intensity 1, head on, shows a matte surface in its own colour."""

    kind: Literal["ambient", "directional", "point", "spot"]
    color: Array
    intensity: float
    position: Array
    direction: Array
    """The unit vector along which the light travels."""
    range: float | None = None
    """Point and spot lights fade smoothly to nothing at this distance; None never fades."""
    inner_degrees: float = 0.0
    outer_degrees: float = 45.0
    """A spot light is full within the inner angle from its axis and dark beyond the outer."""


@dataclass(frozen=True)
class Style:
    """What all the instances of a batch have in common, besides their geometry."""

    unlit: bool = False
    double_sided: bool = True
    pixels: float = 1.0
    """The width of lines or the diameter of points, before the target's pixel ratio."""


@dataclass(frozen=True)
class Batch:
    """n instances of one geometry."""

    geometry: Geometry
    style: Style
    world: Array
    """(n, 4, 4); may mirror, shear or flatten."""
    color: Array
    """(n, 3)."""
    opacity: Array
    """(n,)."""
    emissive: Array
    """(n, 3)."""
    roughness: Array
    """(n,)."""
    metallic: Array
    """(n,)."""
    positions: Array | None = None
    """(v, 3) animated vertices that stand in for the geometry's."""


@dataclass(frozen=True)
class Frame:
    view: View
    batches: Sequence[Batch]
    lamps: Sequence[Lamp]
    background: Array
    caption: str = ""
    """Text for a corner of the picture."""


class Target(Protocol):
    """Somewhere to draw: a window or an offscreen picture."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in framebuffer pixels."""

    def draw(self, frame: Frame) -> None: ...
