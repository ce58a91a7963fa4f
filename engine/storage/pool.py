"""The segments of many curves in one pair of arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.kernels.pools import Keys, Pool, ends_of
from engine.motion.arrays import Array
from engine.motion.forms import Form
from engine.motion.segments import Segments
from engine.storage.table import Table

_CURVES_PER_BATCH = 1024


class SegmentPool:
    """Holds each curve once, however many rows of `users` play it.

    Those rows name their curve by its `first` and `last` (sentinel) segments. Curves that no row
    names are dropped when the pool would otherwise grow.
    """

    def __init__(self, form: Form, users: Table, pack: Callable[[Sequence[Any]], Segments]) -> None:
        self.starts = np.empty(0)
        self.records = np.empty((0, 1 + form.size), np.float32)
        """The rate, then the coefficients."""
        self.keys: Keys | None = None
        self._users, self._pack = users, pack
        self._used = 0
        self._longest = 0
        self._first_of: dict[Any, int] = {}

    def add(self, curves: Sequence[Any], sizes: Sequence[int]) -> tuple[Array, Array]:
        """The first and last segment of each curve, given how many it has."""
        size_of = dict(zip(curves, sizes, strict=True))
        needed = sum([size for curve, size in size_of.items() if curve not in self._first_of])
        if self._used + needed > len(self.starts):
            self._make_room(sum(size_of.values()))
        new = [curve for curve in size_of if curve not in self._first_of]
        # In batches, so that the float64 working arrays stay small.
        for begin in range(0, len(new), _CURVES_PER_BATCH):
            batch = new[begin : begin + _CURVES_PER_BATCH]
            counts = np.array([size_of[curve] for curve in batch])
            firsts = self._store(self._pack(batch)) + np.cumsum(counts) - counts
            self._first_of.update(zip(batch, firsts.tolist(), strict=True))
            self._longest = max(self._longest, int(counts.max()))
        first = np.array([self._first_of[curve] for curve in curves])
        return first, first + np.array(sizes) - 1

    def add_packed(self, count: int, size: int, pack: Callable[[slice], Segments]) -> Array:
        """The first segment of each of `count` unshared curves with `size` segments each."""
        if self._used + count * size > len(self.starts):
            self._make_room(count * size)
        first = self._used + size * np.arange(count)
        for begin in range(0, count, _CURVES_PER_BATCH):
            self._store(pack(slice(begin, begin + _CURVES_PER_BATCH)))
        self._longest = max(self._longest, size)
        return first

    def add_keys(self, keys: Keys, size: int, rows: Array) -> Array:
        """The first segment of some curves of `keys`, the one set that is read in place."""
        self.keys, self._longest = keys, max(self._longest, size)
        return np.asarray(rows * size - len(keys.values))

    def arrays(self) -> Pool:
        return Pool(self.starts, self.records, self._longest, self.keys)

    def _store(self, segments: Segments) -> int:
        rows = slice(self._used, self._used + len(segments.starts))
        self.starts[rows] = segments.starts
        self.records[rows, 0] = segments.rates
        self.records[rows, 1 : 1 + segments.coefficients.shape[1]] = segments.coefficients
        self._used = rows.stop
        return int(rows.start)

    def _make_room(self, needed: int) -> None:
        users = self._users
        rows = np.flatnonzero(users["first"] >= 0)
        if len(rows) == users.count:
            self.keys = None
        first, where, inverse = np.unique(
            users["first"][rows], return_index=True, return_inverse=True
        )
        sizes = users["last"][rows[where]] - first + 1
        shifts = np.cumsum(sizes) - sizes - first
        kept = np.arange(sizes.sum()) - np.repeat(shifts, sizes)
        for column in ("first", "last", "segment"):
            if column in users:
                users[column][rows] += shifts[inverse]

        # Room in proportion to the users repays this pass over them all.
        capacity = (len(kept) + needed) * 3 // 2 + users.count - len(rows)
        starts = np.empty(capacity)
        records = np.empty((capacity, self.records.shape[1]), np.float32)
        if len(kept):
            self.starts.take(kept, out=starts[: len(kept)], mode="clip")
            self.records.take(kept, axis=0, out=records[: len(kept)], mode="clip")
        self.starts, self.records, self._used = starts, records, len(kept)
        self._longest = int((users["last"] - users["first"]).max(initial=-1)) + 1
        moved = dict(zip(first.tolist(), (first + shifts).tolist(), strict=True))
        self._first_of = {
            curve: moved[old] for curve, old in self._first_of.items() if old in moved
        }


class KeyPool(SegmentPool):
    """Each record also ends with its segment's end time, so that a refill misses the cache once."""

    def __init__(self, form: Form, users: Table, pack: Callable[[Sequence[Any]], Segments]) -> None:
        super().__init__(form, users, pack)
        # Two float32 columns hold a float64, after padding that keeps it aligned.
        self.records = np.empty((0, (form.size + 4) // 2 * 2), np.float32)

    def _store(self, segments: Segments) -> int:
        begin = super()._store(segments)
        ends_of(self.records[begin : self._used])[:] = np.append(segments.starts[1:], -np.inf)
        return begin
