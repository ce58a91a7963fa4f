"""A cache of where the targets of smoothed Follows were, at fixed times in the recent past."""

import math
from collections import defaultdict

import numpy as np

from engine.kernels.following import sample_weights, unscaled
from engine.motion.arrays import Array
from engine.storage.constraint_order import Batch, Wave
from engine.storage.constraints import Follows


class TargetSamples:
    """Any sample can be taken again, so no result depends on what was played before."""

    def __init__(self) -> None:
        self._samples: dict[tuple[int, float, float], Array] = {}
        """By wave, spacing and time, the (3, 4, n) matrices of one batch's targets."""

    def clear(self) -> None:
        self._samples = {}

    def missing(self, waves: list[Wave], present: float) -> list[tuple[float, int]]:
        """The times to visit, the earliest first, each with the last wave that needs it.

        The waves before that one must be solved then too, and need samples of their own.
        """
        last: dict[float, int] = defaultdict(int)
        span = 0.0
        for number in reversed(range(len(waves))):
            for batch in waves[number].batches:
                if spacing := spacing_of(batch):
                    solved = [present, *(time for time in last if last[time] > number)]
                    for time in {each for then in solved for each in _times(batch, then)}:
                        if (number, spacing, time) not in self._samples:
                            last[time] = max(last[time], number)
                    span += 2 * batch.table["smoothing"][batch.rows].max() + spacing
        if last:
            near = max(present, 0)
            self._samples = {k: x for k, x in self._samples.items() if abs(near - k[2]) <= span}
        return sorted(last.items())

    def take(self, number: int, wave: Wave, time: float, world: Array) -> None:
        for batch in wave.batches:
            if (spacing := spacing_of(batch)) and time % spacing == 0:
                targets = batch.targets["entity"][_by_handle(batch)]
                self._samples[number, spacing, time] = unscaled(world[..., targets])

    def mean(self, number: int, batch: Batch, time: float) -> Array:
        """The (3, 4, n) smoothed matrices of a batch's targets."""
        spacing = spacing_of(batch)
        past = np.array([self._samples[number, spacing, each] for each in _times(batch, time)])
        delays = batch.table["smoothing"][batch.rows] / spacing
        weights = sample_weights(delays, time / spacing % 1, len(past))
        mean: Array = np.einsum("kijn,kn->ijn", past[..., _by_handle(batch).argsort()], weights)
        return mean


def spacing_of(batch: Batch) -> float:
    """The seconds between a batch's samples; 0 if it needs none."""
    return float(batch.table["spacing"][batch.rows][0]) if isinstance(batch.table, Follows) else 0


def _times(batch: Batch, time: float) -> list[float]:
    """The times of the samples that count, from the latest back. None is before 0."""
    spacing = spacing_of(batch)
    count = math.ceil(2 * batch.table["smoothing"][batch.rows].max() / spacing)
    latest = math.floor(time / spacing)
    return [max(latest - age, 0) * spacing for age in range(count)]


def _by_handle(batch: Batch) -> Array:
    """An order that stays the same as rows move."""
    return np.argsort(batch.table["handle"][batch.rows])
