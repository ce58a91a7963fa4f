"""Find the markers, loops and finishes that clocks cross in a step of scene time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array

SLACK = 1e-8
"""An event this close ahead counts as reached, so that rounding neither loses nor repeats it."""
MOST_EVENTS = 5_000_000


class Crossings(NamedTuple):
    """Arrays with one entry for each event."""

    rows: Array
    times: Array
    places: Array
    """What orders the events of one clock at one time: the place among its passes."""


class TimeStep(NamedTuple):
    """A step of scene time, and n clocks. The arrays are (n,) columns of `Clocks`."""

    start: float
    end: float
    anchor: Array
    base: Array
    speed: Array
    duration: Array
    period: Array
    first_pass: Array
    last_pass: Array
    at_start: Array
    """Which clocks are about to leave their starting point, whose events then fire."""

    def direction(self, rows: Array) -> Array:
        signs: Array = np.sign(self.speed[rows] * (self.end - self.start))
        return signs

    def crossings(
        self, rows: Array, position: Array, period: Array, first: Array, last: Array, side: int = 1
    ) -> tuple[Array, Array, Array]:
        """Where readings pass `position + n * period`, for n from `first` to `last`.

        Gives the place in `rows`, n, and the scene time of each; those at the very start too.
        `side` is -1 in the passes of a ping-pong whose time runs against the reading.
        """
        anchor, base, speed = self.anchor[rows], self.base[rows] - position, self.speed[rows]
        middle = base + ((self.start + self.end) / 2 - anchor) * speed
        reach = (abs(self.end - self.start) / 2 + 2 * SLACK) * np.abs(speed)
        low = np.maximum(np.ceil((middle - reach) / period), first)
        high = np.minimum(np.floor((middle + reach) / period), last)
        some = np.flatnonzero((high >= low) & (speed != 0))
        if (counts := high[some] - low[some] + 1).sum() > MOST_EVENTS:
            raise EngineError(f"this tick would fire over {MOST_EVENTS:,} events; use seek")
        counts = counts.astype(np.intp)
        which = np.repeat(some, counts)
        n = low[which] + np.arange(len(which)) - np.repeat(np.cumsum(counts) - counts, counts)
        anchor, speed, passed = anchor[which], speed[which], n * period[which]
        times = anchor + (passed - base[which]) / speed
        # A handler must see the pose at its marker, and not the one a rounding error before it.
        readings = self.base[rows[which]] + (times - anchor) * speed
        scale = np.maximum(np.abs(times), np.maximum(np.abs(anchor), np.abs(readings / speed)))
        short = (side < 0) | (readings - passed < position[which])
        times += short * np.copysign(8 * np.spacing(scale), side * speed)
        return which, n, times

    def covers(self, times: Array, with_start: Array | bool = False) -> Array:
        """Which times lie in the step. Its start counts only where `with_start` says so."""
        sign = 1.0 if self.end > self.start else -1.0
        begun = sign * (times - self.start) > np.where(with_start, -SLACK, SLACK)
        covered: Array = begun & (sign * (times - self.end) <= SLACK)
        return covered


def markers(
    step: TimeStep, clocks: Array, times: Array, mirrored: Array
) -> Iterator[tuple[Array, Array, Crossings]]:
    """Markers at `times` on `clocks`, which are rows, and may be `mirrored`; all (m,).

    Gives batches of: which markers, +1 or -1 for the way that each is passed, and when.
    """
    playable = (times <= step.duration[clocks]) & (times >= 0)
    # A ping-pong's passes alternate, so its outward and returning ones are two series.
    for chosen, stride, parity in ((~mirrored, 1, 0), (mirrored, 2, 0), (mirrored, 2, 1)):
        marker = np.flatnonzero(chosen & playable)
        if not len(marker):
            continue
        rows = clocks[marker]
        period, duration = step.period[rows], step.duration[rows]
        first = np.where(duration > 0, step.first_pass[rows], 0)
        last = np.where(duration > 0, step.last_pass[rows], 0)
        within = period - times[marker] if parity else times[marker]
        limits = np.ceil((first - parity) / stride), np.floor((last - parity) / stride)
        which, n, when = step.crossings(
            rows, within + parity * period, stride * period, *limits, 1 - 2 * parity
        )
        rows, passes, direction = rows[which], stride * n + parity, step.direction(rows[which])
        entering = within[which] == np.where(direction > 0, 0, duration[which])
        leaving = (within[which] == np.where(direction > 0, duration[which], 0)) & ~entering
        keep = step.covers(when, step.at_start[rows] & ~leaving)
        if stride == 2:
            # A turning point belongs to two passes; it fires in the one that arrives there.
            outermost = passes == np.where(direction > 0, first[which], last[which])
            keep &= ~entering | (np.abs(when - step.start) <= SLACK) | outermost
        found = Crossings(rows[keep], when[keep], (2 * passes * direction)[keep])
        yield marker[which][keep], (direction * (1 - 2 * parity))[keep], found


def loops(step: TimeStep) -> Crossings:
    """Where one pass gives way to the next."""
    rows = np.flatnonzero((step.last_pass > step.first_pass) & (step.duration > 0))
    first, last = step.first_pass[rows] + 1, step.last_pass[rows]
    which, n, times = step.crossings(rows, np.zeros(len(rows)), step.period[rows], first, last)
    rows, keep = rows[which], step.covers(times)
    return Crossings(rows[keep], times[keep], ((2 * n - 1) * step.direction(rows))[keep])


def finishes(step: TimeStep, limit: Array) -> Crossings:
    """Where the last pass ends, on the clocks whose (n,) `limit` is finite."""
    rows = np.flatnonzero(np.isfinite(step.last_pass + limit))
    period, duration = step.period[rows], step.duration[rows]
    passes = np.where(step.direction(rows) > 0, step.last_pass[rows] + 1, step.first_pass[rows])
    which, _, times = step.crossings(rows, passes * duration, period, 0 * period, 0 * period)
    keep = step.covers(times, step.at_start[rows[which]] & (duration[which] == 0))
    return Crossings(rows[which][keep], times[keep], np.full(keep.sum(), np.inf))
