"""Drop whole rows of a pose log, so that what is left is still a log with the same motion."""

from collections.abc import Sequence

import numpy as np

from engine.motion.arrays import Array
from engine.motion.curve import Curve, is_rotation, with_keys
from engine.motion.quaternions import dot
from engine.progress import progress

_PROBES = np.arange(1, 8) / 8
# On each recorded segment the error is a cubic, which between these probes can rise by under 7%.
_MARGIN = 0.93
_SEGMENTS_AT_ONCE = 1 << 15


def drop_rows(curves: Sequence[Curve], tolerances: Sequence[float]) -> tuple[list[Curve], Array]:
    """Curves through one subset of their shared key times, and the worst error of each.

    Their tangents come from the kept keys by the same rule as before, so writing those rows out
    and reading them back gives these curves again. Rotations are measured in degrees.
    """
    times, count = curves[0].times, len(curves[0].times)
    kept = np.zeros(count, bool)
    kept[[0, -1]] = True
    errors = np.zeros((len(curves), count - 1))
    allowed = _MARGIN * np.array(tolerances)[:, None]
    with progress("reducing", count, "keys") as advance:
        # Most of the choosing needs only one probe in each segment.
        for probes in (np.array([0.5]), np.append(0, _PROBES)):
            unchecked = np.arange(count - 1)
            while True:
                rows = np.flatnonzero(kept)
                thinned = [with_keys(c, c.times[rows], c.values[rows]) for c in curves]
                for begin in range(0, len(unchecked), _SEGMENTS_AT_ONCE):
                    some = unchecked[begin : begin + _SEGMENTS_AT_ONCE]
                    at = times[some, None] + (times[some + 1] - times[some])[:, None] * probes
                    errors[:, some] = [
                        _error(*pair, at) for pair in zip(curves, thinned, strict=True)
                    ]
                    if len(probes) > 1 and len(unchecked) == count - 1:
                        advance(len(some))
                added = _rows_to_add((errors / allowed).max(axis=0), rows, kept)
                if not len(added):
                    break
                kept[added] = True
                unchecked = _segments_near(added, kept)
    return thinned, errors.max(axis=1, initial=0.0)


def _error(source: Curve, thinned: Curve, at: Array) -> Array:
    exact, got = source(at), thinned(at)
    rotation = is_rotation(source)
    miss = got - (np.copysign(1, dot(exact, got)) * exact if rotation else exact)
    distance: Array = np.sqrt(dot(miss, miss).max(axis=(1, 2)))
    return np.degrees(4 * np.arcsin(distance / 2)) if rotation else distance


def _rows_to_add(excess: Array, rows: Array, kept: Array) -> Array:
    """One row for each span between kept rows that is out of tolerance."""
    if len(rows) == len(kept):
        return rows[:0]
    failing = np.flatnonzero(np.maximum.reduceat(excess, rows[:-1]) > 1)
    first, last = rows[failing], rows[failing + 1]
    # Halving keeps the spacing even, which Auto tangents like better than the worst row.
    wanted = [((first + last) // 2)[last - first > 1]]
    # A span with no row left to add is bent by the tangents that its neighbours give it.
    spare = np.flatnonzero(~kept)
    after = np.searchsorted(spare, first[last - first == 1])
    wanted += [spare.take(after - 1, mode="clip"), spare.take(after, mode="clip")]
    return np.unique(np.concatenate(wanted))


def _segments_near(added: Array, kept: Array) -> Array:
    """The recorded segments whose curve the added rows can have changed."""
    rows = np.flatnonzero(kept)
    spans = np.searchsorted(rows, added)[:, None] + np.arange(-3, 3)
    touched = np.zeros(len(rows) - 1, bool)
    touched[np.clip(spans, 0, len(rows) - 2)] = True
    return np.flatnonzero(np.repeat(touched, np.diff(rows)))
