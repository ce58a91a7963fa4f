"""What a scene plays: each motion once, with everything that plays it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.components.path import SplinePath
from engine.components.path_curves import path_curves
from engine.formats.gltf.export.ports import DEFORMED, VISIBLE
from engine.formats.gltf.export.survey import Driver, survey
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.scene import Scene
from engine.timing import Clock, clock_of
from engine.view import SceneView, view_of


class Play(NamedTuple):
    """All that decides a motion's faults, whatever its clock's phase and speed."""

    attribute: str
    curves: tuple[Curve, ...]
    path: SplinePath | None
    easing: Easing | None
    period: float
    limit: float
    loops: bool


class Player(NamedTuple):
    entity: int
    clock: Clock


def plays_of(scene: Scene) -> dict[Play, list[Player]]:
    plays: dict[Play, list[Player]] = defaultdict(list)
    for entity, name, curves, path, clock in _played(view_of(scene)):
        if clock.speed:
            loops = clock.last_pass > clock.first_pass and not clock.mirrored
            play = Play(name, curves, path, clock.easing, clock.period, clock.limit, loops)
            plays[play].append(Player(entity, clock))
    return plays


def first_meetings(clock: Clock, readings: Array, seam: bool = False) -> Array:
    """The first scene time, from 0, at which a clock has each reading; infinity if never.

    A `seam` is met only where another pass follows.
    """
    now = np.clip(clock.zero // clock.period, clock.first_pass, clock.last_pass)
    passes = now + np.arange(-2, 3)[:, None]
    local = np.where(clock.mirrored & (passes % 2 == 1), clock.period - readings, readings)
    times = (passes * clock.period + local - clock.zero) / clock.speed
    met = (passes >= clock.first_pass) & (passes <= clock.last_pass - seam)
    met = met & (times > 1e-9 if seam else times > -1e-9)
    met &= (readings >= 0) & (readings <= clock.limit * (1 + 1e-9))
    first: Array = np.where(met, np.abs(times), np.inf).min(axis=0)
    return first


def _played(
    view: SceneView,
) -> Iterator[tuple[int, str, tuple[Curve, ...], SplinePath | None, Clock]]:
    with view.visiting():
        duration = float(view.spans()[0].max(initial=0.0))
        drivers = survey(view, duration if math.isfinite(duration) else 0.0).drivers
    baked: dict[SplinePath, dict[str, Curve]] = {}
    for record in view.records.values():
        if (path := record.parts.get(SplinePath)) is None:
            continue
        clock = clock_of(view, record.handle, record.parts.get(Easing))
        if path not in baked:
            baked[path] = path_curves(path) if path.duration > 0 else {}
        for name, curve in baked[path].items():
            drivers.pop((record.entity, name), None)
            yield record.entity, name, (curve,), path, clock

    for (entity, name), writers in drivers.items():
        if name in (VISIBLE, DEFORMED):
            continue
        for clock, curves in _not_overruled(writers):
            if clock.cycles is not None:
                clock = clock._replace(last_pass=float(np.ceil(clock.cycles - 1e-9)) - 1)
            yield entity, name, curves, None, clock


def _not_overruled(writers: list[Driver]) -> Iterator[tuple[Clock, tuple[Curve, ...]]]:
    """The writers that are not overruled, with the masked curves of one clock put together."""
    winner = max((number for number, writer in enumerate(writers) if writer.steady), default=0)
    masked: dict[Clock, list[Curve]] = defaultdict(list)
    for curve, clock, _ in dict.fromkeys(writers[winner:]):
        if curve.form.masked:
            masked[clock].append(curve)
        else:
            yield clock, (curve,)
    yield from ((clock, tuple(curves)) for clock, curves in masked.items())
