"""Find the segments of curves at given times, and evaluate them. Times are float64 and (n,)."""

from typing import Any, NamedTuple

import numpy as np

from engine.kernels.rows import Index, blocks
from engine.motion import segments
from engine.motion.arrays import Array
from engine.motion.forms import Form, evaluate

# The share of the channels beyond which all are refilled.
_MOST_STEPPED = 0.6
# Up to this many comparisons, looking at every key takes fewer numpy calls than bisecting.
_SCAN_LIMIT = 8192


class Pool(NamedTuple):
    """The segments of many curves, end to end. Each curve ends with a sentinel."""

    starts: Array
    """(segments,) float64."""
    records: Array
    """(segments, width) float32: the rate, then the coefficients."""
    longest: int
    """The most segments that any curve has."""


class Cache(NamedTuple):
    """For each of n channels, where its curve is in the pool, and a copy of its present segment."""

    first: Array
    last: Array
    segment: Array
    start: Array
    end: Array
    record: Array
    """(1 + form.size, n) float32."""


def ends_of(records: Array) -> Array:
    """The end times that a pool of keys keeps in the last two columns of its records."""
    return records.view(np.float64)[:, -1]


def search(pool: Pool, first: Array, last: Array, times: Array) -> Array:
    """For each curve, the last segment that starts at or before its time."""
    if len(times) * pool.longest <= _SCAN_LIMIT:
        starts = pool.starts.take(first[:, None] + np.arange(1, pool.longest), mode="clip")
        # Each curve's sentinel stops the scan before it reaches the next curve.
        found: Array = first + (starts > times[:, None]).argmax(axis=1)
        return found
    found = first.copy()
    for power in reversed(range(int((last - first).max() - 1).bit_length())):
        reached = pool.starts.take(np.minimum(found + (1 << power), last)) <= times
        found += reached * (1 << power)
    return found


def wrap(
    form: Form, pool: Pool, first: Array, last: Array, times: Array
) -> tuple[Array, Array | None]:
    """The times within the keys of curves that wrap by themselves, and the whole cycles passed."""
    if not form.wraps:
        return times, None
    return segments.wrap(form, times, pool.starts.take(first + 1), pool.starts.take(last - 1))[:2]


def refill(pool: Pool, cache: Cache, times: Array) -> None:
    """Give a new segment to the few channels whose time has left theirs."""
    outside = times >= cache.end
    outside |= times < cache.start
    rows = outside.nonzero()[0]
    if len(rows) > _MOST_STEPPED * len(times) > 64:
        # After a seek, or when all loop at once, refilling whole lines beats picking out rows.
        for block in blocks(len(times)):
            _refill(pool, cache, block, times[block])
    elif len(rows):
        _refill(pool, cache, rows, times.take(rows))


def _refill(pool: Pool, cache: Cache, rows: Index, times: Array) -> None:
    # Nearly always it is the next segment, or else the first, after a loop.
    found, start = cache.segment[rows] + 1, cache.end[rows]
    if isinstance(rows, slice):
        start = start.copy()
    looped = (times < start).nonzero()[0]
    if len(looped):
        firsts = found[looped] = cache.first[_some(rows, looped)] + 1
        start[looped] = pool.starts.take(firsts)
    records = pool.records.take(found, axis=0, mode="clip")
    end = ends_of(records).copy()
    missed = ((times < start) | (times >= end)).nonzero()[0]
    if len(missed):
        lost = _some(rows, missed)
        searched = search(pool, cache.first[lost], cache.last[lost], times.take(missed))
        found[missed], start[missed] = searched, pool.starts.take(searched)
        records = pool.records.take(found, axis=0)
        end = ends_of(records)
    cache.segment[rows], cache.start[rows], cache.end[rows] = found, start, end
    cache.record[:, rows] = records[:, : len(cache.record)].T


def _some(rows: Index, chosen: Array) -> Array:
    some: Array = chosen + rows.start if isinstance(rows, slice) else rows.take(chosen)
    return some


def evaluate_cached(
    form: Form, cache: Cache, times: Array, cycles: Array | None, out: Array
) -> None:
    """Write each channel's value to (width, n) `out`, from the segment in its cache."""
    record, origins = cache.record, cache.start
    if form.before == "linear":
        origins = segments.origins(origins, cache.end)
    for rows in blocks(len(times)):
        u = (times[rows] - origins[rows]).astype(np.float32)
        u *= record[0, rows]
        evaluate(form, record[1:, rows], u, out[:, rows], None if cycles is None else cycles[rows])


def extend_ends(
    pool: Pool, first: Array, last: Array, found: Array, times: Array, durations: Array
) -> Array:
    """The segments to use where an easing overshoots: the end ones of curves that reach that end.

    `found` are the segments that hold the times, and `durations` those of the clocks.
    """
    starts, rates = pool.starts, pool.records[:, 0]
    early = (times < 0) & (found == first) & (starts[first + 1] <= 0)
    late = (times > durations) & (found == last - 1) & (starts[last - 1] >= durations)
    inner = np.where(early, first + 1, np.where(late, last - 2, found))
    # A step or a jump has no slope to go on along, and a linear wrap has its own.
    return np.where((rates[inner] != 0) & (rates[found] == 0), inner, found)


def evaluate_segments(
    form: Form, pool: Pool, found: Array, times: Array, cycles: Array | None
) -> Array:
    """The (width, n) float32 values of the segments `found`, with no cache."""
    records = pool.records.take(found, axis=0).T
    origins = segments.origins(pool.starts.take(found), pool.starts.take(found + 1))
    u = (times - origins).astype(np.float32) * records[0]
    values = np.empty((form.value_width, len(found)), np.float32)
    evaluate(form, records[1 : 1 + form.size], u, values, cycles)
    return values


def overshoot(
    form: Form,
    pool: Pool,
    cache: Cache,
    times: Array,
    cycles: Array | None,
    durations: Any,
    out: Array,
) -> None:
    """Carry those of (width, n) values on beyond their curves whose easing overshoots."""
    found = extend_ends(pool, cache.first, cache.last, cache.segment, times, durations)
    if len(rows := np.flatnonzero(found != cache.segment)):
        turns = None if cycles is None else cycles[rows]
        out[:, rows] = evaluate_segments(form, pool, found[rows], times[rows], turns)


def evaluate_poses(
    form: Form,
    keys: Pool,
    coefficients: list[tuple[slice, Array]],
    times: Array,
    durations: Array | None,
    out: Array,
) -> None:
    """Write (width, curves, n) values of curves that share their `keys`, at n times.

    `coefficients` holds (size, some curves, segments) for each stretch of the curves.
    `durations` are the clocks', and are given only while an easing overshoots.
    """
    starts = keys.starts
    if len(starts) == 3:
        for curves, block in coefficients:
            out[:, curves] = block[: len(out), :, 1:2]
        return
    found = np.searchsorted(starts[:-1], times, side="right") - 1
    if durations is not None:
        found = extend_ends(keys, np.array(0), np.array(len(starts) - 1), found, times, durations)
    u = ((times - starts[found]) * keys.records[found, 0]).astype(np.float32)
    for curves, block in coefficients:
        evaluate(form, block.take(found, axis=2, mode="clip"), u, out[:, curves])
