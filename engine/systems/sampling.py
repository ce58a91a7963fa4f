"""Look at other times, and leave the scene as it was."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array
from engine.storage.nodes import TRANSFORM_ATTRIBUTES
from engine.storage.records import Record
from engine.storage.store import Storage
from engine.storage.table import KeyedTable
from engine.systems.base import System


@contextlib.contextmanager
def visiting(evaluation: System) -> Iterator[Callable[[float], None]]:
    """Gives a function that evaluates the scene at a time. Its world must be current."""
    storage = evaluation.storage
    evaluation.catch_up()
    now, storage.advancing = storage.time, False

    def visit(time: float) -> None:
        storage.time, storage.settled = float(time), 0
        evaluation.catch_up()

    try:
        yield visit
    finally:
        visit(now)


def reader_of(storage: Storage, records: Sequence[Record], name: str) -> Callable[[], Array]:
    """A function that gives one attribute of many entities, or their "world" matrices, stacked."""
    nodes = storage.nodes
    if name != "world" and name not in TRANSFORM_ATTRIBUTES:
        return lambda: _values(storage, records, name)
    handles = np.array([record.handle for record in records], np.intp)
    if (placeless := nodes.rows(handles) < 0).any():
        entity = storage.registry.describe(records[int(placeless.argmax())].entity)
        raise EngineError(f"{entity} has no place; give it a Transform")
    return lambda: np.ascontiguousarray(np.moveaxis(nodes[name], -1, 0)[nodes.rows(handles)])


def _values(storage: Storage, records: Sequence[Record], name: str) -> Array:
    stored: dict[tuple[KeyedTable, str], list[tuple[int, int]]] = defaultdict(list)
    described, shapes = {}, set()
    for place, record in enumerate(records):
        location = storage.location(record, name)
        if location is None:
            described[place] = np.asarray(storage.value(record, name), np.float32)
        else:
            stored[location.table, location.column].append((place, location.handle))
        shapes.add(described[place].shape if location is None else location.shape)
    if len(shapes) > 1:
        raise EngineError(f"{name} has different shapes on these entities: {sorted(shapes)}")
    values = np.empty((len(records), *next(iter(shapes), ())), np.float32)
    for place, value in described.items():
        values[place] = value
    for (table, column), members in stored.items():
        places, handles = np.array(members).T
        values[places] = table[column][..., table.rows(handles)].T.reshape(-1, *values.shape[1:])
    return values
