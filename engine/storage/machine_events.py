"""The states that a step of time enters, and the markers and ends of clips that it crosses."""

from collections.abc import Container, Iterator
from typing import Any

import numpy as np

from engine.ecs.store import Store
from engine.kernels import events
from engine.kernels.events import SLACK
from engine.motion.arrays import Array
from engine.storage.clocks import Clocks
from engine.storage.machine_runs import Runs
from engine.storage.machines import Machines

Found = tuple[Any, ...]
"""As `Events` lists them: time, entity, three numbers that order it, kind and name."""
_OF_CLIPS = ("marker", "loop", "finish")


def machine_events(
    store: Store, start: float, end: float, kinds: Container[str], sought: bool
) -> list[Found]:
    """Call it once for each step. The states that edits have entered fire at its start."""
    machines, clocks, found = store[Machines], store[Clocks], []
    entries, machines.entries = machines.entries, []
    for order, (handles, names) in enumerate(entries if "enter" in kinds else ()):
        pairs = zip(clocks["entity"][clocks.rows(handles)].tolist(), names.tolist(), strict=True)
        found += [(start, entity, -1, 0, order, "enter", name) for entity, name in pairs]
    for runs, machine in machines.machine_of.items():
        marked = "marker" in kinds and any(clip.markers for clip in runs.graph.clips)
        if marked or "enter" in kinds or "loop" in kinds or "finish" in kinds:
            own = [handles for handles, _ in entries]
            fresh = np.isin(runs["handle"], np.concatenate([[], *own])) | sought
            found += _crossed(runs, list(machine.states), clocks, (start, end), kinds, fresh)
    return found


def _crossed(
    runs: Runs,
    names: list[str],
    clocks: Clocks,
    step: tuple[float, float],
    kinds: Container[str],
    fresh: Array,
) -> Iterator[Found]:
    own = runs.clocks.rows()
    before, after = (clocks.readings(own, time) for time in step)
    speeds, entities = clocks["speed"][own], clocks["entity"][own]
    slack = SLACK * np.abs(speeds)
    low, high = np.minimum(before, after), np.maximum(before, after) + slack
    for wave, (rows, segments, ends, entries) in enumerate(runs.between(low, high)):
        moving = speeds[rows] != 0
        rates = 1 / np.where(moving, speeds[rows], 1)
        begins, ends = (step[0] + (x - before[rows]) * rates for x in (segments["begin"], ends))
        for order, (some, states) in enumerate(entries if "enter" in kinds else ()):
            ahead = segments["begin"][some] > (before + slack)[rows[some]]
            columns = begins[some], entities[rows[some]], states
            for time, entity, state in zip(*(x[ahead].tolist() for x in columns), strict=True):
                yield time, entity, wave, -np.inf, order, "enter", names[state]
        if any(kind in kinds for kind in _OF_CLIPS):
            timing = begins, ends, speeds[rows], fresh[rows] | (wave > 0)
            for time, owner, *rest in _of_clips(runs, segments, timing, step, kinds):
                yield time, int(entities[rows[owner]]), wave, *rest


def _of_clips(
    runs: Runs,
    segments: Array,
    timing: tuple[Array, ...],
    times: tuple[float, float],
    kinds: Container[str],
) -> Iterator[Found]:
    """Each clip is taken as a clock whose cycles last 1, and counts only within its segment."""
    graph = runs.graph
    playing = graph.playing(segments)
    begins, ends, speeds, fresh = (each[playing.owners] for each in timing)
    new = (
        fresh
        & (segments["entered"][playing.owners])
        & (playing.slots == segments["current"][playing.owners])
    )
    motion, ones = playing.motion, np.ones(len(new))
    cycles = (
        motion["phase"],
        motion["rate"] * speeds,
        ones,
        ones,
        motion["first"],
        motion["last"] - 1,
    )
    step = events.TimeStep(*times, begins, *cycles, new)

    def within(kind: str, crossed: events.Crossings, orders: Any, names: Any) -> Iterator[Found]:
        rows, way = crossed.rows, np.sign(speeds[crossed.rows])
        since, left = way * (crossed.times - begins[rows]), way * (ends[rows] - crossed.times)
        kept = (since > np.where(new[rows] & (kind == "marker"), -SLACK, SLACK)) & (left >= -SLACK)
        columns = np.broadcast_arrays(
            crossed.times, playing.owners[rows], crossed.places, orders, names
        )
        for time, owner, place, order, name in zip(
            *(x[kept].tolist() for x in columns), strict=True
        ):
            yield time, owner, place, order, kind, name

    clip_names = np.array([clip.name for clip in graph.clips], object)[playing.clips]
    if "loop" in kinds:
        crossed = events.loops(step)
        yield from within("loop", crossed, 0, clip_names[crossed.rows])
    if "finish" in kinds:
        crossed = events.finishes(step, ones)
        yield from within("finish", crossed, 0, clip_names[crossed.rows])
    for number, clip in enumerate(graph.clips if "marker" in kinds else ()):
        rows = np.flatnonzero(playing.clips == number)
        for order, (time, name) in enumerate(clip.markers if len(rows) else ()):
            places = np.full(len(rows), time / (clip.duration or 1))
            for _, ways, crossed in events.markers(step, rows, places, motion["mirrored"][rows]):
                yield from within("marker", crossed, order * ways, name)
