"""Events, and calling their handlers."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import NamedTuple

from engine.ecs.adapter import World
from engine.errors import EngineError, unknown

KINDS = ("marker", "loop", "finish", "enter")


class Event(NamedTuple):
    """Something that happened in a tick, as a handler of `scene.on` receives it.

    `kind` is "marker", "loop", "finish", "enter" or "tick". `entity` is the one that it happened
    to, or 0 for "tick". `name` is that of the marker, the state or the finished tween's attribute,
    or else the entity's. `time` is the scene time in seconds.
    """

    kind: str
    entity: int
    name: str | None
    """The name of a marker or a state, a finished tween's attribute, or else the entity's name."""
    time: float
    """The scene time at which it happened."""

    @property
    def dt(self) -> float:
        """The seconds that the tick was given, for a "tick" event, and otherwise 0."""
        return 0.0


class TickEvent(Event):
    """Its entity is 0, which is no entity's number."""

    dt: float = 0.0


Handler = Callable[[Event], object]


class Dispatcher:
    """Calls the handlers given to the scene, then those given to esper.

    If one raises, the calls that were still to come wait for the next `fire`.
    """

    def __init__(self, world: World) -> None:
        self.firing = False
        self.waiting: deque[tuple[Event, Handler | None]] = deque()
        """Each event with one of its handlers, or with None until its turn comes."""
        self.tick_handlers: list[Handler] = []
        """esper's handlers are not among them, as a program may send its own "tick" to those."""
        self.ticking = False
        self._world = world
        self._handlers: dict[str, list[Handler]] = {}

    def listen(self, kind: str, handler: Handler) -> None:
        if kind not in KINDS and kind != "tick":
            raise unknown("kind of event", kind, (*KINDS, "tick"))
        if not callable(handler):
            raise EngineError(f"the handler for {kind!r} must be callable, not {handler!r}")
        handlers = self.tick_handlers if kind == "tick" else self._handlers.setdefault(kind, [])
        handlers.append(handler)

    def kinds(self) -> list[str]:
        """The kinds of event that anyone listens to."""
        theirs = self._world.handlers
        if theirs:
            self._world.adopt_handlers()
        elif not self._handlers:
            return []
        return [kind for kind in KINDS if kind in self._handlers or theirs.get(kind)]

    def begin_tick(self, time: float, dt: float) -> None:
        """Call the handlers of "tick". Their edits count as made between two ticks."""
        event = TickEvent("tick", 0, None, time)
        event.dt, self.ticking = dt, True
        try:
            for handler in list(self.tick_handlers):
                with self._world.current():
                    handler(event)
        finally:
            self.ticking = False
        self._world.clear_dead()

    def fire(self, events: Iterable[Event] = ()) -> None:
        world, waiting = self._world, self.waiting
        waiting.extend((event, None) for event in events)
        self.firing = True
        try:
            while waiting:
                event, handler = waiting.popleft()
                if handler is not None:
                    with world.current():
                        handler(event)
                elif callable(own := event.name):  # A tween's `on_finish`.
                    if event.entity in world.entities and event.entity not in world.dead:
                        waiting.appendleft((event, own))
                elif event.entity in world.entities and event.entity not in world.dead:
                    handlers = self._handlers.get(event.kind, []) + world.handlers_of(event.kind)
                    waiting.extendleft((event, each) for each in reversed(handlers))
        finally:
            self.firing = False
