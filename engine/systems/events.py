"""Find the markers, loops and finishes that a step of time crosses."""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from engine.components.instance import ClipPlayer, Layered, Member
from engine.components.placement import Name
from engine.errors import EngineError
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.storage.clocks import Clocks
from engine.storage.store import Storage

KINDS = ("marker", "loop", "finish")
SLACK = 1e-8
"""An event this close ahead counts as reached, so that rounding neither loses nor repeats it."""
MOST_EVENTS = 5_000_000


class Event(NamedTuple):
    kind: str
    entity: int
    name: str | None
    """A marker's name, a finished tween's attribute, or else the entity's name."""
    time: float
    """The scene time at which it happened."""


class _Step(NamedTuple):
    """The clocks that move in a step, by row."""

    clocks: Clocks
    start: float
    end: float
    before: Array
    after: Array

    def crossings(
        self, rows: Array, position: Array, period: Array, first: Array, last: Array
    ) -> tuple[Array, Array, Array]:
        """Where readings pass `position + n * period`, for n from `first` to `last`.

        Gives the place in `rows`, n, and the scene time of each; those at the very start too.
        """
        before, after = self.before[rows], self.after[rows]
        reach = 2 * SLACK * np.abs(self.clocks["speed"][rows])
        low = np.maximum(np.ceil((np.minimum(before, after) - reach - position) / period), first)
        high = np.minimum(np.floor((np.maximum(before, after) + reach - position) / period), last)
        counts = np.where(before != after, np.maximum(high - low + 1, 0), 0)
        if counts.sum() > MOST_EVENTS:
            raise EngineError(f"this tick would fire over {MOST_EVENTS:,} events; use seek")
        some = np.flatnonzero(counts)
        counts = counts[some].astype(np.intp)
        which = np.repeat(some, counts)
        n = low[which] + np.arange(len(which)) - np.repeat(np.cumsum(counts) - counts, counts)
        anchor, base, speed = (self.clocks[c][rows[which]] for c in ("anchor", "base", "speed"))
        return which, n, anchor + (position[which] + n * period[which] - base) / speed

    def within(self, times: Array, opening: Array | bool = False) -> Array:
        """Which times the step covers. It covers its start only for `opening` ones."""
        sign = 1.0 if self.end > self.start else -1.0
        begun = sign * (times - self.start) > np.where(opening, -SLACK, SLACK)
        covered: Array = begun & (sign * (times - self.end) <= SLACK)
        return covered

    def direction(self, rows: Array) -> Array:
        signs: Array = np.sign(self.after[rows] - self.before[rows])
        return signs

    def opens(self, rows: Array) -> Array:
        """Whether these clocks have yet to leave the reading that they started at."""
        fresh: Array = np.abs(self.before[rows] - self.clocks["opens"][rows]) <= SLACK
        return fresh


_Found = tuple[float, int, float, int, str, str | None]
"""Time, entity, place among the passes, place among the markers, kind and name."""


def events_between(
    storage: Storage, start: float, end: float, kinds: Container[str]
) -> list[Event]:
    """In order of time. A clock's markers at its starting point are given once, as it leaves."""
    clocks = storage.clocks
    if start == end or not clocks.count:
        return []
    speed = np.where(clocks["master"] < 0, clocks["speed"], 0.0)
    before, after = (clocks["base"] + (t - clocks["anchor"]) * speed for t in (start, end))
    step = _Step(clocks, start, end, before, after)
    found: list[_Found] = []
    if "marker" in kinds and storage.cues.count:
        found += _markers(storage, step)
    if "loop" in kinds:
        found += _loops(step)
    if "finish" in kinds:
        found += _finishes(step)
        finishing = storage.tweens.finishing(start + SLACK, end + SLACK)
        found += [(time, entity, 0.0, -1, "finish", name) for time, entity, name in finishing]
    everything = np.arange(clocks.count)
    clocks["opens"][step.opens(everything) & (before != after)] = np.nan

    sign = 1 if end > start else -1
    found.sort(key=lambda each: (sign * round(each[0], 9), *each[1:4]))
    low, high = sorted((start, end))
    events = (
        _attributed(storage, kind, entity, name, min(max(time, low), high))
        for time, entity, _, _, kind, name in found
    )
    return [event for event in events if event is not None]


