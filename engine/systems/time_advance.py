"""Move scene time on, and work out each entity's own time from it."""

from collections.abc import Callable
from typing import Any

import esper
import numpy as np

from engine.components.instance import RoutePlayer
from engine.errors import EngineError
from engine.motion.arrays import finite, within
from engine.storage.clocks import ClockPlan, Clocks, Slaves
from engine.storage.packing import pack_changes
from engine.storage.store import Storage
from engine.storage.table import gather
from engine.storage.wired import follow_events
from engine.systems.base import System
from engine.systems.events import KINDS, SLACK, Event, events_between

_LATEST = 1e30
_MOST_INTERRUPTIONS = 100_000


class Handlers(dict[str, list[Callable[[Event], object]]]):
    """By kind of event. Unlike a plain dictionary, it can be referred to weakly."""


class TimeAdvance(System):
    """Clocks are computed from scene time afresh, so no error builds up in them."""

    priority = 400

    def __init__(self, storage: Storage, earlier: list[System]) -> None:
        super().__init__(storage, earlier)
        self.handlers: Callable[[], Handlers | None] = lambda: None
        """Gives the scene's handlers. They may refer to the scene, which esper must not keep."""
        self.dispatching = False

    def process(self, dt: float = 0.0, *args: Any, **kwargs: Any) -> None:
        if self.dispatching:
            raise EngineError("an event's handler cannot tick the scene")
        remaining: float | None = finite(dt, "dt")
        for _ in range(_MOST_INTERRUPTIONS):
            if remaining is None:
                self.catch_up()
                return
            remaining = self._advance(remaining)
        raise EngineError(f"handlers changed the scene {_MOST_INTERRUPTIONS:,} times in one tick")

    def _advance(self, dt: float) -> float | None:
        """Move on by `dt`, stopping at each event. Gives what is left if one changes things."""
        storage = self.storage
        pack_changes(storage)
        start, rate = storage.time, self._rate()
        # Compensated summation: sixty ticks of 1/60 land on 1 exactly, as a seek does.
        step = dt * rate
        rough = start + step
        taken = rough - start
        lost = (start - (rough - taken)) + (step - taken) + storage.time_rounding
        end = within(rough + lost, -_LATEST, _LATEST, "scene time")

        kinds = self._kinds()
        events = events_between(storage, start, end, kinds) if kinds else []
        revision, number = storage.revision, 0
        while number < len(events):
            time = storage.time = events[number].time
            storage.time_rounding, storage.settled = 0.0, 0
            while number < len(events) and abs(events[number].time - time) <= SLACK:
                self._dispatch(events[number])
                number += 1
            storage.registry.reconcile()
            state = (storage.time, self._rate(), storage.revision, self._kinds())
            if storage.registry.pending or state != (time, rate, revision, kinds):
                return 0.0 if time == end else dt - (time - start) / rate
        self.jump(end)
        storage.time_rounding, storage.advancing = lost - (end - rough), step > 0
        return None

    def _rate(self) -> float:
        return 0.0 if self.storage.paused else self.storage.speed

    def _kinds(self) -> list[str]:
        """The kinds of event that anyone listens to."""
        handlers, registered = self.handlers(), esper.event_registry
        if not handlers and not registered:
            return []
        return [kind for kind in KINDS if kind in registered or kind in (handlers or ())]

    def _dispatch(self, event: Event) -> None:
        if not esper.entity_exists(event.entity):
            return
        self.dispatching = True
        try:
            for handler in list((self.handlers() or Handlers()).get(event.kind, ())):
                handler(event)
            esper.dispatch_event(event.kind, event)
        finally:
            self.dispatching = False

    def jump(self, time: float) -> None:
        storage = self.storage
        time = within(time, -_LATEST, _LATEST, "scene time")
        # Changes made since the last tick happened at the old time.
        pack_changes(storage)
        storage.time, storage.time_rounding, storage.settled = time, 0.0, 0
        storage.advancing = False

    def run(self) -> None:
        storage = self.storage
        clocks, registry = storage.clocks, storage.registry
        if storage.time < storage.tweens.packed_from:
            storage.tweens.rewind()
            pack_changes(storage)
        self._read_free_clocks()
        changed = False
        for entity in registry.holders[RoutePlayer]:
            root = registry.records[entity]
            changed |= follow_events(registry, root, float(clocks.eased[clocks.rows(root.handle)]))
        if changed:
            pack_changes(storage)
            self._read_free_clocks()
        if (slaves := clocks.plan().slaves) is not None:
            _follow_masters(clocks, slaves)

    def _read_free_clocks(self) -> None:
        clocks = self.storage.clocks
        plan = clocks.plan()
        clocks.overshooting = False
        if clocks.count:
            _wrap(clocks, plan, self.storage.time)
            if plan.easings:
                _ease(clocks, plan)


def _wrap(clocks: Clocks, plan: ClockPlan, now: float) -> None:
    rows = plan.free
    local = np.add(clocks["base"][rows], (now - plan.anchor) * plan.speed, out=clocks.local[rows])
    if plan.wrapping:
        period = plan.period
        passes = local / period
        np.floor(passes, out=passes)
        if plan.bounded:
            np.maximum(passes, clocks["first_pass"][rows], out=passes)
            np.minimum(passes, clocks["last_pass"][rows], out=passes)
        if plan.mirroring:
            returning = clocks["mirrored"][rows] & (np.floor(passes * 0.5) * 2 != passes)
        passes *= period
        local -= passes
        if plan.mirroring:
            local[:] = np.where(returning, clocks["duration"][rows] - local, local)
    if plan.bounded:
        np.minimum(local, clocks["limit"][rows], out=local)
    # Even in an endless loop, rounding can leave a time just short of its pass.
    np.maximum(local, 0.0, out=local)
    if not isinstance(rows, slice):
        clocks.local[rows] = local


def _follow_masters(clocks: Clocks, slaves: Slaves) -> None:
    rows, period = slaves.rows, clocks["period"][slaves.rows]
    local = gather(clocks.eased, slaves.masters) - clocks["anchor"][rows]
    local *= clocks["speed"][rows]
    np.minimum(local, clocks["limit"][rows], out=local)
    # The very end of a cycle, give or take rounding, belongs to that cycle.
    passes = local / period
    passes *= 1 - 1e-15
    np.floor(passes, out=passes)
    np.maximum(passes, 0.0, out=passes)
    passes *= period
    local -= passes
    clocks.eased[rows] = np.minimum(local, period, out=local)


def _ease(clocks: Clocks, plan: ClockPlan) -> None:
    if sum(group.parameters.shape[1] for group in plan.easings) < clocks.count:
        clocks.eased[:] = clocks.local
    for kernel, rows, parameters, period, duration, rough in plan.easings:
        local = gather(clocks.local, rows)
        progress = np.divide(
            local, period, out=np.empty(len(local), np.float32 if rough else float)
        )
        if plan.running_on or not (rough or plan.bounded):
            np.minimum(progress, 1.0, out=progress)
        eased = kernel(progress, parameters)
        clocks.overshooting |= not rough and bool(eased.min() < 0 or eased.max() > 1)
        times = np.multiply(eased, duration, out=clocks.eased[rows])
        if plan.running_on:
            times += np.maximum(local - duration, 0.0)
        if not isinstance(rows, slice):
            clocks.eased[rows] = times
