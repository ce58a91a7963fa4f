"""Growable columns of numbers."""

from collections import deque
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from engine.ecs.records import Record
from engine.kernels.rows import Index, as_rows, gather, listed
from engine.motion.arrays import Array

# Beyond this many numbers per row, rows are few and long, and numpy should run along each.
_WIDE = 64
# A table remembers which rows its last few small changes moved, for the links to it.
_MOVES_KEPT, _MOST_NOTED = 4, 4096
_NO_ROWS = np.empty(0, np.intp)


class Table:
    """Named columns with the row as the last axis, so that each component is one contiguous line.

    Rows stay packed: removing some moves the last ones into their places, or closes up the rest.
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
