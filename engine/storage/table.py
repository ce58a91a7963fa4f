"""Growable columns of numbers, and the ways to point into them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from engine.motion.arrays import Array

Index = slice | Array
"""Rows of a table. A slice, which costs no copy, wherever they are consecutive."""

BLOCK = 16384
"""Rows to work on at once, so that the working arrays stay in the processor's cache."""

# Beyond this many numbers per row, rows are few and long, and numpy should run along each.
_WIDE = 64
# A copy costs about as much to start as this many rows cost to gather one by one.
_SHORTEST_RUN = 256


def blocks(rows: int | slice, size: int = BLOCK) -> list[slice]:
    """A stretch of rows, or the first so many, in pieces."""
    start, stop = (rows.start, rows.stop) if isinstance(rows, slice) else (0, rows)
    if start < stop <= start + size:
        return [slice(start, stop)]
    return [slice(begin, min(begin + size, stop)) for begin in range(start, stop, size)]


def condensed(column: Array) -> Array:
    """The column, or its one value if all its rows agree, which numpy reads far more quickly."""
    agree = len(column) and column[0] == column[-1] and (column == column[0]).all()
    return column[:1].reshape(()) if agree else column


def as_index(rows: Array) -> Index:
    count = len(rows)
    if count and rows[-1] - rows[0] == count - 1 and (rows[1:] > rows[:-1]).all():
        return slice(int(rows[0]), int(rows[0]) + count)
    return rows


class Runs(NamedTuple):
    """Rows that are consecutive in a few long stretches, each of which is one quick copy."""

    pieces: list[tuple[slice, slice]]
    """Where each stretch is in the table, and where it is in the list of rows."""
    total: int


Rows = Index | Runs


def stretches(breaks: Array) -> list[slice] | None:
    """The stretches of a list, given where neighbours part; None if they are short."""
    total = len(breaks) + 1
    if np.count_nonzero(breaks) * _SHORTEST_RUN > total:
        return None
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), total]
    return [slice(begin, end) for begin, end in pairwise(edges)]


def as_rows(rows: Array) -> Rows:
    """The quickest form of a list of rows, for `gather` and `scatter`."""
    parts = stretches(rows[1:] - rows[:-1] != 1) if len(rows) else None
    if parts is None:
        return rows
    pieces = [(slice(int(rows[part.start]), int(rows[part.stop - 1]) + 1), part) for part in parts]
    return pieces[0][0] if len(pieces) == 1 else Runs(pieces, len(rows))


def gather(column: Array, index: Rows) -> Array:
    """The given rows of a column; a view if `index` is a slice."""
    if isinstance(index, slice):
        return column[..., index]
    if isinstance(index, Runs):
        return np.concatenate([column[..., rows] for rows, _ in index.pieces], axis=-1)
    if column.ndim == 1:
        return column.take(index)
    if column.strides[-1] != column.itemsize or len(index) < 256:
        return column[..., index]
    # Line by line is several times as fast as one fancy index, and leaves each line contiguous.
    gathered = np.empty((*column.shape[:-1], len(index)), column.dtype)
    for line in np.ndindex(column.shape[:-1]):
        column[line].take(index, out=gathered[line], mode="clip")
    return gathered


def scatter(column: Array, index: Rows, values: Array) -> None:
    """Write `values` to the given rows of a column."""
    if isinstance(index, Runs):
        for rows, part in index.pieces:
            column[..., rows] = values[..., part]
    else:
        column[..., index] = values


