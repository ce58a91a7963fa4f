"""Set the parameters of state machines, and pull their triggers."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from engine.components.state_machine import triggers_of
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.errors import EngineError, unknown
from engine.motion.arrays import Array, finite_array
from engine.storage.clocks import Clocks
from engine.storage.machine_runs import Runs
from engine.storage.machines import Machines


def set_parameters(pipeline: Pipeline, records: list[Record], given: Mapping[str, Any]) -> None:
    values = {name: _per_entity(name, value, len(records)) for name, value in given.items()}
    groups, machines = list(_grouped(pipeline, records)), pipeline.store[Machines]
    for runs, _, _ in groups:
        for name in values.keys() - (known := machines.machine_of[runs].parameters).keys():
            raise unknown("parameter", name, known)
    for runs, rows, places in groups:
        names = list(machines.machine_of[runs].parameters)
        readings = _readings(pipeline, runs, rows)
        segments, logged = runs.segments_at(rows, readings)
        parameters = segments["parameters"].copy()
        for name, each in values.items():
            parameters[:, names.index(name)] = each[places]
        # Games set the same values in every tick, which must cost nothing and forget nothing.
        if len(some := (parameters != segments["parameters"]).any(axis=1).nonzero()[0]):
            segments = runs.graph.restarted(segments[some], readings[some])
            segments["parameters"] = parameters[some]
            entries = runs.graph.settle(segments, None)
            _commit(pipeline, runs, rows[some], segments, logged[some])
            for moved, states in entries:
                machines.note_entries(runs, runs["handle"][rows[some[moved]]], states)


def trigger(pipeline: Pipeline, records: list[Record], name: str) -> None:
    groups, machines = list(_grouped(pipeline, records)), pipeline.store[Machines]
    for runs, _, _ in groups:
        if name not in (known := triggers_of(machines.machine_of[runs])):
            raise unknown("trigger", name, known)
    for runs, rows, _ in groups:
        readings = _readings(pipeline, runs, rows)
        segments, logged = runs.segments_at(rows, readings)
        segments = runs.graph.restarted(segments, readings)
        if entries := runs.graph.settle(segments, name):
            some = entries[0][0]
            _commit(pipeline, runs, rows[some], segments[some], logged[some])
        for moved, states in entries:
            machines.note_entries(runs, runs["handle"][rows[moved]], states)


def state_of(pipeline: Pipeline, record: Record) -> str:
    ((runs, rows, _),) = _grouped(pipeline, [record])
    (state,) = runs.graph.states_of(runs.segments_at(rows, _readings(pipeline, runs, rows))[0])
    return str(list(pipeline.store[Machines].machine_of[runs].states)[state])


def _per_entity(name: str, value: Any, count: int) -> Array:
    flags = (
        isinstance(value, bool | np.bool_ | list | np.ndarray) and np.asarray(value).dtype == bool
    )
    values = finite_array(np.asarray(value, float) if flags else value, f"parameter {name!r}")
    if values.shape not in ((), (count,)):
        raise EngineError(
            f"parameter {name!r} takes one number, or one for each of the {count} entities, not an "
            f"array of shape {values.shape}"
        )
    return np.broadcast_to(values, count)


def _grouped(pipeline: Pipeline, records: list[Record]) -> Iterator[tuple[Runs, Array, Array]]:
    """Each table of runs, with its rows and their places among `records`. A repeat counts once."""
    store = pipeline.store
    if store.registry.has_changes():
        pipeline.pack()
    known, groups = store[Machines].runs_of, defaultdict[Runs, dict[int, int]](dict)
    for place, record in enumerate(records):
        if record.handle not in known:
            raise EngineError(f"{store.registry.describe(record.entity)} has no StateMachine")
        groups[known[record.handle]][record.handle] = place
    for runs, places in groups.items():
        yield runs, runs.rows(list(places)), np.array(list(places.values()))


def _readings(pipeline: Pipeline, runs: Runs, rows: Array) -> Array:
    clocks = pipeline.store[Clocks]
    return clocks.readings(clocks.rows(runs["handle"][rows]), pipeline.store.time)


def _commit(pipeline: Pipeline, runs: Runs, rows: Array, segments: Array, places: Array) -> None:
    runs.commit(rows, segments, places)
    pipeline.store.revision += 1
    pipeline.invalidate()
