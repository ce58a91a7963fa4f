"""Values set by hand, which stand until time next moves."""

import contextlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES, Priority
from engine.ecs.records import Record
from engine.ecs.store import Packed, Store
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes, Claim
from engine.storage.table import KeyedTable


class Overrides(Packed):
    """For each attribute and shape, a table of the `record` and its flat float32 `value`."""

    def __init__(self, store: Store) -> None:
        self._store, self._attributes = store, store[Attributes]
        self._tables: dict[tuple[str, tuple[int, ...]], KeyedTable] = {}
        self._time, self._time_changes = 0.0, 0

    def set(self, records: Sequence[Record], name: str, values: Array) -> None:
        """`values` is (n, ...)."""
        shape = values.shape[1:]
        self._forget_if_time_moved()
        if (name, shape) not in self._tables:
            table = self._tables[name, shape] = KeyedTable()
            table.add_column("record", object, default=None)
            table.add_column("value", np.float32, (values[0].size,))
        table, handles = self._tables[name, shape], np.array([each.handle for each in records])
        table.ensure(np.unique(handles))
        rows = table.rows(handles)
        table["record"][rows], table["value"][:, rows] = records, values.reshape(len(rows), -1).T
        self._time = self._store.time
        self._claim(records, name, shape)

    def _claim(self, records: Iterable[Record], name: str, shape: tuple[int, ...]) -> None:
        """A claim gives the attribute a row. Transforms have theirs already."""
        claim = Claim(Priority.OVERRIDE, -1, shape)
        if name not in TRANSFORM_ATTRIBUTES:
            for record in records:
                if claim not in record.claims.get(name, ()):
                    self._attributes.add_claim(record, name, claim)

    def holds(self, record: Record, name: str) -> bool:
        self._forget_if_time_moved()
        return any(k[0] == name and t.rows(record.handle) >= 0 for k, t in self._tables.items())

    def present(self) -> Iterator[tuple[str, Array, Array, Array]]:
        """Each attribute with a column, n rows of that, and their (..., n) values."""
        if self._tables:
            self._forget_if_time_moved()
        if self._time != self._store.time:
            return
        for (name, shape), table in self._tables.items():
            for rows in self._kept_together(table["record"].tolist(), name):
                records = table["record"][rows].tolist()
                target, column, _, wanted = self._attributes.locate(records[0], name)
                handles = table["handle"][rows]
                if name in records[0].loose:
                    handles = np.array([record.loose[name].handle for record in records])
                places = target.rows(handles)
                if wanted == shape:
                    values = table["value"][:, rows[places >= 0]]
                    values = values.reshape(*target[column].shape[:-1], -1)
                    yield name, target[column], places[places >= 0], values

    def _kept_together(self, records: list[Record], name: str) -> list[Array]:
        """The places among `records` of those whose attribute is in one table, for each table."""
        if name in TRANSFORM_ATTRIBUTES:
            # As below, but quicker, for a simulation that sets a great many.
            loose = np.array([name in record.loose for record in records], bool)
            return [np.flatnonzero(some) for some in (loose, ~loose) if some.any()]
        places = defaultdict(list)
        for place, record in enumerate(records):
            places[self._attributes.locate(record, name).table].append(place)
        return [np.array(some) for some in places.values()]

    def _forget_if_time_moved(self) -> None:
        if self._time_changes != self._store.time_changes:
            self._time_changes = self._store.time_changes
            self._clear()

    def _clear(self) -> None:
        for (name, shape), table in self._tables.items():
            if name not in TRANSFORM_ATTRIBUTES:
                for record in table["record"].tolist():
                    self._attributes.drop_claim(record, name, Claim(Priority.OVERRIDE, -1, shape))
        self._tables = {}

    @contextlib.contextmanager
    def suspended(self) -> Iterator[None]:
        """Within the block there are none. No entity may be deleted there."""
        tables = self._tables
        self._clear()
        try:
            yield
        finally:
            self._tables = tables
            for (name, shape), table in tables.items():
                self._claim(table["record"].tolist(), name, shape)

    def discard(self, handles: Array) -> None:
        for table in self._tables.values():
            table.discard(handles)
