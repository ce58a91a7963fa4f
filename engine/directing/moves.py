"""Begin tweens and timelines from the present values."""

from functools import partial
from typing import Any

import numpy as np

from engine.animation.attributes import Priority
from engine.components.field_types import to_numbers
from engine.components.placement import REST, Transform
from engine.components.root_motion import RootMotion
from engine.directing import reading, spawning
from engine.directing.compiler import check_can_direct, check_range, compile_timeline
from engine.directing.targets import (
    Subject,
    check_field_curves,
    hint_at_field,
    settle_type,
    subject_of,
    value_of_field,
)
from engine.directing.timeline import Timeline
from engine.directing.tween import Tween, callbacks_of, pieces_of
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.motion import splicing
from engine.routes.table import Routes
from engine.storage.attributes import Attributes
from engine.storage.fields import FieldTable
from engine.storage.overrides import Overrides
from engine.storage.tweens import Tweens


def begin_tween(pipeline: Pipeline, tween: Tween) -> None:
    store = pipeline.store
    store.registry.reconcile()
    entity, name = subject = subject_of(store, "the tween", tween.entity, tween.attribute)
    record, start = store.registry.record(entity), max(store.time, 0.0) + tween.delay
    check_can_direct(store.registry, record, name)
    store[Tweens].end(record)
    present = partial(_value_when, pipeline, entity, name, start)
    pieces = pieces_of(tween, name, value_of_field(store, subject), present, start, tween.duration)
    check_range("the tween of", record, name, pieces)
    check_field_curves(store, subject, {pieces[0].curve})
    settle_type(store, subject, tween.from_, tween.to, tween.by)
    store[Tweens].add(record, name, pieces, *callbacks_of(tween, once=True))
    if store[FieldTable].state(record, name):
        _write_fields(pipeline, record)


def play(
    pipeline: Pipeline, timeline: Timeline | Tween, components: tuple[object, ...], name: str | None
) -> int:
    store, registry = pipeline.store, pipeline.store.registry
    if not isinstance(timeline, Timeline | Tween):
        raise EngineError(f"play takes a Timeline or a Tween, not {timeline!r}")
    registry.reconcile()
    present = partial(_value_when, pipeline, time=store.time)
    player = compile_timeline(store, Timeline(timeline), present)
    entity = spawning.spawn(registry, (player, *components), name)
    has_fields = False
    for (target, attribute), pieces in player.pieces.items():
        record = registry.record(target)
        if store[FieldTable].state(record, attribute):
            has_fields = True
            # No assignment ends a field's tweens, so they would hide the timeline for ever.
            if (history := store[Tweens].histories(record).get(attribute)) is not None:
                begins = max(store.time + pieces[0].start, history.pieces[-1].start)
                if not history.yields_at(begins):
                    history.set_yielding(begins, True)
                registry.refresh(record)
    if has_fields:
        pipeline.evaluate()
    return entity


def _write_fields(pipeline: Pipeline, record: Record) -> None:
    """The user reads and assigns fields without asking the scene, so they cannot wait for it."""
    store, fields = pipeline.store, pipeline.store[FieldTable]
    if any(_has_other_writers(store, record, name) for name in fields.fields[record]):
        pipeline.evaluate()
    else:
        with store.world.current():
            fields.write(record, packed=False)


def _value_when(
    pipeline: Pipeline, entity: int, name: str, time: float, degrees: bool = False
) -> Any:
    """An attribute's value at a scene time. Most are known without evaluating the scene."""
    store, attributes = pipeline.store, pipeline.store[Attributes]
    record = store.registry.record(entity)
    history = store[Tweens].histories(record).get(name)
    others = _has_other_writers(store, record, name)
    overridden = time == store.time and store[Overrides].holds(record, name)
    is_field = store[FieldTable].state(record, name) is not None

    def read() -> Any:
        if is_field:
            return to_numbers(value_of_field(store, Subject(entity, name)))
        if name == "translation" and RootMotion in record.parts and not overridden:
            # Its travel is added to whatever animates it, so must not be in the tween as well.
            pipeline.evaluate_before("root motion")
            return attributes.value(record, name)
        return reading.degrees(store, record) if degrees else attributes.value(record, name)

    if is_field and not others:
        # The field itself is asked wherever it can be, since the user may have assigned to it.
        pieces = history.pieces if history else []
        last = splicing.playing_at(pieces, time)
        waits = last == splicing.playing_at(pieces, store.time) and (
            last < 0 or not pieces[last].speed
        )
        return read() if waits or time == store.time else splicing.value_at(pieces, time)
    if history and not (overridden or is_field) and (history.pieces[0].start <= time or not others):
        return splicing.value_at(history.pieces, time, degrees)
    try:
        if not (others or overridden):
            rest = record.parts.get(Transform, REST)
            value = rest.euler_degrees if degrees else attributes.described(record, name)
        elif time == store.time:
            pipeline.evaluate()
            value = read()
        else:
            with pipeline.visiting() as visit:
                visit(time)
                value = read()
    except EngineError as error:
        hint = (
            hint_at_field(store, record, name)
            or ". A tween of a new attribute needs `from_` and `to`"
        )
        raise EngineError(f"{error}{hint}") from None
    if value is None:
        raise EngineError(f"{name} has no value yet, so its tween needs `from_` and `to`")
    return np.asarray(value)


def _has_other_writers(store: Store, record: Record, name: str) -> bool:
    claims, routed = record.claims.get(name), store[Routes].reached[record.entity] > 0
    claimed = bool(claims and claims[0].priority < Priority.TWEEN)
    return claimed or routed or name in store[Attributes].animated_by_components(record)
