"""Find the segments of curves at given times, and evaluate them. Times are float64 and (n,)."""

from typing import Any, NamedTuple

import numpy as np

from engine.kernels.pools import Pool, rates_at, records_at, search, starts_at
from engine.kernels.rows import BLOCK, SHARED_BLOCK, Index, blocks
from engine.motion import segments
from engine.motion.arrays import Array
from engine.motion.forms import Form, evaluate

# The share of the channels beyond which all are refilled.
_MOST_STEPPED = 0.6


class Cache(NamedTuple):
    """For each of n channels, where its curve is in the pool, and a copy of its present segment."""

    first: Array
    last: Array
    segment: Array
    start: Array
    end: Array
    record: Array
    """(1 + form.size, n) float32."""


class PoseRows:
    """Curves that share their `keys`, with (size, curves, segments) float32 `coefficients`."""

    def __init__(self, form: Form, keys: Pool, coefficients: Array) -> None:
        self.form, self.keys, self.coefficients = form, keys, coefficients
        self._blocks: dict[int, list[tuple[slice, Array]]] = {}

    def blocks(self, characters: int) -> list[tuple[slice, Array]]:
        """The coefficients in pieces whose gathered rows stay in the processor's cache."""
        whole = self.coefficients
        curves = min(1 << max(BLOCK // characters, 1).bit_length() - 1, whole.shape[1])
        if curves not in self._blocks:
            parts = blocks(whole.shape[1], curves)
            self._blocks[curves] = [(part, np.ascontiguousarray(whole[:, part])) for part in parts]
        return self._blocks[curves]


def interpolate(
    form: Form, pool: Pool, cache: Cache, times: Array, cycles: Array | None, out: Array
) -> None:
    """Find the segment at each channel's time, and write its value there to (width, n) `out`."""
    refill(pool, cache, times)
    evaluate_cached(form, cache, times, cycles, out)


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
        for block in blocks(len(times), BLOCK // 2):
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
        start[looped] = starts_at(pool, firsts)
    # Making a record from keys is dear, so where most guesses may be wrong, it waits.
    seeking = pool.keys is not None and isinstance(rows, slice)
    records, end = (None, starts_at(pool, found + 1)) if seeking else records_at(pool, found)
    missed = ((times < start) | (times >= end)).nonzero()[0]
    if len(missed):
        lost = _some(rows, missed)
        searched = search(pool, cache.first[lost], cache.last[lost], times.take(missed))
        found[missed], start[missed] = searched, starts_at(pool, searched)
    if records is None or len(missed):
        records, end = records_at(pool, found)
    cache.segment[rows], cache.start[rows], cache.end[rows] = found, start, end
    cache.record[:, rows] = records[: len(cache.record)]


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
    for rows in blocks(len(times), SHARED_BLOCK):
        u = (times[rows] - origins[rows]).astype(np.float32)
        u *= record[0, rows]
        evaluate(form, record[1:, rows], u, out[:, rows], None if cycles is None else cycles[rows])


def extend_ends(
    pool: Pool, first: Array, last: Array, found: Array, times: Array, durations: Array
) -> Array:
    """The segments to use where an easing overshoots: the end ones of curves that reach that end.

    `found` are the segments that hold the times, and `durations` those of the clocks.
    """
    early = (times < 0) & (found == first) & (starts_at(pool, first + 1) <= 0)
    late = (times > durations) & (found == last - 1) & (starts_at(pool, last - 1) >= durations)
    inner = np.where(early, first + 1, np.where(late, last - 2, found))
    rows = np.flatnonzero(inner != found)
    # A step or a jump has no slope to go on along, and a linear wrap has its own.
    kept = rows[(rates_at(pool, inner[rows]) == 0) | (rates_at(pool, found[rows]) != 0)]
    inner[kept] = found[kept]
    return inner


def evaluate_segments(
    form: Form, pool: Pool, found: Array, times: Array, cycles: Array | None
) -> Array:
    """The (width, n) float32 values of the segments `found`, with no cache."""
    records, ends = records_at(pool, found)
    origins = segments.origins(starts_at(pool, found), ends)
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


def find_poses(keys: Pool, times: Array, durations: Array | None) -> tuple[Array, Array]:
    """The segment of shared keys at each time, and the float32 progress through it.

    `durations` are the clocks', and are given only while an easing overshoots.
    """
    found = keys.starts[1:-1].searchsorted(times, side="right")
    if durations is not None:
        last = np.array(len(keys.starts) - 1)
        found = extend_ends(keys, np.array(0), last, found, times, durations)
    return found, ((times - keys.starts.take(found)) * keys.records.take(found)).astype(np.float32)


def evaluate_poses(poses: PoseRows, found: Array, u: Array, out: Array, slots: Index) -> None:
    """Write the poses that were found to the curves' `slots` of (width, slots, n) `out`."""
    if len(poses.keys.starts) == 3:
        out[:, slots] = poses.coefficients[: len(out), :, 1:2]
        return
    for curves, block in poses.blocks(len(u)):
        rows = block.take(found, axis=2, mode="clip")
        if isinstance(slots, slice):
            evaluate(poses.form, rows, u, out[:, slots][:, curves])
        else:
            evaluate(poses.form, rows, u, values := np.empty((len(out), *rows.shape[1:]), "f4"))
            out[:, slots[curves]] = values
