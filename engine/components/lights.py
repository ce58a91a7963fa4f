"""Lights. A scene with none gets a default set."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from engine.components.base import Check, Component, fraction, in_range, optional
from engine.errors import EngineError
from engine.motion.arrays import flag, point, positive, vector
from engine.motion.colors import as_color

Kind = Literal["ambient", "directional", "point", "spot"]


def _no_shadows(value: object, what: str) -> bool:
    if flag(value, what):
        raise EngineError(f"{what} cannot be True: only a DirectionalLight or SpotLight casts them")
    return False


@dataclass(eq=False)
class Light(Component):
    """What all lights share. Intensity 1, head on, shows a matte surface in its own colour.

    `ambient` is how much of the colour also reaches surfaces that face away. `lux` is what
    intensity 1 stands for in a glTF file, in candela for a point or spot light, and has no effect
    on the picture. Only directional and spot lights can have `shadows`.
    """

    color: Any = (1.0, 1.0, 1.0)
    intensity: float = 1.0
    on: bool = field(default=True, kw_only=True)
    ambient: float = field(default=0.0, kw_only=True)
    lux: float = field(default=math.pi, kw_only=True)
    shadows: bool = field(default=False, kw_only=True)

    kind: ClassVar[Kind]
    checks: ClassVar[dict[str, Check]] = {
        "color": as_color,
        "intensity": in_range(0),
        "on": flag,
        "ambient": fraction,
        "lux": positive,
        "shadows": _no_shadows,
    }


@dataclass(eq=False)
class AmbientLight(Light):
    """A light that reaches every surface equally, with a `color` and an `intensity`.

    `on=False` switches it off. It cannot cast `shadows`. Giving a scene any light replaces the
    default lights.
    """

    intensity: float = 0.25

    kind = "ambient"


@dataclass(eq=False)
class DirectionalLight(Light):
    """A light with parallel rays, like the sun's, that travel along `direction`.

    The entity's rotation turns that direction. An `intensity` of 1, head on, shows a matte surface
    in its own colour, and the fraction `ambient` of the light also reaches surfaces that face away.
    `shadows=True` casts shadows. If `scoped`, it lights only its parent and that entity's
    descendants. `lux` is what intensity 1 stands for in a glTF file.

    Giving a scene any light replaces the default lights.
    """

    direction: Any = (0.0, 0.0, -1.0)
    scoped: bool = field(default=False, kw_only=True)

    kind = "directional"
    checks: ClassVar[dict[str, Check]] = {
        **Light.checks,
        "direction": point,
        "scoped": flag,
        "shadows": flag,
    }


@dataclass(eq=False)
class PointLight(Light):
    """A light that shines in all directions from its entity's place. It casts no shadows.

    An `intensity` of 1, head on, shows a matte surface in its own colour, and the fraction
    `ambient` of the light also reaches surfaces that face away. `lux` is the candela that intensity
    1 stands for in a glTF file.

    By default it does not weaken with distance. With `range`, it fades to nothing at that distance.
    With `attenuation=(a, b, c)`, it falls as 1 / max(a + b r + c r², `min_attenuation`) and stops
    short at `range`, both measured in the entity's own units.
    """

    range: float | None = None
    attenuation: Any = field(default=None, kw_only=True)
    min_attenuation: float = field(default=1.0, kw_only=True)

    kind: ClassVar[Kind] = "point"
    checks: ClassVar[dict[str, Check]] = {
        **Light.checks,
        "range": optional(positive),
        "attenuation": optional(lambda value, what: vector(value, 3, what)),
        "min_attenuation": positive,
    }


@dataclass(eq=False)
class SpotLight(PointLight):
    """A light that shines from its entity's place in a cone around `direction`.

    The entity's rotation turns that direction. The light is full within `inner_degrees` of it, and
    dark beyond `outer_degrees`. `shadows=True` casts shadows. The other fields are those of a
    PointLight.
    """

    direction: Any = (0.0, 0.0, -1.0)
    inner_degrees: float = 20.0
    outer_degrees: float = 30.0

    kind = "spot"
    checks: ClassVar[dict[str, Check]] = {
        **PointLight.checks,
        "direction": point,
        "shadows": flag,
        "inner_degrees": in_range(0, 90),
        "outer_degrees": in_range(0, 90),
    }
