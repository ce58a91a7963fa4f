"""The entities that travel along splines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.components.path import SplinePath
from engine.motion.arclength import CELL_FORM
from engine.motion.arrays import Array
from engine.motion.forms import Form
from engine.motion.frames import FRAME_FORM, FrameTable
from engine.motion.lookup_table import lookup_table_of
from engine.motion.segments import Segments
from engine.motion.spline import Spline, table_of
from engine.storage.clocks import Clocks
from engine.storage.nodes import Nodes
from engine.storage.pool import SegmentPool
from engine.storage.table import Index, KeyedTable, Link, Table, as_index, condensed

BUCKETS_PER_CELL = 8
_CACHED_CELLS = 2048
# A ruler takes some 10 ms to make, which this many followers win back within a second.
_WORTH_A_RULER = 16_384


class Stretch(NamedTuple):
    rows: slice
    ruler: Array | None


def _cells(source: Spline | FrameTable) -> Segments:
    return source.cells if isinstance(source, FrameTable) else table_of(source).cells


def _pack(sources: Sequence[Spline | FrameTable]) -> Segments:
    tables = [_cells(source) for source in sources]
    return Segments(*map(np.concatenate, zip(*tables, strict=True)))


class CellPool(SegmentPool):
    """Arc-length cells, with a guide that goes from a fraction of length almost to its cell.

    Cells are uneven, since corners and cusps need edges of their own. The guide cuts each spline
    into equal buckets and names the cell in which each begins.
    """

    def __init__(self, form: Form, users: Table) -> None:
        super().__init__(form, users, _pack)
        self.guide = np.empty(0, np.intp)
        self.lines: Array | None = None
        """`records` transposed, while it is small enough for gathering by line to be quicker."""

    def _store(self, segments: Segments) -> int:
        begin = super()._store(segments)
        self._chart(begin, self._used)
        small = self._used <= _CACHED_CELLS
        self.lines = np.ascontiguousarray(self.records[: self._used].T) if small else None
        return begin

    def _make_room(self, needed: int) -> None:
        super()._make_room(needed)
        self.guide = np.empty(len(self.starts) * BUCKETS_PER_CELL, np.intp)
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
            np.arange(begin, end), np.diff(takeover, append=len(starts) * BUCKETS_PER_CELL)
        )


class CellReaders(KeyedTable):
    """Entities that each read one run of cells, and write what they find to their node."""

    def __init__(self, form: Form, nodes: Nodes) -> None:
        super().__init__()
        self.add_column("first", np.intp)
        self.add_column("last", np.intp)
        self.add_column("last_bucket", np.float64)
        self.form = form
        self.pool = CellPool(form, self)
        self.targets = Link(self, "handle", nodes)

    def attach(self, handles: Sequence[int], tables: Sequence[Spline | FrameTable]) -> Array:
        first, last = self.pool.add(tables, [len(_cells(table).starts) for table in tables])
        rows = self.ensure(handles)
        self["first"][rows], self["last"][rows] = first, last
        self["last_bucket"][rows] = (last - first + 1) * BUCKETS_PER_CELL - 1
        return rows


class Followers(CellReaders):
    def __init__(self, clocks: Clocks, nodes: Nodes) -> None:
        super().__init__(CELL_FORM, nodes)
        # Infinite for a follower whose distance a channel writes instead.
        self.add_column("duration", np.float64)
        self.add_column("distance", np.float64)
        self.add_column("length", np.float64)
        self.add_column("closed", bool)
        self.clocks = Link(self, "handle", clocks)
        self.oriented = CellReaders(FRAME_FORM, nodes)
        self.oriented_rows = Link(self.oriented, "handle", self)
        self.add_column("spline", object, default=None)
        self._stretches: list[Stretch] = []
        self._stretches_version = -1
        self._durations = self["duration"]
        self._rulers: dict[Spline, Array | None] = {}
        self._driven: Index | None = None
        self._driven_version = -1

    def add(self, handles: Sequence[int], paths: Sequence[SplinePath]) -> None:
        rows = self.attach(handles, [path.spline for path in paths])
        self["duration"][rows] = [p.duration if p.distance is None else np.inf for p in paths]
        self["spline"][rows] = [path.spline for path in paths]
        self["length"][rows] = [path.spline.length for path in paths]
        self["closed"][rows] = [path.spline.closed for path in paths]
        frames = {h: p._frames for h, p in zip(handles, paths, strict=True) if p._frames}
        if frames:
            self.oriented.attach(list(frames), list(frames.values()))

    def discard(self, handles: Any) -> None:
        super().discard(handles)
        self.oriented.discard(handles)

    def stretches(self) -> list[Stretch]:
        """All rows, in order, cut where a run of followers on one spline is worth a ruler."""
        if self._stretches_version != self.version:
            edges = np.append(np.flatnonzero(np.diff(self["first"], prepend=-1)), self.count)
            self._stretches, done, rulers = [], 0, {}
            for run in np.flatnonzero(np.diff(edges) >= _WORTH_A_RULER):
                begin, end = edges[run : run + 2].tolist()
                spline = self["spline"][begin]
                ruler = rulers[spline] = (
                    self._rulers[spline] if spline in self._rulers else lookup_table_of(spline)
                )
                self._stretches += [
                    Stretch(slice(done, begin), None),
                    Stretch(slice(begin, end), ruler),
                ]
                done = end
            self._stretches.append(Stretch(slice(done, self.count), None))
            self._durations = condensed(self["duration"])
            self._rulers, self._stretches_version = rulers, self.version
        return self._stretches

    def durations(self) -> Array:
        """The column of durations, condensed."""
        self.stretches()
        return self._durations

    def driven(self) -> Index | None:
        """The rows that follow a curve of distance, if there are any."""
        if self._driven_version != self.version:
            rows = np.flatnonzero(np.isinf(self["duration"]))
            self._driven = as_index(rows) if len(rows) else None
            self._driven_version = self.version
        return self._driven
