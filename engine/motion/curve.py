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
from engine.motion.easing import bezier_parameter
from engine.motion.forms import Form
from engine.motion.keys import HERMITE, PLAIN, STEP, Details
from engine.motion.quaternions import check_rotations
from engine.motion.segments import Segments

_COLOR_SPACES = ("rgb", "linear_light", "hsv", "oklab")
_SPACES = ("quaternion", "direction", *_COLOR_SPACES)


class Curve(Displayable):
    """A value that changes with time, given by keys. Call it with a time to get the value.

    `times` are in seconds and never decrease, and two keys at one time make a jump. `values` has a
    number, an array or a colour's name for each key. A curve cannot be changed.

    - `interpolation` is "linear", "step", "slerp", or one of the smooth "monotone", "auto",
      "clamped_auto", "catmull_rom", "natural", "kochanek_bartels" and "hermite". Start with
      "monotone", which never overshoots.
    - `easing` reshapes the time within each segment. Like `interpolation`, it may be a list, in
      which each key's entry governs the segment that it starts.
    - `space` says what is blended: "quaternion", "direction", or colours in "rgb", "linear_light",
      "hsv" or "oklab".
    - `before` and `after` say what happens outside the keys: "clamp" holds the end value, "loop"
      and "pingpong" repeat, "linear" goes on at the end's slope, and "loop_offset" starts each
      cycle where the last ended.
    - `slopes`, or `in_slopes` and `out_slopes`, are per second, and are for "hermite".
    - `in_weights` and `out_weights` are the fractions of a smooth segment's duration that its
      Bezier handles cover.
    - `tension`, `continuity` and `bias` shape "kochanek_bartels".
    """

    __slots__ = ("_details", "_form", "_mode", "_segments", "_space", "_times", "_values")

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
        self._mode = keys.mode_number(names[0])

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
        self._details = details

        if space is None and "slerp" in names:
            space = "direction" if self._values.shape[1:][-1:] == (3,) else "quaternion"
        if space is not None and space not in _SPACES:
            raise unknown("space", space, _SPACES)
        for wrap in (before, after):
            if wrap not in keys.WRAPS:
                raise unknown("wrap", wrap, keys.WRAPS)
        self._space = space
        self._form = _form_for(
            self._values, self._mode, details, space, before, after, "Curve values"
        )

    def __getstate__(self) -> tuple[Any, ...]:
        # Only a spliced curve's segments cannot be made again from its keys.
        packed = self._segments if self._form.spliced else None
        parts = self._times, self._values, self._mode, self._details, self._space, self._form
        return *parts, packed, getattr(self, "__dict__", None)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        times, values, self._mode, self._details, self._space, self._form, packed, extra = state
        # Asking is quicker than freezing, and every rotation of every track comes this way.
        if times.flags.writeable or values.flags.writeable:
            times, values = frozen(times), frozen(values)
        self._times, self._values, self._segments = times, values, packed
        if extra:
            vars(self).update(extra)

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
        """Make a curve that goes from `first` to `last` in `duration` seconds, from time `start`.

        `options` are those of Curve, such as `easing`.
        """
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
        """Make a curve of rotations from (keys, 3) angles in degrees about x, y and z.

        The angles apply about fixed axes in the given `order`. They are blended as angles, whole
        turns and all, unless `shortest=True` takes the shorter way between keys. The curve gives
        quaternions. `options` are those of Curve, except `space`.
        """
        if "space" in options:
            raise EngineError("an Euler curve blends its angles, so it takes no `space`")
        curve = cls(
            times, angles.unwrap_degrees(degrees) if shortest else degrees, interpolation, **options
        )
        form, order = curve._form, angles.euler_order(order)
        parts = curve._values, curve._mode, curve._details, order
        curve._space = order
        curve._form = _form_for(*parts, form.before, form.after, "Euler angles")
        return curve

    @staticmethod
    def from_function(
        f: Callable[[Any], ArrayLike], start: float, end: float, tolerance: float = 1e-4
    ) -> "Curve":
        """Make a curve that follows the function `f(time)` from `start` to `end`, in seconds.

        `f` may take one time or an array of times. The curve stays within a distance of `tolerance`
        of it, though it can miss a spike much narrower than 1/512 of the time.
        """
        from engine.motion.functions import fit_function

        return fit_function(f, start, end, tolerance)

    @property
    def times(self) -> Array:
        """The times of the keys in seconds, as a read-only array."""
        return self._times

    @property
    def values(self) -> Array:
        """The values of the keys, as a read-only array with one row for each."""
        return self._values

    @property
    def duration(self) -> float:
        """The time of the last key, in seconds."""
        return float(self._times[-1])

    @property
    def mode(self) -> int:
        """For the engine's use: the first key's interpolation, as its place in `keys.MODES`."""
        return self._mode

    @property
    def details(self) -> Details:
        """For the engine's use: each key's interpolation, slopes, weights and easing, if any."""
        return self._details

    @property
    def space(self) -> str | None:
        """What is blended: None for plain numbers, a space such as "hsv", or an Euler order."""
        return self._space

    @property
    def form(self) -> Form:
        """For the engine's use: the layout of the segments' coefficients."""
        return self._form

    def segments(self, *, keep: bool = True) -> Segments:
        """For the engine's use: the packed rows that are evaluated, which `keep` caches."""
        packed = self._segments
        if packed is None:
            packed = _build([self])
            if keep:
                self._segments = packed
        return packed

    def __call__(self, time: ArrayLike) -> Any:
        """Return the value at a time in seconds, or the values at an array of times, in float64."""
        times = _times(time)
        values = segments.sample(self._form, self.segments(), times.ravel())
        return values.reshape(times.shape + shape_of(self))[()]

    def velocity(self, time: ArrayLike) -> Any:
        """Return the change per second at a time, or at an array of times.

        For a rotation, this is the angular velocity in radians a second about the fixed axes. At a
        key it is that of the segment which starts there, and at the last key, of the one that ends
        there.
        """
        return self._derivative(time, 1)

    def acceleration(self, time: ArrayLike) -> Any:
        """Return the velocity's change per second at a time, or at an array of times."""
        return self._derivative(time, 2)

    def smoothed(self, window: float = 0.25) -> "Curve":
        """Return a curve without the jitter within about `window` seconds. It needs scipy.

        The keys keep their times, and there is no lag.
        """
        from engine.motion.smoothing import smooth_curve

        return smooth_curve(self, window)

    def reduced(self, tolerance: float) -> "Curve":
        """Return a curve with fewer keys that is never further than `tolerance` from this one.

        The tolerance is a distance in the values' units, or degrees for a rotation.
        """
        from engine.motion.reduction import reduce_curve

        return reduce_curve(self, tolerance)[0]

    def _derivative(self, time: ArrayLike, order: int) -> Any:
        times, angular = _times(time), is_rotation(self)
        rates = differentiate(self._form, self.segments(), times.ravel(), order, angular)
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


