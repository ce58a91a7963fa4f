"""Turn any function of time into linear keys."""

from collections.abc import Callable

import numpy as np

from engine.motion.arrays import Array
from engine.motion.curve import Curve

# Uneven, so that no periodic function hides between them.
_PROBES = np.array([0.19, 0.5, 0.83])
MOST_KEYS = 200_000


def bake(
    function: Callable[[Array], Array],
    times: Array,
    tolerance: float,
    space: str | None = None,
    close_enough: float = 0.0,
) -> Curve:
    """A linear curve within `tolerance` of `function`, in each component, where it was probed.

    `times` are the first keys; spans between them are halved until they fit, but for those no wider
    than `close_enough` to begin with. A jump is closed in on until it is a billionth of the whole
    wide.
    """
    times = np.unique(times)
    values = function(times)
    open_spans = np.diff(times) > close_enough
    narrowest = 1e-9 * (times[-1] - times[0])
    while open_spans.any() and len(times) < MOST_KEYS:
        spans = np.flatnonzero(open_spans)
        widths = times[spans + 1] - times[spans]
        at = (times[spans, None] + widths[:, None] * _PROBES).ravel()
        exact, fitted = function(at), Curve(times, values, space=space)(at)
        if space == "quaternion":
            fitted *= np.copysign(1, (exact * fitted).sum(axis=1, keepdims=True))
        errors = np.abs(exact - fitted).reshape(len(spans), -1).max(axis=1)
        failing = np.flatnonzero((errors > tolerance) & (widths > narrowest))
        open_spans[:] = False
        open_spans[spans[failing]] = True
        after, middles = spans[failing] + 1, failing * len(_PROBES) + 1
        times = np.insert(times, after, at[middles])
        values = np.insert(values, after, exact[middles], axis=0)
        open_spans = np.insert(open_spans, after, True)
    return Curve(times, values, space=space)
