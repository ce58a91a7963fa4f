"""The routes that a scene file makes, and the pointer that reaches any TouchSensor."""

from collections.abc import Sequence
from contextvars import ContextVar
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from engine.animation.attributes import CONSTRAINT_SETTINGS, is_built_in, suited
from engine.components.playback import Playback
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError, unknown, warn
from engine.motion.arrays import finite, flag
from engine.motion.curve import Curve
from engine.routes import interpolators
from engine.routes.graph import Binding, Node, Route
from engine.routes.network import Field, Network
from engine.routes.playback import RoutePlayback
from engine.routes.table import RoutePlayer, Routes
from engine.storage.clocks import Clocks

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


triggering: ContextVar[bool] = ContextVar("triggering", default=False)
"""Whether a scene that is made now starts, at time 0, those of its own sensors that would wait."""


class RouteBuilder:
    """Collects routes one by one; they are compiled together when the scene is next evaluated.

    They run on the clock of one entity, which is spawned for the first of them.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._registry, self._table = store, store.registry, store[Routes]
        self._trigger = triggering.get()
        self._root: Record | None = None
        self._hovered: list[tuple[Record, Node]] = []
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._entities: list[int] = []
        self._routes: list[Route] = []
        self._nodes: dict[Any, Node] = {}
        self._numbers: dict[Node, int] = {}
        self._bindings: dict[Field, list[Binding]] = {}
        given = self._nodes.values(), self._routes, self._bindings, self._trigger
        self._playback = RoutePlayback(partial(Network, *given))

    def connect(self, stops: Sequence[Any]) -> None:
        if len(stops) < 2:
            raise EngineError("a route needs at least a source and a target")
        registry = self._registry
        registry.reconcile()
        if self._root is not None and not registry.is_alive(self._root):
            self._root = None
            self._start_afresh()
        ends = [self._end(stop) for stop in stops]
        routes = [self._checked(*source, *target) for source, target in pairwise(ends)]
        if self._root is None:
            parts = {
                RoutePlayer: RoutePlayer(self._playback, self._entities),
                Playback: Playback(start=0),
            }
            self._root = registry.record(registry.create(parts, parts))
        for stop, (node, _) in zip(stops, ends, strict=True):
            self._nodes.setdefault(stop[0] if isinstance(stop, tuple) else stop, node)
        for _, _, node, name in routes:
            if node.type == "Entity":
                if node not in self._numbers:
                    self._numbers[node] = len(self._entities)
                    self._entities.append(node.fields["entity number"])
                    self._table.reached[self._entities[-1]] += 1
                # True asks for the first value while the sensor waits, since it has no other.
                node.fields[name] = not is_built_in(name) or name in CONSTRAINT_SETTINGS
                self._bindings[node, name] = [Binding(self._numbers[node], name)]
        self._routes += routes
        self._playback.invalidate()
        registry.edited(self._root.entity, self._root.parts[RoutePlayer])

    def send(self, node: object, name: str, value: object) -> None:
        self._registry.reconcile()
        if (
            not isinstance(node, Node)
            or node not in self._nodes
            or self._root not in self._table.clocks
        ):
            raise EngineError(f"{node!r} is not a sensor or interpolator in this scene's routes")
        name, kind = _port(node, name, _INPUTS, {"fraction": "number"})
        checked = flag(value, name) if kind == "boolean" else finite(value, name)
        assert self._root is not None
        self._table.send(self._root, (node, name), checked, max(self._store.time, 0.0))

    def point(self, entity: int | None, clicking: bool) -> None:
        """Move the pointer onto an entity, or off all, and perhaps click. Evaluate first."""
        before, self._hovered = self._hovered, self._table.touched(entity, self._root)
        sent: list[tuple[Any, ...]] = [
            (*x, "isOver", False) for x in before if x not in self._hovered
        ]
        sent += [(*x, "isOver", True) for x in self._hovered if x not in before]
        if clicking:
            for each in self._hovered:
                sent += [
                    (*each, "isActive", True),
                    (*each, "isActive", False),
                    (*each, "touchTime", None),
                ]
        clocks = self._store[Clocks]
        for root, sensor, output, value in sent:
            if root in self._table.clocks:
                time = float(clocks.eased[clocks.rows(root.handle)])
                self._table.send(root, (sensor, output), time if value is None else value, time)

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
