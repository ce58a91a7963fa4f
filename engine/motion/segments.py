"""The packed forms that every curve reduces to, and their one evaluator.

A segment is a start time, a rate that turns time since then into u from 0 to 1, and a flat row of
coefficients. A curve with k keys has k + 2 rows: a hold before the keys, one row from each key on,
and a sentinel that starts at infinity. So a segment always ends where the next row starts.
"""

from typing import Literal, NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.quaternions import dot, normalized

# Finite, and within float32, so that time since then times a rate of zero is zero and not NaN.
LONG_AGO = -1e37


class Form(NamedTuple):
    """How a row of coefficients becomes a value of `width` numbers.

    linear: a + b u.  cubic: a + b u + c u² + d u³.  arc: a cos(θ u) + b sin(θ u), with θ last.
    """

    basis: Literal["linear", "cubic", "arc"]
    width: int

    @property
    def size(self) -> int:
        """The number of coefficients."""
        return (4 if self.basis == "cubic" else 2) * self.width + (self.basis == "arc")


class Segments(NamedTuple):
    """The rows of one curve, or of several end to end."""

    starts: Array
    rates: Array
    """Zero where the value is held."""
    coefficients: Array
    """(rows, form.size)."""


def evaluate(form: Form, coefficients: Array, u: Array, out: Array) -> None:
    """Write values into `out`, (width, ...), from `coefficients`, (size, ...).

    Components come first so that each numpy call runs along a long contiguous row.
    """
    width = form.width
    if form.basis == "arc":
        angle = coefficients[2 * width] * u
        np.multiply(coefficients[:width], np.cos(angle), out=out)
        out += coefficients[width : 2 * width] * np.sin(angle, out=angle)
        return
    if form.basis == "cubic":
        np.multiply(coefficients[3 * width : 4 * width], u, out=out)
        out += coefficients[2 * width : 3 * width]
        out *= u
        out += coefficients[width : 2 * width]
        out *= u
    else:
        np.multiply(coefficients[width : 2 * width], u, out=out)
    out += coefficients[:width]


def sample(form: Form, segments: Segments, times: Array) -> Array:
    """The (n, width) float64 values of one curve at n times."""
    times = np.clip(times, LONG_AGO, -LONG_AGO)
    rows = np.searchsorted(segments.starts[:-1], times, side="right") - 1
    u = (times - segments.starts[rows]) * segments.rates[rows]
    values = np.empty((len(times), form.width))
    evaluate(form, segments.coefficients[rows].T, u, values.T)
    return values


def line_coefficients(first: Array, second: Array) -> Array:
    return np.concatenate([first, second - first], axis=-1)


def slerp_coefficients(first: Array, second: Array) -> Array:
    """The shorter arc between unit quaternions: the first, one orthogonal to it, and the angle."""
    cosine = dot(first, second)
    across = (second - cosine * first) * np.where(cosine < 0, -1.0, 1.0)
    angle = np.arctan2(np.sqrt(dot(across, across)), np.abs(cosine))
    return np.concatenate([first, normalized(across), angle], axis=-1)


def hermite_coefficients(first: Array, second: Array, leaving: Array, arriving: Array) -> Array:
    """The cubic between two values, given its derivatives with respect to u at each."""
    rise = second - first
    terms = [first, leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise]
    return np.concatenate(terms, axis=-1)


def following(counts: Array) -> Array:
    """For curves of `counts` keys laid end to end, each key's successor; a last key is its own."""
    successors = np.arange(1, counts.sum() + 1)
    successors[np.cumsum(counts) - 1] -= 1
    return successors


def lay_out(times: Array, spans: Array, coefficients: Array, counts: Array) -> Segments:
    """Rows for curves laid end to end, from one segment per key. A span of zero holds."""
    curve_numbers = np.arange(len(counts))
    rows = np.arange(len(times)) + np.repeat(2 * curve_numbers + 1, counts)
    before = np.cumsum(counts) - counts + 2 * curve_numbers
    total = len(times) + 2 * len(counts)

    starts = np.full(total, np.inf)
    starts[rows] = times
    starts[before] = LONG_AGO
    rates = np.zeros(total)
    rates[rows] = np.divide(1.0, spans, out=np.zeros_like(spans), where=spans > 1e-37)
    packed = np.zeros((total, coefficients.shape[1]))
    packed[rows] = coefficients
    packed[before] = packed[before + 1]
    return Segments(starts, rates, packed)
