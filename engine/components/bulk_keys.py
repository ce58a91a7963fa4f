"""What the arrays of a bulk track may hold beyond plain keys: opacities, and gaps."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array


def _values_of(keys: Any) -> Array:
    """Those of one attribute, or none if they are amiss, which its CurveStack will report."""
    try:
        values = np.asarray(keys[1])
    except (TypeError, ValueError, LookupError):
        return np.zeros(0)
    return values if values.dtype.kind in "fiu" and values.ndim > 1 else np.zeros(0)


def with_opacity_apart(track: Mapping[str, Any]) -> Mapping[str, Any]:
    if (rgba := _values_of(track.get("color"))).shape[2:] != (4,):
        return track
    times, _, *rest = track["color"]
    track = {**track, "color": (times, rgba[..., :3], *rest)}
    if (rgba[..., 3] == 1).all():
        return track
    if "opacity" in track:
        raise EngineError("`track` has an opacity in its color, and another beside it")
    return {**track, "opacity": (times, rgba[..., 3], *rest)}


def with_absences(track: Mapping[str, Any]) -> Mapping[str, Any]:
    """An entity is hidden while its nearest key of translation is NaN, and waits there."""
    if not np.isnan(_values_of(track.get("translation")).min(initial=0)):
        return track
    if "visible" in track:
        raise EngineError("`track` has NaN in its translation, so it cannot have `visible` too")
    times, places = track["translation"][0], _values_of(track["translation"])
    present = ~np.isnan(places.reshape(*places.shape[:2], -1).sum(axis=2))
    keys, far = np.arange(present.shape[1]), 2 * present.shape[1]
    before = np.maximum.accumulate(np.where(present, keys, -far), axis=1)
    after = np.minimum.accumulate(np.where(present, keys, far)[:, ::-1], axis=1)[:, ::-1]
    nearest = np.where(keys - before <= after - keys, before, after).clip(0, keys[-1])
    filled = {**track, "visible": (times, present.astype(np.float32))}
    for name, given in track.items():
        if (values := _values_of(given)).shape[:2] == present.shape and np.isnan(values).any():
            held = values[np.arange(len(values))[:, None], nearest]
            absent = ~present.reshape(present.shape + (1,) * (values.ndim - 2))
            values = np.where(
                absent & np.isnan(values).any(axis=tuple(range(2, values.ndim)), keepdims=True),
                held,
                values,
            )
            values[~present.any(axis=1)] = 1  # Never seen, so any valid value will do.
            filled[name] = (given[0], values, *given[2:])
    return filled
