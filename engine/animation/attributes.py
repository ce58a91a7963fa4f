"""The schema of the attributes that can be animated, and the rule for who wins one."""

import difflib
import functools
import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.motion.curve import Curve, as_euler, as_rotation, reshaped, shape_of


class Priority(IntEnum):
    """Writers apply to an attribute in this order, each by its Mode, so a later one wins."""

    CLIP = 1
    """An asset's clip, or a route."""
    LAYER = 2
    TRACK = 3
    TIMELINE = 4
    TWEEN = 5
    PATH = 6
    CONSTRAINT = 7
    OVERRIDE = 8


class Attribute(NamedTuple):
    shape: tuple[int, ...] | None = None
    """None for a setting: a name that is built in only where a component has such a field."""
    rest: Any = None
    """Its value where no component gives one."""
    low: float = -math.inf
    high: float = math.inf
    space: str = "linear"
    """How values are blended: "linear", "rotation", or "scale", which multiplies when added."""
    uniform: int = 0
    """How many numbers one number stands for, if it may stand for all."""


_ROTATION = Attribute((4,), (0.0, 0.0, 0.0, 1.0), space="rotation")
ATTRIBUTES = {
    "translation": Attribute((3,), (0.0, 0.0, 0.0)),
    "rotation": _ROTATION,
    "scale": Attribute((3,), (1.0, 1.0, 1.0), space="scale", uniform=3),
    "center": Attribute(rest=(0.0, 0.0, 0.0)),
    "scale_orientation": _ROTATION,
    "color": Attribute((3,), (0.8, 0.8, 0.8), 0, 1),
    "emissive": Attribute((3,), (0.0, 0.0, 0.0), 0),
    "opacity": Attribute((), 1.0, 0, 1),
    "roughness": Attribute((), 0.5, 0, 1),
    "metallic": Attribute((), 0.0, 0, 1),
    "fov_degrees": Attribute((), None, 0.01, 179.9),
    **dict.fromkeys(("intensity", "view_height"), Attribute((), None, 0)),
    **dict.fromkeys(("inner_degrees", "outer_degrees"), Attribute((), None, 0, 90)),
    **dict.fromkeys(("ambient", "specular", "shininess"), Attribute(low=0, high=1)),
    **dict.fromkeys(("radius", "height", "size", "near", "far", "range"), Attribute(low=0)),
    **dict.fromkeys(("vertices", "weights", "on", "direction", "attenuation"), Attribute()),
    "weight": Attribute(low=0, high=1),
    "pixel_offset": Attribute((2,), (0.0, 0.0)),
    "screen_position": Attribute((2,)),
    "max_degrees": Attribute(low=0),
    **dict.fromkeys(("target", "pole"), Attribute()),
    **dict.fromkeys(("colors", "start", "end"), Attribute()),
    "visible": Attribute(rest=1.0),
    "width": Attribute(low=0),
    "drawn": Attribute(low=0, high=1),
    **dict.fromkeys(("transmission", "occlusion_strength"), Attribute(low=0, high=1)),
    "normal_scale": Attribute(),
    "texture_scale": Attribute(uniform=2),
    **dict.fromkeys(("texture_offset", "texture_rotation"), Attribute()),
    **dict.fromkeys(("texture_center", "choice", "axis", "visibility"), Attribute()),
    **dict.fromkeys(("sky_colors", "sky_angles", "ground_colors", "ground_angles"), Attribute()),
}
SETTINGS = frozenset(name for name, each in ATTRIBUTES.items() if each.shape is None)
BOUNDED = frozenset(name for name, each in ATTRIBUTES.items() if each.low > -math.inf)
TRIPLES = frozenset({"attenuation", "target", "pole", "start", "end"})
"""The settings that are animated by three numbers, whatever their fields hold."""
CONSTRAINT_SETTINGS = frozenset({"target", "pole", "weight", "max_degrees"})
"""Without a constraint, these are names of the user's own."""
TRANSFORM_ATTRIBUTES = frozenset({"translation", "rotation", "scale"})
DEGREES = "euler_degrees"
"""Another way to give and to read "rotation"."""

_OWN = Attribute()
_OTHER_ENGINES_WORDS = {
    "position": "translation",
    "location": "translation",
    "orientation": "rotation",
    "quaternion": "rotation",
    "rotate": "rotation",
    "scaling": "scale",
    "fov": "fov_degrees",
}


def is_built_in(name: str) -> bool:
    return name in ATTRIBUTES


def space_of(name: str) -> str:
    return ATTRIBUTES.get(name, _OWN).space


def uniform_width(name: str) -> int:
    return ATTRIBUTES.get(name, _OWN).uniform


def suited(name: str, curve: object) -> Curve:
    """The curve, with values of the shape that a built-in attribute needs."""
    if not isinstance(curve, Curve):
        raise EngineError(f"KeyframeTrack {name} must be a Curve, not a {type(curve).__name__}")
    if name == DEGREES:
        return as_euler(curve, f"{name} values")
    attribute = ATTRIBUTES.get(name, _OWN)
    if attribute.space == "rotation":
        return as_rotation(curve, f"{name} values")
    shape, wanted = shape_of(curve), attribute.shape
    if attribute.uniform and shape == ():
        return reshaped(curve, [0] * attribute.uniform, (attribute.uniform,))
    if wanted is None or shape == wanted:
        return curve
    if name == "translation" and shape == (2,):
        return reshaped(curve, [0, 1, -1], wanted)
    if name == "color" and shape == (4,) and (curve.values[:, 3] == 1).all():
        return reshaped(curve, [0, 1, 2], wanted)
    if wanted == () and shape == (1,):
        return reshaped(curve, [0], wanted)
    needs = f"{wanted[0]} numbers" if wanted else "one number"
    raise EngineError(f"KeyframeTrack {name} needs {needs} per key, not values of shape {shape}")


def out_of_range(name: str, values: Any) -> str | None:
    """What to say of values that a built-in attribute cannot show; None if it can show all."""
    if name not in BOUNDED or not np.size(values):
        return None
    low, high = ATTRIBUTES[name].low, ATTRIBUTES[name].high
    least, most = float(np.min(values)), float(np.max(values))
    if low - 1e-6 <= least and most <= high + 1e-6:
        return None
    span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
    return f"{name} goes to {least if least < low else most:g}, but its range is {span}"


@functools.lru_cache(maxsize=1024)
def likely_meant(name: str) -> str | None:
    """The built-in attribute that a name of the user's own may be a slip for."""
    if name in ATTRIBUTES:
        return None
    name = name.lower()
    if name in _OTHER_ENGINES_WORDS:
        return _OTHER_ENGINES_WORDS[name]
    # Short settings such as "near" and "height" are one letter from too many real words.
    distinctive = [*sorted(ATTRIBUTES.keys() - SETTINGS), "vertices", "radius"]
    nearest = difflib.get_close_matches(name, distinctive, n=1, cutoff=0.8)
    return nearest[0] if nearest and abs(len(nearest[0]) - len(name)) <= 1 else None
