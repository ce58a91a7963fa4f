"""The order of the systems, and which of their results are still valid."""

import contextlib
from collections.abc import Callable, Iterator
from collections.abc import Set as AbstractSet
from time import perf_counter
from typing import Any

import esper
import numpy as np

from engine.collector import paused_collector
from engine.ecs.features import FEATURES, STAGES
from engine.ecs.store import Store
from engine.errors import EngineError, warn
from engine.kernels.rows import scatter

_NO_MOTION = frozenset({"time", "clocks", "bindings"})


class System(esper.Processor):
    """One step of evaluation. It takes the tables that it needs from the store when it is made.

    `run` may be called again at the same time, and must then give the same result. It is called
    only if something that the system reads or writes has changed since it last was.
    """

    stage: str
    reads: AbstractSet[str] = frozenset({"clocks"})
    """Names of attributes, or "time", "clocks" or "world"."""
    writes: AbstractSet[str] = frozenset()
    """Likewise; or "bindings", if it may have entities packed again. Where this depends on the
    scene, `run` sets it to what it wrote."""
    pipeline: "Pipeline"

    def __init__(self, store: Store) -> None:
        self.store = store

    def run(self) -> None:
        raise NotImplementedError

    def process(self, *args: Any, **kwargs: Any) -> None:
        self.pipeline.evaluate(self)


class Pipeline:
    """Any edit makes every system stale, and whoever reads next has them run again."""

    def __init__(self, store: Store) -> None:
        self.store = store
        if any(isinstance(each, System) for each in store.world.processors):
            raise EngineError(f"esper world {store.world.name!r} already has a scene")
        kinds: list[Any] = list(dict.fromkeys(each.system for each in FEATURES if each.system))
        for feature in FEATURES:
            if feature.table is not None:
                store[feature.table]
        self.systems: list[System] = [
            kind(store) for stage in STAGES for kind in kinds if kind.stage == stage
        ]
        self._counts = {system: number for number, system in enumerate(self.systems, 1)}
        self._valid = 0
        self._left: list[float] = []
        """The times to come back to from the visits under way."""
        for system in self.systems:
            system.pipeline = self
            store.world.add_processor(system, STAGES[system.stage])
        self._inputs = {name for system in self.systems for name in system.reads}

    def evaluate(self, last: System | None = None) -> None:
        """Run whichever systems are out of date, up to `last` or to the end."""
        store, systems = self.store, self.systems
        if store.registry.has_changes():
            self.pack()
        count, changed = len(systems) if last is None else self._counts[last], store.changed
        while self._valid < count:
            system = systems[self._valid]
            if not (changed.isdisjoint(system.reads) and changed.isdisjoint(system.writes)):
                try:
                    system.run()
                except BaseException:
                    self.invalidate()
                    raise
                changed |= system.writes
                if "bindings" in system.writes and store.registry.pending:
                    # Binding what another time needs is no edit.
                    edits = store.edits
                    self.pack()
                    store.edits = edits
                    continue
            self._valid += 1
        if changed and self._valid == len(systems):
            if store.selection.undecided and not changed <= _NO_MOTION:
                store.selection.count_tick(len(store.registry.records))
            changed.clear()

    def evaluate_before(self, stage: str) -> None:
        """Leave the tables as that stage finds them, until the next evaluation."""
        first = next(number for number, each in enumerate(self.systems) if each.stage == stage)
        self._expire()
        self.evaluate(self.systems[first - 1])

    def timed_tick(self, dt: float) -> dict[str, float]:
        """Tick, and give each processor's seconds. esper's own counts in whole milliseconds."""
        world, seconds = self.store.world, {}
        with world:
            world.clear_dead()
            for processor in list(world.processors):
                began = perf_counter()
                processor.process(dt)
                seconds[type(processor).__name__] = perf_counter() - began
        return seconds

    def invalidate(self) -> None:
        """Note an edit, which makes every system stale."""
        self.store.edits += 1
        self._expire()

    def _expire(self) -> None:
        """Make every system stale, and take back what was written for one evaluation alone."""
        store, self._valid = self.store, 0
        store.changed.add("time")
        while store.writes:
            _, attribute, column, rows, previous = store.writes.pop()
            scatter(column, rows, previous)
            store.changed.add(attribute)

    def pack(self) -> None:
        """Bring the tables up to date with the components, for all changed entities at once."""
        store, registry = self.store, self.store.registry
        registry.reconcile()
        while registry.pending or registry.handles.retired:
            self.invalidate()
            store.changed |= self._inputs
            store.revision += 1
            with paused_collector():
                self._pack_once()
        while store.warnings:
            warn(store.warnings.pop(0))

    def _pack_once(self) -> None:
        registry, tables = self.store.registry, list(self.store.tables.values())
        while retired := registry.handles.retired:
            registry.handles.retired, handles = [], np.array(retired, np.intp)
            for table in reversed(tables):
                table.discard(handles)
            registry.handles.free += retired
            registry.deleted.clear()
        records, registry.pending = list(registry.pending.values()), {}
        instant = self.store.instant
        for record in records:
            if record.edited and record.instant != instant:
                record.instant, record.before = instant, record.packed
        for table in tables:
            table.pack(records)
        for record in records:
            record.packed, record.edited, record.assigned = record.parts, False, False
            record.rebind &= record.entity in registry.pending

    def move(self, time: float, advancing: bool = False) -> None:
        """Set scene time. Changes made until now happened at the old time."""
        store = self.store
        if store.registry.has_changes():
            self.pack()
        store.time_changes += time != store.time
        store.time, store.advancing = time, advancing
        self._expire()

    @contextlib.contextmanager
    def visiting(self) -> Iterator[Callable[[float], None]]:
        """Gives a function that evaluates the scene at any time. The present comes back after."""
        self.evaluate()
        self._left.append(self.store.time)
        self.store.advancing = False
        try:
            yield self.visit
        finally:
            try:
                self.visit(self._left[-1])
            finally:
                self._left.pop()

    @contextlib.contextmanager
    def looking_back(self, system: System) -> Iterator[Callable[[float], None]]:
        """The same for a system that is running. Only those before it are evaluated."""
        store, last = self.store, self.systems[self._counts[system] - 2]
        self._left.append(store.time)
        advancing, store.advancing, store.looking_back = store.advancing, False, True
        try:
            yield lambda time: self.visit(time, last)
        finally:
            store.looking_back = False
            try:
                self.visit(self._left[-1], last)
            finally:
                self._left.pop()
                store.advancing = advancing

    def visit(self, time: float, last: System | None = None) -> None:
        """Only for use inside `visiting`."""
        store, present = self.store, self._left[0]
        if store.registry.has_changes():
            store.time = present  # An edit belongs to the present.
            self.pack()
        store.time = float(time)
        self._expire()
        self.evaluate(last)
