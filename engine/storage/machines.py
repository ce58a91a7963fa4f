"""Every StateMachine, made into a Graph for the asset that it is on."""

from collections import defaultdict
from functools import partial

import numpy as np

from engine.animation.state_machine import ANY, FINISH, Edge, Graph, State
from engine.components.blend import Layer, clips_of
from engine.components.instance import placed_asset
from engine.components.root_motion import extraction_of
from engine.components.state_machine import ANY_STATE, COMPARISONS, StateMachine, key_of
from engine.ecs.records import Parts, Record
from engine.ecs.store import Store
from engine.kernels.selection import Selection
from engine.motion.arrays import Array
from engine.motion.blend_space import BlendSpace
from engine.motion.easing import Easing
from engine.storage.clocks import Clocks
from engine.storage.layer_clips import played_clip
from engine.storage.machine_runs import Runs


class Machines:
    """A table of `Runs` for the characters that have the same machine on the same asset."""

    def __init__(self, store: Store) -> None:
        self.runs: dict[object, Runs] = {}
        self.runs_of: dict[int, Runs] = {}
        """By handle."""
        self.machine_of: dict[Runs, StateMachine] = {}
        self.entries: list[tuple[Array, Array]] = []
        """The handles of those that edits have moved since the last tick, and their new states."""
        self.left: dict[int, Array] = {}
        """By handle, the root motion of those that have left their runs in this round."""
        self._store, self._clocks = store, store[Clocks]
        self._lines: dict[int, tuple[float, float, float]] = {}

    def pack(self, records: list[Record]) -> None:
        new: dict[Runs, list[int]] = defaultdict(list)
        self.left = {}
        for record in records:
            handle, parts, old = record.handle, record.parts, self.runs_of.get(record.handle)
            if not record.edited or (old is None and StateMachine not in parts):
                continue
            runs = self._runs_for(parts) if StateMachine in parts else None
            afresh = record.replaced(StateMachine)
            if old is not None and (afresh or runs is not old):
                log = self._leave(handle, old)
                if afresh:
                    self._forget_entries([handle])
                elif runs is not None:
                    runs.replay(handle, runs.graph.retimed(log, old.graph))
            if runs is not None:
                self.runs_of[handle], self._lines[handle] = runs, self._clocks.line(handle)
                if afresh:
                    new[runs].append(handle)
                if Easing in parts and (afresh or record.replaced(Easing)):
                    self._store.warn_about(record, "Easing", "does not ease its states")
        for runs, handles in new.items():
            segment, entries = runs.graph.started()
            runs.start(handles, segment)
            for _, state in entries:
                self.note_entries(runs, np.array(handles), state.repeat(len(handles)))
        self._drop_empty_runs()

    def note_entries(self, runs: Runs, handles: Array, states: Array) -> None:
        self.entries.append((handles, np.array(list(self.machine_of[runs].states))[states]))

    def _forget_entries(self, handles: Array | list[int]) -> None:
        kept = ((own, names, ~np.isin(own, handles)) for own, names in self.entries)
        self.entries = [(own[some], names[some]) for own, names, some in kept if some.any()]

    def _runs_for(self, parts: Parts) -> Runs:
        asset = placed_asset(parts)
        key = key_of(parts[StateMachine]), asset, extraction_of(parts)
        if key not in self.runs:
            self.runs[key] = Runs(graph_of(parts, self._store.selection), self._clocks)
            self.machine_of[self.runs[key]] = parts[StateMachine]
        return self.runs[key]

    def _leave(self, handle: int, runs: Runs) -> Array:
        """Gives its log."""
        base, anchor, speed = self._lines.pop(handle)
        (self.left[handle],) = runs.placements(
            [handle], [base + (self._store.time - anchor) * speed]
        )
        row = runs.rows(handle)
        log: Array = runs["log"][: runs["length"][row], row].copy()
        runs.discard([handle])
        del self.runs_of[handle]
        return log

    def _drop_empty_runs(self) -> None:
        for key in [key for key, runs in self.runs.items() if not runs.count]:
            del self.machine_of[self.runs.pop(key)]

    def discard(self, handles: Array) -> None:
        if self.runs:
            for runs in self.runs.values():
                runs.discard(handles)
            for handle in self.runs_of.keys() & set(handles.tolist()):
                del self.runs_of[handle], self._lines[handle]
            self._drop_empty_runs()
            self._forget_entries(handles)


def graph_of(parts: Parts, selection: Selection) -> Graph:
    machine = parts[StateMachine]
    numbers = {name: number for number, name in enumerate(machine.states)} | {ANY_STATE: ANY}
    parameters = list(machine.parameters)
    edges = [
        Edge(
            numbers[each.source],
            numbers[each.target],
            each.fade,
            None if each.tests else each.when,
            tuple((parameters.index(n), COMPARISONS[sign], value) for n, sign, value in each.tests),
        )
        for each in machine.transitions
    ]
    finishing = {each.source for each in machine.transitions if each.when == FINISH}
    for each in machine.transitions:
        if each.when == FINISH and each.source == ANY_STATE:
            finishing |= machine.states.keys() - {each.target}
    states = [
        _state(layer, parts, parameters, "clamp" if name in finishing else "loop")
        for name, layer in machine.states.items()
    ]
    moves = extraction_of(parts) is not None
    return Graph(states, edges, list(machine.parameters.values()), moves, selection)


def _state(layer: Layer, parts: Parts, parameters: list[str], wrap: str) -> State:
    clips = tuple(played_clip(layer, n, clip, parts) for n, clip in enumerate(clips_of(layer)))
    space = at = None
    if layer.at is not None:
        space = BlendSpace([position for position, _ in layer.clip])
        at = partial(_points, layer.at, parameters)
    return State(clips, space, at, layer.speed, layer.offset, layer.wrap or wrap)


def _points(at: object, parameters: list[str], values: Array) -> Array:
    if isinstance(at, tuple):
        return np.column_stack([_points(each, parameters, values) for each in at])
    return values[:, parameters.index(at)] if isinstance(at, str) else np.full(len(values), at)
