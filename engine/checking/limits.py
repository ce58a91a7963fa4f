"""How fast a motion goes, and how hard it accelerates."""

from typing import NamedTuple

import numpy as np

from engine.checking.motion import Motion, lengths
from engine.motion.arrays import Array
from engine.motion.easing import Easing
from engine.motion.segments import subdivide

_STEP = 1e-4


class Profile(NamedTuple):
    """Rates for a clock of speed 1, at increasing readings of it."""

    times: Array
    speeds: Array
    accelerations: Array

    def peaks(self, order: int, limit: float) -> tuple[Array, Array]:
        """The time and height of the top of each stretch that is above the limit."""
        rates = self.speeds if order == 1 else self.accelerations
        above = np.flatnonzero(rates > limit * (1 + 1e-4))
        runs = np.split(above, np.flatnonzero(np.diff(above) > 1) + 1) if len(above) else []
        tops = [run[(rates[run] >= rates[run].max() * (1 - 1e-6)).argmax()] for run in runs]
        return self.times[tops], rates[tops]


def easing_rates(easing: Easing, progress: Array) -> tuple[Array, Array]:
    """An easing's first and second derivatives."""
    middle = progress.clip(_STEP, 1 - _STEP)
    before, here, after = (easing(middle + side * _STEP) for side in (-1, 0, 1))
    return (after - before) / (2 * _STEP), (after - 2 * here + before) / _STEP**2


def profile(motion: Motion, easing: Easing | None, period: float) -> Profile:
    pieces = int(np.clip(4096 // len(motion.keys), 4, 64))
    if easing is None:
        times = eased = subdivide(motion.keys, pieces)
        slope, bend = np.ones(len(times)), np.zeros(len(times))
    else:
        progress = np.linspace(0, 1, max(2049, pieces * len(motion.keys)))
        times, eased = progress * period, easing(progress) * period
        slope, bend = easing_rates(easing, progress)
    which = (np.searchsorted(motion.keys, eased, "right") - 1).clip(0, len(motion.spans) - 1)
    fractions = (eased - motion.keys[which]) / motion.spans[which]
    velocity, acceleration = motion.rates(which, fractions.clip(0, 1))

    # Straight segments accelerate only at keys, so each change is spread over those around it.
    changes = np.diff(motion.leaving, axis=0) / (motion.spans[1:] + motion.spans[:-1])[:, None] * 2
    straight = ~(motion.cubic | motion.eased | motion.stepped)
    changes *= (straight[1:] & straight[:-1])[:, None]
    acceleration += np.pad(changes, ((1, 1), (0, 0)))[which + (fractions > 0.5)]

    acceleration = acceleration * slope[:, None] ** 2 + velocity * bend[:, None] / period
    playing = (np.abs(fractions - 0.5) < 0.5 + 1e-9) | (eased < 0) | (eased > period)
    speeds = lengths(velocity) * np.abs(slope)
    return Profile(times, speeds * playing, lengths(acceleration) * playing)
