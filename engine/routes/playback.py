"""One placement of a network: which curve each field plays at a given time, and on what clock."""

import bisect
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from engine.motion.curve import Curve
from engine.routes.graph import Node
from engine.routes.network import Field, Network
from engine.routes.schedule import Run, Schedule

ChannelList = list[tuple[int, str, Curve]]
"""The number of an entity, an attribute and its curve."""

UNFED = -1
"""Stands for the source of those fields that only single events set."""

_LONGEST_SURVEY = 2000


class Timing(NamedTuple):
    """A clock's anchor, speed, period and limit."""

    anchor: float = 0.0
    speed: float = 0.0
    period: float = 1.0
    limit: float = 0.0


class Change(NamedTuple):
    source: int
    timing: Timing
    channels: ChannelList | None
    """None if they are as before."""


class RoutePlayback:
    """Gives, for any time, the curves and the timing that each sensor of a network then plays."""

    def __init__(self, make_network: Callable[[], Network]) -> None:
        self._make_network = make_network
        self._inputs: list[tuple[float, Field, Any]] = []
        self._played: dict[int, dict[Field, Curve]] = {}
        self.invalidate()

    def invalidate(self) -> None:
        """Forget the network, which is made again when next needed."""
        for name in ("network", "duration"):
            vars(self).pop(name, None)
        self._rests: dict[Field, Curve | None] = {}
        self._restart()

    def _restart(self) -> None:
        vars(self).pop("_schedule", None)
        self._position: int | None = None
        self.window = (math.inf, -math.inf)

    @cached_property
    def network(self) -> Network:
        return self._make_network()

    @cached_property
    def _schedule(self) -> Schedule:
        schedule = Schedule(self.network)
        for event in self._inputs:
            schedule.send(*event)
        return schedule

    @cached_property
    def duration(self) -> float:
        """When every sensor that needs no click has been through one cycle."""
        survey = Schedule(self.network)
        for _ in range(_LONGEST_SURVEY):
            if survey.next_time == math.inf or len(survey.runs) == len(self.network.opening):
                break
            survey.run_until(survey.next_time)
        firsts = [runs[0] for runs in survey.runs.values()]
        late = [
            f["startTime"] + f["cycleInterval"]
            for f in self.network.opening.values()
            if f["startTime"]
        ]
        return max([0.0, *late, *(min(run.begin + run.cycle, run.end) for run in firsts)])

    def send(self, time: float, field: Field, value: Any) -> None:
        """A live edit: an event from outside at this time."""
        self._inputs.append((time, field, value))
        if "_schedule" not in vars(self) or time < self._schedule.now:
            self._restart()
        else:
            self._schedule.send(time, field, value)
            self.window = (math.inf, -math.inf)

    def changes_at(self, time: float) -> list[Change]:
        """What must change to show this time. Between two events, nothing does."""
        if self.window[0] <= time < self.window[1]:
            return []
        network, schedule = self.network, self._schedule
        schedule.run_until(time)
        history = schedule.changes
        position = bisect.bisect_right(history, time, key=lambda change: change[0])
        self.window = (
            history[position - 1][0] if position else -math.inf,
            history[position][0] if position < len(history) else schedule.next_time,
        )
        if self._position is None:
            touched = {UNFED, *range(len(network.sources)), *self._played}
        else:
            low, high = sorted((position, self._position))
            touched = set()
            for subject in {subject for _, subject in history[low:high]}:
                touched.update(self._affected_by(subject))
        self._position = position
        return [self._change(number, time) for number in sorted(touched)]

    def _affected_by(self, subject: Node | Field) -> list[int]:
        network = self.network
        if isinstance(subject, tuple):
            return network.feeders.get(subject, [UNFED])
        own = network.sources_of.get(subject, [])
        fields = [field for number in own for field in network.sources[number].curves]
        return [number for field in fields for number in network.feeders[field]]

    def _change(self, number: int, time: float) -> Change:
        network, timing = self.network, Timing()
        curves: dict[Field, Curve | None] = {}
        if number == UNFED:
            curves = {f: self._held(f, time) for f in network.bindings if f not in network.feeders}
        elif number < len(network.sources):
            source = network.sources[number]
            if run := self._latest_run(source.sensor, time):
                timing = _timing(run, source.output)
            for field, curve in source.curves.items():
                winner = self._winner(field, time)
                if winner == number:
                    curves[field] = curve
                elif winner is None and network.feeders[field][0] == number:
                    curves[field] = self._held(field, time)
        played = {field: curve for field, curve in curves.items() if curve is not None}
        if played == self._played.get(number, {}):
            return Change(number, timing, None)
        self._played[number] = played
        return Change(
            number, timing, [c for pair in played.items() for c in network.channels_for(*pair)]
        )

    def _latest_run(self, sensor: Node, time: float) -> Run | None:
        runs = self._schedule.runs.get(sensor, [])
        count = bisect.bisect_right(runs, time, key=lambda run: run.begin)
        return runs[count - 1] if count else None

    def _latest_value(self, field: Field, time: float) -> tuple[float, Any] | None:
        values = self._schedule.values.get(field, [])
        count = bisect.bisect_right(values, time, key=lambda event: event[0])
        return values[count - 1] if count else None

    def _winner(self, field: Field, time: float) -> int | None:
        """The source that wrote last: the running one started last, else the last stopped."""
        candidates = [
            (math.inf if time < run.end else run.end, run.begin, number)
            for number in self.network.feeders[field]
            if (run := self._latest_run(self.network.sources[number].sensor, time))
        ]
        if not candidates:
            return None
        written, _, number = max(candidates)
        event = self._latest_value(field, time)
        return None if event is not None and event[0] > written else number

    def _held(self, field: Field, time: float) -> Curve | None:
        if event := self._latest_value(field, time):
            return self.network.constant(event[1])
        if field not in self._rests:
            self._rests[field] = self.network.rest(field)
        return self._rests[field]


def _timing(run: Run, output: str) -> Timing:
    if output == "fraction":
        return Timing(run.origin, 1 / run.cycle, 1.0, run.cycles)
    anchor = 0.0 if output == "time" else run.origin
    return Timing(anchor, 1.0, 1e30, run.end - anchor)
