"""Read the segments of many curves from a pool. Times are float64 and (n,)."""

from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.segments import LONG_AGO

# Up to this many comparisons, looking at every key takes fewer numpy calls than bisecting.
_SCAN_LIMIT = 8192
_BOTH_ENDS = np.array([[0], [1]])


class Keys(NamedTuple):
    """Curves that are too many to pack, so that each segment is made when it is needed.

    Segment s runs from entry s to entry s + 1, and both count back from the end of the arrays.
    Each curve's first and last key are repeated, at LONG_AGO and at infinity.
    """

    times: Array
    """(entries,) float64; or one curve's, if all share them."""
    values: Array
    """(entries, width) float32 or float64."""
    slopes: Array
    """(entries, width) float32 for cubics, and otherwise empty."""
    basis: str
    """That of their form, or "step"."""


class Pool(NamedTuple):
    """The segments of many curves, end to end. Each curve ends with a sentinel."""

    starts: Array
    """(segments,) float64."""
    records: Array
    """(segments, width) float32: the rate, then the coefficients."""
    longest: int
    """The most segments that any curve has."""
    keys: Keys | None = None
    """Where the segments with negative numbers come from."""


def ends_of(records: Array) -> Array:
    """The end times that a pool of keys keeps in the last two columns of its records."""
    return records.view(np.float64)[:, -1]


def starts_at(pool: Pool, segments: Array) -> Array:
    """The start times of segments, in any shape."""
    if pool.keys is None:
        return pool.starts.take(segments, mode="clip")
    starts = _times_at(pool.keys, segments)
    if len(pool.starts):
        np.copyto(starts, pool.starts.take(segments, mode="clip"), where=segments >= 0)
    return starts


def records_at(pool: Pool, segments: Array) -> tuple[Array, Array]:
    """The (width, n) records of n segments of keys, and their end times."""
    if pool.keys is None:
        records = pool.records.take(segments, axis=0, mode="clip")
        return records.T, ends_of(records).copy()
    lines, ends = _from_keys(pool.keys, np.minimum(segments, -2))
    if len(pool.starts) and len(packed := (segments >= 0).nonzero()[0]):
        records = pool.records.take(segments.take(packed), axis=0, mode="clip")
        lines[:, packed], ends[packed] = records[:, : len(lines)].T, ends_of(records)
    return lines, ends


def rates_at(pool: Pool, segments: Array) -> Array:
    return np.asarray(
        pool.records[segments, 0] if pool.keys is None else records_at(pool, segments)[0][0]
    )


def search(pool: Pool, first: Array, last: Array, times: Array) -> Array:
    """For each curve, the last segment that starts at or before its time."""
    if len(times) * pool.longest <= _SCAN_LIMIT:
        starts = starts_at(pool, first[:, None] + np.arange(1, pool.longest))
        # Each curve's sentinel stops the scan before it reaches the next curve.
        found: Array = first + (starts > times[:, None]).argmax(axis=1)
        return found
    found = first.copy()
    for power in reversed(range(int((last - first).max() - 1).bit_length())):
        reached = starts_at(pool, np.minimum(found + (1 << power), last)) <= times
        found += reached * (1 << power)
    return found


def _times_at(keys: Keys, entries: Array) -> Array:
    if len(keys.times) == len(keys.values):
        return keys.times.take(entries + len(keys.times), mode="clip")
    return keys.times.take(entries % len(keys.times))


def _from_keys(keys: Keys, segments: Array) -> tuple[Array, Array]:
    """The records that `motion.building` would pack, and the end times."""
    both, width = segments + _BOTH_ENDS, keys.values.shape[1]
    starts, ends = _times_at(keys, both)
    pairs = keys.values.take(both, axis=0).transpose(0, 2, 1)
    size = {"arc": 2 * width + 1, "cubic": 4 * width}.get(keys.basis, 2 * width)
    lines, spans = np.empty((1 + size, len(segments)), np.float32), ends - starts
    np.copyto(spans, np.inf, where=(spans <= 1e-37) | (starts == LONG_AGO))
    np.divide(keys.basis != "step", spans, out=lines[0])
    if keys.basis == "arc":
        _arcs(pairs, lines[1:])
        return lines, ends
    terms = lines[1:].reshape(size // width, width, len(segments))
    terms[0], rise = pairs[0], np.subtract(pairs[1], pairs[0], out=terms[1], order="C")
    if keys.basis == "cubic":
        spans[lines[0] == 0] = 0
        leaving, arriving = keys.slopes.take(both, axis=0).transpose(0, 2, 1) * spans
        terms[3] = leaving + arriving - 2 * rise
        terms[1], terms[2] = leaving, rise - leaving - terms[3]
    return lines, ends


def _arcs(pairs: Array, out: Array) -> None:
    """Write the (9, n) coefficients of the shorter arcs between (2, 4, n) quaternions."""
    pairs = np.ascontiguousarray(pairs, np.float64)
    scales = 1 / np.sqrt(np.einsum("kin,kin->kn", pairs, pairs))
    np.multiply(pairs, scales[:, None], out=out[:8].reshape(pairs.shape))
    first, across = out[:4], out[4:8]
    cosine = np.einsum("in,in->n", first, across)
    across -= cosine * first
    sine = np.sqrt(np.einsum("in,in->n", across, across))
    across /= np.copysign(np.maximum(sine, 1e-30), cosine)
    np.arctan2(sine, np.abs(cosine), out=out[8])