def _markers(storage: Storage, step: _Step) -> list[_Found]:
    cues, clocks = storage.cues, step.clocks
    all_rows = clocks.rows(cues["clock"])
    playable = (cues["time"] <= clocks["duration"][all_rows]) & (cues["time"] >= 0)
    mirrored = clocks["mirrored"][all_rows]
    found: list[_Found] = []
    # A ping-pong's passes alternate, so its outward and returning ones are two series.
    for chosen, stride, parity in ((~mirrored, 1, 0), (mirrored, 2, 0), (mirrored, 2, 1)):
        cue = np.flatnonzero(chosen & playable)
        if not len(cue):
            continue
        rows, time = all_rows[cue], cues["time"][cue]
        period, duration = clocks["period"][rows], clocks["duration"][rows]
        first, last = clocks["first_pass"][rows], clocks["last_pass"][rows]
        first, last = np.where(duration > 0, first, 0), np.where(duration > 0, last, 0)
        within = period - time if parity else time
        limits = np.ceil((first - parity) / stride), np.floor((last - parity) / stride)
        which, n, times = step.crossings(rows, within + parity * period, stride * period, *limits)
        rows, passes, direction = rows[which], stride * n + parity, step.direction(rows[which])
        entering = within[which] == np.where(direction > 0, 0, duration[which])
        leaving = (within[which] == np.where(direction > 0, duration[which], 0)) & ~entering
        at_start = np.abs(times - step.start) <= SLACK
        keep = step.within(times, step.opens(rows) & ~leaving)
        if stride == 2:
            # A turning point belongs to two passes; it fires in the one that arrives there.
            keep &= (
                ~entering
                | at_start
                | (passes == np.where(direction > 0, first[which], last[which]))
            )
        order = cues["order"][cue[which]] * direction * (1 - 2 * parity)
        columns = (
            times,
            clocks["entity"][rows],
            2 * passes * direction,
            order,
            cues["name"][cue[which]],
        )
        found += [
            (t, e, p, o, "marker", name)
            for t, e, p, o, name in zip(*(c[keep].tolist() for c in columns), strict=True)
        ]
    return found


def _loops(step: _Step) -> list[_Found]:
    clocks = step.clocks
    rows = np.flatnonzero((clocks["last_pass"] > clocks["first_pass"]) & (clocks["duration"] > 0))
    first, last = clocks["first_pass"][rows] + 1, clocks["last_pass"][rows]
    which, n, times = step.crossings(rows, np.zeros(len(rows)), clocks["period"][rows], first, last)
    rows = rows[which]
    return _unnamed(
        "loop", step, rows, times, (2 * n - 1) * step.direction(rows), step.within(times)
    )


def _finishes(step: _Step) -> list[_Found]:
    clocks = step.clocks
    rows = np.flatnonzero(np.isfinite(clocks["last_pass"]) & np.isfinite(clocks["limit"]))
    period, duration = clocks["period"][rows], clocks["duration"][rows]
    passes = np.where(
        step.direction(rows) > 0, clocks["last_pass"][rows] + 1, clocks["first_pass"][rows]
    )
    which, _, times = step.crossings(rows, passes * duration, period, 0 * period, 0 * period)
    rows = rows[which]
    keep = step.within(times, step.opens(rows) & (duration[which] == 0))
    return _unnamed("finish", step, rows, times, np.full(len(rows), np.inf), keep)


def _unnamed(
    kind: str, step: _Step, rows: Array, times: Array, places: Array, keep: Array
) -> list[_Found]:
    columns = (column[keep].tolist() for column in (times, step.clocks["entity"][rows], places))
    return [
        (time, entity, place, 0, kind, None) for time, entity, place in zip(*columns, strict=True)
    ]


def _attributed(
    storage: Storage, kind: str, entity: int, name: str | None, time: float
) -> Event | None:
    """A blended clip's events are its root's, while it has any weight."""
    records, clocks = storage.registry.records, storage.clocks
    parts = records[entity].parts
    if Layered in parts:
        entity, weight = parts[Layered].root, parts[Layered].weight
        if isinstance(weight, Curve):
            weight = weight(clocks.reading(records[entity].handle, time))
        if weight <= 0:
            return None
        name = name or parts[ClipPlayer].clip.name
    elif Member in parts and ClipPlayer in parts:
        return None
    if name is None and Name in parts:
        name = parts[Name].text
    return Event(kind, entity, name, time)
