"""Take a curve apart, and make another like it from changed keys."""

from typing import Any

import numpy as np

from engine.motion.arrays import Array
from engine.motion.curve import Curve, wrapped_like
from engine.motion.keys import HERMITE, STEP, frozen_details, key_times, key_values


def modes_of(curve: Curve) -> Array:
    """Each key's interpolation, as its place in MODES."""
    modes = curve.details.modes
    return np.full(len(curve.times), curve.mode) if modes is None else modes


def held_components(curve: Curve) -> Array:
    """(segments, width): which components step, where others move."""
    modes, slopes = modes_of(curve)[:-1, None], curve.details.slopes
    held = np.broadcast_to(modes == STEP, (len(modes), curve.values[0].size))
    if slopes is not None:
        held = held | (modes == HERMITE) & (np.isinf(slopes[:-1, 1]) | np.isinf(slopes[1:, 0]))
    return held


def rekeyed(curve: Curve, times: Array, values: Array, **details: Any) -> Curve:
    """A curve in the same space, with the same wraps. `details` replace the curve's own."""
    times, mode = key_times(times), curve.mode
    values = key_values(values.reshape(-1, *curve.values.shape[1:]), len(times))
    modes = details.get("modes")
    if modes is not None and (modes == modes[0]).all():
        mode, details["modes"] = int(modes[0]), None
    changed = frozen_details(*curve.details._replace(**details))
    return wrapped_like(curve, times, values, mode, changed, curve.space, "Curve values")
