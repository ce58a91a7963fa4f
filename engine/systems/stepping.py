"""Move scene time on, and stop at each event on the way."""

from collections.abc import Callable
from typing import Any

from engine.components.markers import Markers
from engine.ecs.dispatch import Dispatcher
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.kernels.events import SLACK
from engine.motion.arrays import finite, within
from engine.storage.blends import Blends
from engine.storage.events import Events
from engine.storage.fields import FieldTable

_LATEST = 1e30
_MOST_INTERRUPTIONS = 100_000


class Stepping(System):
    """From a tick's `dt` and the events that it crosses, sets scene time and calls the handlers."""

    stage = "stepping"
    reads = frozenset()

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._events, self._blends = store[Events], store[Blends]
        self.dispatcher: Callable[[], Dispatcher | None] = lambda: None
        """The handlers may refer to the scene, which esper must not keep alive through them."""
        self._rounding = 0.0
        """What adding up ticks has lost from the time, to be given back in later ones."""

    def process(self, dt: float = 0.0, *args: Any, **kwargs: Any) -> None:
        self.advance(dt)

    def advance(self, dt: float) -> None:
        """Move on by `dt`, stopping at each event for its handlers."""
        dispatcher = self.dispatcher() or Dispatcher(self.store.world)
        if dispatcher.firing or dispatcher.ticking:
            raise EngineError("an event's handler cannot tick the scene")
        remaining: float | None = finite(dt, "dt")
        if dispatcher.waiting:
            dispatcher.fire()
        if dispatcher.tick_handlers:
            dispatcher.begin_tick(self.store.time, float(dt))
        for _ in range(_MOST_INTERRUPTIONS):
            if remaining is None:
                return
            remaining = self._step(remaining, dispatcher)
        raise EngineError(f"handlers changed the scene {_MOST_INTERRUPTIONS:,} times in one tick")

    def seek(self, time: float) -> None:
        self.pipeline.move(within(time, -_LATEST, _LATEST, "scene time"))
        self._rounding = 0.0
        if (dispatcher := self.dispatcher()) and dispatcher.firing:
            self._events.reached = time

    def _step(self, dt: float, dispatcher: Dispatcher) -> float | None:
        """Gives what is left of `dt` if a handler changes the scene, and otherwise None."""
        store, pipeline = self.store, self.pipeline
        if store.registry.has_changes():
            pipeline.pack()
        start, rate = store.time, 0.0 if store.paused else store.speed
        # Compensated summation: sixty ticks of 1/60 land on 1 exactly, as a seek does.
        step = dt * rate
        rough = start + step
        taken = rough - start
        lost = (start - (rough - taken)) + (step - taken) + self._rounding
        if not abs(end := rough + lost) <= _LATEST:
            within(end, -_LATEST, _LATEST, "scene time")
        if end != start:
            if kinds := dispatcher.kinds():
                # Going back, the step may cross the markers of layers that are not bound.
                self._blends.reach(end)
                if store.registry.pending:
                    pipeline.pack()
            events, first = self._events.begin_step(start, end, kinds), 0
            while first < len(events):
                time, last = events[first].time, first
                while last < len(events) and abs(events[last].time - time) <= SLACK:
                    last += 1
                pipeline.move(time, advancing=step > 0)
                if store[FieldTable].fields:  # Handlers read these without asking the scene.
                    pipeline.evaluate()
                self._events.reached, self._rounding = time, 0.0
                before = (time, store.speed, store.paused, store.revision, kinds)
                dispatcher.fire(events[first:last])
                after = (store.time, store.speed, store.paused, store.revision, dispatcher.kinds())
                if after != before or store.registry.has_changes():
                    return 0.0 if time == end else dt - (time - start) / rate
                first = last
            self._events.reached = end
        pipeline.move(end, advancing=step > 0)
        self._rounding = lost - (end - rough)
        return None


def _last_marker(markers: Markers, _: object) -> tuple[float, bool]:
    return max((time for time, _ in markers.markers), default=0.0), False


register(Feature(Markers, Events, Stepping, plays=_last_marker))
