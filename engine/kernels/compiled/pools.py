"""Read one segment from a pool, which kernels take as the tuple that `unpacked` gives."""

from typing import Any

import numpy as np

from engine.kernels.compiled.forms import ARC, BASES, CUBIC, STEP
from engine.kernels.compiled.jit import (
    Doubles,
    Lines,
    Times,
    inline,
    prefetch,
)
from engine.kernels.compiled.maths import arccosine
from engine.kernels.pools import Pool
from engine.motion.segments import LONG_AGO

Arrays = tuple[Times, Lines, Doubles, Times, Lines, Doubles, Lines, int]
"""A pool's starts, records, and records as float64. Then its keys: their times, their values in
one of the two types, their slopes and their basis."""
_NONE_32, _NONE_64 = np.empty((0, 0), np.float32), np.empty((0, 0))
_NO_KEYS = np.empty(0), _NONE_32, _NONE_64, _NONE_32, 0


def unpacked(pool: Pool) -> tuple[Any, ...]:
    packed, keys = (pool.starts, pool.records, pool.records.view(np.float64)), pool.keys
    if keys is None:
        return packed + _NO_KEYS
    values = (keys.values, _NONE_64) if keys.values.itemsize == 4 else (_NONE_32, keys.values)
    return *packed, keys.times, *values, keys.slopes, BASES[keys.basis]


@inline
def start_at(pool: Any, segment: int) -> Any:
    if segment >= 0:
        return pool[0][segment]
    times = pool[3]
    return times[segment if -segment <= len(times) else segment % len(times)]


@inline
def end_at(pool: Any, segment: int) -> Any:
    return pool[2][segment, -1] if segment >= 0 else start_at(pool, segment + 1)


@inline
def search(pool: Any, first: int, last: int, time: float) -> int:
    """The last segment of a curve that starts at or before a time."""
    count = last - first
    while count > 1:
        half = count >> 1
        first += half * (start_at(pool, first + half) <= time)
        count -= half
    return first


@inline
def prefetch_segment(pool: Any, segment: int) -> None:
    _, records, _, times, singles, doubles, slopes, _ = pool
    if segment >= 0:
        prefetch(records, segment)
        prefetch(pool[2][:, -1], segment)
        return
    prefetch(times, max(len(times) + segment + 1, 0))
    for ahead in (0, 2):
        if len(singles):
            prefetch(singles, len(singles) + segment + ahead)
        else:
            prefetch(doubles, len(doubles) + segment + ahead)
        if len(slopes):
            prefetch(slopes, len(slopes) + segment + ahead)


@inline
def copy_record(pool: Any, segment: int, start: float, end: float, out: Any) -> None:
    """Write the rate and the coefficients of a segment that runs from `start` to `end`."""
    _, records, _, _, singles, doubles, slopes, basis = pool
    if segment >= 0:
        for number in range(len(out)):
            out[number] = records[np.uintp(segment), number]
        return
    moving = basis != STEP and start > LONG_AGO and 1e-37 < end - start < np.inf
    span = end - start if moving else 0.0
    out[0] = 1 / span if moving else 0.0
    if len(singles):
        _from_keys(basis, singles[segment], singles[segment + 1], slopes, segment, span, out)
    else:
        _from_keys(basis, doubles[segment], doubles[segment + 1], slopes, segment, span, out)


@inline
def _from_keys(
    basis: int, first: Any, second: Any, slopes: Any, segment: int, span: float, out: Any
) -> None:
    if basis == ARC:
        _arc(first, second, out)
        return
    width = len(first)
    for axis in range(width):
        rise = np.float64(second[axis]) - first[axis]
        out[1 + axis], out[1 + width + axis] = first[axis], rise
        if basis == CUBIC:
            leaving, arriving = slopes[segment, axis] * span, slopes[segment + 1, axis] * span
            out[1 + width + axis] = leaving
            out[1 + 2 * width + axis] = 3 * rise - 2 * leaving - arriving
            out[1 + 3 * width + axis] = leaving + arriving - 2 * rise


@inline
def _arc(first: Any, second: Any, out: Any) -> None:
    """The shorter arc between two quaternions."""
    squares = other_squares = product = 0.0
    for axis in range(4):
        a, b = np.float64(first[axis]), np.float64(second[axis])
        squares, other_squares, product = squares + a * a, other_squares + b * b, product + a * b
    scale, other_scale = 1 / np.sqrt(squares), 1 / np.sqrt(other_squares)
    cosine = product * scale * other_scale
    # Between rotations as good as equal, rounding would choose the direction.
    across = np.copysign(1 / np.sqrt(max(1 - cosine * cosine, 1e-15)), cosine)
    for axis in range(4):
        unit = first[axis] * scale
        out[1 + axis], out[5 + axis] = unit, (second[axis] * other_scale - cosine * unit) * across
    out[9] = arccosine(abs(cosine))
