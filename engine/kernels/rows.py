"""The ways to point at rows of a column, whose last axis is the row, and to read and write them."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array

Index = slice | Array
"""Rows of a table. A slice, which costs no copy, wherever they are consecutive."""

BLOCK = 16384
"""Rows to work on at once, so that the working arrays stay in the processor's cache."""
SHARED_BLOCK = 50 * 1024
"""The same where threads share the work, since each numpy call then waits for the interpreter."""

SHORTEST_RUN = 256
"""A copy costs about as much to start as this many rows cost to gather one by one."""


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


def rows_of(column: Array, index: "Rows") -> Array:
    """Some rows of a column that may have been condensed."""
    return gather(column, index) if column.ndim else column


def as_index(rows: Array) -> Index:
    count = len(rows)
    if count and rows[-1] - rows[0] == count - 1 and (rows[1:] > rows[:-1]).all():
        return slice(int(rows[0]), int(rows[0]) + count)
    return rows


def listed(index: "Rows") -> Array:
    """The rows as a contiguous array."""
    if isinstance(index, slice):
        return np.arange(index.start, index.stop)
    if isinstance(index, Runs):
        return np.concatenate([listed(rows) for rows, _ in index.pieces])
    return np.ascontiguousarray(index)


class Runs(NamedTuple):
    """Rows that are consecutive in a few long stretches, each of which is one quick copy."""

    pieces: list[tuple[slice, slice]]
    """Where each stretch is in the table, and where it is in the list of rows."""
    total: int


Rows = Index | Runs


def edges_of(breaks: Array) -> Array:
    """Where each stretch of a list begins, given where neighbours part, and then its length."""
    return np.concatenate([[0], breaks.nonzero()[0] + 1, [len(breaks) + 1]])


def stretches(breaks: Array) -> list[slice] | None:
    """The stretches of a list, given where neighbours part; None if they are short."""
    total = len(breaks) + 1
    if np.count_nonzero(breaks) * SHORTEST_RUN > total:
        return None
    return [slice(begin, end) for begin, end in pairwise(edges_of(breaks).tolist())]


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
    if column.flags.c_contiguous:
        return column.take(index, axis=-1)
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
    elif isinstance(index, slice) or column.ndim == 1 or len(index) < 1024:
        column[..., index] = values
    else:
        for line in np.ndindex(column.shape[:-1]):
            column[line][index] = values[line]
