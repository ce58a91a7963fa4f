"""Read one segment from a pool, which kernels take as the tuple that `unpacked` gives."""

from typing import Any

import numpy as np

from engine.kernels.compiled.forms import ARC, BASES, CUBIC, STEP
from engine.kernels.compiled.jit import (
    Doubles,
    Lines,
    Times,
    inline,
    part,
    prefetch,
    scratch,
)
from engine.kernels.compiled.maths import arccosine
from engine.kernels.pools import Pool
from engine.motion.segments import LONG_AGO

Arrays = tuple[Times, Lines, Doubles, Times, Lines, Doubles, Lines, int]
"""A pool's starts, records, and records as float64. Then its keys: their times, their values in
one of the two types, their slopes and their basis."""
_NONE_32, _NONE_64 = np.empty((0, 0), np.float32), np.empty((0, 0))
_NEXT = np.uintp(1)  # numba would make the sum of a signed and an unsigned number signed.
_NO_KEYS = np.empty(0), _NONE_32, _NONE_64, _NONE_32, 0


def unpacked(pool: Pool) -> tuple[Any, ...]:
    packed, keys = (pool.starts, pool.records, pool.records.view(np.float64)), pool.keys
    if keys is None:
        return packed + _NO_KEYS
    values = (keys.values, _NONE_64) if keys.values.itemsize == 4 else (_NONE_32, keys.values)
    return *packed, keys.times, *values, keys.slopes, BASES[keys.basis]


@inline
def start_at(pool: Any, segment: int) -> Any:
    starts, _, _, times, _, _, _, _ = pool
    if segment >= 0:
        return starts[np.uintp(segment)]
    entry = segment + len(times)
    return times[np.uintp(entry if entry >= 0 else segment % len(times))]


@inline
def end_at(pool: Any, segment: int) -> Any:
    _, _, wide_records, _, _, _, _, _ = pool
    return wide_records[np.uintp(segment), -1] if segment >= 0 else start_at(pool, segment + 1)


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
    _, records, _, times, singles, doubles, _, _ = pool
    if segment >= 0:
        prefetch(records, segment, 0)
        prefetch(records, segment + 1, -1)
        return
    prefetch(times, len(times) + segment + 1, 0)
    if len(singles):
        prefetch(singles, len(singles) + segment, 0)
        prefetch(singles, len(singles) + segment + 2, -1)
    else:
        prefetch(doubles, len(doubles) + segment, 0)
        prefetch(doubles, len(doubles) + segment + 2, -1)


@part
def copy_packed(records: Any, segments: Any, rows: Any, out: Any) -> None:
    """Write the records of some segments to those rows of (1 + size, n) `out`."""
    for number in range(len(out)):
        target = out[number]
        for i in range(len(rows)):
            target[np.uintp(rows[i])] = records[np.uintp(segments[i]), number]


@part
def make_from_keys(
    basis: int, values: Any, slopes: Any, segments: Any, rows: Any, starts: Any, ends: Any, out: Any
) -> None:
    """The same for segments that are read in place, and whose times those rows already have."""
    width, spans = values.shape[1], scratch(np.float64, 1)[0]
    for i in range(len(rows)):
        row = np.uintp(rows[i])
        span = ends[row] - starts[row]
        moving = (basis != STEP) & (starts[row] > LONG_AGO) & (span > 1e-37) & (span < np.inf)
        spans[i], out[0, row] = (span, 1 / span) if moving else (0.0, 0.0)
    if basis == ARC:
        _arcs(values, segments, rows, out)
        return
    for axis in range(width):
        for i in range(len(rows)):
            row, key = np.uintp(rows[i]), np.uintp(len(values) + segments[i])
            first = np.float64(values[key, axis])
            rise = values[key + _NEXT, axis] - first
            out[1 + axis, row], out[1 + width + axis, row] = first, rise
            if basis == CUBIC:
                leaving, arriving = (
                    slopes[key, axis] * spans[i],
                    slopes[key + _NEXT, axis] * spans[i],
                )
                out[1 + width + axis, row] = leaving
                out[1 + 2 * width + axis, row] = 3 * rise - 2 * leaving - arriving
                out[1 + 3 * width + axis, row] = leaving + arriving - 2 * rise


@inline
def _arcs(values: Any, segments: Any, rows: Any, out: Any) -> None:
    """The shorter arcs between quaternions."""
    work = scratch(np.float64, 4)
    scales, other_scales, cosines, angles = work[0], work[1], work[2], work[3]
    for i in range(len(rows)):
        key, squares, other_squares, product = np.uintp(len(values) + segments[i]), 0.0, 0.0, 0.0
        for axis in range(4):
            a, b = np.float64(values[key, axis]), np.float64(values[key + _NEXT, axis])
            squares, other_squares, product = (
                squares + a * a,
                other_squares + b * b,
                product + a * b,
            )
        scales[i], other_scales[i], cosines[i] = squares, other_squares, product
    for i in range(len(rows)):
        scales[i], other_scales[i] = 1 / np.sqrt(scales[i]), 1 / np.sqrt(other_scales[i])
        cosines[i] *= scales[i] * other_scales[i]
        angles[i] = arccosine(abs(cosines[i]))
    for i in range(len(rows)):
        row, key, cosine = np.uintp(rows[i]), np.uintp(len(values) + segments[i]), cosines[i]
        # Between rotations as good as equal, rounding would choose the direction.
        across = np.copysign(1 / np.sqrt(max(1 - cosine * cosine, 1e-15)), cosine)
        for axis in range(4):
            first, second = (
                values[key, axis] * scales[i],
                values[key + _NEXT, axis] * other_scales[i],
            )
            out[1 + axis, row], out[5 + axis, row] = first, (second - cosine * first) * across
        out[9, row] = angles[i]
