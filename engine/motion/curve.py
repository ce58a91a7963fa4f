"""Values that change with time, given by keys."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError, unknown
from engine.motion import segments
from engine.motion.arrays import Array, finite, finite_array, frozen, numbers, positive
from engine.motion.colors import as_color
from engine.motion.quaternions import check_rotations, normalized
from engine.motion.segments import Form, Segments

_INTERPOLATIONS = ("linear", "step", "slerp")


class Curve:
    """Keys of any value shape, at times in seconds that never decrease.

    Before the first key and after the last, the end value holds. Two keys at one time are a jump,
    and the later value applies from that time on. Values may be colour names.
    A curve is immutable and can be shared.
    """

    __slots__ = ("_interpolation", "_rotation", "_segments", "_times", "_values")

    def __init__(self, times: ArrayLike, values: ArrayLike, interpolation: str = "linear") -> None:
        if interpolation not in _INTERPOLATIONS:
            raise unknown("interpolation", interpolation, _INTERPOLATIONS)
        self._times = _key_times(times)
        self._values = _key_values(values, len(self._times))
        self._interpolation = interpolation
        self._rotation = interpolation == "slerp"
        self._segments: Segments | None = None
        if self._rotation:
            check_rotations(self._values, "Curve values")

    @classmethod
    def between(
        cls, first: ArrayLike, last: ArrayLike, duration: float, *, start: float = 0.0
    ) -> Self:
        """Hold `first` until time `start`, then reach `last` after `duration` and hold that."""
        start = finite(start, "start")
        values: Any = [first, last]
        return cls([start, start + positive(duration, "duration")], values)

    @property
    def times(self) -> Array:
        return self._times

    @property
    def values(self) -> Array:
        return self._values

    @property
    def interpolation(self) -> str:
        return self._interpolation

    @property
    def duration(self) -> float:
        """The time of the last key."""
        return float(self._times[-1])

    def __call__(self, time: ArrayLike) -> Any:
        """The value at a time, or values at an array of times, in float64."""
        times = numbers(time, "time")
        if np.isnan(times).any():
            raise EngineError("a curve cannot be evaluated at time nan")
        if self._segments is None:
            self._segments = pack([self])
        values = segments.sample(form_of(self), self._segments, times.ravel())
        return values.reshape(times.shape + self._values.shape[1:])[()]

    def __repr__(self) -> str:
        return (
            f"<Curve of {len(self._times)} {self._interpolation} keys "
            f"from {self._times[0]:g} to {self._times[-1]:g} s>"
        )


def with_values(curve: Curve, values: Array, rotation: bool = False) -> Curve:
    """A curve with the same timing, whose `values` are trusted."""
    other = Curve.__new__(Curve)
    other._times, other._values, other._segments = curve._times, frozen(values), None
    other._interpolation, other._rotation = curve._interpolation, rotation
    return other


def as_rotation(curve: Curve, what: str) -> Curve:
    """The same keys read as quaternions."""
    if curve._rotation:
        return curve
    if curve.values.ndim != 2:
        raise EngineError(f"{what} must be quaternions (x, y, z, w), one for each key")
    check_rotations(curve.values, what)
    return with_values(curve, curve.values, rotation=True)


def form_of(curve: Curve) -> Form:
    width = curve._values.size // len(curve._values)
    return Form("arc" if curve._rotation else "linear", width)


def pack(curves: Sequence[Curve]) -> Segments:
    """The segments of curves of one form, end to end. Many cost little more than one."""
    form = form_of(curves[0])
    counts = np.array([len(curve._times) for curve in curves])
    times = np.concatenate([curve._times for curve in curves])
    values = np.concatenate([curve._values for curve in curves], axis=None).reshape(-1, form.width)
    moving = np.repeat([curve._interpolation != "step" for curve in curves], counts)
    successors = segments.following(counts)
    if form.basis == "arc":
        values = normalized(values)
        coefficients = segments.slerp_coefficients(values, values[successors])
    else:
        coefficients = segments.line_coefficients(values, values[successors])
    return segments.lay_out(times, (times[successors] - times) * moving, coefficients, counts)


def _key_times(times: object) -> Array:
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


def _key_values(values: object, count: int) -> Array:
    if isinstance(values, list | tuple) and any(isinstance(value, str) for value in values):
        values = [as_color(value, f"Curve values[{key}]") for key, value in enumerate(values)]
    array = finite_array(values, "Curve values")
    if array.ndim == 0 or len(array) != count:
        found = len(array) if array.ndim else "a single number for its"
        raise EngineError(f"Curve has {count} times but {found} values; give one value per time")
    if not array.size:
        raise EngineError("Curve values are empty; each key needs at least one number")
    return array
