"""Look up points along splines, by fraction of length: a time over a duration, both float64.

Times are (n,), and durations (n,) or one for all.
"""

import numpy as np

from engine.kernels.pools import Pool, search
from engine.kernels.rows import blocks
from engine.motion.arrays import Array
from engine.motion.forms import Form, evaluate
from engine.motion.lookup_table import LookupTable

BUCKETS_PER_CELL = 8
# A cell has many coefficients, so fewer rows than usual fill the cache.
_BLOCK = 8192


def fractions_of(distances: Array, lengths: Array, closed: Array) -> Array:
    """The fractions at distances along splines; a closed one goes round again."""
    laps = distances / lengths
    # Channels are float32, and their rounding must not carry the end of a lap over the seam.
    wraps = closed & (np.abs(laps - 0.5) > 0.5 + 2e-7)
    fractions: Array = np.clip(laps - np.floor(laps) * wraps, 0.0, 1.0)
    return fractions


def look_up(
    form: Form,
    cells: tuple[Pool, Array, Array | None],
    splines: tuple[Array, Array, Array],
    times: Array,
    durations: Array,
    out: Array,
) -> None:
    """Write (3, n) points, or (4, n) unit quaternions, from arc-length cells.

    `cells` is the pool, the guide from buckets to cells, and perhaps the records transposed.
    `splines` gives each follower's first cell, last cell and last bucket.
    """
    (pool, guide, lines), (firsts, lasts, last_buckets) = cells, splines
    fractions = times / durations
    for rows in blocks(len(fractions), _BLOCK):
        first, along = firsts[rows], fractions[rows].clip(0.0, 1.0)
        buckets = (along * last_buckets[rows]).astype(np.intp)
        buckets += first * BUCKETS_PER_CELL
        found, ends = guide.take(buckets, mode="clip"), pool.starts[1:]
        ahead = (ends.take(found, mode="clip") <= along).nonzero()[0]
        if len(ahead):
            stepped = found[ahead] = found.take(ahead) + 1
            ahead = ahead[ends.take(stepped) <= along.take(ahead)]
            if len(ahead):
                found[ahead] = search(pool, first[ahead], lasts[rows][ahead], along[ahead])

        if lines is None:
            records = np.ascontiguousarray(pool.records.take(found, axis=0, mode="clip").T)
        else:
            records = lines.take(found, axis=1, mode="clip")
        along -= pool.starts.take(found, mode="clip")
        u = along.astype(np.float32)
        u *= records[0]
        evaluate(form, records[1:], u, out[:, rows])
    if form.width == 4:
        out /= np.sqrt(np.einsum("in,in->n", out, out))


def look_up_steps(table: LookupTable, times: Array, durations: Array, out: Array) -> None:
    """Write (3, n) points from one spline's lookup table of straight steps."""
    fractions = np.divide(times, durations, out=np.empty(len(times), np.float32))
    for rows in blocks(len(fractions)):
        along = fractions[rows]
        along.clip(0, 1, out=along)
        steps = (along * (len(table.records) - 1)).astype(np.intp)
        lines = table.lines.take(steps, axis=1, mode="clip")
        points = np.multiply(lines[3:], along, out=out[:, rows])
        points += lines[:3]


def extend_ends(
    pool: Pool, first: Array, last: Array, fractions: Array, may_overrun: Array, points: Array
) -> None:
    """Where an easing overshoots, move (3, n) `points` on along the tangent at that end."""
    early = np.flatnonzero(fractions < 0)
    cell = pool.records[first[early] + 1].T
    points[:, early] += cell[4:7] * cell[0] * fractions[early]
    late = np.flatnonzero((fractions > 1) & may_overrun)
    cell = pool.records[last[late] - 2].T
    tangents = cell[4:7] + 2 * cell[7:10] + 3 * cell[10:]
    points[:, late] += tangents * cell[0] * (fractions[late] - 1)