def _form_for(
    values: Array,
    mode: int,
    details: Details,
    space: str | None,
    before: str,
    after: str,
    what: str,
) -> Form:
    """Check the values against their space, and choose the packed form."""
    modes = frozenset([mode] if details.modes is None else details.modes.tolist())
    if space is not None:
        _check_space(space, values, what)
    form = _choose_form(space, modes, values.shape[1:], before, after)
    if details.weights is not None:
        width = details.weights.shape[2]
        if width > 1 and form.decoder == "turn":
            raise EngineError("a rotation spline takes one weight per key, not per component")
        return form._replace(warps=(bezier_parameter,), warp_width=width)
    if details.easings is not None:
        kernels = {easing.recipe[0] for easing in set(details.easings) if easing is not None}
        # By name, so that a curve from another process has the same form as one made here.
        return form._replace(warps=tuple(sorted(kernels, key=lambda k: (k.__name__, id(k)))))
    return form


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
    return (4,) if curve.space in angles.ORDERS else curve.values.shape[1:]


def is_rotation(curve: Curve) -> bool:
    space = curve.space
    return space == "quaternion" or space in angles.ORDERS


def pack(curves: Sequence[Curve]) -> Segments:
    """The segments of curves of one form, end to end. Many cost little more than one."""
    if len(curves) == 1:
        return curves[0].segments(keep=False)
    if curves[0].form.spliced:
        return Segments(*map(np.concatenate, zip(*map(Curve.segments, curves), strict=True)))
    return _build(curves)


