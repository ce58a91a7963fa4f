"""The channels of timelines and tweens. Only those that affect the present have any."""

import bisect
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.animation.attributes import Priority
from engine.components.instance import TimelinePlayer
from engine.components.track import KeyframeTrack
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.motion import splicing
from engine.motion.curve import Curve, shape_of
from engine.motion.easing import Easing
from engine.storage.attributes import Attributes
from engine.storage.channels import Channels
from engine.storage.clocks import Clocks
from engine.storage.tweens import History, Tweens
from engine.storage.windows import Windows

# Finished channels are cleared out once they are this share of a bank, which keeps it cheap.
_FINISHED_SHARE = 0.25
# How many pieces of a history of tweens are bound on each side of the present.
_NEARBY_PIECES = 16


@dataclass
class _Timeline:
    """A playing timeline, and its clock in scene time."""

    player: TimelinePlayer
    began: float = math.nan
    ends: float = math.inf
    zero: float = math.inf
    pace: float = 1.0
    """Where it runs once and evenly, it reaches its time t at `zero + t * pace`."""
    dependents: set[Record] = field(default_factory=set)
    """The entities whose windows were worked out from this clock."""


class TweenChannels:
    """For each attribute, binds the top timeline or tween, and those below that it lets through.

    That choice holds within a window of scene time. A move that has ended, with nothing below it,
    loses its channel too, since its value stays where it is.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._attributes, self._clocks = store, store[Attributes], store[Clocks]
        self._channels, self._tweens = store[Channels], store[Tweens]
        self._timelines: dict[int, _Timeline] = {}
        self._moved: dict[int, Record] = {}
        """By handle, the entities that have been bound."""
        self._windows = Windows(self._clocks)
        # Within these, no window has been left; and before the last, no channel has ended.
        self._low, self._high, self._next_end = -math.inf, math.inf, math.inf
        store.registry.on_swap[TimelinePlayer].append(self._follow_component)

    def _follow_component(self, record: Record) -> None:
        self._timelines.pop(record.handle, None)
        shapes = {}
        if (player := record.parts.get(TimelinePlayer)) is not None:
            self._timelines[record.handle] = _Timeline(player)
            shapes = {key: shape_of(pieces[0].curve) for key, pieces in player.pieces.items()}
        self._attributes.claim(Priority.TIMELINE, record.handle, None, shapes)

    def pack(self, records: list[Record]) -> None:
        if not (self._timelines or self._tweens.tweened or self._moved):
            return
        for record in records:
            if record.edited and record.handle in self._timelines:
                self._follow_clock(record, self._timelines[record.handle])
        targets = [r for r in records if r.handle in self._moved or _is_moved(r)]
        bound = [record.handle for record in targets if self._moved.pop(record.handle, None)]
        for priority in (Priority.TIMELINE, Priority.TWEEN):
            self._channels.unbind(priority, "owner", bound)
        windows = {record: self._bind(record) for record in targets}
        self._windows.set(windows)
        for low, high in windows.values():
            self._low, self._high = max(self._low, low), min(self._high, high)
        self._channels.flush()

    def _follow_clock(self, record: Record, timeline: _Timeline) -> None:
        clocks, registry = self._clocks, self._store.registry
        rows, new = clocks.rows([record.handle]), math.isnan(timeline.began)
        began, speed, first, last = (
            float(clocks[name][rows[0]])
            for name in ("start_time", "speed", "first_pass", "last_pass")
        )
        stale: Any = timeline.dependents
        if began != timeline.began and not new:
            stale = [registry.records.get(entity) for entity, _ in timeline.player.pieces]
        for target in filter(None, stale):
            registry.refresh(target)
        timeline.began = began
        timeline.ends = float(clocks.ends(rows)[0])
        timeline.dependents = set()
        timeline.zero = math.inf
        if speed > 0 and first == last == 0 and Easing not in record.parts:
            timeline.zero, timeline.pace = -clocks.reading(record.handle, 0) / speed, 1 / speed
        if not new:
            for key, bank in self._channels.banks.items():
                if key[:2] == (Priority.TIMELINE, 0):
                    bank["ends"][bank["clock"] == record.handle] = timeline.ends
                    self._next_end = min(self._next_end, timeline.ends)

    def _bind(self, record: Record) -> tuple[float, float]:
        """Bind an entity's moves as they are now, and give the window in which they stay so."""
        window, histories = [-math.inf, math.inf], self._tweens.histories(record)
        track = record.parts.get(KeyframeTrack)
        own = () if track is None else track.shapes()
        for name, claims in record.claims.items():
            below = claims[0].priority < Priority.TIMELINE or name in own
            showing = list(self._showing(record, name, histories.get(name), below, window))
            if showing:
                self._moved[record.handle] = record
            alone = len(showing) == 1 and not below
            # Order 0 is kept for moves that hide nothing, since only those can be retired.
            lowest = 0 if alone else 1
            for order, (priority, clock, curves, ends) in enumerate(reversed(showing), lowest):
                for curve in curves:
                    self._channels.bind(priority, record, name, curve, clock, order, ends)
                if alone:
                    self._next_end = min(self._next_end, ends)
        return window[0], window[1]

    def _showing(
        self, record: Record, name: str, history: History | None, below: bool, window: list[float]
    ) -> Iterator[tuple[Priority, int, list[Curve], float]]:
        """From the top, each move's priority, clock, curves and end. Narrows `window`."""
        now, claims = self._store.time, record.claims[name]

        def passed(time: float) -> bool:
            if now >= time:
                window[0] = max(window[0], time)
            else:
                window[1] = min(window[1], time)
            return now >= time

        # Claims are sorted, and only a tween and an override can come after the timelines.
        over_timelines = any(claim.priority == Priority.TIMELINE for claim in claims[-3:])
        if history is not None and history.gaps and over_timelines:
            place = bisect.bisect(history.gaps, now)
            for time in history.gaps[max(place - 1, 0) : place + 1]:
                passed(time)
            history = None if history.yields_at(now) else history
        if history is not None:
            pieces, start = self._nearby(history, passed), history.pieces[0].start
            # Over a track or a clip, a curve that is silent at first needs no window.
            covers = passed(start) if over_timelines else not below
            curves = splicing.splice(pieces, silent_before=not covers)
            yield Priority.TWEEN, self._tweens.clock, curves, history.pieces[-1].start
            if covers:
                return
        for place in reversed(range(len(claims)) if over_timelines else ()):
            if claims[place].priority != Priority.TIMELINE:
                continue
            timeline = self._timelines[clock := claims[place].writer]
            stacked = place > 0 and claims[place - 1].priority == Priority.TIMELINE
            if (stacked or below) and not passed(timeline.began):
                continue
            start = timeline.player.pieces[record.entity, name][0].start
            covers = start <= 0 or not (stacked or below)
            if stacked and not covers and timeline.zero < math.inf:
                timeline.dependents.add(record)
                covers = passed(timeline.zero + start * timeline.pace)
            curves = timeline.player.curves(record.entity, name, silent_before=not covers)
            yield Priority.TIMELINE, clock, curves, timeline.ends
            if covers:
                return

    def _nearby(self, history: History, passed: Callable[[float], bool]) -> list[splicing.Piece]:
        """The pieces from the present on, and earlier ones too if time has been turned back."""
        pieces, now = history.pieces, self._store.time
        present = max(splicing.playing_at(pieces, now - 1e-8), 0)
        first = present if now >= history.extended else max(present - _NEARBY_PIECES, 0)
        last = max(splicing.playing_at(pieces, now), 0) + _NEARBY_PIECES
        if first:
            passed(pieces[first].start)
        if last >= len(pieces) - 1:
            return pieces[first:]
        passed(pieces[last].start)
        return [*pieces[first:last], pieces[last]._replace(speed=0.0)]

    def expire(self) -> None:
        """Have those entities bound again whose windows scene time has left."""
        windows, now = self._windows, self._store.time
        if not self._low <= now < self._high:
            rows = windows.left(now)
            for record in windows["record"][rows]:
                self._store.registry.refresh(record)
            windows.discard(windows["handle"][rows])
            self._low = windows["low"].max(initial=-np.inf)
            self._high = windows["high"].min(initial=np.inf)

    def retire(self) -> None:
        """Drop the channels that have ended. They must have just been evaluated."""
        if (now := self._store.time) < self._next_end:
            return
        self._next_end = math.inf
        for key, bank in self._channels.banks.items():
            if "ends" not in bank or key.order:
                continue
            ended = np.flatnonzero(bank["ends"] <= now)
            if len(ended) >= _FINISHED_SHARE * bank.count:
                owners, clocks, ends = (bank[name][ended] for name in ("owner", "clock", "ends"))
                records = [self._moved[owner] for owner in owners.tolist()]
                self._windows.ensure(np.unique(owners))
                rows = self._windows.rows(owners)
                self._windows["record"][rows] = records
                np.maximum.at(self._windows["low"], rows, ends)
                self._low = max(self._low, float(ends.max()))
                if key.priority == Priority.TIMELINE:
                    for record, clock in zip(records, clocks.tolist(), strict=True):
                        self._timelines[clock].dependents.add(record)
                bank.remove(ended)
            self._next_end = min(self._next_end, float(bank["ends"].min(initial=np.inf)))
        self._channels.prune()

    def discard(self, handles: Any) -> None:
        self._windows.discard(handles)
        if self._moved:
            for handle in handles.tolist():
                self._moved.pop(handle, None)


def _is_moved(record: Record) -> bool:
    return any(claims[-1].priority >= Priority.TIMELINE for claims in record.claims.values())
