"""Look up points and frames along splines."""

import numpy as np

from engine.kernels.compiled.jit import (
    TILE,
    Indices,
    Line,
    Lines,
    LinesOut,
    Times,
    inline,
    kernel,
    line,
    prefetch,
    scratch,
    tile_of,
)
from engine.kernels.compiled.maths import ZERO
from engine.kernels.paths import BUCKETS_PER_CELL
from engine.kernels.pools import Pool
from engine.kernels.threads import share_rows
from engine.motion.arrays import Array
from engine.motion.forms import Form
from engine.motion.lookup_table import LookupTable


def look_up(
    form: Form,
    cells: tuple[Pool, Array, Array | None],
    splines: tuple[Array, Array, Array],
    times: Array,
    durations: Array,
    out: Array,
) -> None:
    (pool, guide, _), (firsts, _, last_buckets) = cells, splines
    arguments = (
        pool.starts,
        pool.records,
        guide,
        firsts,
        last_buckets,
        times,
        durations.ravel(),
        out,
    )
    share_rows(lambda *rows: _look_up(*arguments, *rows), len(times), 2)


def look_up_steps(table: LookupTable, times: Array, durations: Array, out: Array) -> None:
    arguments = table.records.ravel(), times, durations.ravel(), out
    share_rows(lambda *rows: _look_up_steps(*arguments, *rows), len(times))


@inline
def _fraction(time: float, duration: float) -> float:
    """From 0 to 1 even for NaN, since it becomes an index."""
    fraction = time / duration
    return min(fraction, 1.0) if fraction > 0 else 0.0


@kernel
def _look_up(
    starts: Times,
    records: Lines,
    guide: Indices,
    firsts: Indices,
    last_buckets: Times,
    times: Times,
    duration: Times,
    out: LinesOut,
    start: int,
    stop: int,
) -> None:
    spare, cells, width = scratch(np.float64, 2), scratch(np.intp, 1)[0], len(out)
    spare[0, 0], fractions = np.nan, spare[1]
    for begin in range(start, stop, TILE):
        end = min(begin + TILE, stop)
        now, durations = times[begin:end], tile_of(duration, begin, end, spare[0])
        first, buckets, values = firsts[begin:end], last_buckets[begin:end], out[:, begin:end]
        for i in range(end - begin):
            fractions[i] = _fraction(now[i], durations[i])
        for i in range(end - begin):
            cells[i] = guide[
                np.uintp(np.intp(fractions[i] * buckets[i]) + first[i] * BUCKETS_PER_CELL)
            ]
            prefetch(records, cells[i], 0)
            prefetch(starts, cells[i], 0)
        for i in range(end - begin):
            cell = cells[i]
            while starts[cell + 1] <= fractions[i]:
                cell += 1
            record, squares = line(records, cell), ZERO
            u = np.float32(fractions[i] - starts[cell]) * record[0]
            for axis in range(width):
                terms = record[1 + axis :]
                value = ((terms[3 * width] * u + terms[2 * width]) * u + terms[width]) * u + terms[
                    0
                ]
                values[axis, i], squares = value, squares + value * value
            for axis in range(4 if width == 4 else 0):
                values[axis, i] /= np.sqrt(squares)


@kernel
def _look_up_steps(
    table: Line, times: Times, duration: Times, out: LinesOut, start: int, stop: int
) -> None:
    spare, steps = scratch(np.float64, 1)[0], scratch(np.uint32, 1)[0]
    spare[0], fractions, count = np.nan, scratch(np.float32, 1)[0], np.float32(len(table) // 6 - 1)
    for begin in range(start, stop, TILE):
        end = min(begin + TILE, stop)
        now, durations = times[begin:end], tile_of(duration, begin, end, spare)
        for i in range(end - begin):
            fractions[i] = _fraction(now[i], durations[i])
            steps[i] = np.int32(fractions[i] * count) * 6
        values = out[:, begin:end]
        x, y, z = line(values, 0), line(values, 1), line(values, 2)
        for i in range(end - begin):
            step, along = np.intp(steps[i]), fractions[i]
            a = table[np.uintp(step + 3)] * along + table[np.uintp(step)]
            b = table[np.uintp(step + 4)] * along + table[np.uintp(step + 1)]
            c = table[np.uintp(step + 5)] * along + table[np.uintp(step + 2)]
            x[i], y[i], z[i] = a, b, c
