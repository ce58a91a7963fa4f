"""Values that change with time, given by keys."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.display import Displayable
from engine.errors import EngineError, unknown
from engine.motion import angles, keys, segments
from engine.motion.arrays import Array, finite, frozen, numbers, positive
from engine.motion.building import build_segments
from engine.motion.derivatives import differentiate
from engine.motion.easing import Kernel, bezier_parameter, recipe_of
from engine.motion.forms import Form
from engine.motion.keys import HERMITE, PLAIN, STEP, Details
from engine.motion.quaternions import check_rotations
from engine.motion.segments import Segments

_COLOR_SPACES = ("rgb", "linear_light", "hsv", "oklab")
_SPACES = ("quaternion", "direction", *_COLOR_SPACES)


class Curve(Displayable):
    """Keys of any value shape, at times in seconds that never decrease. Immutable and shareable.

    Two keys at one time are a jump, and the later value applies from that time on. Values may be
    colour names. `interpolation` and `easing` are one choice for all, or a list in which each
    key's entry governs the segment that it starts. Slopes are per second; weights are fractions
    of the segment's duration. `space` says what is blended, and `before` and `after` what happens
    outside the keys. docs/curves.md lists the choices.
    """

    __slots__ = ("_segments", "_times", "_values", "details", "form", "mode", "space")

    def __init__(
        self,
        times: ArrayLike,
        values: ArrayLike,
        interpolation: str | Sequence[str] = "linear",
        *,
        easing: Any = None,
        space: str | None = None,
        before: str = "clamp",
        after: str = "clamp",
        slopes: ArrayLike | None = None,
        in_slopes: ArrayLike | None = None,
        out_slopes: ArrayLike | None = None,
        in_weights: ArrayLike | None = None,
        out_weights: ArrayLike | None = None,
        tension: ArrayLike | None = None,
        continuity: ArrayLike | None = None,
        bias: ArrayLike | None = None,
    ) -> None:
        self._times = keys.key_times(times)
        count = len(self._times)
        self._values = keys.key_values(values, count)
        self._segments: Segments | None = None
        details = PLAIN
        if isinstance(interpolation, str):
            names = [interpolation]
        else:
            names = keys.per_key(interpolation, count, "interpolation")
            details = Details(frozen(np.array([keys.mode_number(name) for name in names])))
        self.mode = keys.mode_number(names[0])

        sloped = slopes is not None or in_slopes is not None or out_slopes is not None
        if "hermite" in names:
            sides = (slopes if side is None else side for side in (in_slopes, out_slopes))
            details = details._replace(
                slopes=keys.key_slopes(next(sides), next(sides), self._values)
            )
        elif sloped:
            raise EngineError("a Curve uses given slopes only with interpolation 'hermite'")
        if "kochanek_bartels" in names:
            settings = keys.key_settings(count, tension=tension, continuity=continuity, bias=bias)
            details = details._replace(settings=settings)
        elif tension is not None or continuity is not None or bias is not None:
            raise EngineError("tension, continuity and bias need interpolation 'kochanek_bartels'")
        if in_weights is not None or out_weights is not None:
            if easing is not None or set(names) <= {"linear", "step", "slerp"}:
                raise EngineError("weights need a cubic interpolation, and no easing")
            details = details._replace(
                weights=keys.key_weights(in_weights, out_weights, self._values)
            )
        if easing is not None:
            details = details._replace(easings=keys.key_easings(easing, count))
        self.details = details

        if space is None and "slerp" in names:
            space = "direction" if self._values.shape[1:][-1:] == (3,) else "quaternion"
        if space is not None and space not in _SPACES:
            raise unknown("space", space, _SPACES)
        for wrap in (before, after):
            if wrap not in keys.WRAPS:
                raise unknown("wrap", wrap, keys.WRAPS)
        self._settle(space, before, after, "Curve values")

    def _settle(self, space: str | None, before: str, after: str, what: str) -> None:
        """Check the values against their space, and choose the packed form."""
        values, details = self._values, self.details
        modes = frozenset([self.mode] if details.modes is None else details.modes.tolist())
        if space is not None:
            _check_space(space, values, what)
        self.space = space
        self.form = _choose_form(space, modes, values.shape[1:], before, after)
        if details.weights is not None:
            width = details.weights.shape[2]
            if width > 1 and self.form.decoder == "turn":
                raise EngineError("a rotation spline takes one weight per key, not per component")
            self.form = self.form._replace(warps=(bezier_parameter,), warp_width=width)
        elif details.easings is not None:
            kernels: set[Kernel] = {recipe_of(e)[0] for e in set(details.easings) if e is not None}
            self.form = self.form._replace(warps=tuple(sorted(kernels, key=id)))

    @classmethod
    def between(
        cls,
        first: ArrayLike,
        last: ArrayLike,
        duration: float,
        *,
        start: float = 0.0,
        **options: Any,
    ) -> Self:
        """Hold `first` until time `start`, then reach `last` after `duration` and hold that."""
        start = finite(start, "start")
        values: Any = [first, last]
        return cls([start, start + positive(duration, "duration")], values, **options)

    @classmethod
    def from_euler_degrees(
        cls,
        times: ArrayLike,
        degrees: ArrayLike,
        interpolation: str | Sequence[str] = "linear",
        *,
        order: str = "zxy",
        shortest: bool = False,
        **options: Any,
    ) -> Self:
        """A rotation from keys of angles about x, y and z, applied in `order` about fixed axes.

        The angles are blended and the curve gives quaternions. They are taken literally, several
        turns and all, unless `shortest` unwraps them first.
        """
        if "space" in options:
            raise EngineError("an Euler curve blends its angles, so it takes no `space`")
        curve = cls(
            times, angles.unwrap_degrees(degrees) if shortest else degrees, interpolation, **options
        )
        form = curve.form
        curve._settle(angles.euler_order(order), form.before, form.after, "Euler angles")
        return curve

    @property
    def times(self) -> Array:
        return self._times

    @property
    def values(self) -> Array:
        """The keys' values, as given."""
        return self._values

    @property
    def duration(self) -> float:
        """The time of the last key."""
        return float(self._times[-1])

    def __call__(self, time: ArrayLike) -> Any:
        """The value at a time, or values at an array of times, in float64."""
        times = _times(time)
        values = segments.sample(self.form, segments_of(self), times.ravel())
        return values.reshape(times.shape + shape_of(self))[()]

    def velocity(self, time: ArrayLike) -> Any:
        """Change per second; for a rotation, angular velocity in radians about the fixed axes.

        At a key it is that of the segment which starts there; at the last, of the one that ends.
        """
        return self._derivative(time, 1)

    def acceleration(self, time: ArrayLike) -> Any:
        """The velocity's change per second."""
        return self._derivative(time, 2)

    def smoothed(self, window: float = 0.25) -> "Curve":
        """The same key times, without the jitter within about `window` seconds. Needs scipy."""
        from engine.motion.smoothing import smooth_curve

        return smooth_curve(self, window)

    def reduced(self, tolerance: float) -> "Curve":
        """Fewer keys, never further off than `tolerance`: a distance, or degrees for a rotation."""
        from engine.motion.reduction import reduce_curve

        return reduce_curve(self, tolerance)[0]

    def _derivative(self, time: ArrayLike, order: int) -> Any:
        times, angular = _times(time), is_rotation(self)
        rates = differentiate(self.form, segments_of(self), times.ravel(), order, angular)
        return rates.reshape(times.shape + ((3,) if angular else shape_of(self)))[()]

    def __repr__(self) -> str:
        mode = keys.MODES[self.mode] if self.details.modes is None else "mixed"
        return (
            f"<Curve of {len(self._times)} {mode} keys "
            f"from {self._times[0]:g} to {self._times[-1]:g} s>"
        )


