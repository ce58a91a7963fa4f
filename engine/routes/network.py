"""What a set of routes means, worked out once and shared by every placement.

A route that starts at a TimeSensor's fraction is a function of that fraction, so it becomes a
curve. Only the routes that carry single events are left for the schedule to run.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.motion.curve import Curve, is_rotation, mapped
from engine.routes import interpolators
from engine.routes.graph import Binding, Node, Route
from engine.routes.interpolators import compose, is_interpolator

Field = tuple[Node, str]

EVENT_NODES = frozenset(
    {"TimeSensor", "TouchSensor", "BooleanFilter", "BooleanToggle"}
    | {"BooleanTrigger", "IntegerTrigger", "TimeTrigger"}
)
# About three years of seconds: a later time was read off the wall clock when the file was saved.
_WALL_CLOCK = 1e8
# The year 2096. No file was saved later, so a time beyond it means "never".
_NEVER = 4e9
_FOREVER = 1e15
_ROTATION_FIELDS = ("rotation", "orientation", "scaleOrientation")
# Chained interpolators multiply: each can feed the next by many routes.
_MOST_STEPS_PER_ROUTE = 50


class Source(NamedTuple):
    """A sensor's continuous output, and the curve that it makes of each field that it reaches."""

    sensor: Node
    output: str
    curves: dict[Field, Curve]


