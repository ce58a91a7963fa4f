"""Live control of single clocks, and the values that tweens start from."""

from typing import Any

import numpy as np

from engine.errors import EngineError, unknown
from engine.motion import splicing
from engine.motion.arrays import finite
from engine.storage.choreography import is_contested
from engine.storage.cues import markers_of
from engine.storage.store import Storage
from engine.systems.base import System
from engine.systems.sampling import visiting


def clock_row(storage: Storage, entity: int) -> int:
    row = int(storage.clocks.rows(storage.registry.record(entity).handle))
    if row < 0:
        raise EngineError(f"{storage.registry.describe(entity)} plays nothing, so it has no clock")
    return row


def set_clock(storage: Storage, entity: int, time: float | str) -> None:
    row, record = clock_row(storage, entity), storage.registry.record(entity)
    if isinstance(time, str):
        labels = {name: at for at, name in reversed(markers_of(record))}
        if time not in labels:
            raise unknown(f"label of {storage.registry.describe(entity)}:", time, reversed(labels))
        time = labels[time]
    storage.clocks["base"][row], storage.clocks["anchor"][row] = finite(time, "time"), storage.time
    storage.registry.pending[record.entity] = record


def reopen(storage: Storage, entity: int | None) -> None:
    """After a seek to the very beginning, the markers there fire again."""
    storage.clocks["opens"][slice(None) if entity is None else clock_row(storage, entity)] = 0.0


def value_when(evaluation: System, entity: int, name: str, time: float) -> Any:
    """An attribute's value at a scene time. Most are known without evaluating the scene."""
    storage = evaluation.storage
    record = storage.registry.record(entity)
    if is_contested(storage.registry, record.entity, name):
        if time == storage.time:
            evaluation.catch_up()
            return np.asarray(storage.value(record, name))
        with visiting(evaluation) as visit:
            visit(time)
            return np.asarray(storage.value(record, name))
    if name in record.tweens:
        return splicing.value_at(record.tweens[name].pieces, time)
    try:
        value = storage.described(record, name)
    except EngineError as error:
        raise EngineError(f"{error}. A tween of a new attribute needs `from_` and `to`") from None
    if value is None:
        raise EngineError(f"{name} has no value yet, so its tween needs `from_` and `to`")
    return np.asarray(value)
