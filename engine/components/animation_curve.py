"""The editable curve that Unity users know."""

import bisect
import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.components.base import Watched
from engine.display import Displayable
from engine.errors import EngineError, unknown, warn
from engine.motion import tangents
from engine.motion.arrays import Array, finite, finite_array, frozen, numbers, within
from engine.motion.curve import Curve
from engine.motion.keys import UNWEIGHTED, WRAPS
from engine.motion.tangents import Neighbours

_TANGENT_MODES = ("free", "auto", "clamped_auto", "linear", "constant")


@dataclasses.dataclass(frozen=True)
class Keyframe:
    """One key. Tangents are slopes per second, and an infinite one makes a step.

    A weight is the fraction of the segment that the tangent's handle covers. A mode other than
    "free" keeps that side's tangent up to date as the curve is edited.
    """

    time: float
    value: Any
    in_tangent: Any = 0.0
    out_tangent: Any = 0.0
    in_weight: float = UNWEIGHTED
    out_weight: float = UNWEIGHTED
    in_mode: str = "free"
    out_mode: str = "free"

    def __post_init__(self) -> None:
        value = finite_array(self.value, "Keyframe value")
        checked = {"time": finite(self.time, "Keyframe time"), "value": _plain(value)}
        for side in ("in", "out"):
            tangent = numbers(getattr(self, f"{side}_tangent"), f"Keyframe {side}_tangent")
            if np.isnan(tangent).any() or tangent.shape not in ((), value.shape):
                raise EngineError(
                    f"Keyframe {side}_tangent must be a number, or one for each of the value's, "
                    f"not {tangent.tolist()}"
                )
            checked[f"{side}_tangent"] = _plain(tangent)
            weight = f"{side}_weight"
            checked[weight] = within(getattr(self, weight), 0, 1, f"Keyframe {weight}")
            if getattr(self, f"{side}_mode") not in _TANGENT_MODES:
                raise unknown("tangent mode", getattr(self, f"{side}_mode"), _TANGENT_MODES)
        vars(self).update(checked)


def _plain(array: Array) -> Any:
    return frozen(array) if array.ndim else float(array)


