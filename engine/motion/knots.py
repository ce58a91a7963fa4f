"""Knot vectors, and the polynomial that a B-spline is between two knots."""

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.motion.arrays import Array, finite_array, within

# Beyond this, powers of u lose too many digits.
_HIGHEST_DEGREE = 15


def checked_degree(degree: object, family: str) -> int:
    number = within(degree, 1, _HIGHEST_DEGREE, f"{family} degree")
    if not number.is_integer():
        raise EngineError(f"{family} degree must be a whole number, not {number:g}")
    return int(number)


def uniform(count: int, degree: int, clamped: bool) -> Array:
    """Evenly spaced knots for `count` points; clamped ones repeat so as to reach the end points."""
    knots = np.arange(-degree, count + 1.0)
    return np.clip(knots, 0, count - degree) if clamped else knots


def periodic(period: Array, degree: int) -> Array:
    """The n + 1 knots of one lap, continued for `degree` knots on either side."""
    laps, index = np.divmod(np.arange(-degree, len(period) + degree), len(period) - 1)
    knots: Array = period[index] + laps * (period[-1] - period[0])
    return knots


def checked_knots(knots: ArrayLike) -> Array:
    array = finite_array(knots, "NURBS knots")
    if array.ndim != 1:
        raise EngineError(f"NURBS knots must be a list of numbers, not of shape {array.shape}")
    for i in np.flatnonzero(np.diff(array) < 0)[:1]:
        raise EngineError(
            f"NURBS knots must not decrease, but knots[{i + 1}] is {array[i + 1]:g} "
            f"after {array[i]:g}"
        )
    return array


def check_unbroken(knots: Array, degree: int) -> None:
    """Raise unless the knots make one connected curve."""
    start, end = knots[degree], knots[-degree - 1]
    if start == end:
        raise EngineError(f"NURBS knots leave no curve: it would start and end at {start:g}")
    values, repeats = np.unique(knots[(knots > start) & (knots < end)], return_counts=True)
    for i in np.flatnonzero(repeats > degree)[:1]:
        raise EngineError(
            f"NURBS knot {values[i]:g} comes {repeats[i]} times, which would break the curve; "
            f"degree {degree} allows {degree}"
        )


def windows(knots: Array, degree: int) -> Array:
    """The numbers of the degree + 1 points that shape each span that is not empty."""
    spans = np.flatnonzero(np.diff(knots[degree:-degree]) > 0)
    return spans[:, None] + np.arange(degree + 1)


def span_polynomials(knots: Array, window: Array, values: Array) -> Array:
    """Coefficients from each window's (spans, degree + 1, width) values.

    This is de Boor's algorithm, run on polynomials in u instead of on numbers.
    """
    degree = window.shape[1] - 1
    start = knots[window[:, -1:]]
    width = knots[window[:, -1:] + 1] - start
    blends = np.zeros((degree + 1, values.shape[2], *window.shape))
    blends[0] = values.transpose(2, 0, 1)
    for level in range(1, degree + 1):
        left = knots[window[:, level:]]
        reach = knots[window[:, level:] + degree + 1 - level] - left
        rise = blends[..., 1:] - blends[..., :-1]
        blends = blends[..., :-1] + rise * ((start - left) / reach)
        blends[1:] += rise[:-1] * (width / reach)
    return np.ascontiguousarray(blends[..., 0].transpose(2, 0, 1))
