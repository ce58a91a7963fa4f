"""Begin tweens and timelines from the present values."""

from functools import partial
from typing import Any

import numpy as np

from engine.animation.attributes import Priority
from engine.components.instance import TimelinePlayer
from engine.directing.compiler import check_can_direct, check_range, compile_timeline
from engine.directing.timeline import Timeline
from engine.directing.tween import Tween, pieces_of
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.errors import EngineError
from engine.motion import splicing
from engine.routes.table import Routes
from engine.storage.attributes import Attributes
from engine.storage.overrides import Overrides
from engine.storage.tweens import Tweens


def begin_tween(pipeline: Pipeline, tween: Tween) -> None:
    store, name = pipeline.store, tween.attribute
    store.registry.reconcile()
    record, start = store.registry.record(tween.entity), max(store.time, 0.0) + tween.delay
    check_can_direct(store.registry, record, name)
    store[Tweens].end(record)
    present = partial(_value_when, pipeline, record.entity, name, start)
    pieces = pieces_of(tween, present, start, tween.duration)
    check_range("the tween of", record, name, pieces)
    store[Tweens].add(record, name, pieces)


def compiled(pipeline: Pipeline, timeline: Timeline | Tween) -> TimelinePlayer:
    if not isinstance(timeline, Timeline | Tween):
        raise EngineError(f"play takes a Timeline or a Tween, not {timeline!r}")
    pipeline.store.registry.reconcile()
    present = partial(_value_when, pipeline, time=pipeline.store.time)
    return compile_timeline(pipeline.store.registry, Timeline(timeline), present)


def _value_when(pipeline: Pipeline, entity: int, name: str, time: float) -> Any:
    """An attribute's value at a scene time. Most are known without evaluating the scene."""
    store, attributes = pipeline.store, pipeline.store[Attributes]
    record = store.registry.record(entity)
    history, others = (
        store[Tweens].histories(record).get(name),
        _has_other_writers(store, record, name),
    )
    overridden = time == store.time and store[Overrides].holds(record, name)
    if history and not overridden and (history.pieces[0].start <= time or not others):
        return splicing.value_at(history.pieces, time)
    try:
        if not (others or overridden):
            value = attributes.described(record, name)
        elif time == store.time:
            pipeline.evaluate()
            value = attributes.value(record, name)
        else:
            with pipeline.visiting() as visit:
                visit(time)
                value = attributes.value(record, name)
    except EngineError as error:
        raise EngineError(f"{error}. A tween of a new attribute needs `from_` and `to`") from None
    if value is None:
        raise EngineError(f"{name} has no value yet, so its tween needs `from_` and `to`")
    return np.asarray(value)


def _has_other_writers(store: Store, record: Record, name: str) -> bool:
    claims, routed = record.claims.get(name), store[Routes].reached[record.entity] > 0
    claimed = bool(claims and claims[0].priority < Priority.TWEEN)
    return claimed or routed or name in store[Attributes].animated_by_components(record)