class Table:
    """Named columns with the row as the last axis, so that each component is one contiguous line.

    Rows stay packed: removing some moves the last ones into their places.
    """

    def __init__(self) -> None:
        self.count = 0
        self.version = 0
        """Changes whenever rows come, go or move."""
        self._capacity = 0
        self._columns: dict[str, Array] = {}
        self._defaults: dict[str, Array] = {}
        self._views: dict[str, Array] = {}

    def add_column(
        self, name: str, dtype: DTypeLike, shape: tuple[int, ...] = (), default: Any = 0
    ) -> None:
        self._defaults[name] = np.broadcast_to(np.asarray(default, dtype), shape)[..., None]
        self._columns[name] = self._allocate(name)
        self._views[name] = self._columns[name][..., : self.count]
        self._views[name][...] = self._defaults[name]

    def __getitem__(self, name: str) -> Array:
        return self._views[name]

    def __contains__(self, name: str) -> bool:
        return name in self._views

    def append(self, count: int, **values: Any) -> slice:
        """Add rows, with defaults in the columns not given."""
        rows = slice(self.count, self.count + count)
        if rows.stop > self._capacity:
            # An odd multiple of 16 keeps lines aligned, and off each other's cache sets.
            self._capacity = (max(rows.stop, self._capacity * 3 // 2) + 31) // 32 * 32 + 16
            for name, view in self._views.items():
                self._columns[name] = self._allocate(name)
                self._columns[name][..., : self.count] = view
        for name, column in self._columns.items():
            column[..., rows] = values.get(name, self._defaults[name])
        self._resize(rows.stop)
        return rows

    def remove(self, rows: Array) -> Array:
        """Remove rows, given in ascending order. Returns the places that other rows moved into."""
        remaining = self.count - len(rows)
        holes: Array = rows[rows < remaining]
        if len(rows):
            stays = np.ones(len(rows), bool)
            stays[rows[len(holes) :] - remaining] = False
            movers = remaining + np.flatnonzero(stays)
            for column in self._columns.values():
                column[..., holes] = column[..., movers]
                if column.dtype == object:
                    column[remaining : self.count] = None
            self._resize(remaining)
        return holes

    def reorder(self, order: Array) -> None:
        for view in self._views.values():
            view[...] = gather(view, order)
        self.version += 1

    def _allocate(self, name: str) -> Array:
        default = self._defaults[name]
        shape = (*default.shape[:-1], self._capacity)
        return np.empty(shape, default.dtype, order="F" if default.size > _WIDE else "C")

    def _resize(self, count: int) -> None:
        self.count = count
        self.version += 1
        self._views = {name: column[..., :count] for name, column in self._columns.items()}


class KeyedTable(Table):
    """A table whose rows are found by handle: a small number that stays the same as rows move."""

    def __init__(self) -> None:
        super().__init__()
        self.add_column("handle", np.intp)
        self._row_of = np.full(1, -1, np.intp)

    def rows(self, handles: Any) -> Array:
        """The row of each handle, or -1."""
        # The last entry is always -1, so clipping answers for handles never seen.
        rows: Array = self._row_of.take(handles, mode="clip")
        return rows

    def ensure(self, handles: Any) -> Array:
        """The row of each handle, adding rows for those that have none."""
        handles = np.asarray(handles, np.intp)
        missing = handles[self.rows(handles) < 0]
        if len(missing):
            if missing.max() + 1 >= len(self._row_of):
                extra = 2 * (missing.max() + 1) - len(self._row_of)
                self._row_of = np.concatenate([self._row_of, np.full(extra, -1, np.intp)])
            rows = self.append(len(missing), handle=missing)
            self._row_of[missing] = np.arange(rows.start, rows.stop)
        return self.rows(handles)

    def discard(self, handles: Any) -> None:
        """Remove the rows of those handles that have one."""
        if self.count and len(handles):
            rows = self.rows(handles)
            rows = np.sort(rows[rows >= 0])
            self._row_of[self["handle"][rows]] = -1
            moved = self.remove(rows)
            self._row_of[self["handle"][moved]] = moved

    def reorder(self, order: Array) -> None:
        super().reorder(order)
        self._row_of[self["handle"]] = np.arange(self.count)


class Link:
    """A column of handles in one table, resolved to rows of another and kept until either moves."""

    def __init__(self, source: Table, column: str, target: KeyedTable) -> None:
        self._source, self._column, self._target = source, column, target
        self._version = -1
        self._index: Rows = slice(0)

    def index(self) -> Rows:
        version = self._source.version + self._target.version
        if version != self._version:
            self._index, self._version = self._resolve(), version
        return self._index

    def _resolve(self) -> Rows:
        handles = self._source[self._column]
        # Tables that gain and lose the same entities stay in step, which is quick to confirm.
        if len(handles) and (first := int(self._target.rows(handles[0]))) >= 0:
            span = slice(first, first + len(handles))
            if np.array_equal(handles, self._target["handle"][span]):
                return span
        return as_rows(self._target.rows(handles))
