"""Lights. A scene with none gets a default set."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from engine.components.base import Check, Component, optional
from engine.components.material import fraction
from engine.errors import EngineError
from engine.motion.arrays import flag, point, positive, vector, within
from engine.motion.colors import as_color

Kind = Literal["ambient", "directional", "point", "spot"]


def _no_shadows(value: object, what: str) -> bool:
    if flag(value, what):
        raise EngineError(f"{what} cannot be True: only a DirectionalLight or SpotLight casts them")
    return False


@dataclass(eq=False)
class Light(Component):
    """Intensity 1, head on, shows a matte surface in its own colour.

    `ambient` is how much of the colour also reaches surfaces that face away. `lux` is what
    intensity 1 stands for in a glTF file, in candela for a lamp. It has no effect on the picture.
    Only directional and spot lights can have `shadows`.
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
        "intensity": lambda value, what: within(value, 0, math.inf, what),
        "on": flag,
        "ambient": fraction,
        "lux": positive,
        "shadows": _no_shadows,
    }


@dataclass(eq=False)
class AmbientLight(Light):
    """Reaches every surface equally."""

    intensity: float = 0.25

    kind = "ambient"


@dataclass(eq=False)
class DirectionalLight(Light):
    """Parallel light that travels along `direction`, turned by the entity's rotation.

    If `scoped`, it lights only its parent and that entity's descendants.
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
    """Shines from the entity's place, fading to nothing at `range` if that is given.

    With `attenuation` (a, b, c) it falls as 1 / max(a + b r + c r², `min_attenuation`) and stops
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
    """A cone around `direction`: full within `inner_degrees` of it, dark beyond `outer_degrees`."""

    direction: Any = (0.0, 0.0, -1.0)
    inner_degrees: float = 20.0
    outer_degrees: float = 30.0

    kind = "spot"
    checks: ClassVar[dict[str, Check]] = {
        **PointLight.checks,
        "direction": point,
        "shadows": flag,
        "inner_degrees": lambda value, what: within(value, 0, 90, what),
        "outer_degrees": lambda value, what: within(value, 0, 90, what),
    }
