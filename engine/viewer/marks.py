"""The scene times of keys and markers."""

import itertools
import math

import numpy as np

from engine.ecs.records import Record
from engine.motion.arrays import Array
from engine.timing import Clock, clock_of
from engine.view import SceneView

Span = tuple[float, float]
_MOST_CLOCKS = 24
_MOST_PASSES = 200
_MOST_MARKERS = 100


def key_times(view: SceneView, record: Record | None, span: Span) -> Array:
    """When an entity passes its keys; with None, when the scene's first few players do."""
    if record is None:
        first = dict.fromkeys(view.clocks["entity"][:_MOST_CLOCKS].tolist())
        owners = [view.records[entity] for entity in first if entity]
    else:
        owners = view.movers_of(record)
    played = (
        (
            each,
            [
                c.times
                for entity, _, c in each.channels
                if record is None or entity == record.entity
            ],
        )
        for owner in owners
        for each in view.playing(owner)
    )
    found = [np.empty(0)]
    for playing, keys in itertools.islice(filter(lambda pair: pair[1], played), _MOST_CLOCKS):
        clock = clock_of(view, playing.clock, playing.easing)
        found.append(
            _scene_times(clock, _before_easing(clock, np.unique(np.concatenate(keys))), span)
        )
    return np.unique(np.concatenate(found))


def marker_times(view: SceneView, span: Span) -> list[tuple[float, str]]:
    columns = (view.markers[name][:_MOST_MARKERS] for name in ("clock", "time", "name"))
    found = {
        (float(time), str(name))
        for handle, local, name in zip(*columns, strict=True)
        for time in _scene_times(clock_of(view, handle), np.array([local]), span)
    }
    return sorted(found)[:_MOST_MARKERS]


def _before_easing(clock: Clock, times: Array) -> Array:
    """When a clock's easing first reaches each time."""
    if clock.easing is None:
        return times
    progress = np.linspace(0, 1, 513)
    eased = np.maximum.accumulate(clock.easing(progress))
    return np.asarray(np.interp(times, eased * clock.period, progress * clock.period))


def _scene_times(clock: Clock, local: Array, span: Span) -> Array:
    zero, speed, period, first, last, *_ = clock
    last = last if clock.cycles is None else np.ceil(clock.cycles) - 1
    low, high = sorted((zero + time * speed) / period for time in span)
    passes = range(int(max(math.floor(low), first)), int(min(math.floor(high), last)) + 1)
    if speed == 0 or not passes:
        return np.empty(0)
    local = local[(local >= 0) & (local <= period * (1 + 1e-9))]
    readings = [
        number * period + (period - local if clock.mirrored and number % 2 else local)
        for number in itertools.islice(passes, _MOST_PASSES)
    ]
    times: Array = (np.concatenate(readings) - zero) / speed
    return times[(times >= span[0] - 1e-9) & (times <= span[1] + 1e-9)]