def _build(curves: Sequence[Curve]) -> Segments:
    times = [curve.times for curve in curves]
    return build_segments(
        curves[0].form,
        np.fromiter(map(len, times), np.intp, len(times)),
        np.concatenate(times),
        np.concatenate([curve.values for curve in curves], axis=None),
        np.fromiter([curve.mode for curve in curves], np.intp, len(times)),
        [curve.details for curve in curves],
    )


def from_parts(
    times: Array,
    values: Array,
    mode: int,
    details: Details,
    space: str | None,
    form: Form,
    packed: Segments | None = None,
) -> Curve:
    """A curve from parts that are known to agree, as if unpickled: nothing is checked or copied."""
    curve = Curve.__new__(Curve)
    curve.__setstate__((times, values, mode, details, space, form, packed, None))
    return curve


def with_keys(curve: Curve, times: Array, values: Array) -> Curve:
    """A curve of the same form through other keys, which must suit it and its details."""
    return from_parts(times, values, curve.mode, curve.details, curve.space, curve.form)


def wrapped_like(
    curve: Curve,
    times: Array,
    values: Array,
    mode: int,
    details: Details,
    space: str | None,
    what: str,
) -> Curve:
    """A curve with the wraps of `curve`, whose values are checked against `space` as `what`."""
    wraps = curve.form
    form = _form_for(values, mode, details, space, wraps.before, wraps.after, what)
    return from_parts(times, values, mode, details, space, form)


def as_rotation(curve: Curve, what: str) -> Curve:
    """The same keys read as quaternions."""
    if is_rotation(curve):
        return curve
    values = curve.values
    if values.shape[1:] == (3,):
        raise EngineError(
            f"{what} must be quaternions (x, y, z, w); for angles use Curve.from_euler_degrees"
        )
    return wrapped_like(curve, curve.times, values, curve.mode, curve.details, "quaternion", what)


def as_euler(curve: Curve, what: str) -> Curve:
    """The same keys read as angles in degrees, which gives a rotation."""
    if curve.space in angles.ORDERS:
        return curve
    if curve.space is not None:
        raise EngineError(f"{what} are blended as angles, and not in space {curve.space!r}")
    if curve.values.shape[1:] != (3,):
        raise EngineError(f"{what} must be angles about x, y and z, not of shape {shape_of(curve)}")
    parts = curve.times, curve.values, curve.mode, curve.details
    return wrapped_like(curve, *parts, angles.DEFAULT_ORDER, what)


def degrees_at(curve: Curve, time: float) -> Array:
    """A rotation as angles in the default order. If its keys are such, whole turns are kept."""
    if curve.space != angles.DEFAULT_ORDER:
        return angles.to_euler_degrees(curve(time), angles.DEFAULT_ORDER)
    parts = curve.times, curve.values, curve.mode, curve.details
    return np.asarray(wrapped_like(curve, *parts, None, "angles")(time))


def reshaped(curve: Curve, sources: Sequence[int], shape: tuple[int, ...]) -> Curve:
    """A plain curve whose components are those numbered in `sources`; -1 gives a constant 0."""

    def pick(array: Array) -> Array:
        return frozen(np.where(np.array(sources) >= 0, array[..., sources], 0.0))

    times, details = curve.times, curve.details
    values = pick(curve.values.reshape(len(times), -1)).reshape(-1, *shape)
    if details.slopes is not None:
        details = details._replace(slopes=pick(details.slopes))
    if details.weights is not None and details.weights.shape[2] > 1:
        details = details._replace(weights=frozen(details.weights[..., sources]))
    return wrapped_like(curve, times, values, curve.mode, details, None, "values")


def mapped(curve: Curve, convert: Callable[[Array], Array]) -> Curve:
    """The curve with an affine map applied to its (k, ...) values."""
    values, details = np.array(convert(curve.values), np.float64), curve.details
    if details.slopes is not None:
        sides = details.slopes.swapaxes(0, 1).reshape(2, *curve.values.shape)
        moved = [convert(side) - convert(np.zeros_like(side)) for side in sides]
        details = details._replace(slopes=frozen(np.stack(moved, 1).reshape(len(values), 2, -1)))
    space = curve.space if values.shape == curve.values.shape else None
    return wrapped_like(curve, curve.times, values, curve.mode, details, space, "values")
