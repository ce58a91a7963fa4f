"""One clock of a scene as plain numbers, to find out when it reads what."""

import math
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.motion.easing import Easing, linear
from engine.view import SceneView

_MOST_PASSES = 10_000


class Clock(NamedTuple):
    """Reads `zero + speed * scene time`, cut into passes as in `Clocks`."""

    zero: float
    speed: float
    period: float
    first_pass: float
    last_pass: float
    limit: float
    mirrored: bool
    easing: Easing | None = None
    cycles: float | None = None
    """For a sensor's clock, how many cycles it runs for."""

    def local(self, times: Array) -> tuple[Array, Array]:
        """Its time at these scene times, and how fast that changes."""
        reading = self.zero + self.speed * times
        passes = np.clip(np.floor(reading / self.period), self.first_pass, self.last_pass)
        local = reading - passes * self.period
        returning = self.mirrored & (passes % 2 == 1)
        local = np.where(returning, self.period - local, local)
        held = local.clip(0, self.limit)
        return held, np.where(returning, -self.speed, self.speed) * (held == local)

    def key_times(self, keys: Array, duration: float) -> Array | None:
        """The scene times within a duration at which it meets a key or ends a pass, if not many."""
        if not self.speed:
            return np.empty(0)
        ends = np.sort(self.zero + self.speed * np.array([0, duration])) // self.period
        first, last = ends.clip(self.first_pass, self.last_pass)
        if last > first and (last - first) * len(keys) > 100 * _MOST_PASSES:
            return None
        passes = np.arange(first, last + 1)[:, None]
        local = np.append(keys[(keys > 0) & (keys < self.limit)], [0, self.period])
        local = np.where(self.mirrored & (passes % 2 == 1), self.period - local, local)
        times: Array = ((passes * self.period + local - self.zero) / self.speed).ravel()
        return times[(times > 0) & (times < duration)]


def clock_of(view: SceneView, handle: int, easing: Easing | None = None) -> Clock:
    clocks = view.clocks
    row = clocks.rows(handle)
    names = ("base", "anchor", "speed", "period", "first_pass", "last_pass", "limit")
    base, anchor, speed, period, first, last, limit = (float(clocks[name][row]) for name in names)
    if (source := int(clocks["source"][row])) >= 0:
        outer, cycle = clock_of(view, source), period or 1
        zero, speed = (outer.zero - anchor) * speed, outer.speed * speed
        return Clock(zero, speed, cycle, 0, math.inf, period, False, None, limit / cycle)
    if easing is not None and easing.recipe[0] is linear:
        easing = None
    mirrored = bool(clocks["mirrored"][row])
    return Clock(base - anchor * speed, speed, period, first, last, limit, mirrored, easing)
