"""A first look at one animation: what moves, how far, and by which curves and clocks."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.components.blend import Blend
from engine.components.grouping import Switch
from engine.components.instance import ClipPlayer, RoutePlayer, Slaved
from engine.components.shapes import Shape, VertexShape
from engine.components.surface import Surface
from engine.components.track import KeyframeTrack
from engine.formats.gltf.export.ports import DEFORMED, SHOWN
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.easing import linear
from engine.motion.splicing import splice
from engine.scene import Scene
from engine.storage.channels import WEIGHT_RANK
from engine.storage.records import Record
from engine.storage.store import Storage

_LOOKS, _LOOKS_AT_EVENTS = 17, 257
_MOST_PASSES = 10_000


class Clock(NamedTuple):
    """Reads `zero + speed * scene time`, cut into passes as in `Clocks`."""

    zero: float
    speed: float
    period: float
    first_pass: float
    last_pass: float
    limit: float
    mirrored: bool

    def local(self, times: Array) -> tuple[Array, Array]:
        """Its time at these scene times, and how fast that changes."""
        reading = self.zero + self.speed * times
        passes = np.clip(np.floor(reading / self.period), self.first_pass, self.last_pass)
        local = reading - passes * self.period
        returning = self.mirrored & (passes % 2 == 1)
        local = np.where(returning, self.period - local, local)
        held = local.clip(0, self.limit)
        return held, np.where(returning, -self.speed, self.speed) * (held == local)

    def meetings(self, keys: Array, duration: float) -> Array | None:
        """The scene times within a duration at which it meets a key or ends a pass, if not many."""
        if not self.speed:
            return np.empty(0)
        ends = np.sort(self.zero + self.speed * np.array([0, duration])) // self.period
        first, last = ends.clip(self.first_pass, self.last_pass)
        if last > first and (last - first) * len(keys) > 100 * _MOST_PASSES:
            return None
        passes = np.arange(first, last + 1)[:, None]
        local = np.append(keys[(keys > 0) & (keys < self.limit)], [0, self.period])
        local = np.where(self.mirrored & (passes % 2 == 1), self.period - local, local)
        times: Array = ((passes * self.period + local - self.zero) / self.speed).ravel()
        return times[(times > 0) & (times < duration)]


class Driver(NamedTuple):
    curve: Curve
    clock: Clock
    steady: bool
    """Whether the curve alone gives the value, on a clock neither eased nor subject to events."""


@dataclass
class Survey:
    duration: float
    times: Array
    """Where it looked."""
    animated: dict[int, set[str]] = field(default_factory=lambda: defaultdict(set))
    drivers: dict[tuple[int, str], list[Driver]] = field(default_factory=lambda: defaultdict(list))
    """The curves known to write an entity's attribute, the one that wins last."""
    largest: dict[str, Array] = field(default_factory=dict)
    """By handle, the greatest length of each node's translation and centre, and its scale."""


def survey(scene: Scene, duration: float) -> Survey:
    storage = scene._storage
    registry, nodes = storage.registry, storage.nodes
    scene.seek(0)
    eventful = bool(registry.holders[RoutePlayer])
    steps = np.arange(_LOOKS_AT_EVENTS if eventful else _LOOKS)
    # Uneven, so that no loop is always seen at the same phase.
    fractions = np.append((steps[:-1] + steps[:-1] * 0.618034 % 1) / steps[-1], 1)
    found = Survey(duration, duration * fractions)
    seen: set[object] = set()
    for number, time in enumerate(found.times):
        scene.seek(time)
        if not number:
            players = list(registry.records.values())
            size = registry.handles.limit
            found.largest = {name: np.zeros(size) for name in ("translation", "scale", "center")}
        else:
            roots = (root.parts[RoutePlayer] for root in storage.holding(RoutePlayer))
            performers = (entity for wired in roots for entity in wired.performers.values())
            players = [registry.records[each] for each in performers if each in registry.records]
        for record in players:
            if (performance := record.parts.get(ClipPlayer)) is not None:
                playing = performance, record.parts.get(Slaved)
                if playing not in seen:
                    seen.add(playing)
                    _note_clip(storage, record, found)
        for name, largest in found.largest.items():
            if name in nodes:
                order = math.inf if name == "scale" else 2
                sizes = np.linalg.norm(nodes[name], order, axis=0)
                largest[nodes["handle"]] = np.maximum(largest[nodes["handle"]], sizes)
    for record in registry.records.values():
        _note_own(storage, record, found)
    for switch in storage.holding(Switch):
        if "choice" in found.animated.get(switch.entity, ()):
            for entity in registry.family(switch.entity):
                found.animated[entity].add(SHOWN)
                found.drivers[entity, SHOWN] += found.drivers[switch.entity, "choice"]
    return found


def deforming(shape: Shape) -> tuple[str, ...]:
    """The attributes that move a shape's vertices."""
    if isinstance(shape, Surface):
        return shape.inputs if shape.deform else ()
    return ("vertices",) if isinstance(shape, VertexShape) else ()


def _note_clip(storage: Storage, record: Record, found: Survey) -> None:
    performance, (clock, steady) = record.parts[ClipPlayer], _clock(storage, record)
    if performance.rank == WEIGHT_RANK or Blend in record.parts:
        return
    for node, name, curve in performance.clip.channels:
        if (entity := performance.entities[node]) in storage.registry.records:
            found.animated[entity].add(name)
            found.drivers[entity, name].append(
                Driver(curve, clock, steady and not performance.rank)
            )


def _note_own(storage: Storage, record: Record, found: Survey) -> None:
    entity = record.entity
    if names := storage.animated(record):
        found.animated[entity].update(names)
    if KeyframeTrack in record.parts:
        timing = _clock(storage, record)
        for name, curve in record.parts[KeyframeTrack]._curves.items():
            drivers = found.drivers[entity, name]
            # A timeline, unlike a clip, wins over a track.
            over = any(driver.curve.form.spliced for driver in drivers)
            drivers.insert(0 if over else len(drivers), Driver(curve, *timing))
    for name, history in record.tweens.items():
        scene_time = Clock(0, 1, 1, 0, 0, math.inf, False)
        curves = splice(history.pieces, silent_before=False)
        found.drivers[entity, name] += [Driver(curve, scene_time, False) for curve in curves]
    if Shape in record.parts and entity in found.animated:
        for name in found.animated[entity].intersection(deforming(record.parts[Shape])):
            found.animated[entity].add(DEFORMED)
            found.drivers[entity, DEFORMED] += found.drivers[entity, name]


def _clock(storage: Storage, record: Record) -> tuple[Clock, bool]:
    clocks = storage.clocks
    row = clocks.rows(record.handle)
    if (slaved := record.parts.get(Slaved)) is not None:
        master, _ = _clock(storage, storage.registry.records[slaved.master])
        zero, speed = (master.zero - slaved.origin) * slaved.speed, master.speed * slaved.speed
        return Clock(zero, speed, slaved.period or 1, 0, math.inf, slaved.period, False), False
    names = ("base", "anchor", "speed", "period", "first_pass", "last_pass", "limit")
    base, anchor, speed, period, first, last, limit = (float(clocks[name][row]) for name in names)
    mirrored = bool(clocks["mirrored"][row])
    clock = Clock(base - anchor * speed, speed, period, first, last, limit, mirrored)
    return clock, bool(clocks["kernel"][row] is None or clocks["kernel_id"][row] == id(linear))
