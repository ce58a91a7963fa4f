"""Keys that are pressed and released at set times, as a scene is ticked."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from engine.ecs.adapter import World
from engine.input.keyboard import Keyboard
from engine.motion.arrays import finite

_SAME_TIME = 1e-9


class Stroke(NamedTuple):
    time: float
    down: bool
    key: str


class TimedPresses:
    """Its times count the seconds ticked, so a key can resume a scene that another has paused."""

    def __init__(self, world: World, keyboard: Keyboard) -> None:
        self.pending: deque[Stroke] = deque()
        self.pressed: set[str] = set()
        """The keys pressed so far, with those pressed before time 0."""
        self._world, self._keyboard = world, keyboard
        self._now = 0.0

    def start(self, pressed: Iterable[str], strokes: Iterable[Stroke]) -> None:
        """At one time, releases come first and presses keep their order."""
        self.pending = deque(sorted(strokes, key=lambda stroke: (stroke.time, stroke.down)))
        self.pressed, self._now = set(pressed), 0.0

    def split(self, dt: float) -> Iterable[float]:
        """The parts of a tick between strokes. Tick by each, and the strokes are made in turn."""
        return self._parts(finite(dt, "dt")) if self.pending else (dt,)

    def _parts(self, dt: float) -> Iterator[float]:
        self._send_due()
        while self.pending and (part := self.pending[0].time - self._now) < dt - _SAME_TIME:
            time = self.pending[0].time
            yield part
            self._now, dt = time, dt - part
            self._send_due()
        yield dt
        self._now += dt
        self._send_due()

    def _send_due(self) -> None:
        while self.pending and self.pending[0].time <= self._now + _SAME_TIME:
            _, down, key = self.pending.popleft()
            self.pressed.add(key)
            (self._keyboard.press if down else self._keyboard.release)(key)
            self._world.clear_dead()
