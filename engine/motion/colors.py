"""Colours: sRGB from 0 to 1."""

import functools

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array, frozen, vector


def as_color(value: object, what: str) -> Array:
    """Three read-only sRGB numbers, from a CSS name, "#rrggbb" or (r, g, b) from 0 to 1."""
    if isinstance(value, str):
        try:
            return _named(value)
        except ValueError:
            raise EngineError(
                f"{what} {value!r} is not an opaque colour; "
                "use a CSS name such as 'gold', '#ffd700' or (r, g, b) from 0 to 1"
            ) from None
    color = vector(value, 3, what)
    if color.min() < 0 or color.max() > 1:
        raise EngineError(f"{what} must be (r, g, b) from 0 to 1, not {tuple(color.tolist())}")
    return color


@functools.lru_cache(maxsize=1024)
def _named(name: str) -> Array:
    from PIL import ImageColor

    red, green, blue, *opacity = ImageColor.getrgb(name)
    if opacity not in ([], [255]):
        raise ValueError(name)
    return frozen(np.array([red, green, blue]) / 255)
