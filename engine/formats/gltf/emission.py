"""A material's emissive colour, which is its factor times its strength."""

import numpy as np

from engine.formats.gltf.materials import STRENGTH, MaterialInfo, to_srgb
from engine.formats.gltf.samplers import Keys
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve

_FACTOR, _STRENGTH = "emissiveFactor", f"extensions/{STRENGTH}/emissiveStrength"
EMISSION_WIDTHS = {_FACTOR: 3, _STRENGTH: 1}
"""By their paths within a material, how many numbers each of the two has."""
_WITHIN = 1e-5


def emissive_curve(info: MaterialInfo, animated: dict[str, Keys]) -> Curve:
    """The product of the two, given the keys of one or both by their paths. It stops at white."""
    factor, strength = animated.get(_FACTOR), animated.get(_STRENGTH)
    if len(animated) == 1:
        (keys,) = animated.values()
        keys = keys.scaled(info.emissive if factor is None else info.strength)
        # A key cut off at white would slow the whole segment that leads to it.
        if keys.values.max() <= 1:
            return keys.curve(space="linear_light")
    colors, strengths = (keys and keys.curve() for keys in (factor, strength))

    def product(times: Array) -> Array:
        color = colors(times) if colors else info.emissive
        return np.asarray(color * (strengths(times) if strengths else info.strength)).clip(0, 1)

    times = np.unique(np.concatenate([keys.times for keys in animated.values()]))
    if all(keys.interpolation == "step" for keys in animated.values()):
        return Curve(times, to_srgb(product(times)), "step", space="linear_light")
    baked = bake(product, times, _WITHIN)
    return Curve(baked.times, to_srgb(baked.values), space="linear_light")
