"""Colours: sRGB from 0 to 1."""

import functools

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array, finite_array, frozen, vector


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
    color = finite_array(value, what)
    # A colour map gives its opacity too.
    color = vector(color[:3] if color.shape == (4,) and color[3] == 1 else value, 3, what)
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


# The conversions below take and give components first, (3, ...), and keep the dtype.


def to_linear_light(srgb: Array) -> Array:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((np.abs(srgb) + 0.055) / 1.055) ** 2.4)


def from_linear_light(light: Array) -> Array:
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * np.abs(light) ** (1 / 2.4) - 0.055)


def to_hsv(srgb: Array) -> Array:
    """Hue is in turns, and 0 for greys."""
    red, green, blue = srgb
    value = srgb.max(axis=0)
    chroma = value - srgb.min(axis=0)
    divisor = np.where(chroma > 0, chroma, 1)
    sextant = np.select(
        [red == value, green == value],
        [(green - blue) / divisor, (blue - red) / divisor + 2],
        (red - green) / divisor + 4,
    )
    return np.array([sextant / 6 % 1, chroma / np.where(value > 0, value, 1), value])


def from_hsv(hsv: Array) -> Array:
    """A cubic blend can overshoot, so saturation and value are clipped."""
    hue, (saturation, value) = hsv[0], np.clip(hsv[1:], 0, 1)
    sextants = np.array([(6 * hue + offset) % 6 for offset in (5, 3, 1)])
    srgb: Array = value * (1 - saturation * np.clip(np.minimum(sextants, 4 - sextants), 0, 1))
    return srgb


# Björn Ottosson's Oklab: linear sRGB to cone responses, and their cube roots to L, a, b.
_CONES = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
_LAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)


def to_oklab(srgb: Array) -> Array:
    return _transform(_LAB, np.cbrt(_transform(_CONES, to_linear_light(srgb))))


def from_oklab(lab: Array) -> Array:
    """A blend can leave the sRGB gamut, so the result is clipped to it."""
    roots = _transform(np.linalg.inv(_LAB), lab)
    light = _transform(np.linalg.inv(_CONES), roots * roots * roots)
    return from_linear_light(np.clip(light, 0, 1))


def _transform(matrix: Array, colors: Array) -> Array:
    transformed: Array = np.einsum("ij,j...->i...", matrix.astype(colors.dtype), colors)
    return transformed
