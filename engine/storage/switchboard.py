"""The routes that a scene file makes, and the clicks that reach any TouchSensor."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from engine.components.instance import RoutePlayer
from engine.components.placement import Parent
from engine.components.track import is_built_in, suited
from engine.errors import EngineError, unknown, warn
from engine.motion.arrays import finite, flag
from engine.motion.curve import Curve
from engine.routes import interpolators
from engine.routes.graph import Binding, Node, Route, Touch
from engine.routes.network import Field, Network
from engine.routes.nodes import TouchSensor
from engine.routes.playback import RoutePlayback
from engine.storage.registry import Registry
from engine.storage.store import Storage

_SENSOR_FIELDS = {
    **dict.fromkeys(("startTime", "stopTime", "cycleInterval"), "time"),
    **dict.fromkeys(("loop", "enabled"), "boolean"),
}
# For each type of node, the kind of value in each input and output. The first is the default.
_INPUTS = {"TimeSensor": _SENSOR_FIELDS, "TouchSensor": {"enabled": "boolean"}}
_OUTPUTS = {
    "TimeSensor": {"fraction": "number", "isActive": "boolean", "cycleTime": "time", "time": "time"}
    | _SENSOR_FIELDS,
    "TouchSensor": {"touchTime": "time"}
    | dict.fromkeys(("isActive", "isOver", "enabled"), "boolean"),
}


class Switchboard:
    """Collects routes one by one; they are compiled together when the scene is next evaluated."""

    def __init__(self, registry: Registry) -> None:
        self.entities: list[int] = []
        self.trigger = False
        self.show = RoutePlayback(self._wire)
        self._registry = registry
        self._routes: list[Route] = []
        self._nodes: dict[Any, Node] = {}
        self._numbers: dict[Node, int] = {}
        self._bindings: dict[Field, list[Binding]] = {}

    def _wire(self) -> Network:
        return Network(self._nodes.values(), self._routes, self._bindings, self.trigger)

    def connect(self, stops: Sequence[Any]) -> None:
        if len(stops) < 2:
            raise EngineError("a route needs at least a source and a target")
        ends = [self._end(stop) for stop in stops]
        routes = [self._checked(*source, *target) for source, target in pairwise(ends)]
        for stop, (node, _) in zip(stops, ends, strict=True):
            self._nodes.setdefault(stop[0] if isinstance(stop, tuple) else stop, node)
        for _, _, node, name in routes:
            if node.type == "Entity":
                if node not in self._numbers:
                    self._numbers[node] = len(self.entities)
                    self.entities.append(node.fields["entity number"])
                # True asks for the first value while the sensor waits, since it has no other.
                node.fields[name] = not is_built_in(name)
                self._bindings[node, name] = [Binding(self._numbers[node], name)]
        self._routes += routes
        self.show.rewire()

    def send(self, time: float, node: object, name: str, value: object) -> None:
        if not isinstance(node, Node) or node not in self._nodes:
            raise EngineError(f"{node!r} is not a sensor or interpolator in this scene's routes")
        name, kind = _port(node, name, _INPUTS, {"fraction": "number"})
        checked = flag(value, name) if kind == "boolean" else finite(value, name)
        self.show.send(time, (node, name), checked)

    def _end(self, stop: Any) -> tuple[Node, str | None]:
        thing, name = stop if isinstance(stop, tuple) and len(stop) == 2 else (stop, None)
        if isinstance(thing, int | np.integer):
            self._registry.record(thing)
            if not isinstance(name, str):
                raise EngineError(f"a route to an entity needs an attribute: ({thing}, 'opacity')")
            node = Node("Entity", {"entity number": int(thing)})
        elif isinstance(thing, Node):
            node = thing
        elif isinstance(thing, Curve):
            node = Node("Curve", {"key": thing.times, "curve": thing})
        elif callable(thing):
            node = Node("Function", {"function": thing})
        else:
            raise EngineError(
                f"a route joins sensors, interpolators, curves, functions and (entity, attribute) "
                f"pairs, not {stop!r}"
            )
        return self._nodes.get(thing, node), name

    def _checked(self, source: Node, output: str | None, target: Node, input: str | None) -> Route:
        sent = _example(source)
        single = sent is not None and sent.values.ndim == 1
        output, given = _port(source, output, _OUTPUTS, {"value": "number" if single else "vector"})
        input, wanted = _port(target, input, _INPUTS, {"fraction": "number"})
        if target.type == "Entity":
            if source.type != "Entity":
                suited(input, sent or Curve([0], [0]))
        elif given != wanted and source.type != "Entity":
            raise EngineError(
                f"{source}.{output} sends a {given}, but {target}.{input} takes a {wanted}"
            )
        return Route(source, output, target, input)


def _example(node: Node) -> Curve | None:
    """A curve with the shape of what an interpolator sends."""
    if node.type == "Function":
        return Curve([0, 1], interpolators.call_each(node.fields["function"], np.array([0.0, 1.0])))
    return interpolators.curve_of(node, warn) if interpolators.is_interpolator(node) else None


def _port(
    node: Node, name: str | None, tables: dict[str, dict[str, str]], otherwise: dict[str, str]
) -> tuple[str, str]:
    if node.type == "Entity":
        return str(name), "any"
    ports = tables.get(node.type, otherwise)
    bare = next(iter(ports)) if name is None else name.removeprefix("set_").removesuffix("_changed")
    if bare not in ports:
        raise unknown(f"{'input' if tables is _INPUTS else 'output'} of {node}:", name, ports)
    return bare, ports[bare]


def touched(storage: Storage, entity: int | None, own_root: int | None) -> list[tuple[int, Node]]:
    """The nearest TouchSensors at or above an entity, each with the root whose clock it uses."""
    registry = storage.registry
    sensors: tuple[Node, ...] = ()
    while entity is not None:
        parts = registry.record(entity).parts
        if not sensors and TouchSensor in parts:
            return [] if own_root is None else [(own_root, parts[TouchSensor])]
        if not sensors and Touch in parts:
            sensors = parts[Touch].sensors
        elif sensors and RoutePlayer in parts:
            return [(entity, sensor) for sensor in sensors]
        entity = parts[Parent].entity if Parent in parts else None
    return []


def send_from(storage: Storage, root: int, sensor: Node, output: str, value: object = None) -> None:
    """Make a TouchSensor send now; with no value, it sends the time."""
    record = storage.registry.records.get(root)
    if record is not None:
        time = float(storage.clocks.eased[storage.clocks.rows(record.handle)])
        record.parts[RoutePlayer].show.send(
            time, (sensor, output), time if value is None else value
        )
        storage.settled = 0
