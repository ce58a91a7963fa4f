"""The entities that travel along splines."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import Priority
from engine.components.path import SplinePath
from engine.components.root_motion import RootMotion, walks_path
from engine.ecs.features import CLOCKED
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.kernels.paths import BUCKETS_PER_CELL
from engine.kernels.rows import Index, as_index, condensed
from engine.motion.arclength import CELL_FORM
from engine.motion.arrays import Array
from engine.motion.easing import Easing
from engine.motion.forms import Form
from engine.motion.frames import FRAME_FORM, FrameTable, frames_of
from engine.motion.lookup_table import LookupTable, lookup_table_of
from engine.motion.segments import Segments
from engine.motion.spline import Spline
from engine.storage.channels import Channels
from engine.storage.clocks import Clocks
from engine.storage.links import Link
from engine.storage.nodes import Nodes
from engine.storage.pool import SegmentPool
from engine.storage.table import KeyedTable, Table

_CACHED_CELLS = 2048
# A lookup table takes some 10 ms to make, which this many followers win back within a second.
_WORTH_A_TABLE = 16_384


class Plan(NamedTuple):
    stretches: list[tuple[slice, LookupTable | None]]
    """All rows, in order, cut where a run of followers on one spline is worth a lookup table."""
    durations: Array
    """1 for those that go `by_distance`, whose fractions stand in for their times."""
    by_distance: Index | None


def _cells(source: Spline | FrameTable) -> Segments:
    return source.cells if isinstance(source, FrameTable) else source.arc_length_table.cells


def _pack(sources: Sequence[Spline | FrameTable]) -> Segments:
    tables = [_cells(source) for source in sources]
    return Segments(*map(np.concatenate, zip(*tables, strict=True)))


def _is_new(record: Record) -> bool:
    return record.replaced(SplinePath) or record.replaced(RootMotion)


def _frames(record: Record) -> FrameTable | None:
    """A character that walks its path faces along it, upright, even without `orient`."""
    path: SplinePath = record.parts[SplinePath]
    if path.frames is None and walks_path(record.parts):
        return frames_of(path.spline, np.array([0.0, 1.0, 0.0]), path.forward, 0.0)
    return path.frames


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
        self._fill_guide(begin, self._used)
        small = self._used <= _CACHED_CELLS
        self.lines = np.ascontiguousarray(self.records[: self._used].T) if small else None
        return begin

    def _make_room(self, needed: int) -> None:
        super()._make_room(needed)
        self.guide = np.empty(len(self.starts) * BUCKETS_PER_CELL, np.intp)
        self._fill_guide(0, self._used)

    def _fill_guide(self, begin: int, end: int) -> None:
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

    def cells(self, rows: slice) -> tuple[Any, ...]:
        """The form, the cells and the splines of some rows, as `paths.look_up` takes them."""
        splines = self["first"][rows], self["last"][rows], self["last_bucket"][rows]
        return self.form, (self.pool.arrays(), self.pool.guide, self.pool.lines), splines


class Followers(CellReaders):
    """Each has a `duration`, or if that is infinite a `distance` that a channel writes."""

    def __init__(self, store: Store) -> None:
        self._clocks, self._channels, nodes = store[Clocks], store[Channels], store[Nodes]
        super().__init__(CELL_FORM, nodes)
        for name in ("duration", "distance", "length"):
            self.add_column(name, np.float64)
        self.add_column("closed", bool)
        self.add_column("spline", object, default=None)
        self.clocks = Link(self, "handle", self._clocks)
        self.oriented = CellReaders(FRAME_FORM, nodes)
        self.oriented_rows = Link(self.oriented, "handle", self)
        self._plan, self._plan_version = Plan([], self["duration"], None), -1
        self._tables: dict[Spline, LookupTable | None] = {}

    def pack(self, records: list[Record]) -> None:
        gone = [r.handle for r in records if SplinePath in r.packed and _is_new(r)]
        self.discard(gone)
        self._channels.unbind(Priority.PATH, "clock", gone)
        travelling = [record for record in records if SplinePath in record.parts]
        if eased := [record for record in travelling if Easing in record.parts]:
            self._clocks["path_only"][self._clocks.rows([record.handle for record in eased])] = [
                len(CLOCKED.intersection(r.parts)) == 1 and r.parts[SplinePath].distance is None
                for r in eased
            ]
        if new := [record for record in travelling if _is_new(record)]:
            self._add(new)

    def _add(self, records: Sequence[Record]) -> None:
        handles, paths = [r.handle for r in records], [r.parts[SplinePath] for r in records]
        rows = self.attach(handles, [path.spline for path in paths])
        self["duration"][rows] = [p.duration if p.distance is None else np.inf for p in paths]
        self["spline"][rows] = [path.spline for path in paths]
        self["length"][rows] = [path.spline.length for path in paths]
        self["closed"][rows] = [path.spline.closed for path in paths]
        if frames := {r.handle: found for r in records if (found := _frames(r))}:
            self.oriented.attach(list(frames), list(frames.values()))
        for handle, path in zip(handles, paths, strict=True):
            if path.distance is not None:
                self._channels.bind_column(
                    Priority.PATH, self, "distance", handle, path.distance, handle
                )
        self._channels.flush()

    def discard(self, handles: Any) -> None:
        super().discard(handles)
        self.oriented.discard(handles)

    def plan(self) -> Plan:
        if self._plan_version != self.version:
            edges = np.append(np.flatnonzero(np.diff(self["first"], prepend=-1)), self.count)
            stretches, done, tables = [], 0, {}
            for run in np.flatnonzero(np.diff(edges) >= _WORTH_A_TABLE):
                begin, end = edges[run : run + 2].tolist()
                spline = self["spline"][begin]
                known = spline in self._tables
                tables[spline] = self._tables[spline] if known else lookup_table_of(spline)
                stretches += [(slice(done, begin), None), (slice(begin, end), tables[spline])]
                done = end
            stretches.append((slice(done, self.count), None))
            keyed = np.flatnonzero(np.isinf(self["duration"]))
            by_distance = as_index(keyed) if len(keyed) else None
            durations = self["duration"].copy()
            durations[keyed] = 1
            stretches = [each for each in stretches if each[0].stop > each[0].start]
            self._plan = Plan(stretches, condensed(durations), by_distance)
            self._tables, self._plan_version = tables, self.version
        return self._plan
