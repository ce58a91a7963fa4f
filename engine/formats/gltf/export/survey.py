"""A first look at one animation: what moves, how far, and by which curves and clocks."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import Priority
from engine.components.grouping import Switch
from engine.components.instance import Instance
from engine.components.shapes import Shape, VertexShape
from engine.components.surface import Surface
from engine.ecs.records import Record
from engine.formats.gltf.export.ports import DEFORMED, VISIBLE
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.routes.table import RoutePlayer
from engine.timing import Clock, clock_of
from engine.view import SceneView

_LOOKS, _LOOKS_AT_EVENTS = 17, 257
_WHOLE = (Priority.CLIP, Priority.TRACK)
"""The writers that give all of an attribute's value, all the time."""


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
    routed: set[int] = field(default_factory=set)
    """The entities that the routes of a VRML world write to."""
    largest: dict[str, Array] = field(default_factory=dict)
    """By handle, the greatest length of each node's translation and centre, and its scale."""


def survey(view: SceneView, duration: float) -> Survey:
    """Call it inside `view.visiting()`."""
    nodes, worlds = view.nodes, view.holding(RoutePlayer)
    steps = np.arange(_LOOKS_AT_EVENTS if worlds else _LOOKS)
    # Uneven, so that no loop is always seen at the same phase.
    fractions = np.append((steps[:-1] + steps[:-1] * 0.618034 % 1) / steps[-1], 1)
    found = Survey(duration, duration * fractions)
    size = 1 + max((record.handle for record in view.records.values()), default=0)
    found.largest = {name: np.zeros(size) for name in ("translation", "scale", "center")}
    drivers: dict[tuple[int, str, Driver], Priority] = {}
    revision = None
    for time in found.times:
        view.visit(time)
        if revision != view.revision:
            # Only routes change what they play as time passes.
            for owner in view.records.values() if revision is None else worlds:
                for priority, handle, easing, channels in view.playing(owner):
                    clock = clock_of(view, handle, easing)
                    steady = priority in _WHOLE and clock.easing is None and clock.cycles is None
                    for entity, name, curve in channels:
                        drivers[entity, name, Driver(curve, clock, steady)] = priority
                    if clock.cycles is not None and Instance in owner.parts:
                        found.routed.update(entity for entity, _, _ in channels)
            revision = view.revision
        for name, largest in found.largest.items():
            if name in nodes:
                order = math.inf if name == "scale" else 2
                sizes = np.linalg.norm(nodes[name], order, axis=0)
                largest[nodes["handle"]] = np.maximum(largest[nodes["handle"]], sizes)
    for entity, name, driver in sorted(drivers, key=drivers.__getitem__):
        found.animated[entity].add(name)
        found.drivers[entity, name].append(driver)
    for record in view.records.values():
        _note_own(view, record, found)
    hiders = [(switch.entity, "choice") for switch in view.holding(Switch)]
    for top, name in hiders + [(entity, "visible") for entity in found.animated]:
        if name in found.animated.get(top, ()):
            for entity in view.family(top):
                found.animated[entity].add(VISIBLE)
                found.drivers[entity, VISIBLE] += found.drivers[top, name]
    return found


def deforming(shape: Shape) -> tuple[str, ...]:
    """The attributes that move a shape's vertices."""
    if isinstance(shape, Surface):
        return shape.inputs if shape.deform else ()
    return ("vertices",) if isinstance(shape, VertexShape) else ()


def _note_own(view: SceneView, record: Record, found: Survey) -> None:
    entity = record.entity
    if names := view.animated(record):
        found.animated[entity].update(names)
    if Shape in record.parts and entity in found.animated:
        for name in found.animated[entity].intersection(deforming(record.parts[Shape])):
            found.animated[entity].add(DEFORMED)
            found.drivers[entity, DEFORMED] += found.drivers[entity, name]
