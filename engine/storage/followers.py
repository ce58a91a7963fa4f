"""The entities that travel along splines."""

from collections.abc import Sequence

import numpy as np

from engine.components.path import SplinePath
from engine.motion.arclength import CELL_FORM
from engine.motion.segments import Segments
from engine.motion.spline import Spline, table_of
from engine.storage.clocks import Clocks
from engine.storage.nodes import Nodes
from engine.storage.pool import SegmentPool
from engine.storage.table import KeyedTable, Link, Table

BUCKETS_PER_CELL = 8


def _pack(splines: Sequence[Spline]) -> Segments:
    tables = [table_of(spline).cells for spline in splines]
    return Segments(*map(np.concatenate, zip(*tables, strict=True)))


class CellPool(SegmentPool):
    """Arc-length cells, with a guide that goes from a fraction of length almost to its cell.

    Cells are uneven, since corners and cusps need edges of their own. The guide cuts each spline
    into equal buckets and names the cell, counted from the spline's first, in which each begins.
    """

    def __init__(self, users: Table) -> None:
        super().__init__(CELL_FORM, users, _pack)
        self.guide = np.empty(0, np.int32)

    def _store(self, segments: Segments) -> int:
        begin = super()._store(segments)
        self._chart(begin, self._used)
        return begin

    def _make_room(self, needed: int) -> None:
        super()._make_room(needed)
        self.guide = np.empty(len(self.starts) * BUCKETS_PER_CELL, np.int32)
        self._chart(0, self._used)

    def _chart(self, begin: int, end: int) -> None:
        starts = self.starts[begin:end]
        sizes = np.diff(np.flatnonzero(starts == np.inf), prepend=-1)
        first = np.repeat(np.cumsum(sizes) - sizes, sizes)
        buckets = np.repeat(sizes, sizes) * BUCKETS_PER_CELL
        # A cell takes over from the bucket after the one that its start falls in.
        takeover = np.floor(np.clip(starts, -1, 2) * (buckets - 1)) + 1
        takeover = np.clip(takeover, 0, buckets).astype(np.intp) + first * BUCKETS_PER_CELL
        self.guide[begin * BUCKETS_PER_CELL : end * BUCKETS_PER_CELL] = np.repeat(
            np.arange(len(starts)) - first, np.diff(takeover, append=len(starts) * BUCKETS_PER_CELL)
        )


class Followers(KeyedTable):
    def __init__(self, clocks: Clocks, nodes: Nodes) -> None:
        super().__init__()
        self.add_column("first", np.intp)
        self.add_column("last", np.intp)
        self.add_column("duration", np.float64)
        self.add_column("last_bucket", np.float64)
        self.pool = CellPool(self)
        self.clocks = Link(self, "handle", clocks)
        self.targets = Link(self, "handle", nodes)

    def add(self, handles: Sequence[int], paths: Sequence[SplinePath]) -> None:
        splines = [path.spline for path in paths]
        sizes = [len(table_of(spline).cells.starts) for spline in splines]
        first, last = self.pool.add(splines, sizes)
        rows = self.ensure(handles)
        self["first"][rows], self["last"][rows] = first, last
        self["duration"][rows] = [path.duration for path in paths]
        self["last_bucket"][rows] = (last - first + 1) * BUCKETS_PER_CELL - 1
