"""A spline as very many equal straight steps: the quickest lookup, for a great many followers."""

import math
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.spline import Spline

# Beyond this, the table no longer fits the processor's cache and the cubic cells are quicker.
_MOST_STEPS = 20_000
# What float32 loses in the index, the intercept and the product, as a fraction of the length.
_ROUNDING = 2e-7


class LookupTable(NamedTuple):
    """Float32 intercepts and slopes against fraction of length, in two layouts."""

    lines: Array
    """(6, steps + 1)."""
    records: Array
    """(steps + 1, 6)."""


def lookup_table_of(spline: Spline) -> LookupTable | None:
    """None if no table is within what the cells leave of the tolerance, as at a corner."""
    allowed = (spline.tolerance - spline.error - _ROUNDING) * spline.length
    steps = 1024
    while allowed > 0 and steps <= _MOST_STEPS:
        points = spline.point_at(np.linspace(0, 1, 4 * steps + 1))
        ends, sags = points[::4], np.diff(points[::2], 2, axis=0)[::2] / 2
        chords = ends[:-1, None] + np.diff(ends, axis=0)[:, None] * (np.arange(4) / 4)[:, None]
        # Moved halfway towards the curve, a chord errs equally on both sides, and half as much.
        misses = chords - sags[:, None] / 2 - points[:-1].reshape(steps, 4, 3)
        error = np.linalg.norm(misses, axis=2).max()
        if error <= allowed:
            slopes = np.diff(ends, axis=0) * steps
            intercepts = ends[:-1] - sags / 2 - slopes * (np.arange(steps) / steps)[:, None]
            table = np.vstack([np.hstack([intercepts, slopes]), [*ends[-1], 0, 0, 0]])
            return LookupTable(np.ascontiguousarray(table.T, np.float32), table.astype(np.float32))
        steps = math.ceil(1.1 * steps * math.sqrt(error / allowed))
    return None
