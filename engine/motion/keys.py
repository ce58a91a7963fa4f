"""A curve's keys, checked."""

from typing import Any, NamedTuple

import numpy as np

from engine.errors import EngineError, unknown
from engine.motion import tangents
from engine.motion.arrays import LARGEST, Array, finite_array, frozen, frozen_if_array, numbers
from engine.motion.colors import as_color
from engine.motion.easing import Easing

MODES = ("linear", "step", "hermite", "kochanek_bartels", *tangents.RULES)
LINEAR, STEP, HERMITE, KOCHANEK_BARTELS = range(4)
WRAPS = ("clamp", "loop", "pingpong", "linear", "loop_offset")
UNWEIGHTED = 1 / 3


class Details(NamedTuple):
    """What only some curves have, one entry per key. A key governs the segment that it starts."""

    modes: Array | None = None
    slopes: Array | None = None
    """(k, 2, width): in, then out. An infinite one makes a step of its component."""
    weights: Array | None = None
    """(k, 2, 1 or width): in, then out."""
    settings: Array | None = None
    """(k, 3): tension, continuity and bias."""
    easings: tuple[Easing | None, ...] | None = None

    def __reduce__(self) -> str | tuple[Any, ...]:
        # PLAIN is told by identity, so it is pickled by name.
        return "PLAIN" if self is PLAIN else (frozen_details, tuple(self))


PLAIN = Details()


def frozen_details(*entries: Any) -> Details:
    return Details(*map(frozen_if_array, entries))


def key_times(times: object) -> Array:
    array = finite_array(times, "Curve times")
    if array.ndim != 1 or not len(array):
        raise EngineError(
            f"Curve times must be a flat list of at least one time, not of shape {array.shape}"
        )
    decreasing = array[1:] < array[:-1]
    if np.count_nonzero(decreasing):
        key = int(decreasing.argmax()) + 1
        raise EngineError(
            f"Curve times must not decrease, but times[{key}] is {array[key]} "
            f"after {array[key - 1]}"
        )
    return array


def key_values(values: object, count: int) -> Array:
    if isinstance(values, list | tuple) and str in map(type, values):
        values = [as_color(value, f"Curve values[{key}]") for key, value in enumerate(values)]
    array = finite_array(values, "Curve values")
    if array.ndim == 0 or len(array) != count:
        found = len(array) if array.ndim else "a single number for its"
        raise EngineError(f"Curve has {count} times but {found} values; give one value per time")
    if not array.size:
        raise EngineError("Curve values are empty; each key needs at least one number")
    return array


def mode_number(name: object) -> int:
    if not isinstance(name, str) or (name not in MODES and name != "slerp"):
        raise unknown("interpolation", name, (*MODES, "slerp"))
    return LINEAR if name == "slerp" else MODES.index(name)


def per_key(entries: Any, count: int, what: str) -> list[Any]:
    """One entry for each key, from one for each key or each segment."""
    if not hasattr(entries, "__len__"):
        raise EngineError(f"Curve {what} must be a name or a list of names, not {entries!r}")
    if len(entries) not in (count, count - 1) or not len(entries):
        raise EngineError(
            f"Curve has {count} keys but {len(entries)} entries in {what}; "
            "give one for each key or each segment"
        )
    return [*entries, entries[-1]][:count]


def key_easings(easing: Any, count: int) -> tuple[Easing | None, ...]:
    def as_easing(entry: Any) -> Easing | None:
        return entry if entry is None or isinstance(entry, Easing) else Easing(entry)

    if isinstance(easing, str) or callable(easing):
        return (as_easing(easing),) * count
    return tuple(map(as_easing, per_key(easing, count, "easing")))


def key_slopes(arriving: Any, leaving: Any, values: Array) -> Array:
    sides = []
    for side, what in ((arriving, "in_slopes"), (leaving, "out_slopes")):
        if side is None:
            raise EngineError("a hermite Curve needs `slopes`, or `in_slopes` and `out_slopes`")
        array = _like(numbers(side, f"Curve {what}"), values, what)
        bad = np.isnan(array) | (np.isfinite(array) & (np.abs(array) > LARGEST))
        if bad.any():
            raise EngineError(f"Curve {what}[{np.argwhere(bad)[0, 0]}] is {array[bad][0]}")
        sides.append(array)
    return frozen(np.stack(sides, axis=1))


def key_weights(arriving: Any, leaving: Any, values: Array) -> Array:
    sides = []
    for side, what in ((arriving, "in_weights"), (leaving, "out_weights")):
        array = finite_array(UNWEIGHTED if side is None else side, f"Curve {what}")
        array = _like(array, values if array.ndim > 1 else np.empty(len(values)), what)
        bad = (array < 0) | (array > 1)
        if bad.any():
            key = np.argwhere(bad)[0, 0]
            raise EngineError(f"Curve {what}[{key}] is {array[bad][0]}; it must be from 0 to 1")
        sides.append(array)
    return frozen(np.stack(np.broadcast_arrays(*sides), axis=1))


def key_settings(count: int, **settings: Any) -> Array:
    columns = [
        _like(finite_array(0 if value is None else value, f"Curve {what}"), np.empty(count), what)
        for what, value in settings.items()
    ]
    return frozen(np.concatenate(columns, axis=1))


def _like(array: Array, values: Array, what: str) -> Array:
    """(k, width), from one number or from an array of the same shape as `values`."""
    if array.shape not in ((), values.shape):
        raise EngineError(
            f"Curve {what} must be one number or have shape {values.shape}, not {array.shape}"
        )
    return np.broadcast_to(array, values.shape).reshape(len(values), -1)
