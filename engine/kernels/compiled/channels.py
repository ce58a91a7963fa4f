"""Refill and evaluate channels in one pass, and gather poses."""

from functools import partial
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from engine.kernels import channels
from engine.kernels.channels import Cache, PoseRows
from engine.kernels.compiled.forms import ARC, evaluate, layout_of
from engine.kernels.compiled.jit import (
    TILE,
    Blocks,
    BlocksOut,
    Doubles,
    Indices,
    IndicesOut,
    Line,
    LineOut,
    LinesOut,
    Times,
    TimesOut,
    has_lines,
    inline,
    kernel,
    line,
    part,
    scratch,
)
from engine.kernels.compiled.maths import cosine_and_sine_32
from engine.kernels.compiled.pools import (
    Arrays,
    copy_packed,
    end_at,
    make_from_keys,
    prefetch_segment,
    search,
    start_at,
    unpacked,
)
from engine.kernels.pools import Pool
from engine.kernels.rows import Index, listed
from engine.kernels.threads import share_rows
from engine.motion.arrays import Array
from engine.motion.forms import Form

_Cache = tuple[Indices, Indices, IndicesOut, TimesOut, TimesOut, LinesOut]
_REFILL_ONLY = np.empty(0, np.intp), np.empty((0, 0), np.float32)
_LARGEST_POSE_FORM = 16


def interpolate(
    form: Form, pool: Pool, cache: Cache, times: Array, cycles: Array | None, out: Array
) -> None:
    layout = layout_of(form)
    known = len(layout) and has_lines(out) and has_lines(cache.record)
    arguments = unpacked(pool), tuple(cache), times, *((layout, out) if known else _REFILL_ONLY)
    share_rows(partial(_interpolate, *arguments), len(times))
    if not known:
        channels.evaluate_cached(form, cache, times, cycles, out)


def find_poses(keys: Pool, times: Array, durations: Array | None) -> tuple[Array, Array]:
    if durations is not None:
        return channels.find_poses(keys, times, durations)
    found, u = np.empty(len(times), np.intp), np.empty(len(times), np.float32)
    _find_poses(keys.starts, keys.records, times, found, u)
    return found, u


def evaluate_poses(poses: PoseRows, found: Array, u: Array, out: Array, slots: Index) -> None:
    layout, still = layout_of(poses.form), len(poses.keys.starts) == 3
    if still or not len(layout) or poses.form.size > _LARGEST_POSE_FORM or not has_lines(out):
        channels.evaluate_poses(poses, found, u, out, slots)
        return
    work = partial(_gather_poses, layout, poses.coefficients, found, u, out, listed(slots))
    share_rows(work, poses.coefficients.shape[1], len(u) / 3)


@inline
def _list_stale(times: Any, starts: Any, ends: Any, stale: Any) -> int:
    """List the rows whose time has left their segment, with no branch for each row."""
    count = 0
    for begin in range(0, len(times), 64):
        now, low, high = times[begin : begin + 64], starts[begin:], ends[begin:]
        bits = np.uint64(0)
        for i in range(len(now)):
            bits |= np.uint64((now[i] < low[i]) | (now[i] >= high[i])) << np.uint64(i)
        while bits:
            stale[count] = begin + np.intp(trailing_zeros(bits))
            bits &= bits - np.uint64(1)
            count += 1
    return count


@inline
def _guess(pool: Any, cache: Any, times: Any, begin: int, end: int, rows: Any, found: Any) -> int:
    """List the stale rows of a tile, and ask for the segment that each most likely needs."""
    first, _, segment, starts, ends, _ = cache
    count: int = _list_stale(times[begin:end], starts[begin:end], ends[begin:end], rows)
    for i in range(count):
        rows[i] = row = np.uintp(begin + rows[i])
        # Nearly always it is the next segment, or else the first, after a loop.
        found[i] = 1 + (segment[row] if ends[row] <= times[row] < np.inf else first[row])
        prefetch_segment(pool, found[i])
    return count


