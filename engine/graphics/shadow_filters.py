"""How each kind of surface softens the shadows that it takes."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.graphics.cascades import TEXELS_PER_VIEW

_HALF_GOLDEN_ANGLE = np.pi * (5**0.5 - 1) / 2
_MOST_PAIRS = 8


class ShadowFilter(NamedTuple):
    texels: float
    """Its widest radius, which must stay over a texel short of a map's BORDER."""
    fewest_pairs: int


FLOOR_FILTER = ShadowFilter(3.6, 6)
"""The floor shows most shadows, and shades each pixel only once, so it can afford the best."""
SURFACE_FILTER = ShadowFilter(2.6, 2)


@lru_cache(maxsize=32)
def filter_defines(chosen: ShadowFilter, height: int) -> tuple[str, ...]:
    """For shaders/shadows.glsl, with a pair of taps for each pixel of the radius."""
    pairs = int(np.clip(chosen.texels * height / TEXELS_PER_VIEW, chosen.fewest_pairs, _MOST_PAIRS))
    steps = np.arange(pairs)
    if pairs > 2:
        # A spiral of equal areas.
        half = 0.9 * np.sqrt((steps + 0.5) / pairs) * np.exp(1j * _HALF_GOLDEN_ANGLE * steps)
    else:
        half = (0.55 + 0.23j) * 1j**steps
    # Each tap has its opposite, so that the filter does not shift a shadow.
    taps = (*half, *-half)
    places = ", ".join(f"vec3({tap.real:f}, {tap.imag:f}, {abs(tap):f})" for tap in taps)
    return f"FILTER_TEXELS {chosen.texels}", f"TAP_COUNT {len(taps)}", f"TAP_PLACES {places}"
