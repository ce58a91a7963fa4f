"""Every world that runs routes, and the clock and the clip of each of its sensors."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.animation.clip import Channel, Clip
from engine.components.placement import Member, Parent
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.motion.arrays import Array
from engine.routes.graph import Node, Touch
from engine.routes.nodes import TouchSensor
from engine.routes.playback import RoutePlayback
from engine.storage.clocks import Clocks
from engine.storage.players import Player, Players
from engine.storage.windows import Windows

_NEVER = (np.inf, -np.inf)


@dataclass(frozen=True, eq=False, slots=True)
class RoutePlayer:
    """A component that runs sensors and routes by the clock of the entity that holds it."""

    playback: RoutePlayback
    entities: Sequence[int]
    """The entity of each node that the routes reach."""


class Routes:
    """A world needs attention only when its clock leaves the window between two of its events."""

    def __init__(self, store: Store) -> None:
        self._store, self._clocks, self._players = store, store[Clocks], store[Players]
        self.windows = Windows(self._clocks)
        self.clocks: dict[Record, dict[int, int]] = {}
        """For each world, the handle of the clock of each source."""
        self.reached: Counter[int] = Counter()
        """The entities that routes may write to, whether or not they do at present."""
        self._counted: dict[Record, Sequence[int]] = {}
        store.registry.on_swap[RoutePlayer].append(self._follow_component)

    def _follow_component(self, root: Record) -> None:
        for clock in self.clocks.pop(root, {}).values():
            self._players.play(clock, None)
            self._store.registry.handles.retired.append(clock)
        self.reached.subtract(self._counted.pop(root, ()))
        if (player := root.parts.get(RoutePlayer)) is not None:
            self.clocks[root], self._counted[root] = {}, player.entities
            self.reached.update(player.entities)

    def pack(self, records: list[Record]) -> None:
        if self.clocks or self.windows.count:
            roots = self.windows.keep(records, [record in self.clocks for record in records])
            self.windows.set({root: _NEVER for root in roots if root.edited})

    def discard(self, handles: Array) -> None:
        self.windows.discard(handles)

    def follow_events(self, root: Record, time: float) -> tuple[float, float]:
        """Give each source the clock and the curves that it has at a time. Returns the window."""
        player, registry, own = root.parts[RoutePlayer], self._store.registry, self.clocks[root]
        timings = {}
        for source, timing, channels in player.playback.changes_at(time):
            if source not in own and not channels:
                continue
            clock = (
                own[source] if source in own else own.setdefault(source, registry.handles.take())
            )
            timings[clock] = timing
            if channels is not None:
                entities = tuple(player.entities[node] for node, _, _ in channels)
                records = map(registry.records.get, entities)
                placeless = {i for i, each in enumerate(records) if each and Member in each.parts}
                numbered = [Channel(i, name, curve) for i, (_, name, curve) in enumerate(channels)]
                self._players.play(
                    clock, Player(root, Clip("", numbered, verbatim=placeless), entities)
                )
        if timings:
            self._clocks.derive(list(timings), root.handle, np.array(list(timings.values())))
            registry.refresh(root)
        window: tuple[float, float] = player.playback.window
        return window

    def send(self, root: Record, field: tuple[Node, str], value: object, time: float) -> None:
        """A live edit: an event from outside, at a time on the root's clock."""
        root.parts[RoutePlayer].playback.send(time, field, value)
        self._store.registry.edited(root.entity, root.parts[RoutePlayer])

    def touched(self, entity: int | None, own_root: Record | None) -> list[tuple[Record, Node]]:
        """The nearest TouchSensors at or above an entity, each with the root of its clock."""
        sensors: tuple[Node, ...] = ()
        while entity is not None:
            record = self._store.registry.record(entity)
            parts = record.parts
            if not sensors and TouchSensor in parts:
                return [] if own_root is None else [(own_root, parts[TouchSensor])]
            if not sensors and Touch in parts:
                sensors = parts[Touch].sensors
            elif sensors and RoutePlayer in parts:
                return [(record, sensor) for sensor in sensors]
            entity = parts[Parent].entity if Parent in parts else None
        return []