class AnimationCurve(Watched, Displayable):
    """Keys in order of time that can be edited while they play: an edit shows at the next tick.

    Takes Keyframes, or one list of them. With no keys, it is 0.
    """

    def __init__(
        self,
        *keys: Keyframe | Iterable[Keyframe],
        pre_wrap_mode: str = "clamp",
        post_wrap_mode: str = "clamp",
    ) -> None:
        self._keys: list[Keyframe] = []
        self._shape: tuple[int, ...] | None = None
        self._curve: Curve | None = None
        self.pre_wrap_mode, self.post_wrap_mode = pre_wrap_mode, post_wrap_mode
        self.keys = [k for each in keys for k in (each if isinstance(each, Iterable) else [each])]

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("pre_wrap_mode", "post_wrap_mode"):
            if value not in WRAPS:
                raise unknown(name, value, WRAPS)
            self._changed()
        elif not name.startswith("_") and name != "keys":
            raise unknown(
                "field of AnimationCurve:", name, ("keys", "pre_wrap_mode", "post_wrap_mode")
            )
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_keys": self._keys.copy()}

    @property
    def keys(self) -> Any:
        """A tuple of the keys, with the tangents that their modes give them."""
        return tuple(self)

    @keys.setter
    def keys(self, keys: Iterable[Keyframe]) -> None:
        ordered = sorted(map(self._checked, keys), key=_time_of)
        for earlier, later in itertools.pairwise(ordered):
            if earlier.time == later.time:
                raise EngineError(f"AnimationCurve has two keys at time {later.time:g}")
        self._keys = ordered
        self._changed()

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Keyframe]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Keyframe:
        index = self._position(index)
        near = self._keys[max(index - 1, 0) : index + 2]
        arriving, leaving = (side[min(index, 1)] for side in _tangents(near))
        return dataclasses.replace(self._keys[index], in_tangent=arriving, out_tangent=leaving)

    def add_key(self, time: float | Keyframe, value: ArrayLike | None = None) -> int:
        """Add a Keyframe, or a time and value with "auto" tangents.

        Returns its index, or -1, having added nothing, if a key is already at that time.
        """
        if not isinstance(time, Keyframe):
            time = Keyframe(time, value, in_mode="auto", out_mode="auto")
        elif value is not None:
            raise EngineError("add_key takes a Keyframe, or a time and a value, but not both")
        key = self._checked(time)
        index = bisect.bisect_left(self._keys, key.time, key=_time_of)
        if index < len(self) and self._keys[index].time == key.time:
            return -1
        self._keys.insert(index, key)
        self._changed()
        return index

    def move_key(self, index: int, key: Keyframe) -> int:
        """Replace a key and return its new index. Moved onto another, it keeps its old time."""
        index, key = self._position(index), self._checked(key)
        if any(other.time == key.time for i, other in enumerate(self._keys) if i != index):
            warn(f"a key is already at time {key.time:g}, so key {index} keeps its own time")
            key = dataclasses.replace(key, time=self._keys[index].time)
        del self._keys[index]
        return self.add_key(key)

    def remove_key(self, index: int) -> None:
        del self._keys[self._position(index)]
        self._changed()

    def smooth_tangents(self, index: int, weight: float = 0.0) -> None:
        """Set both tangents to the mean of the two secants; an end key takes its only one.

        A `weight` of 1 leans wholly to the secant before, and -1 to the one after.
        """
        index, weight = self._position(index), within(weight, -1, 1, "smooth_tangents weight")
        near, key = _neighbours(self._keys[max(index - 1, 0) : index + 2]), self._keys[index]
        slopes = (
            tangents.auto(near) + near.inner * weight * (near.slope_before - near.slope_after) / 2
        )
        slope = slopes[min(index, 1)].reshape(np.shape(key.value))
        self._keys[index] = dataclasses.replace(
            key, in_tangent=slope, out_tangent=slope, in_mode="free", out_mode="free"
        )
        self._changed()

    def evaluate(self, time: ArrayLike) -> Any:
        """The value at a time, or values at an array of times."""
        return self.to_curve()(time)

    __call__ = evaluate

    def to_curve(self) -> Curve:
        """An immutable Curve of the keys as they are now."""
        if self._curve is None:
            keys = self._keys or [Keyframe(0, np.zeros(self._shape or ()))]
            arriving, leaving = _tangents(keys)
            weights = np.array([(key.in_weight, key.out_weight) for key in keys]).T
            in_weights, out_weights = weights if (weights != UNWEIGHTED).any() else (None, None)
            self._curve = Curve(
                [key.time for key in keys],
                [key.value for key in keys],
                "hermite",
                in_slopes=arriving,
                out_slopes=leaving,
                in_weights=in_weights,
                out_weights=out_weights,
                before=self.pre_wrap_mode,
                after=self.post_wrap_mode,
            )
        return self._curve

    def __repr__(self) -> str:
        return f"<AnimationCurve of {len(self)} keys>"

    def _checked(self, key: object) -> Keyframe:
        if not isinstance(key, Keyframe):
            raise EngineError(f"an AnimationCurve's keys must be Keyframes, not {key!r}")
        shape = np.shape(key.value)
        # Once it plays, an attribute's shape is settled.
        if self._shape is None and self._holders is None:
            self._shape = shape
        if shape != (self._shape or ()):
            raise EngineError(
                f"the key at time {key.time:g} has shape {shape}, "
                f"but this curve's values have shape {self._shape or ()}"
            )
        return key

    def _position(self, index: int) -> int:
        if not isinstance(index, int | np.integer) or not -len(self) <= index < len(self):
            raise EngineError(f"there is no key {index!r}; the curve has {len(self)} keys")
        return int(index) % len(self)

    def _changed(self) -> None:
        self._curve = None
        self._announce()


def _time_of(key: Keyframe) -> float:
    return key.time


def _neighbours(keys: list[Keyframe]) -> Neighbours:
    times = np.array([[key.time] for key in keys])
    values = np.array([key.value for key in keys]).reshape(len(keys), -1)
    spans = np.diff(times, axis=0, append=times[-1:])
    return Neighbours.of(spans, tangents.ratio(np.diff(values, axis=0, append=values[-1:]), spans))


def _tangents(keys: list[Keyframe]) -> list[Array]:
    """The in and the out tangent of each key, as its modes make them."""
    near, shape = _neighbours(keys), np.shape(keys[0].value)
    auto = tangents.auto(near)
    shared = {"auto": auto, "clamped_auto": tangents.clamped_auto(near)}
    sides = []
    for side, secants in (("in", near.slope_before), ("out", near.slope_after)):
        modes = np.array([[getattr(key, f"{side}_mode")] for key in keys])
        slopes = np.array(
            [np.broadcast_to(getattr(k, f"{side}_tangent"), shape).ravel() for k in keys]
        )
        rules = {
            **shared,
            "linear": np.where(near.inner, secants, auto),
            "constant": np.array(np.inf),
        }
        for mode, ruled in rules.items():
            slopes = np.where(modes == mode, ruled, slopes)
        sides.append(slopes.reshape(len(keys), *shape))
    return sides
