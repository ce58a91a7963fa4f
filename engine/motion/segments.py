"""The packed rows that every curve reduces to.

A segment is a start time, a rate that turns time since then into u from 0 to 1, and a flat row of
coefficients. A curve with k keys has k + 2 rows: a hold before the keys, one row from each key on,
and a sentinel that starts at infinity. So a segment always ends where the next row starts.
"""

from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.forms import Form, evaluate
from engine.motion.quaternions import dot, normalized

# Finite, and within float32, so that time since then times a rate of zero is zero and not NaN.
LONG_AGO = -1e37


class Segments(NamedTuple):
    """The rows of one curve, or of several end to end."""

    starts: Array
    rates: Array
    """Zero where the value is held."""
    coefficients: Array
    """(rows, form.size)."""


class Instants(NamedTuple):
    """Times brought within a curve's keys by its wrapping."""

    times: Array
    cycles: Array
    """Whole cycles of offset to add to the value."""
    mirrored: Array


def wrap(form: Form, times: Array, first: Array, last: Array) -> Instants:
    """Apply a form's `before` and `after` to times, for keys that run from `first` to `last`."""
    period = last - first
    passes = np.floor((times - first) / np.where(period > 0, period, np.inf))
    cycles, mirrored = np.zeros_like(times), np.zeros(times.shape, bool)
    wrapped = times
    for mode, outside in ((form.before, times < first), (form.after, times > last)):
        if mode in ("clamp", "linear"):
            continue
        elapsed = np.clip(times - first - passes * period, 0, period)
        if mode == "pingpong":
            mirrored |= outside & (passes % 2 == 1)
            elapsed = np.where(mirrored, period - elapsed, elapsed)
        elif mode == "loop_offset":
            cycles = np.where(outside, passes, cycles)
        wrapped = np.where(outside, first + elapsed, wrapped)
    return Instants(wrapped, cycles, mirrored)


def origins(starts: Array, ends: Array) -> Array:
    """The time at which u is 0: a segment's start, but the first key for the row before it."""
    return np.where(starts == LONG_AGO, ends, starts)


def find(form: Form, segments: Segments, times: Array) -> tuple[Array, Array, Instants | None]:
    """The row of one curve, and u within it, at each time."""
    starts, times, instants = segments.starts, np.clip(times, LONG_AGO, -LONG_AGO), None
    if form.wraps:
        instants = wrap(form, times, starts[1], starts[-2])
        times = instants.times
    rows = np.searchsorted(starts[:-1], times, side="right") - 1
    return rows, (times - starts[np.maximum(rows, 1)]) * segments.rates[rows], instants


def sample(form: Form, segments: Segments, times: Array) -> Array:
    """The (n, value width) float64 values of one curve at n times."""
    rows, u, instants = find(form, segments, times)
    values = np.empty((len(times), form.value_width))
    evaluate(form, segments.coefficients[rows].T, u, values.T, instants and instants.cycles)
    return values


def line_coefficients(first: Array, second: Array) -> Array:
    return np.concatenate([first, second - first], axis=-1)


def arc_coefficients(first: Array, second: Array) -> Array:
    """Great circles between (k, vectors, 3 or 4) unit vectors; quaternions go the shorter way."""
    cosine = dot(first, second)
    across = second - cosine * first
    sine = np.sqrt(dot(across, across))
    if first.shape[-1] == 4:
        across, cosine = np.where(cosine < 0, -across, across), np.abs(cosine)
    else:
        # Every great circle joins opposite directions; any one of them will do.
        aside = np.cross(first, np.eye(3)[np.abs(first).argmin(axis=-1)])
        across = np.where((sine < 1e-9) & (cosine < 0), aside, across)
    parts = (first, normalized(across), np.arctan2(sine, cosine))
    return np.concatenate([part.reshape(len(first), -1) for part in parts], axis=-1)


def hermite_coefficients(first: Array, second: Array, leaving: Array, arriving: Array) -> Array:
    """The cubic between two values, given its derivatives with respect to u at each."""
    rise = second - first
    terms = [first, leaving, 3 * rise - 2 * leaving - arriving, leaving + arriving - 2 * rise]
    return np.concatenate(terms, axis=-1)


def subdivide(edges: Array, pieces: int | None = None) -> Array:
    """The edges with evenly spaced points between them; by default, enough to look smooth."""
    if pieces is None:
        pieces = int(np.clip(2048 // len(edges), 1, 64))
    between = edges[:-1, None] + np.diff(edges)[:, None] * (np.arange(pieces) / pieces)
    return np.append(between, edges[-1])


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