class Network:
    def __init__(
        self,
        nodes: Iterable[Node],
        routes: Iterable[Route],
        bindings: Mapping[Field, list[Binding]],
        trigger: bool = False,
    ) -> None:
        """With `trigger`, every sensor that would wait starts at time 0."""
        self.bindings = bindings
        self.skipped: list[str] = []
        self._reported: set[str] = set()
        self.targets: dict[Field, list[Field]] = defaultdict(list)
        # A stop comes first, so that one event to both times restarts a running sensor.
        for route in sorted(dict.fromkeys(routes), key=lambda route: route.input != "stopTime"):
            self.targets[route.source, route.output].append((route.target, route.input))
        self.targets = dict(self.targets)
        self._fed = {field for fields in self.targets.values() for field in fields}
        self._curves: dict[Node, Curve | None] = {}
        self._steps_left = 10_000 + _MOST_STEPS_PER_ROUTE * len(self.targets)
        for node, name in self._fed:
            if is_interpolator(node) and name != "fraction":
                self._report(f"{node}: a route to its {name} does not change what it sends")

        sensors = [node for node in nodes if node.type == "TimeSensor"]
        self.waiting = {sensor for sensor in sensors if self._waits(sensor)}
        self.opening = {sensor: self._opening(sensor, trigger) for sensor in sensors}
        """Each sensor's fields as they stand at time 0."""
        self.switches: dict[Node, list[tuple[float, Field, float]]] = defaultdict(list)
        """For each sensor, the fractions at which a sequencer sends a value to an event node."""
        self.sources = [
            Source(sensor, output, curves)
            for sensor in sensors
            for output in ("fraction", "time", "elapsedTime")
            if (sensor, output) in self.targets and (curves := self._follow(sensor, output))
        ]
        self.feeders: dict[Field, list[int]] = defaultdict(list)
        self.sources_of: dict[Node, list[int]] = defaultdict(list)
        for number, source in enumerate(self.sources):
            self.sources_of[source.sensor].append(number)
            for field in source.curves:
                self.feeders[field].append(number)

    @property
    def channels(self) -> list[tuple[str, Curve]]:
        return [(name, curve) for s in self.sources for (_, name), curve in s.curves.items()]

    @property
    def sensors(self) -> list[tuple[str | None, float, bool, bool]]:
        """Each sensor's name, cycle, whether it loops, and whether it waits for a trigger."""
        return [
            (node.name, fields["cycleInterval"], fields["loop"], node in self.waiting)
            for node, fields in self.opening.items()
        ]

    def curve(self, interpolator: Node) -> Curve | None:
        if interpolator not in self._curves:
            try:
                curve = interpolators.curve_of(interpolator, self._report)
            except EngineError as error:
                raise type(error)(f"{interpolator}: {error}") from None
            # Placements on other threads may ask at the same time, and must get one curve.
            self._curves.setdefault(interpolator, curve)
        return self._curves[interpolator]

    def constant(self, value: Any) -> Curve | None:
        """A field's value as a curve; None for one that is not numbers."""
        if not isinstance(value, int | float | np.ndarray | np.generic) or not np.size(value):
            return None
        return Curve([0], np.array([value], np.float64))

    def rest(self, field: Field) -> Curve | None:
        """What a field shows until something is sent to it."""
        node, name = field
        value: Any = node.fields.get(name)
        feeders = self.feeders.get(field)
        curve = self.sources[feeders[0]].curves[field] if feeders else None
        if node.type == "Entity":
            return self.constant(curve(0)) if curve and value else None
        turns = name in _ROTATION_FIELDS or (curve is not None and is_rotation(curve))
        if turns and isinstance(value, np.ndarray) and value.shape[-1:] == (4,):
            value = interpolators.from_axis_angle(np.asarray(value, np.float64))
        return self.constant(value)

    def channels_for(self, field: Field, curve: Curve) -> list[tuple[int, str, Curve]]:
        """The curve for each attribute that shows a field."""
        converted: dict[Any, Curve] = {None: curve}
        for binding in self.bindings[field]:
            if binding.convert not in converted and binding.convert is not None:
                converted[binding.convert] = mapped(curve, binding.convert)
        return [(node, name, converted[convert]) for node, name, convert in self.bindings[field]]

    def _report(self, line: str) -> None:
        if line not in self._reported:
            self._reported.add(line)
            self.skipped.append(line)

    def _waits(self, sensor: Node) -> bool:
        paused = self._pause_time(sensor) <= 0
        return not sensor.fields["enabled"] or self._lacks_start(sensor) or paused

    def _pause_time(self, sensor: Node) -> float:
        """X3D pauses an active sensor once now >= pauseTime > resumeTime."""
        pause, resume = (sensor.fields.get(name, 0.0) for name in ("pauseTime", "resumeTime"))
        if pause > resume:
            return 0.0 if _WALL_CLOCK <= pause < _NEVER else float(pause)
        if 0 < pause < resume < _WALL_CLOCK:
            self._report(f"{sensor}: its resumeTime is after its pauseTime, so it never pauses")
        return np.inf

    def _lacks_start(self, sensor: Node) -> bool:
        fields = sensor.fields
        started_by_route = not fields["loop"] and (sensor, "startTime") in self._fed
        return bool(started_by_route or fields["stopTime"] > fields["startTime"])

    def _opening(self, sensor: Node, trigger: bool) -> dict[str, Any]:
        fields = sensor.fields
        cycle, start, enabled = fields["cycleInterval"], fields["startTime"], fields["enabled"]
        pause = self._pause_time(sensor)
        if not 1e-9 <= cycle <= _FOREVER:
            self._report(f"{sensor}: its cycleInterval is {cycle:g}, so it never runs")
            cycle, start = 1.0, None
        elif trigger and sensor in self.waiting:
            start, enabled, pause = 0.0, True, np.inf
        elif self._lacks_start(sensor):
            start = None
        elif fields["loop"]:
            start = -(-start % cycle)
        elif not -cycle < start < _WALL_CLOCK:
            start = 0.0
        return {
            "cycleInterval": cycle,
            "enabled": enabled,
            "loop": fields["loop"],
            "startTime": start,
            "stopTime": -np.inf,
            "pauseTime": pause,
        }

    def _follow(self, sensor: Node, output: str) -> dict[Field, Curve]:
        """Carry a sensor's output along every route. Each output fires once, which ends loops."""
        itself = Curve([0, 1], [0, 1], after="clamp" if output == "fraction" else "linear")
        curves: dict[Field, Curve] = {}
        fired = {(sensor, output)}
        front = [((sensor, output), itself)]
        while front and self._steps_left > 0:
            origin, signal = front.pop(0)
            for field in self.targets.get(origin, ()):
                self._steps_left -= 1
                node, name = field
                if field in self.bindings:
                    curves.setdefault(field, signal)
                if node.type in EVENT_NODES:
                    if origin[0].type.endswith("Sequencer"):
                        self._add_switches(sensor, field, signal)
                elif is_interpolator(node) and name == "fraction":
                    sent = (node, interpolators.output_of(node))
                    outer = node.fields.get("function") or self.curve(node)
                    if sent not in fired and outer is not None and signal.values.ndim == 1:
                        fired.add(sent)
                        front.append((sent, compose(outer, None if signal is itself else signal)))
                elif field not in fired:
                    fired.add(field)
                    front.append((field, signal))
        if front:
            self._report("the routes fan out too far; some are not followed")
        return curves

    def _add_switches(self, sensor: Node, field: Field, steps: Curve) -> None:
        fractions = np.unique(np.clip(np.append(0.0, steps.times), 0, 1))
        values = np.round(steps(fractions))
        changes = np.diff(values, prepend=np.nan) != 0
        switches = zip(fractions[changes].tolist(), values[changes].tolist(), strict=True)
        self.switches[sensor] += [(fraction, field, value) for fraction, value in switches]
