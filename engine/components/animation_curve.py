"""The editable curve that Unity users know."""

import copy
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.components.base import Watched
from engine.display import Displayable
from engine.errors import EngineError, unknown, warn
from engine.motion import tangents
from engine.motion.arrays import numbers, within
from engine.motion.attribute_curve import AttributeCurve
from engine.motion.curve import Curve
from engine.motion.key_list import KeyList
from engine.motion.keyframe import Keyframe
from engine.motion.keys import WRAPS

__all__ = ["AnimationCurve", "Keyframe"]

_FIELDS = ("keys", "pre_wrap_mode", "post_wrap_mode")


class AnimationCurve(Watched, Displayable):
    """A curve whose keys can be edited while it plays, like Unity's class of this name.

    It takes Keyframes, or one list of them, and goes into a KeyframeTrack as a Curve does. An edit
    shows at the next tick. With no keys its value is 0, and its first key settles the shape of its
    values.

    `pre_wrap_mode` and `post_wrap_mode` say what happens before the first key and after the last:
    "clamp", "loop", "pingpong", "linear" or "loop_offset", as for a Curve.
    """

    def __init__(
        self,
        *keys: Keyframe | Iterable[Keyframe],
        pre_wrap_mode: str = "clamp",
        post_wrap_mode: str = "clamp",
    ) -> None:
        self._list = KeyList()
        self._attributes: dict[str, AttributeCurve] = {}
        self.pre_wrap_mode, self.post_wrap_mode = pre_wrap_mode, post_wrap_mode
        self.keys = [k for each in keys for k in (each if isinstance(each, Iterable) else [each])]

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_") and name not in _FIELDS:
            raise unknown("field of AnimationCurve:", name, _FIELDS)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        # A copy has keys of its own, and has been given to no attribute.
        return {**super().__getstate__(), "_list": copy.copy(self._list), "_attributes": {}}

    @property
    def pre_wrap_mode(self) -> str:
        """What happens before the first key, with the same choices as a Curve's `before`."""
        return self._list.before

    @pre_wrap_mode.setter
    def pre_wrap_mode(self, mode: str) -> None:
        self._wrap(_wrap_mode(mode, "pre_wrap_mode"), self._list.after)

    @property
    def post_wrap_mode(self) -> str:
        """What happens after the last key, with the same choices as a Curve's `after`."""
        return self._list.after

    @post_wrap_mode.setter
    def post_wrap_mode(self, mode: str) -> None:
        self._wrap(self._list.before, _wrap_mode(mode, "post_wrap_mode"))

    @property
    def keys(self) -> Any:
        """A tuple of the Keyframes in order of time. Assign to it to replace them all.

        Each has the tangents that its modes give it.
        """
        return tuple(self)

    @keys.setter
    def keys(self, keys: Iterable[Keyframe]) -> None:
        given = list(keys)
        self._check(given)
        ordered = sorted(given, key=lambda key: key.time)
        for earlier, later in itertools.pairwise(ordered):
            if earlier.time == later.time:
                raise EngineError(f"AnimationCurve has two keys at time {later.time:g}")
        self._replace(0, len(self), ordered)

    def __len__(self) -> int:
        return len(self._list.keys)

    def __iter__(self) -> Iterator[Keyframe]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> Keyframe:
        index = self._position(index)
        arriving, leaving = self._list.tangents(index)
        return dataclasses.replace(self._list.keys[index], in_tangent=arriving, out_tangent=leaving)

    def add_key(self, time: float | Keyframe, value: ArrayLike | None = None) -> int:
        """Add a Keyframe, or a time in seconds and a value, which get "auto" tangents.

        Returns the new key's index. If a key is already at that time, it adds nothing and returns
        -1.
        """
        if not isinstance(time, Keyframe):
            time = Keyframe(time, value, in_mode="auto", out_mode="auto")
        elif value is not None:
            raise EngineError("add_key takes a Keyframe, or a time and a value, but not both")
        self._check([time])
        index, taken = self._list.find(time.time)
        if taken:
            return -1
        self._replace(index, index, [time])
        return index

    def move_key(self, index: int, key: Keyframe) -> int:
        """Replace the key at `index` with `key`, which may have another time.

        Returns its new index. If another key is already at that time, it keeps its old time, with a
        warning.
        """
        index = self._position(index)
        self._check([key])
        place, taken = self._list.find(key.time)
        if taken and place != index:
            warn(f"a key is already at time {key.time:g}, so key {index} keeps its own time")
            key, place = dataclasses.replace(key, time=self._list.keys[index].time), index
        place -= place > index
        if place == index:
            self._replace(index, index + 1, [key])
        else:
            self._list.replace(index, index + 1, [])
            self._replace(place, place, [key])
        return place

    def remove_key(self, index: int) -> None:
        """Remove the key at `index`, counting from 0."""
        index = self._position(index)
        self._replace(index, index + 1, [])

    def smooth_tangents(self, index: int, weight: float = 0.0) -> None:
        """Set both tangents of a key to the mean of the slopes to its two neighbours.

        A `weight` of 1 takes only the slope from the key before, and -1 only that to the key after.
        A key at either end takes its only slope. The key's modes become "free".
        """
        index, weight = self._position(index), within(weight, -1, 1, "smooth_tangents weight")
        near, key = self._list.neighbours(index), self._list.keys[index]
        lean = near.inner * weight * (near.slope_before - near.slope_after) / 2
        slope = (tangents.auto(near) + lean).reshape(np.shape(key.value))
        smooth = dataclasses.replace(
            key, in_tangent=slope, out_tangent=slope, in_mode="free", out_mode="free"
        )
        self._replace(index, index + 1, [smooth])

    def evaluate(self, time: ArrayLike) -> Any:
        """Return the value at a time in seconds, or the values at an array of times."""
        if isinstance(time, float):
            run = self._list.run_at(time)
        else:
            times = numbers(time, "time")
            run = self._list.run_at(times.item()) if times.size == 1 else self._list.whole()
        return self._list.curve(run)(time)

    __call__ = evaluate

    def to_curve(self) -> Curve:
        """Return an immutable Curve of the keys as they are now."""
        return self._list.curve(self._list.whole())

    def bind(self, name: str, suit: Callable[[str, Curve], Curve]) -> AttributeCurve:
        """For the engine's use: the curve as an attribute reads it, which edits must then suit."""
        return self._attributes.get(name) or self._attributes.setdefault(
            name, AttributeCurve(self._list, partial(suit, name))
        )

    def __repr__(self) -> str:
        return f"<AnimationCurve of {len(self)} keys>"

    def _check(self, keys: Sequence[Keyframe]) -> None:
        """Raise unless these keys suit each other, the curve, and each attribute it drives."""
        wanted = self._list.shape
        for key in keys:
            if not isinstance(key, Keyframe):
                raise EngineError(f"an AnimationCurve's keys must be Keyframes, not {key!r}")
            shape = np.shape(key.value)
            if wanted is None:
                wanted = shape
            elif shape != wanted:
                raise EngineError(
                    f"the key at time {key.time:g} has shape {shape}, "
                    f"but this curve's values have shape {wanted}"
                )
        try:
            self._check_attributes(keys, self._list.before, self._list.after)
        except EngineError as error:
            which = f"the key at time {keys[0].time:g}" if len(keys) == 1 else "these keys"
            raise EngineError(f"this curve's track cannot play {which}: {error}") from None

    def _check_attributes(self, keys: Sequence[Keyframe], before: str, after: str) -> None:
        for attribute in list(self._attributes.values()):
            attribute.check(keys, before, after)

    def _position(self, index: int) -> int:
        if not isinstance(index, int | np.integer) or not -len(self) <= index < len(self):
            raise EngineError(f"there is no key {index!r}; the curve has {len(self)} keys")
        return int(index) % len(self)

    def _replace(self, start: int, stop: int, keys: Sequence[Keyframe]) -> None:
        self._list.replace(start, stop, keys)
        self._announce()

    def _wrap(self, before: str, after: str) -> None:
        self._check_attributes([], before, after)
        self._list.wrap(before, after)
        self._announce()


def _wrap_mode(mode: str, what: str) -> str:
    if mode not in WRAPS:
        raise unknown(what, mode, WRAPS)
    return mode
