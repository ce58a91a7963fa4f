"""Columns of handles in one table, resolved to rows of another."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided

from engine.kernels.rows import Index, Rows, as_rows, scatter
from engine.motion.arrays import Array
from engine.storage.table import KeyedTable, Table

# A link from a table this long checks only the rows that have moved.
_LONG = 32768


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

    def view(self, column: Array) -> Array:
        """A (width, rows, regular) view. `[:, firsts]` holds the regular characters' values."""
        lines, step = np.atleast_2d(column), column.strides[-1]
        shape = len(lines), lines.shape[1] - self.regular + 1, self.regular
        return as_strided(lines, shape, (lines.strides[0], step, step))

    def write(self, column: Array, values: Array) -> None:
        """Write (width, slots, characters) values."""
        if self.regular:
            self.view(column)[:, self.firsts] = values[..., : self.regular]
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
            if 2 * regular <= rows.shape[1]:
                regular = 0
            self._grid = version, Grid(regular, rows[:, 0].copy(), rows[:, regular:])
        return self._grid[1]
