"""Every marker in the scene, and the events that a step of time crosses."""

from collections.abc import Container, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from engine.animation.layers import LayerClip
from engine.components.instance import ClipPlayer, TimelinePlayer
from engine.components.markers import Markers
from engine.components.target import Target
from engine.ecs.dispatch import Event
from engine.ecs.records import NOTHING, Parts, Record
from engine.ecs.store import Store
from engine.kernels import events
from engine.kernels.blending import fade_weights
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.storage.clocks import Clocks
from engine.storage.machine_events import machine_events
from engine.storage.machines import Machines
from engine.storage.players import LAYERING, clip_played
from engine.storage.table import Table
from engine.storage.tweens import Tweens

_MARKED = frozenset({Markers, ClipPlayer, TimelinePlayer, *LAYERING})


def markers_of(parts: Parts) -> list[tuple[float, str]]:
    """An entity's own markers, and those of its clip or timeline."""
    sources = (parts.get(Markers), clip_played(parts), parts.get(TimelinePlayer))
    return [marker for source in sources if source is not None for marker in source.markers]


class Events(Table):
    """A row for each marker: its `clock`, its `time` there, its `order` and its `name`."""

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._callbacks = Table()
        """The same for the `on_finish` of each tween in a timeline."""
        for table in (self, self._callbacks):
            table.add_column("clock", np.intp)
            table.add_column("time", np.float64)
            table.add_column("order", np.intp)
            table.add_column("name", object, default=None)
        self.layers: dict[int, tuple[int, LayerClip, int]] = {}
        """By the clock of a layer: its root's clock, the layer and its depth."""
        self.reached = 0.0
        """The scene time up to which ticks have fired events. At any other, a seek came last."""
        self._store, self._clocks, self._tweens = store, store[Clocks], store[Tweens]
        self._machines = store[Machines]

    def pack(self, records: list[Record]) -> None:
        changed = [
            record
            for record in records
            if not (_MARKED.isdisjoint(record.parts) and _MARKED.isdisjoint(record.packed))
            and any(map(record.replaced, _MARKED))
        ]
        self.discard([record.handle for record in changed if record.packed is not NOTHING])
        self.add({record.handle: markers_of(record.parts) for record in changed})
        for record in changed:
            if TimelinePlayer in record.parts and (own := record.parts[TimelinePlayer].callbacks):
                (time, name), order = zip(*own, strict=True), range(len(own))
                self._callbacks.append(
                    len(own), clock=record.handle, time=time, order=order, name=name
                )

    def add(self, markers: Mapping[int, Sequence[tuple[float, str]]]) -> None:
        rows = [
            (clock, time, order, name)
            for clock, own in markers.items()
            for order, (time, name) in enumerate(sorted(own, key=lambda marker: marker[0]))
        ]
        if rows:
            clock, time, order, name = zip(*rows, strict=True)
            self.append(len(rows), clock=clock, time=time, order=order, name=name)

    def discard(self, handles: Any) -> None:
        for table in (self, self._callbacks):
            if table.count and len(handles):
                table.remove(np.flatnonzero(np.isin(table["clock"], handles)))

    def has_callbacks(self) -> bool:
        return bool(self._callbacks.count) or self._tweens.has_callbacks

    def begin_step(self, start: float, end: float, kinds: Container[str]) -> list[Event]:
        """The step's events of these kinds, in order of time. Call it once for each step."""
        clocks, sought = self._clocks, start != self.reached
        wanted = (kinds or self.has_callbacks()) and clocks.count
        found = self._between(start, end, kinds, sought) if wanted else []
        if self._machines.runs:
            found += machine_events(self._store, start, end, kinds, sought)
        self._store.steps += 1
        self._tweens.begin_step()
        if clocks.any_at_start or sought:
            # A paused clock has yet to leave its starting point.
            rows = slice(None) if sought else clocks["at_start"].nonzero()[0]
            clocks["at_start"][rows] = fresh = clocks["speed"][rows] == 0
            clocks.any_at_start = bool(fresh.any())
        sign, low, high = 1 if end > start else -1, min(start, end), max(start, end)
        found.sort(key=lambda each: (sign * round(each[0], 9), *each[1:5]))
        return [
            Event(kind, entity, name, min(max(time, low), high))
            for time, entity, _, _, _, kind, name in found
        ]

    def _between(
        self, start: float, end: float, kinds: Container[str], sought: bool
    ) -> list[tuple[Any, ...]]:
        clocks = self._clocks
        at_start = clocks["at_start"] | sought
        if clocks.any_at_start or sought:
            readings = clocks.readings(slice(None), start)
            nearest = np.minimum(np.abs(readings), np.abs(readings - clocks["start_reading"]))
            at_start &= nearest <= events.SLACK
        columns = {name: clocks[name] for name in events.TimeStep._fields[2:-1]}
        columns["speed"] = columns["speed"] * (clocks["entity"] > 0)
        step = events.TimeStep(start, end, **columns, at_start=at_start)

        found: list[tuple[Any, ...]] = []
        if "marker" in kinds and self.count:
            rows = clocks.rows(self["clock"])
            for some, ways, crossed in events.markers(
                step, rows, self["time"], clocks["mirrored"][rows]
            ):
                found += self._listed(
                    "marker", crossed, self["order"][some] * ways, self["name"][some]
                )
        if "loop" in kinds:
            found += self._listed("loop", events.loops(step))
        if "finish" in kinds:
            found += self._listed("finish", events.finishes(step, clocks["limit"]))
        return found + self._tween_finishes(step, "finish" in kinds, sought)

    def _tween_finishes(
        self, step: events.TimeStep, heard: bool, sought: bool
    ) -> list[tuple[Any, ...]]:
        """As `_listed` gives them. An `on_finish` is an event whose name is its Callback."""
        found: list[tuple[Any, ...]] = []
        for finish in self._tweens.finishing(*step[:2], sought):
            time, record, name, _ = finish
            # An object's attribute is known to the user by its path alone.
            name = name.partition(".")[2] if Target in record.parts else name
            callbacks = self._tweens.callbacks(finish)
            for each in (*callbacks, name) if heard else callbacks:
                found.append((time, record.entity, 0, 0.0, -1, "finish", each))
        if (table := self._callbacks).count:
            rows = self._clocks.rows(table["clock"])
            mirrored = self._clocks["mirrored"][rows]
            for some, ways, crossed in events.markers(step, rows, table["time"], mirrored):
                listed = self._listed("finish", crossed, table["order"][some], table["name"][some])
                found += compress(listed, np.broadcast_to(ways, len(listed)) > 0)
        return found

    def _listed(
        self, kind: str, crossed: events.Crossings, orders: Any = 0, names: Any = None
    ) -> list[tuple[Any, ...]]:
        """For each: time, entity, layer, place among passes and among markers, kind and name."""
        if not len(crossed.rows):
            return []
        owners: list[Array] = [self._clocks[name][crossed.rows] for name in ("handle", "entity")]
        columns = np.broadcast_arrays(*owners, crossed.times, crossed.places, orders, names)
        listed = []
        for clock, entity, time, place, order, name in zip(
            *(c.tolist() for c in columns), strict=True
        ):
            if kind != "marker" and clock in self._machines.runs_of:
                continue  # Its states' clips loop and finish, and not the machine.
            # A blended clip's events are its root's, while it has any weight.
            source = (
                self._layer_source(*self.layers[clock], time)
                if clock in self.layers
                else (self._store.registry.name_of(entity), 0)
            )
            if source is not None:
                own_name, depth = source
                name = own_name if name is None else name
                listed.append((time, entity, depth, place, order, kind, name))
        return listed

    def _layer_source(
        self, root: int, layer: LayerClip, depth: int, time: float
    ) -> tuple[str, int] | None:
        """A layer's clip's name and its depth, if it has any weight at a scene time."""
        # Where a weight just reaches 0, rounding must not decide.
        around = self._clocks.reading(root, time) + np.array([-5e-10, 5e-10])
        weight = layer.weight(around.clip(0)) if isinstance(layer.weight, Curve) else layer.weight
        weights = fade_weights(around, np.asarray(weight), np.array(layer.fade))
        return (layer.clip.name, depth) if weights.min() > 0 else None
