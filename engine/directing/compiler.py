"""Compile a timeline into pieces of curves, for each entity and attribute."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import BOUNDED
from engine.components.blend import clip_named
from engine.components.callback import Callback
from engine.components.instance import Instance, Original, TimelinePlayer
from engine.components.path import SplinePath
from engine.components.path_curves import path_curves, progress_of
from engine.components.track import KeyframeTrack
from engine.components.track_checks import warn_if_out_of_range
from engine.directing.targets import (
    Subject,
    check_field_curves,
    is_object,
    settle_type,
    subject_of,
    value_of_field,
)
from engine.directing.timeline import Timeline
from engine.directing.tween import Tween, callbacks_of, pieces_of
from engine.ecs.records import Record
from engine.ecs.registry import Registry
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.motion import splicing
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve, is_rotation, shape_of
from engine.motion.easing import Easing
from engine.motion.splicing import Piece

_TOLERANCE = 1e-5
MOST_PIECES = 2_000_000


class Move(NamedTuple):
    start: float
    pieces: Callable[[Callable[..., Any]], list[Piece]]
    """Given a way to ask for the present value: a hold of its first value, then the motion."""


class Schedule(NamedTuple):
    """What a timeline holds, in seconds since it began."""

    moves: dict[Subject, list[Move]]
    labels: list[tuple[float, str | Callback]]
    """With the `on_finish` of each tween, at its end."""
    originals: dict[Curve, Original]


def compile_timeline(
    store: Store, timeline: Timeline, present: Callable[..., Any]
) -> TimelinePlayer:
    """`present` gives the value from which an entity's attribute starts."""
    registry, schedule = store.registry, Schedule(defaultdict(list), [], {})
    try:
        duration = _lay_out(store, timeline, 0.0, 1.0, schedule)
    except RecursionError:
        raise EngineError("the timeline is nested too deeply") from None
    compiled = {}
    for (entity, name), moves in schedule.moves.items():
        record = registry.record(entity)
        check_can_direct(registry, record, name)
        pieces = compiled[record.entity, name] = _resolve(moves, partial(present, entity, name))
        if len({shape_of(piece.curve) for piece in pieces}) > 1:
            raise EngineError(f"the timeline gives {name} of entity {entity} different shapes")
        check_range("the timeline's", record, name, pieces)
        check_field_curves(store, Subject(entity, name), {piece.curve for piece in pieces})
    labels = sorted(schedule.labels, key=lambda label: label[0])
    markers = tuple((time, each) for time, each in labels if isinstance(each, str))
    callbacks = tuple((min(time, duration), x) for time, x in labels if not isinstance(x, str))
    return TimelinePlayer(compiled, duration, markers, callbacks, schedule.originals)


def check_can_direct(registry: Registry, record: Record, name: str) -> None:
    path = record.parts.get(SplinePath)
    if path is not None and (name == "translation" or (name == "rotation" and path.orient)):
        owner = registry.describe(record.entity)
        raise EngineError(f"a SplinePath sets the {name} of {owner}; remove it")


def check_range(whose: str, record: Record, name: str, pieces: list[Piece]) -> None:
    if name in BOUNDED:
        values = np.concatenate([curve.values for curve in {piece.curve for piece in pieces}])
        warn_if_out_of_range(whose, name, values, record.parts.values())


def _resolve(moves: list[Move], present: Callable[..., Any]) -> list[Piece]:
    """Each move starts from where those before it have got to. Of two at once, the later wins."""
    pieces: list[Piece] = []
    for start, make in sorted(moves, key=lambda move: round(move.start, 9)):
        before = partial(splicing.value_at, pieces, start) if pieces else present
        splicing.take_over(pieces, make(before))
    return pieces


def _lay_out(store: Store, item: Any, start: float, stretch: float, schedule: Schedule) -> float:
    """Add an item at `start`, with its times multiplied by `stretch`. Returns when it ends."""
    if isinstance(item, str):
        schedule.labels.append((start, item))
        return start
    if isinstance(item, float):
        return start + item * stretch
    if isinstance(item, Tween):
        start, duration = start + item.delay * stretch, item.duration * stretch
        subject = subject_of(store, "the tween", item.entity, item.attribute)
        settle_type(store, subject, item.from_, item.to, item.by)
        make = partial(pieces_of, item, subject.attribute, value_of_field(store, subject))
        schedule.moves[subject].append(Move(start, partial(make, start=start, duration=duration)))
        schedule.labels.extend((start + duration, each) for each in callbacks_of(item, once=False))
        return start + duration
    if isinstance(item, Timeline):
        return _lay_out_timeline(store, item, start, stretch / item.speed, schedule)
    curves, length, markers = _curves_of(store, schedule, *item)
    schedule.labels.extend((start + time * stretch, name) for time, name in markers)
    for subject, curve in curves.items():
        pieces = [
            Piece(start, curve, 0.0, 0.0),
            *splicing.played(curve, start, length * stretch, length),
        ]
        schedule.moves[subject].append(Move(start, partial(_fixed, pieces)))
    return start + length * stretch


