"""The event pass: when each sensor runs, given the routes and the clicks so far.

Events are worked out from time 0 and remembered, so any instant can be revisited.
"""

import heapq
import itertools
import math
from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from engine.errors import warn
from engine.routes.graph import Node
from engine.routes.interpolators import is_interpolator, output_of
from engine.routes.network import Field, Network

# Two ways of adding up the same cycles may differ by this much.
_SAME_TIME = 1e-9
MOST_EVENTS = 1_000_000
# At one instant, events from outside come last, however far ahead the others have been worked out.
_ENDINGS, _OTHERS, _OUTSIDE = 0, 1, 2


@dataclass
class Run:
    """A sensor sends from `begin` to `end`; its cycles count from `origin`."""

    begin: float
    origin: float
    cycle: float
    end: float = math.inf
    cycles: float = math.inf
    """The number of cycles at its end, kept whole where it ends with one."""


class Schedule:
    def __init__(self, network: Network) -> None:
        self.now = 0.0
        self.runs: dict[Node, list[Run]] = defaultdict(list)
        self.values: dict[Field, list[tuple[float, Any]]] = defaultdict(list)
        """What single events have set each shown field to, in order of time."""
        self.changes: list[tuple[float, Node | Field]] = []
        """When a sensor started or stopped, or a field was set."""
        self._network = network
        self._fields = {sensor: dict(fields) for sensor, fields in network.opening.items()}
        self._active: dict[Node, Run] = {}
        self._paused: dict[Node, Run] = {}
        self._first_pauses = {
            sensor: fields["pauseTime"]
            for sensor, fields in network.opening.items()
            if fields["pauseTime"] < math.inf
        }
        """The pauses that sensors were made with. Each waits for its sensor to start."""
        self._queue: list[tuple[float, int, int, Callable[[], None]]] = []
        self._order = itertools.count()
        self._fired: set[tuple[Node, str, Any]] = set()
        self._arriving: deque[tuple[Field, Any]] = deque()
        self._events = 0
        for sensor in self._fields:
            self._at(0.0, partial(self._consider, sensor))

    @property
    def next_time(self) -> float:
        return self._queue[0][0] if self._queue else math.inf

    def send(self, time: float, field: Field, value: Any) -> None:
        """An event from outside, at `now` or later. A TouchSensor sends it; others receive it."""
        self._at(time, partial(self._from_outside, field, value), _OUTSIDE)

    def run_until(self, time: float) -> None:
        while self.next_time <= time:
            when, _, _, action = heapq.heappop(self._queue)
            if when > self.now:
                self.now = when
                self._fired.clear()
            action()
            while self._arriving:
                self._receive(*self._arriving.popleft())
            self._events += 1
            if self._events > MOST_EVENTS + 2 * len(self._fields):
                self._queue.clear()
                self._events = 0
                warn(f"sensors sent over {MOST_EVENTS:,} events by {when:g} s; they send no more")

    def _at(self, time: float, action: Callable[[], None], rank: int = _OTHERS) -> None:
        heapq.heappush(self._queue, (max(time, self.now), rank, next(self._order), action))

    def _state(self, node: Node) -> dict[str, Any]:
        if node not in self._fields:
            self._fields[node] = dict(node.fields)
        return self._fields[node]

    def _from_outside(self, field: Field, value: Any) -> None:
        self._fired.clear()
        node, name = field
        if node.type != "TouchSensor" or name == "enabled":
            self._receive(field, value)
        elif self._state(node).get("enabled", True):
            self._emit(node, name, value)

    def _emit(self, node: Node, output: str, value: Any) -> None:
        # An output fires once per instant, but a sensor may both stop and start in one.
        once = (node, output, value if isinstance(value, bool) else None)
        if (node, output) in self._network.targets and once not in self._fired:
            self._fired.add(once)
            self._arriving.extend((field, value) for field in self._network.targets[node, output])

    def _receive(self, field: Field, value: Any) -> None:
        node, name = field
        if node.type == "TimeSensor":
            if not self._set_sensor(node, name, value):
                return
        elif is_interpolator(node) and name == "fraction":
            function = node.fields.get("function") or self._network.curve(node)
            if function is not None:
                self._emit(node, output_of(node), function(value))
        elif node.type in _UTILITIES and name in ("boolean", "triggerTime"):
            for output, sent in _UTILITIES[node.type](self._state(node), bool(value), self.now):
                self._emit(node, output, sent)
        else:
            self._state(node)[name] = value
        if field in self._network.bindings:
            self.values[field].append((self.now, value))
            self.changes.append((self.now, field))
        self._emit(node, name, value)

    def _set_sensor(self, sensor: Node, name: str, value: Any) -> bool:
        """Apply one of a TimeSensor's inputs; False if the sensor ignores it."""
        run = self._active.get(sensor)
        if run is not None and run.end <= self.now + _SAME_TIME:
            self._finish(sensor, run, run.end)
            run = None
        fields, busy = self._state(sensor), run is not None or sensor in self._paused
        if name in ("startTime", "cycleInterval") and busy:
            return False
        if name == "cycleInterval" and value <= 0:
            return False
        if name == "stopTime" and busy and value <= fields["startTime"]:
            return False
        fields[name] = value
        if name in ("pauseTime", "resumeTime"):
            if name == "pauseTime" or value >= self._first_pauses.get(sensor, math.inf):
                self._first_pauses.pop(sensor, None)
            self._at(value, partial(self._pause if name == "pauseTime" else self._resume, sensor))
        elif run is not None:
            self._plan_end(sensor, run)
        elif sensor in self._paused:
            if name == "stopTime" or not fields["enabled"]:
                del self._paused[sensor]
                self._emit(sensor, "isActive", False)
        else:
            self._consider(sensor)
        return True

    def _consider(self, sensor: Node) -> None:
        """Start a sensor that should be running now, or come back when it should."""
        fields = self._state(sensor)
        start = fields.get("startTime")
        busy = sensor in self._active or sensor in self._paused
        if start is None or not fields["enabled"] or busy:
            return
        if start > self.now:
            self._at(start, partial(self._consider, sensor))
        elif start < fields["stopTime"] <= self.now:
            return
        elif fields["loop"] or self.now < start + fields["cycleInterval"]:
            self._emit(sensor, "isActive", True)
            self._begin(sensor, Run(self.now, start, fields["cycleInterval"]))
            if sensor in self._first_pauses:
                self._at(self._first_pauses.pop(sensor), partial(self._pause, sensor))

    def _begin(self, sensor: Node, run: Run) -> None:
        self._active[sensor] = run
        self.runs[sensor].append(run)
        self._plan_end(sensor, run)
        self._emit(sensor, "time", self.now)
        if (sensor, "cycleTime") in self._network.targets or sensor in self._network.switches:
            self._cycle(sensor, run, math.floor((self.now - run.origin) / run.cycle))

    def _plan_end(self, sensor: Node, run: Run) -> None:
        fields = self._fields[sensor]
        elapsed = (self.now - run.origin) / run.cycle
        run.cycles = math.inf if fields["loop"] else max(math.ceil(elapsed), 1)
        run.end = run.origin + run.cycles * run.cycle
        stop = fields["stopTime"] if fields["stopTime"] > fields["startTime"] else math.inf
        stop = max(stop, self.now) if fields["enabled"] else self.now
        if stop < run.end:
            run.end, run.cycles = stop, (stop - run.origin) / run.cycle
        self.changes.append((self.now, sensor))
        if run.end <= self.now:
            self._finish(sensor, run, run.end)
        elif run.end < math.inf:
            self._at(run.end, partial(self._finish, sensor, run, run.end), _ENDINGS)

    def _finish(self, sensor: Node, run: Run, planned: float) -> None:
        if self._active.get(sensor) is run and run.end == planned:
            del self._active[sensor]
            run.end = min(run.end, self.now)
            self.changes.append((self.now, sensor))
            self._emit(sensor, "time", self.now)
            self._emit(sensor, "isActive", False)

    def _cycle(self, sensor: Node, run: Run, number: int) -> None:
        if self._active.get(sensor) is not run:
            return
        self._emit(sensor, "cycleTime", self.now)
        for fraction, field, value in self._network.switches.get(sensor, ()):
            time = run.origin + (number + fraction) * run.cycle
            if time >= self.now - _SAME_TIME:
                self._at(time, partial(self._switch, run, field, value))
        following = run.origin + (number + 1) * run.cycle
        if following > self.now:
            self._at(following, partial(self._cycle, sensor, run, number + 1))

    def _switch(self, run: Run, field: Field, value: float) -> None:
        if self.now <= run.end:
            self._receive(field, bool(value) if field[1] != "integerKey" else value)

    def _pause(self, sensor: Node) -> None:
        run = self._active.pop(sensor, None)
        if run is not None:
            run.end, run.cycles = self.now, (self.now - run.origin) / run.cycle
            self._paused[sensor] = run
            self.changes.append((self.now, sensor))
            self._emit(sensor, "isPaused", True)

    def _resume(self, sensor: Node) -> None:
        run = self._paused.pop(sensor, None)
        if run is not None:
            self._emit(sensor, "isPaused", False)
            self._begin(sensor, Run(self.now, run.origin + self.now - run.end, run.cycle))


def _toggle(state: dict[str, Any], on: bool, now: float) -> list[tuple[str, Any]]:
    state["toggle"] = bool(state.get("toggle")) != on
    return [("toggle", state["toggle"])] if on else []


# X3D's event utilities: what each sends, from its fields, a boolean input and the time.
_UTILITIES: dict[str, Callable[[dict[str, Any], bool, float], list[tuple[str, Any]]]] = {
    "BooleanFilter": lambda _, on, now: [
        ("inputTrue" if on else "inputFalse", on),
        ("inputNegate", not on),
    ],
    "BooleanToggle": _toggle,
    "BooleanTrigger": lambda _, on, now: [("triggerTrue", True)],
    "IntegerTrigger": lambda state, on, now: [("triggerValue", state["integerKey"])] * on,
    "TimeTrigger": lambda _, on, now: [("triggerTime", now)],
}
