"""The scene times of keys and markers."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from engine.components.instance import ClipPlayer
from engine.components.track import KeyframeTrack
from engine.motion.arrays import Array
from engine.storage.clocks import Clocks
from engine.storage.records import Record
from engine.storage.store import Storage

Span = tuple[float, float]
_MOST_CLOCKS = 24
_MOST_PASSES = 200
_MOST_MARKERS = 100


def key_times(storage: Storage, record: Record | None, span: Span) -> Array:
    """When an entity passes its keys; with None, when the scene's first few players do."""
    clocks, found = storage.clocks, [np.empty(0)]
    players = (
        clocks["entity"][:_MOST_CLOCKS].tolist()
        if record is None
        else [record.entity, *record.directors]
    )
    for player in filter(None, map(storage.registry.records.get, players)):
        row, keys = int(clocks.rows(player.handle)), list(_keys(player, record))
        if row >= 0 and keys:
            local = _before_easing(clocks, row, np.unique(np.concatenate(keys)))
            found.append(_scene_times(clocks, row, local, span))
    return np.unique(np.concatenate(found))


def marker_times(storage: Storage, span: Span) -> list[tuple[float, str]]:
    cues, clocks = storage.cues, storage.clocks
    some = zip(*(cues[name][:_MOST_MARKERS] for name in ("clock", "time", "name")), strict=True)
    found = {
        (float(time), str(name))
        for handle, local, name in some
        if (row := int(clocks.rows(handle))) >= 0
        for time in _scene_times(clocks, row, np.array([local]), span)
    }
    return sorted(found)[:_MOST_MARKERS]


def _keys(player: Record, subject: Record | None) -> Iterator[Array]:
    if (track := player.parts.get(KeyframeTrack)) is not None and subject in (None, player):
        yield from (track[name].times for name in track)
    if (performance := player.parts.get(ClipPlayer)) is not None:
        for node, _, curve in performance.clip.channels:
            if subject is None or performance.entities[node] == subject.entity:
                yield curve.times


def _before_easing(clocks: Clocks, row: int, times: Array) -> Array:
    """When a clock's easing first reaches each time."""
    kernel, period = clocks["kernel"][row], clocks["period"][row]
    if kernel is None:
        return times
    progress = np.linspace(0, 1, 513)
    parameters = np.repeat(clocks["parameters"][:, row, None], len(progress), axis=1)
    eased = np.maximum.accumulate(kernel(progress.copy(), parameters))
    return np.asarray(np.interp(times, eased * period, progress * period))


def _scene_times(clocks: Clocks, row: int, local: Array, span: Span) -> Array:
    anchor, base, speed, period = (clocks[c][row] for c in ("anchor", "base", "speed", "period"))
    first, last = clocks["first_pass"][row], clocks["last_pass"][row]
    if (master := clocks["master"][row]) >= 0:
        lead = clocks.rows(master)
        base = (clocks["base"][lead] - anchor) * speed
        anchor, speed = clocks["anchor"][lead], speed * clocks["speed"][lead]
        first, last = 0, np.ceil(clocks["limit"][row] / period) - 1
    low, high = sorted((base + (time - anchor) * speed) / period for time in span)
    passes = range(int(max(math.floor(low), first)), int(min(math.floor(high), last)) + 1)
    if speed == 0 or not passes:
        return np.empty(0)
    local = local[(local >= 0) & (local <= period * (1 + 1e-9))]
    readings = [
        number * period + (period - local if clocks["mirrored"][row] and number % 2 else local)
        for number in itertools.islice(passes, _MOST_PASSES)
    ]
    times: Array = anchor + (np.concatenate(readings) - base) / speed
    return times[(times >= span[0] - 1e-9) & (times <= span[1] + 1e-9)]