def _fixed(pieces: list[Piece], present: Callable[..., Any]) -> list[Piece]:
    return list(pieces)


def _lay_out_timeline(
    store: Store, timeline: Timeline, start: float, stretch: float, schedule: Schedule
) -> float:
    passes, pingpong, stagger = timeline.repeats, timeline.pingpong, timeline.interval
    inner = schedule if passes == 1 else Schedule(defaultdict(list), [], schedule.originals)
    end = start
    for number, item in enumerate(timeline.items):
        begin = end if stagger is None else start + number * stagger * stretch
        end = max(end, _lay_out(store, item, begin, stretch, inner))
    if inner is schedule:
        return end
    length = end - start
    _check_size(passes * (len(inner.labels) + sum(map(len, inner.moves.values()))))

    def tiled(moves: list[Move], present: Callable[..., Any]) -> list[Piece]:
        pieces = _resolve(moves, present)
        _check_size(passes * len(pieces))
        return splicing.repeated(pieces, start, length, passes, pingpong)

    for subject, moves in inner.moves.items():
        schedule.moves[subject].append(
            Move(min(move.start for move in moves), partial(tiled, moves))
        )
    for number in range(passes):
        backward = pingpong and number % 2 == 1
        for time, name in inner.labels[:: -1 if backward else 1]:
            elapsed = end - time if backward else time - start
            if backward and isinstance(name, Callback):
                continue
            # A turning point is passed once, though it belongs to two passes.
            if not (pingpong and number and elapsed < splicing.SAME_TIME):
                schedule.labels.append((start + number * length + elapsed, name))
    return start + passes * length


def _check_size(pieces: int) -> None:
    if pieces > MOST_PIECES:
        raise EngineError(
            f"the timeline repeats into over {MOST_PIECES:,} moves; play it with Playback('loop')"
        )


def _curves_of(
    store: Store, schedule: Schedule, entity: Any, played: Any, easing: Easing | None
) -> tuple[dict[Subject, Curve], float, tuple[tuple[float, str], ...]]:
    """The curves of a track, path or clip, its duration and its markers."""
    registry = store.registry
    instance: Any = None
    if not is_object(entity):
        instance = registry.record(entity).parts.get(Instance)
    elif not isinstance(played, KeyframeTrack):
        raise EngineError(f"only an entity can play {played!r}; give an object a KeyframeTrack")
    markers: tuple[tuple[float, str], ...] = ()
    if isinstance(played, KeyframeTrack):
        fields = {name: (owner, path) for name, owner, path in played.fields}
        curves = {
            subject_of(store, "the track", entity, fields.get(name, name)): played[name]
            for name in played
        }
        for subject, curve in curves.items():
            settle_type(store, subject, curve.values)
        length = played.duration
    elif isinstance(played, SplinePath):
        curves = {Subject(entity, name): curve for name, curve in path_curves(played).items()}
        length = played.duration
    else:
        clip = clip_named(instance and instance.asset, played)
        present = [c for c in clip.channels if instance.entities[c.node] in registry.records]
        curves = {Subject(instance.entities[node], name): curve for node, name, curve in present}
        length, markers = clip.duration, clip.markers
    for subject, curve in curves.items():
        if length and (easing is not None or curve.form.wraps):
            curves[subject] = _eased(curve, length, easing or Easing("linear"))
        written = progress_of(played) if isinstance(played, SplinePath) else curve
        if curves[subject] is not written:
            schedule.originals[curves[subject]] = Original(written, length, easing)
    return curves, length, markers


def _eased(curve: Curve, length: float, easing: Easing) -> Curve:
    def value(times: Array) -> Array:
        eased = length * easing(times / length)
        # An overshoot goes on at the end's velocity, except in a rotation, which holds.
        inside = np.clip(eased, 0, length)
        values: Array = curve(inside)
        if not is_rotation(curve):
            values += (curve.velocity(inside).T * (eased - inside)).T
        return values

    size = 1.0 if is_rotation(curve) else float(np.ptp(curve.values, axis=0).max()) or 1.0
    times = np.linspace(0, length, 4 * len(curve.times) + 33)
    return bake(value, times, _TOLERANCE * size, "quaternion" if is_rotation(curve) else None)
