"""How a shape's surface takes the light."""

from dataclasses import dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component, optional
from engine.motion.arrays import flag, within
from engine.motion.colors import as_color


def fraction(value: object, what: str) -> float:
    return within(value, 0, 1, what)


@dataclass(eq=False)
class Material(Component):
    """Colours are CSS names, "#rrggbb", or sRGB (r, g, b) from 0 to 1.

    Unless `double_sided` says otherwise, a Mesh shows both its sides and a solid only its outside.
    """

    color: Any = (0.8, 0.8, 0.8)
    opacity: float = 1.0
    emissive: Any = (0.0, 0.0, 0.0)
    roughness: float = 0.5
    metallic: float = 0.0
    unlit: bool = False
    double_sided: bool | None = None

    _checks: ClassVar[dict[str, Check]] = {
        "color": as_color,
        "opacity": fraction,
        "emissive": as_color,
        "roughness": fraction,
        "metallic": fraction,
        "unlit": flag,
        "double_sided": optional(flag),
    }
