"""Fit keys to a user's function of time."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array, finite, finite_array, positive
from engine.motion.baking import MOST_KEYS, bake
from engine.motion.curve import Curve
from engine.motion.reduction import reduce_curve

_FIRST_SPANS = 512
# Of the tolerance, for each of baking and thinning. The rest is for errors between probes.
_SHARE = 0.4


def fit_function(f: Callable[[Any], Any], start: float, end: float, tolerance: float) -> Curve:
    if not callable(f):
        raise EngineError(f"from_function takes a function of time, not {f!r}")
    start, end = finite(start, "start"), finite(end, "end")
    if end <= start:
        raise EngineError(f"from_function needs an end after its start, not {start:g} to {end:g}")
    tolerance = positive(tolerance, "tolerance")
    times = np.linspace(start, end, _FIRST_SPANS + 1)
    function = _of_arrays(f, times[:7])
    width = max(function(times[:1]).size, 1)
    dense = bake(function, times, _SHARE * tolerance / math.sqrt(width))
    if len(dense.times) >= MOST_KEYS:
        raise EngineError(
            f"the function needs over {MOST_KEYS:,} keys to stay within {tolerance:g}; "
            "give a larger tolerance or a shorter time"
        )
    return reduce_curve(dense, _SHARE * tolerance)[0]


def _of_arrays(f: Callable[[Any], Any], trial: Array) -> Callable[[Array], Array]:
    """Given an array, many formulas mix up times and components, so numbers are tried first."""

    def one_by_one(times: Array) -> Array:
        values = [finite_array(f(t), f"the function's value at {t:g} s") for t in times.tolist()]
        if len({value.shape for value in values}) > 1:
            raise EngineError("the function's values must all have one shape")
        return np.array(values)

    def all_at_once(times: Array) -> Array:
        return finite_array(f(times.copy()), "the function's values")

    with contextlib.suppress(TypeError, IndexError, AttributeError, ValueError):
        # A leading axis of one may be that of the times, as `np.column_stack` gives.
        if one_by_one(trial[:1]).shape[1:2] != (1,):
            return one_by_one
    with contextlib.suppress(TypeError, IndexError, AttributeError, ValueError, EngineError):
        if all_at_once(trial).shape[:1] == trial.shape:
            return all_at_once
    return one_by_one
