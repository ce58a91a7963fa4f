"""What is remembered of one animated field of the user's."""

import copy
import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from engine.components.field_paths import holder_of, read_field, write_field
from engine.components.field_types import declares_int, from_numbers, is_byte_color, to_numbers
from engine.motion.arrays import Array


class Interval(NamedTuple):
    """A part of the motion in which a field has one value, and so is written only once."""

    key: Hashable
    holds: bool
    """Whether it is a wait before or after a move, and not one instant of a move."""


class FieldState:
    """What the user assigns in an interval becomes its value, so a seek back to it finds that.

    `owner` is the type of one of the entity's components, or else the object itself.
    """

    def __init__(self, owner: Any, path: str) -> None:
        self.owner, self.path = owner, path
        self.interval: Interval | None = None
        self._like: Any = None
        """A value of the type that the field keeps."""
        self._fractions, self._whole, self._byte = False, True, False
        self._seen: bytes | None = None
        self._kept: dict[Interval, tuple[float, Any]] = {}
        """Each value with a scene time at which it stood."""
        self._latest = -math.inf

    def expect(self, root: Any, values: Array) -> None:
        """Settle the type, for a curve with these keys. An int must not round its keys away."""
        present = read_field(root, self.path)
        if (
            type(present) is not type(self._like)
            and not (isinstance(self._like, float) and isinstance(present, int))
        ) or (hasattr(present, "__len__") and np.shape(present) != np.shape(self._like)):
            self._like = copy.copy(present)
        self._fractions |= bool((values != np.rint(values)).any())
        holder, step = holder_of(root, self.path)
        self._byte = is_byte_color(holder) and isinstance(present, int)
        self._whole = self._byte or declares_int(holder, step, not self._fractions)

    def notice(self, root: Any, time: float) -> None:
        """Keep what has been assigned since `settle`. The scene stood at `time`."""
        present = read_field(root, self.path)
        if self.interval is not None and _digest(present) != self._seen:
            self._keep(self.interval, time, present)

    def settle(self, root: Any) -> None:
        self._seen = _digest(read_field(root, self.path))

    def play_on(self, interval: Interval, since: float) -> None:
        """A tick forwards reaches an interval. Playing anew forgets what was assigned later on."""
        if self._latest > since:
            kept = self._kept.items()
            self._kept = {p: x for p, x in kept if x[0] <= since or p == self.interval}
            self._latest = since
        self._kept.pop(interval, None)
        if self.interval is not None and not self.interval.holds:
            self._kept.pop(self.interval, None)

    def write(self, root: Any, interval: Interval, values: Array, time: float) -> None:
        self.interval = interval
        if interval in self._kept:
            value = self._kept[interval][1]
        else:
            values = values.clip(0, 255) if self._byte else values
            value = from_numbers(values, self._like, self._whole)
            if interval.holds:
                self._keep(interval, time, value)
        # A path may lead nowhere for a while, as through a `rect` that is None.
        if holder_of(root, self.path)[0] is not None:
            write_field(root, self.path, value)

    def _keep(self, interval: Interval, time: float, value: Any) -> None:
        self._kept[interval], self._latest = (time, value), max(self._latest, time)


def _digest(value: Any) -> bytes | None:
    return None if (numbers := to_numbers(value)) is None else numbers.tobytes()
