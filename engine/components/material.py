"""How a shape's surface takes the light."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component, fraction, optional, pair
from engine.errors import EngineError
from engine.geometry.texture import Texture, texture_from
from engine.motion.arrays import finite, flag
from engine.motion.colors import as_color


def _has_opacity(color: Any) -> bool:
    return (
        len(color) == 4 if isinstance(color, list | tuple) else getattr(color, "shape", 0) == (4,)
    )


def as_texture(value: Any, what: str) -> Texture:
    try:
        return value if isinstance(value, Texture) else texture_from(value)
    except EngineError as error:
        raise EngineError(f"{what}: {error}") from None


@dataclass(eq=False)
class Material(Component):
    """A component that gives an entity's shape its colour, finish and textures.

    A colour is a CSS name, "#rrggbb", or sRGB (r, g, b) from 0 to 1. `color` may have an opacity as
    a fourth number.

    - `opacity`, `roughness` and `metallic` run from 0 to 1. So does `transmission`, which makes
      glass that keeps its highlights.
    - `emissive` is the colour that it glows with, and `unlit` shows `color` without lighting.
    - `double_sided` shows the backs of faces. By default a Mesh does, and a solid does not.
    - `texture` is an image's path or an array, and multiplies the colour. Its coordinates are
      scaled by `texture_scale`, turned by `texture_rotation` radians, then moved by
      `texture_offset`.
    - `emissive_texture` multiplies `emissive`. The green of `roughness_texture` multiplies
      `roughness`, and its blue `metallic`.
    - `normal_texture` is a normal map with green upwards, as strong as `normal_scale`. The red of
      `occlusion_texture` dims ambient light and reflections, by `occlusion_strength`.
    - `alpha_cutoff` cuts away whatever is less opaque than it, and draws the rest solid. `opaque`
      ignores the opacity of the material, its texture and the vertices.
    """

    color: Any = (0.8, 0.8, 0.8)
    opacity: float = 1.0
    emissive: Any = (0.0, 0.0, 0.0)
    roughness: float = 0.5
    metallic: float = 0.0
    unlit: bool = False
    double_sided: bool | None = None
    texture: Any = None
    texture_offset: Any = (0.0, 0.0)
    texture_scale: Any = (1.0, 1.0)
    texture_rotation: float = 0.0
    alpha_cutoff: float | None = None
    opaque: bool = False
    emissive_texture: Any = None
    roughness_texture: Any = None
    _: KW_ONLY
    normal_texture: Any = None
    normal_scale: float = 1.0
    occlusion_texture: Any = None
    occlusion_strength: float = 1.0
    transmission: float = 0.0

    checks: ClassVar[dict[str, Check]] = {
        "color": as_color,
        "opacity": fraction,
        "emissive": as_color,
        "roughness": fraction,
        "metallic": fraction,
        "unlit": flag,
        "double_sided": optional(flag),
        "texture": optional(as_texture),
        "texture_offset": pair,
        "texture_scale": pair,
        "texture_rotation": finite,
        "alpha_cutoff": optional(finite),
        "opaque": flag,
        "emissive_texture": optional(as_texture),
        "roughness_texture": optional(as_texture),
        "normal_texture": optional(as_texture),
        "normal_scale": finite,
        "occlusion_texture": optional(as_texture),
        "occlusion_strength": fraction,
        "transmission": fraction,
    }

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "color" and _has_opacity(value):
            value, self.opacity = value[:3], value[3]
        elif name == "opacity" and "color" in vars(self) and "emissive" not in vars(self):
            # The constructor sets it after the colour, which may have brought an opacity.
            value = fraction(value, "Material opacity") * self.opacity
        super().__setattr__(name, value)


@dataclass(eq=False)
class ClassicMaterial(Material):
    """Lit by VRML's equation, in which roughness and metallic have no part.

    Texture coordinates go VRML's way too: offset, then rotated and scaled about -`texture_center`.
    """

    specular: Any = (0.0, 0.0, 0.0)
    shininess: float = 0.2
    ambient: float = 0.2
    texture_center: Any = (0.0, 0.0)

    checks: ClassVar[dict[str, Check]] = {
        **Material.checks,
        "specular": as_color,
        "shininess": fraction,
        "ambient": fraction,
        "texture_center": pair,
    }


DEFAULT_MATERIAL = Material()
