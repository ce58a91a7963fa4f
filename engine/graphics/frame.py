"""One picture described as plain arrays: all that passes from a scene to a renderer.

Colours are sRGB from 0 to 1. Arrays may be strided views of a scene's storage, so they are
read-only and valid only until its next tick.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from engine.geometry.skinning import box_of, boxes, deformed
from engine.geometry.texture import Texture
from engine.geometry.vertices import Geometry
from engine.graphics.text_batch import TextBatch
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

    @property
    def spread(self) -> float:
        """In perspective, how much of the world shows vertically at a depth of 1."""
        return 2 * math.tan(math.radians(self.fov_degrees) / 2)


@dataclass(frozen=True)
class WorldLight:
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
    ambient: float = 0.0
    """VRML's ambientIntensity: light that reaches every surface within the light's reach."""
    attenuation: tuple[float, float, float] | None = None
    """A falloff of 1 / max(a + b r + c r², min_attenuation). With it, `range` is a hard cut."""
    min_attenuation: float = 1.0
    shadows: bool = False
    """Only directional and spot lights can cast them."""


@dataclass(frozen=True)
class Style:
    """What all the instances of a batch have in common, besides their geometry."""

    unlit: bool = False
    double_sided: bool = True
    pixels: float = 1.0
    """The width of lines or the diameter of points, before the target's pixel ratio."""
    texture: Texture | None = None
    classic: bool = False
    """Light by VRML's equation, on sRGB numbers, and not by roughness and metallic."""
    cutoff: float | None = None
    """If given, nothing blends: what is less opaque than this is cut away, so at 0 nothing is."""
    emissive_texture: Texture | None = None
    roughness_texture: Texture | None = None
    """Green scales roughness, and blue metallic."""
    normal_texture: Texture | None = None
    normal_scale: float = 1.0
    occlusion_texture: Texture | None = None
    """Red scales the light of the surroundings, by `occlusion_strength`."""
    occlusion_strength: float = 1.0
    transmission: float = 0.0
    """How much it is like glass, whatever its cutoff."""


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
    transient: bool = False
    """Whether `geometry` was made for this frame alone, so is not worth keeping on the GPU."""
    entities: Array | None = None
    """(n,): whose each instance is."""
    specular: Array | None = None
    """(n, 3). This, `shininess` (n,) and `ambient` (n,) are given if the style is classic."""
    shininess: Array | None = None
    ambient: Array | None = None
    uv_transform: Array | None = None
    """(2, 3), applied to (u, v, 1)."""
    lights: tuple[int, ...] | None = None
    """The numbers of the frame's lights that reach it; None for all."""
    weights: Array | None = None
    """(n, t): how much of each of the geometry's morph targets to add."""
    palettes: Array | None = None
    """(n, j, 3, 4): where each joint carries the morphed vertices, before `world` does."""
    fade: Array | None = None
    """(n,): below 1, only the nearest surface of each `fade_group` shows, and so much of it."""
    fade_group: Array | None = None
    """(n,) numbers from 0. Instances with none are one group."""

    @property
    def is_deformed(self) -> bool:
        return self.weights is not None or self.palettes is not None

    @property
    def is_lit(self) -> bool:
        return self.geometry.mode == "triangles" and not self.style.unlit

    @cached_property
    def is_shiny(self) -> bool:
        """Whether any instance may show its surroundings as more than an even sheen."""
        if not self.is_lit or self.style.classic:
            return False
        mapped = self.style.roughness_texture is not None
        return bool(mapped or self.metallic.any() or (self.roughness < 0.5).any())

    @property
    def transmits(self) -> bool:
        return self.style.transmission > 0 and self.is_lit and not self.style.classic

    @cached_property
    def textures(self) -> dict[str, Texture]:
        """Those that show, by the name of the shader's sampler."""
        style = self.style
        if self.geometry.mode != "triangles":
            return {}
        maps = {"picture": style.texture, "emissive_map": style.emissive_texture}
        if not style.classic:
            maps["roughness_map"] = style.roughness_texture
            maps["normal_map"] = style.normal_texture
            maps["occlusion_map"] = style.occlusion_texture
        return {name: texture for name, texture in maps.items() if texture is not None}

    @property
    def has_clear_texels(self) -> bool:
        """Whether its texture has parts to blend."""
        texture = self.textures.get("picture")
        return texture is not None and texture.translucent and self.style.cutoff is None

    def pose(self, instance: int) -> tuple[Array | None, Array | None]:
        """One instance's morph weights and palette."""
        return (
            None if self.weights is None else self.weights[instance],
            None if self.palettes is None else self.palettes[instance],
        )

    def only(self, instances: Array | list[int]) -> "Batch":
        """A copy of some instances, by their numbers or by a mask."""
        arrays = {name: getattr(self, name) for name in _PER_INSTANCE}
        return replace(
            self, **{n: each[instances] for n, each in arrays.items() if each is not None}
        )

    def baked(self, instance: int) -> "Batch":
        """One instance alone, with its pose fixed in the geometry."""
        geometry = deformed(self.geometry, *self.pose(instance))
        alone = self.only([instance])
        return replace(alone, geometry=geometry, transient=True, weights=None, palettes=None)

    @cached_property
    def boxes(self) -> Array:
        """(2, n or 1, 3): the middle and half size of a box that holds each, before `world`."""
        if self.positions is not None:
            return box_of(self.positions)[:, np.newaxis]
        return boxes(self.geometry, self.weights, self.palettes)


_PER_INSTANCE = (
    *("world", "color", "opacity", "emissive", "roughness", "metallic"),
    *("entities", "specular", "shininess", "ambient", "fade", "fade_group", "weights", "palettes"),
)


@dataclass(frozen=True)
class Sky:
    """VRML's Background, in world axes turned by `rotation` (3, 3)."""

    rotation: Array
    sky_colors: Array
    sky_angles: Array
    """From straight up, one fewer than the colours."""
    ground_colors: Array
    ground_angles: Array
    """From straight down."""
    faces: tuple[Texture | None, ...] | None = None
    """Right, left, top, bottom, front and back."""


@dataclass(frozen=True)
class WorldFog:
    """VRML's Fog: things are wholly `color` at `visibility` from the eye."""

    color: Array
    visibility: float
    exponential: bool = False


@dataclass(frozen=True)
class WorldFloor:
    """A level floor with a grid. Places on it are (x, z)."""

    height: float
    spacing: float
    color: Array
    center: Array
    radius: float
    """It has faded away at this distance from `center`."""
    origin: tuple[float, float] = (0.0, 0.0)
    """Where two bold lines cross."""


@dataclass(frozen=True)
class Frame:
    view: View
    batches: Sequence[Batch]
    lights: Sequence[WorldLight]
    background: Array
    caption: str = ""
    """Text for a corner of the picture."""
    sky: Sky | None = None
    fog: WorldFog | None = None
    size: tuple[int, int] = (512, 512)
    """The width and height, in pixels, that it was made for."""
    pixel_scale: float = 1.0
    """What sizes in pixels are multiplied by, besides the target's pixel ratio."""
    texts: Sequence[TextBatch] = ()
    floor: WorldFloor | None = None


class Target(Protocol):
    """Somewhere to draw: a window or an offscreen picture."""

    @property
    def size(self) -> tuple[int, int]:
        """Width and height in framebuffer pixels."""

    def draw(self, frame: Frame) -> None: ...
