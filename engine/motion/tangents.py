"""Rules that choose a cubic curve's slopes from its keys.

Each works on many curves laid end to end. A span of zero, which follows a curve's last key and
lies inside a jump, separates runs of keys that know nothing of each other.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array


class Neighbours(NamedTuple):
    """For each key, the span (k, 1) and the straight-line slope (k, width) on either side."""

    span_before: Array
    span_after: Array
    slope_before: Array
    slope_after: Array

    @classmethod
    def of(cls, spans: Array, slopes: Array) -> "Neighbours":
        return cls(np.roll(spans, 1, axis=0), spans, np.roll(slopes, 1, axis=0), slopes)

    @property
    def inner(self) -> Array:
        return (self.span_before > 0) & (self.span_after > 0)


def ratio(numerator: Array, denominator: Array) -> Array:
    """The quotient, or 0 where the denominator is 0."""
    quotient: Array = numerator / np.where(denominator != 0, denominator, np.inf)
    return quotient


def auto(keys: Neighbours) -> Array:
    """Unity's Auto: the mean of the two secants. An end key takes its only one."""
    slopes: Array = (keys.slope_before + keys.slope_after) * np.where(keys.inner, 0.5, 1.0)
    return slopes


def clamped_auto(keys: Neighbours) -> Array:
    """Unity's ClampedAuto: the chord between the neighbours, flattened as a key nears either."""
    before, after = keys.slope_before * keys.span_before, keys.slope_after * keys.span_after
    share = ratio(before, before + after)
    chord = ratio(before + after, keys.span_before + keys.span_after)
    flattened = chord * np.minimum(1, 4 * np.minimum(share, 1 - share))
    return np.where(np.sign(before) * np.sign(after) > 0, flattened, 0.0)


def monotone(keys: Neighbours) -> Array:
    """PCHIP: a weighted harmonic mean of the secants, which can never overshoot."""
    h0, h1, d0, d1 = keys
    harmonic = ratio(3 * (h0 + h1) * d0 * d1, (2 * h1 + h0) * d1 + (h1 + 2 * h0) * d0)
    slopes = np.where(np.sign(d0) * np.sign(d1) > 0, harmonic, 0.0)
    opening = _monotone_end(h1, np.roll(h1, -1, axis=0), d1, np.roll(d1, -1, axis=0))
    closing = _monotone_end(h0, np.roll(h0, 1, axis=0), d0, np.roll(d0, 1, axis=0))
    return np.where(h0 == 0, opening, np.where(h1 == 0, closing, slopes))


def _monotone_end(near_span: Array, far_span: Array, near: Array, far: Array) -> Array:
    """The slope of the parabola through the three end keys, limited to keep its shape."""
    slope = near + ratio(near_span * (near - far), near_span + far_span) * (far_span > 0)
    slope = np.where(np.sign(slope) == np.sign(near), slope, 0.0)
    return np.where(np.abs(slope) > 3 * np.abs(near), 3 * near, slope)


def kochanek_bartels(keys: Neighbours, settings: Array) -> tuple[Array, Array]:
    """In and out slopes from (k, 3) tension, continuity and bias. The ends do not bend."""
    h0, h1, d0, d1 = keys
    tension, continuity, bias = settings.T[..., None]
    before = ratio((1 - tension) * (1 + bias) * h1 * d0, h0 + h1)
    after = ratio((1 - tension) * (1 - bias) * h0 * d1, h0 + h1)
    arriving = (1 - continuity) * before + (1 + continuity) * after
    leaving = (1 + continuity) * before + (1 - continuity) * after
    inner = keys.inner
    opening = np.where(np.roll(inner, -1, 0), (3 * d1 - np.roll(arriving, -1, 0)) / 2, d1)
    closing = np.where(np.roll(inner, 1, 0), (3 * d0 - np.roll(leaving, 1, 0)) / 2, d0)
    return np.where(inner, arriving, closing), np.where(inner, leaving, opening)


def catmull_rom(keys: Neighbours) -> Array:
    """The slope of the parabola through a key and its neighbours, which suits uneven times."""
    arriving, leaving = kochanek_bartels(keys, np.zeros((1, 3)))
    return np.where(keys.span_after > 0, leaving, arriving)


def natural(keys: Neighbours) -> Array:
    """Continuous acceleration, which is zero at the ends."""
    lower, upper = couplings(keys)
    return solve_tridiagonal(
        lower, upper, 3 * (lower * keys.slope_before + upper * keys.slope_after)
    )


def couplings(keys: Neighbours) -> tuple[Array, Array]:
    """How much each slope of a C2 spline depends on the one before it and the one after it."""
    before, after = ratio(np.ones(1), keys.span_before), ratio(np.ones(1), keys.span_after)
    return ratio(before, 2 * (before + after)), ratio(after, 2 * (before + after))


def solve_tridiagonal(lower: Array, upper: Array, right: Array) -> Array:
    """Solve lower x[i-1] + x[i] + upper x[i+1] = right, where |lower| + |upper| <= 1/2.

    Parallel cyclic reduction: each round squares the couplings, so six leave less than rounding.
    """
    for reach in (1, 2, 4, 8, 16, 32):
        if reach >= len(right):
            break
        diagonal = 1 - lower * np.roll(upper, reach, 0) - upper * np.roll(lower, -reach, 0)
        right = right - lower * np.roll(right, reach, 0) - upper * np.roll(right, -reach, 0)
        lower, upper = -lower * np.roll(lower, reach, 0), -upper * np.roll(upper, -reach, 0)
        lower, upper, right = lower / diagonal, upper / diagonal, right / diagonal
    return right


RULES: dict[str, Callable[[Neighbours], Array]] = {
    "monotone": monotone,
    "auto": auto,
    "clamped_auto": clamped_auto,
    "catmull_rom": catmull_rom,
    "natural": natural,
}
