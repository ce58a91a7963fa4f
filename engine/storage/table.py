"""Growable columns of numbers, and links between them."""

from collections import deque
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike

from engine.ecs.records import Record
from engine.kernels.rows import Index, Rows, as_rows, gather, listed, scatter
from engine.motion.arrays import Array

# Beyond this many numbers per row, rows are few and long, and numpy should run along each.
_WIDE = 64
# A link to a long table checks only the rows that a few small changes have moved.
_MOVES_KEPT, _MOST_NOTED, _LONG = 4, 4096, 32768
_NO_ROWS = np.empty(0, np.intp)


class Table:
    """Named columns with the row as the last axis, so that each component is one contiguous line.

    Rows stay packed: removing some moves the last ones into their places.
    """

    def __init__(self) -> None:
        self.count = 0
        self.version = 0
        """Changes whenever rows come, go or move."""
        self._moves: deque[tuple[int, Array]] = deque(maxlen=_MOVES_KEPT)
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
        self._note_moves(np.arange(rows.start, rows.stop) if count <= _MOST_NOTED else None)
        return rows

    def remove(self, rows: Array, in_order: bool = False) -> Index:
        """Remove rows, given in ascending order. Returns the places that other rows moved into.

        To keep the rest `in_order`, all those after the first must move.
        """
        remaining = self.count - len(rows)
        if not len(rows):
            return rows
        holes: Index
        if in_order:
            stays = np.ones(self.count - rows[0], bool)
            stays[rows - rows[0]] = False
            holes, movers = slice(int(rows[0]), remaining), as_rows(rows[0] + stays.nonzero()[0])
        else:
            holes, stays = rows[rows < remaining], np.ones(len(rows), bool)
            stays[rows[len(holes) :] - remaining] = False
            movers = remaining + stays.nonzero()[0]
        for column in self._columns.values():
            column[..., holes] = gather(column, movers)
            if column.dtype == object:
                column[remaining : self.count] = None
        self._resize(remaining)
        self._note_moves(None if isinstance(holes, slice) or len(holes) > _MOST_NOTED else holes)
        return holes

    def reorder(self, order: Array) -> None:
        for view in self._views.values():
            view[...] = gather(view, order)
        self.version += 1

    def moved_since(self, version: int) -> Array | None:
        """The rows that have got other contents since a version; None if that is not known."""
        moves = [rows for then, rows in self._moves if then > version]
        if len(moves) != self.version - version:
            return None
        return np.concatenate([_NO_ROWS, *moves])

    def _note_moves(self, rows: Array | None) -> None:
        if rows is not None:
            self._moves.append((self.version, rows))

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
            if not len(rows):
                return
            self._row_of[self["handle"][rows]] = -1
            moved = self.remove(rows)
            self._row_of[self["handle"][moved]] = listed(moved)

    def keep(self, records: list[Record], belongs: list[bool]) -> list[Record]:
        """The records that belong in this table, after removing the others from it."""
        if all(belongs):
            return records
        self.discard([r.handle for r, inside in zip(records, belongs, strict=True) if not inside])
        return list(compress(records, belongs))

    def reorder(self, order: Array) -> None:
        super().reorder(order)
        self._row_of[self["handle"]] = np.arange(self.count)


class Link:
    """A column of handles in one table, resolved to rows of another and kept until either moves."""

    def __init__(self, source: Table, column: str, target: KeyedTable) -> None:
        self._source, self._column, self._target = source, column, target
        self._versions = -1, -1
        self._index: Rows = slice(0, 0)

    def index(self) -> Rows:
        if (versions := (self._source.version, self._target.version)) != self._versions:
            self._index, self._versions = self._resolve(), versions
        return self._index

    def rows(self) -> Array:
        """The same rows, as an array."""
        return self._target.rows(self._source[self._column])

    def _resolve(self) -> Rows:
        handles = self._source[self._column].ravel()
        # Tables that gain and lose the same entities stay in step, which is quick to confirm.
        if len(handles) and (first := int(self._target.rows(handles[0]))) >= 0:
            span = slice(first, first + len(handles))
            theirs, rows = self._target["handle"][span], self._doubtful(span)
            if len(theirs) == len(handles) and np.array_equal(handles[rows], theirs[rows]):
                return span
        return as_rows(self._target.rows(handles))

    def _doubtful(self, span: slice) -> Index:
        """The rows of the source that may not lie beside those in `span` of the target."""
        count, known = span.stop - span.start, self._index
        if count < _LONG or not isinstance(known, slice) or known.start != span.start:
            return slice(None)
        own = self._source.moved_since(self._versions[0])
        theirs = self._target.moved_since(self._versions[1])
        if own is None or theirs is None or self._source.count != count:
            return slice(None)
        rows = np.concatenate([own, theirs - span.start])
        return np.asarray(rows[(rows >= 0) & (rows < count)])


class Grid(NamedTuple):
    """The rows of some slots of each of many characters."""

    regular: int
    """How many characters, from the first on, lie in consecutive rows; 0 unless most do."""
    firsts: Array
    """(slots,): the rows of the first character."""
    others: Array
    """(slots, characters - regular): the rows of the rest."""

    def windows(self, column: Array) -> Array:
        """A (width, rows, regular) view. `[:, firsts]` holds the regular characters' values."""
        lines, step = np.atleast_2d(column), column.strides[-1]
        shape = len(lines), lines.shape[1] - self.regular + 1, self.regular
        return as_strided(lines, shape, (lines.strides[0], step, step))

    def write(self, column: Array, values: Array) -> None:
        """Write (width, slots, characters) values."""
        if self.regular:
            self.windows(column)[:, self.firsts] = values[..., : self.regular]
        if self.others.size:
            rest = values[..., self.regular :].reshape(len(values), -1)
            scatter(np.atleast_2d(column), self.others.ravel(), rest)


def _consecutive(rows: Array) -> int:
    """How many of the first columns count up by one, in every line."""
    breaks = (rows[:, 1:] - rows[:, :-1] != 1).any(axis=0).nonzero()[0]
    return int(breaks[0]) + 1 if len(breaks) else rows.shape[1]


class GridLink(Link):
    """A link from a (slots,) column of handles."""

    def __init__(self, source: Table, column: str, target: KeyedTable) -> None:
        super().__init__(source, column, target)
        self._grid: tuple[int, Grid] | None = None

    def grid(self) -> Grid:
        version = self._source.version + self._target.version
        if self._grid is None or self._grid[0] != version:
            rows = self.rows()
            regular = _consecutive(rows[:, : _consecutive(rows[:1])])
            regular *= 2 * regular > rows.shape[1]
            self._grid = version, Grid(regular, rows[:, 0].copy(), rows[:, regular:])
        return self._grid[1]