@inline
def _refill(pool: Any, cache: Any, times: Any, rows: Any, found: Any) -> None:
    first, last, segment, starts, ends, record = cache
    packed = 0
    for i in range(len(rows)):
        row, own = np.uintp(rows[i]), found[i]
        time = times[row]
        start = ends[row] if ends[row] <= time < np.inf else start_at(pool, own)
        end = end_at(pool, own)
        if not start <= time < end:
            own = search(pool, first[row], last[row], time)
            start, end = start_at(pool, own), start_at(pool, own + 1)
            prefetch_segment(pool, own)
        segment[row], starts[row], ends[row], found[i] = own, start, end, own
        if own >= 0:
            rows[i], found[i], rows[packed], found[packed] = rows[packed], found[packed], row, own
            packed += 1
    _, records, _, _, singles, doubles, slopes, basis = pool
    copy_packed(records, found[:packed], rows[:packed], record)
    if len(singles):
        make_from_keys(basis, singles, slopes, found[packed:], rows[packed:], starts, ends, record)
    elif len(doubles):
        make_from_keys(basis, doubles, slopes, found[packed:], rows[packed:], starts, ends, record)


@kernel
def _interpolate(
    pool: Arrays, cache: _Cache, times: Times, layout: Indices, out: LinesOut, start: int, stop: int
) -> None:
    _, _, _, starts, _, records = cache
    rows, found, work = scratch(np.intp, 2), scratch(np.intp, 2), scratch(np.float32, 3)
    # Refilling waits on memory, so the next tile's segments are asked for before this one's use.
    upcoming = _guess(pool, cache, times, start, min(start + TILE, stop), rows[0], found[0])
    for number, begin in enumerate(range(start, stop, TILE)):
        end, own, count = min(begin + TILE, stop), number % 2, upcoming
        upcoming = _guess(
            pool, cache, times, end, min(end + TILE, stop), rows[1 - own], found[1 - own]
        )
        _refill(pool, cache, times, rows[own, :count], found[own, :count])
        if len(layout):
            now, origins, record = times[begin:end], starts[begin:end], records[:, begin:end]
            u, rates = work[0], line(record, 0)
            for i in range(end - begin):
                u[i] = np.float32(now[i] - origins[i]) * rates[i]
            evaluate(layout, record[1:], work, out[:, begin:end])


@kernel
def _find_poses(starts: Times, rates: Doubles, times: Times, found: IndicesOut, u: LineOut) -> None:
    for i in range(len(times)):
        first, count = 0, len(starts) - 1
        while count > 1:
            half = count >> 1
            first += half * (starts[np.uintp(first + half)] <= times[i])
            count -= half
        found[i], u[i] = first, (times[i] - starts[first]) * rates[first, 0]


@part
def _gather_arcs(rows: Any, segments: Any, u: Any, out: Any) -> None:
    """Nearly all of a crowd's curves are plain rotations, which are worth not copying first."""
    work, angles = scratch(np.float32, 2), line(rows, 8)
    cosines, sines = work[0], work[1]
    for i in range(len(segments)):
        cosines[i] = angles[np.uintp(segments[i])]
    for i in range(len(segments)):
        cosines[i], sines[i] = cosine_and_sine_32(cosines[i] * u[i])
    x, y, z, w = line(out, 0), line(out, 1), line(out, 2), line(out, 3)
    a = line(rows, 0), line(rows, 1), line(rows, 2), line(rows, 3)
    b = line(rows, 4), line(rows, 5), line(rows, 6), line(rows, 7)
    for i in range(len(segments)):
        at, cosine, sine = np.uintp(segments[i]), cosines[i], sines[i]
        x[i], y[i] = a[0][at] * cosine + b[0][at] * sine, a[1][at] * cosine + b[1][at] * sine
        z[i], w[i] = a[2][at] * cosine + b[2][at] * sine, a[3][at] * cosine + b[3][at] * sine


@kernel
def _gather_poses(
    layout: Indices,
    coefficients: Blocks,
    found: Indices,
    progresses: Line,
    out: BlocksOut,
    slots: Indices,
    first_curve: int,
    last_curve: int,
) -> None:
    work = scratch(np.float32, 3)
    gathered = scratch(np.float32, _LARGEST_POSE_FORM)[: len(coefficients)]
    for begin in range(0, len(found), TILE):
        end = min(begin + TILE, len(found))
        segments, progress, u = found[begin:end], progresses[begin:end], work[0]
        for curve in range(first_curve, last_curve):
            rows, values = coefficients[:, curve], out[:, slots[curve], begin:end]
            if len(layout) == 2 and layout[0] == ARC and len(out) == 4 and not layout[1]:
                _gather_arcs(rows, segments, progress, values)
                continue
            for number in range(len(rows)):
                source, target = line(rows, number), gathered[number]
                for i in range(end - begin):
                    target[i] = source[np.uintp(segments[i])]
            for i in range(end - begin):
                u[i] = progress[i]
            evaluate(layout, gathered[:, : end - begin], work, values)
