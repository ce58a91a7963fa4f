"""The scene times at which keys, as they were written, and markers play."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from engine.animation.attributes import Priority
from engine.animation.clip import Clip
from engine.animation.layers import LayerClip
from engine.components.instance import Instance, Original, TimelinePlayer
from engine.components.path import SplinePath
from engine.components.path_curves import progress_of
from engine.components.state_machine import StateMachine
from engine.ecs.records import Record
from engine.kernels.blending import fade_weights
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splicing import SAME_TIME, Piece, playing_at
from engine.timing import Clock, clock_of
from engine.view import SceneView
from engine.viewer.key_times import Span, crossings, curve_keys, played_keys, scene_times, within

_MOST_PLAYERS = 24
_MOST_CURVES = 200
_MOST_MARKERS = 100
_PHASE_SAMPLES = 2049


def key_times(view: SceneView, record: Record | None, span: Span) -> Array:
    """When an entity's keys play, or all that it plays; with None, the first few players' keys."""
    if record is None:
        first = filter(None, view.clocks["entity"][:_MOST_PLAYERS].tolist())
        tweened = itertools.islice(view.tweened, _MOST_PLAYERS)
        owners = list(dict.fromkeys([*map(view.record, first), *tweened]))
    else:
        owners = view.movers_of(record)
    found = [np.empty(0)]
    for owner in owners:
        only = None if record is None or owner is record else record.entity
        for find in (_of_curves, _of_machine, _of_moves):
            found += find(view, owner, only, span)
    times = np.sort(within(np.concatenate(found), span))
    return times[np.diff(times, prepend=-np.inf) > 100 * SAME_TIME]


def marker_times(view: SceneView, span: Span) -> list[tuple[float, str]]:
    columns = (view.markers[name][:_MOST_MARKERS] for name in ("clock", "time", "name"))
    found = {
        (float(time), str(name))
        for handle, local, name in zip(*columns, strict=True)
        for time in scene_times(clock_of(view, handle), np.array([local]), span)[:_MOST_MARKERS]
    }
    return sorted(found)[:_MOST_MARKERS]


def _own_clock(view: SceneView, owner: Record) -> Clock:
    return clock_of(view, owner.handle, owner.parts.get(Easing))


def _of_curves(view: SceneView, owner: Record, only: int | None, span: Span) -> Iterator[Array]:
    """The keys of paths, tracks, clips, routes and layers. `only` is the one entity of interest."""
    if only is None and SplinePath in owner.parts:
        yield played_keys(_own_clock(view, owner), [progress_of(owner.parts[SplinePath])], span)
    plays = list(itertools.takewhile(lambda x: x.priority <= Priority.TRACK, view.playing(owner)))
    layers = view.layers_of(owner)
    for _, handle, easing, channels in plays:
        curves = [curve for entity, _, curve in channels if only in (None, entity)]
        clock = clock_of(view, handle, easing)
        if handle in layers:
            yield _of_layer(layers[handle], clock, _own_clock(view, owner), curves, span)
        else:
            yield played_keys(clock, curves, span)


def _of_layer(
    layer: LayerClip, clock: Clock, root: Clock, curves: list[Curve], span: Span
) -> Array:
    """Only the keys that play while the layer has weight."""
    grid = np.linspace(*span, _PHASE_SAMPLES)
    readings, shares = root.zero + root.speed * grid, np.ones(len(grid))
    if readings.max() < layer.fade[0] or readings.min() > layer.fade[3]:
        return np.empty(0)
    if layer.gait is not None:
        laps = np.clip(readings // root.period, root.first_pass, root.last_pass)
        along = root.local(grid)[0] / root.period * (len(layer.gait.phases) - 1)
        cycles, shares = (np.interp(along, np.arange(len(x)), x) for x in layer.gait[:2])
        cycles += laps * layer.gait.phases[-1] * (not root.mirrored)
    elif layer.phase is not None:
        cycles = layer.phase(readings.clip(0))
    if layer.gait is None and layer.phase is None:
        times = played_keys(clock, curves, span)
    else:
        times = crossings(grid, cycles, curve_keys(curves, (0, clock.period)) / clock.period)
    # The keys at which a fade begins and ends count too.
    near = root.zero + root.speed * (times + np.array([[-1e-6], [1e-6]]))
    weight = layer.weight(near.clip(0)) if isinstance(layer.weight, Curve) else layer.weight
    weights = fade_weights(near, weight * np.interp(times, grid, shares), np.array(layer.fade))
    return times[(weights > 0).any(axis=0)]


def _of_machine(view: SceneView, owner: Record, only: int | None, span: Span) -> Iterator[Array]:
    if StateMachine not in owner.parts or not (root := _own_clock(view, owner)).speed:
        return
    entities = (*(owner.parts[Instance].entities if Instance in owner.parts else ()), owner.entity)
    low, high = sorted(root.zero + root.speed * time for time in span)
    keys: dict[Clip, Array] = {}
    for clip, motion, begin, end in view.machine_clips(owner, low, high):
        period = clip.duration or 1.0
        if clip not in keys:
            curves = (curve for node, _, curve in clip.channels if only in (None, entities[node]))
            keys[clip] = curve_keys(curves, (0, period))
        phase, rate, first, last = (float(motion[x]) for x in ("phase", "rate", "first", "last"))
        zero, mirrored = (phase - rate * begin) * period, bool(motion["mirrored"])
        clock = Clock(zero, rate * period, period, first, last - 1, period, mirrored)
        readings = scene_times(clock, keys[clip], (max(begin, low), min(end, high)))
        yield (readings - root.zero) / root.speed


def _of_moves(view: SceneView, owner: Record, only: int | None, span: Span) -> Iterator[Array]:
    """The keys of timelines and tweens."""
    if (player := owner.parts.get(TimelinePlayer)) is not None:
        own = (x for (entity, _), x in player.pieces.items() if only in (None, entity))
        local = _of_pieces(own, player.originals, (0, player.duration))
        yield scene_times(_own_clock(view, owner), local, span)
    if only is None:
        yield _of_pieces(view.tweens_of(owner), {}, span)


def _of_pieces(
    attributes: Iterable[Sequence[Piece]], originals: Mapping[Curve, Original], span: Span
) -> Array:
    found, keys = [np.empty(0)], dict[Curve, Array]()
    for pieces in itertools.islice(attributes, _MOST_CURVES):
        first = max(playing_at(pieces, span[0]) - 2, 0)
        pieces = pieces[first : playing_at(pieces, span[1]) + 2]
        moving = {piece.curve for piece in pieces if piece.speed}
        ends = [piece.start for piece in pieces[1:]] + [math.inf]
        for (start, curve, source, speed), end in zip(pieces, ends, strict=False):
            if curve not in keys:
                keys[curve] = _written_keys(curve, originals.get(curve))
            if speed:
                found.append(within(start + (keys[curve] - source) / speed, (start, end)))
            elif curve not in moving and source >= curve.duration:  # It took no time.
                found.append(np.array([start]))
    return np.unique(np.concatenate(found))


def _written_keys(curve: Curve, original: Original | None) -> Array:
    if original is None:
        return curve.times
    written, length, easing = original
    once = Clock(0, 1, length or 1, 0, 0, length, False, easing)
    return played_keys(once, [written], (0, length))