def _times(time: ArrayLike) -> Array:
    times = numbers(time, "time")
    if np.isnan(times).any():
        raise EngineError("a curve cannot be evaluated at time nan")
    return times


def _check_space(space: str, values: Array, what: str) -> None:
    if space == "quaternion":
        if values.ndim != 2:
            raise EngineError(f"{what} must be quaternions (x, y, z, w), one for each key")
        check_rotations(values, what)
    elif values.ndim < 2 or values.shape[-1] != 3 or (space in angles.ORDERS and values.ndim > 2):
        raise EngineError(f"{what} must be triples for {space!r}, not of shape {values.shape[1:]}")
    elif space == "direction" and not values.any(axis=-1).all():
        key = np.argwhere(~values.any(axis=-1))[0, 0]
        raise EngineError(f"{what}[{key}] is (0, 0, 0), which is no direction")


@functools.lru_cache(maxsize=1024)
def _choose_form(
    space: str | None, modes: frozenset[int], shape: tuple[int, ...], before: str, after: str
) -> Form:
    width, straight = math.prod(shape), max(modes) <= STEP
    form = Form("linear" if straight else "cubic", width, before=before, after=after)
    if space in ("quaternion", "direction"):
        if form.offsets:
            raise EngineError(f"'loop_offset' cannot add up {space}s; use Euler angles")
        form = form._replace(vectors=width // shape[-1])
        if straight:
            return form._replace(basis="arc")
        if space == "direction" or max(modes) == HERMITE:
            return form._replace(decoder="unit")
        if HERMITE in modes:
            raise EngineError("a rotation cannot mix 'hermite' keys with automatic tangents")
        return form._replace(decoder="turn", width=3)
    return (
        form if space in (None, "rgb") else form._replace(decoder=space or "", vectors=width // 3)
    )


def shape_of(curve: Curve) -> tuple[int, ...]:
    """The shape of what the curve gives."""
    return (4,) if curve.space in angles.ORDERS else curve._values.shape[1:]


def is_rotation(curve: Curve) -> bool:
    return curve.space == "quaternion" or curve.space in angles.ORDERS


def form_of(curve: Curve) -> Form:
    return curve.form


def segments_of(curve: Curve) -> Segments:
    if curve._segments is None:
        curve._segments = pack([curve])
    return curve._segments


def pack(curves: Sequence[Curve]) -> Segments:
    """The segments of curves of one form, end to end. Many cost little more than one."""
    if len(curves) == 1 and curves[0]._segments is not None:
        return curves[0]._segments
    if curves[0].form.spliced:
        return Segments(*map(np.concatenate, zip(*map(segments_of, curves), strict=True)))
    return build_segments(
        curves[0].form,
        np.array([len(curve._times) for curve in curves]),
        np.concatenate([curve._times for curve in curves]),
        np.concatenate([curve._values for curve in curves], axis=None),
        np.array([curve.mode for curve in curves]),
        [curve.details for curve in curves],
    )


def _copy(curve: Curve) -> Curve:
    other = Curve.__new__(Curve)
    other._times, other._values, other._segments = curve._times, curve._values, None
    other.mode, other.details = curve.mode, curve.details
    return other


def as_rotation(curve: Curve, what: str) -> Curve:
    """The same keys read as quaternions."""
    if is_rotation(curve):
        return curve
    if curve._values.shape[1:] == (3,):
        raise EngineError(
            f"{what} must be quaternions (x, y, z, w); for angles use Curve.from_euler_degrees"
        )
    other = _copy(curve)
    other._settle("quaternion", curve.form.before, curve.form.after, what)
    return other


def reshaped(curve: Curve, sources: Sequence[int], shape: tuple[int, ...]) -> Curve:
    """A plain curve whose components are those numbered in `sources`; -1 gives a constant 0."""

    def pick(array: Array) -> Array:
        return frozen(np.where(np.array(sources) >= 0, array[..., sources], 0.0))

    other, details = _copy(curve), curve.details
    other._values = pick(curve._values.reshape(len(curve._times), -1)).reshape(-1, *shape)
    if details.slopes is not None:
        details = details._replace(slopes=pick(details.slopes))
    if details.weights is not None and details.weights.shape[2] > 1:
        details = details._replace(weights=frozen(details.weights[..., sources]))
    other.details = details
    other._settle(None, curve.form.before, curve.form.after, "values")
    return other


def mapped(curve: Curve, convert: Callable[[Array], Array]) -> Curve:
    """The curve with an affine map applied to its (k, ...) values."""
    other, slopes = _copy(curve), curve.details.slopes
    other._values = frozen(np.array(convert(curve._values), np.float64))
    if slopes is not None:
        sides = slopes.swapaxes(0, 1).reshape(2, *curve._values.shape)
        moved = [convert(side) - convert(np.zeros_like(side)) for side in sides]
        slopes = np.stack(moved, axis=1).reshape(len(slopes), 2, -1)
        other.details = other.details._replace(slopes=frozen(slopes))
    space = curve.space if other._values.shape == curve._values.shape else None
    other._settle(space, curve.form.before, curve.form.after, "values")
    return other
