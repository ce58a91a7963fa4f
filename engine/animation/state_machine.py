"""A state machine as arrays, and its steps for any number of characters at once.

A character's life is a series of *segments*, each of which says what it plays from the reading
`begin` on. An edit begins one, and so does the end of a fade or of a clip. Within a segment, phases
and weights are linear, so every pose is a function of time.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.clip import Clip
from engine.animation.root_motion import pooled
from engine.kernels.selection import Selection
from engine.kernels.states import ActiveClips, slopes_of
from engine.motion.arrays import Array
from engine.motion.blend_space import BlendSpace

ANY = -1
FINISH = "finish"
_SLOTS = 6
"""How many states can show at once, as fades interrupt one another."""
_JUST = 1e-9

Entries = list[tuple[Array, Array]]
"""In order: some places among the segments, and the state that each has entered."""


class State(NamedTuple):
    clips: tuple[Clip, ...]
    space: BlendSpace | None
    at: Callable[[Array], Array] | None
    """From (n, parameters) values, the points in `space`."""
    speed: float
    offset: float
    wrap: str


class Edge(NamedTuple):
    """A transition."""

    source: int
    target: int
    fade: float
    trigger: str | None
    tests: tuple[tuple[int, np.ufunc, float], ...]


class Graph:
    def __init__(
        self,
        states: Sequence[State],
        edges: Sequence[Edge],
        defaults: Sequence[float],
        moves: bool,
        selection: Selection,
    ) -> None:
        """`moves` says whether root motion is added up."""
        self._states, self._edges, self._defaults = states, edges, defaults
        self._selection = selection
        self.clips = list(dict.fromkeys(clip for state in states for clip in state.clips))
        self.durations = np.array([clip.duration for clip in self.clips])
        self.paths = pooled(self.clips) if moves else None
        self._members = np.zeros((len(states), max(len(x.clips) for x in states)), np.intp)
        for row, state in zip(self._members, states, strict=True):
            row[: len(state.clips)] = [self.clips.index(clip) for clip in state.clips]
        self.cycles = np.where(self.durations > 0, self.durations, 1)[self._members]
        """(states, members): the seconds that each clip of each state takes."""
        self._speeds, self._offsets = np.array([(x.speed, x.offset) for x in states]).T
        self._loops = np.array([state.wrap != "clamp" for state in states])
        self._mirrored = np.array([state.wrap == "pingpong" for state in states])
        numbers = np.arange(len(states))
        self._finishes = self._chosen(numbers, np.empty((len(states), 0)), FINISH) >= 0
        self.finishes = bool(self._finishes.any())
        self.segment = np.dtype(
            [
                *((name, float) for name in ("begin", "fade_end", "finish", "until")),
                *(("current", np.intp), ("entered", bool), ("state", np.intp, _SLOTS)),
                *((name, float, _SLOTS) for name in ("phase", "rate", "weight")),
                ("shares", float, (_SLOTS, self._members.shape[1])),
                *(("parameters", float, (len(defaults),)), ("placement", float, 4)),
            ],
            align=True,  # numpy is slow on unaligned fields.
        )

    def started(self) -> tuple[Array, Entries]:
        """One segment, in the first state at the reading 0."""
        segments, zero = np.zeros(1, self.segment), np.zeros(1, np.intp)
        segments["parameters"] = self._defaults
        self._enter(segments, zero, zero, np.zeros(1))
        return segments, [(zero, zero), *self.settle(segments, None)]

    def states_of(self, segments: Array) -> Array:
        return np.asarray(segments["state"][np.arange(len(segments)), segments["current"]])

    def restarted(self, segments: Array, readings: Array) -> Array:
        """New segments that go on from these at later readings."""
        new, elapsed = segments.copy(), readings - segments["begin"]
        if self.paths is not None:
            new["placement"] = self.placements(segments, self.playing(segments), readings)
        new["phase"] += segments["rate"] * elapsed[:, None]
        new["weight"] += slopes_of(segments) * np.maximum(elapsed, 0)[:, None]
        faded = readings >= segments["fade_end"]
        new["weight"][faded] = np.eye(_SLOTS)[segments["current"][faded]]
        new["begin"], new["entered"] = readings, False
        return new

    def retimed(self, segments: Array, old: "Graph") -> Array:
        """Segments of a graph whose clips had other durations, at the same seconds into these."""
        new = segments.copy()
        before, after = ((new["shares"] * x.cycles[new["state"]]).sum(-1) for x in (old, self))
        for name in ("phase", "rate"):
            new[name] *= np.divide(before, after, out=np.ones(after.shape), where=after > 0)
        self._time(new)
        return new

    def following(self, segments: Array) -> tuple[Array, Entries]:
        """Those that begin when these run out by themselves."""
        new = self.restarted(segments, segments["until"])
        finished = segments["finish"] <= segments["until"]
        self._time(new)
        if not finished.any():
            return new, []
        rows = np.flatnonzero(finished)
        some = new[rows]
        entries = self.settle(some, FINISH)
        new[rows] = some
        return new, [(rows[places], states) for places, states in entries]

    def settle(self, segments: Array, trigger: str | None) -> Entries:
        """Take the trigger's transitions, then those whose tests hold. It changes `segments`."""
        entries: Entries = []
        rows, entered = np.arange(len(segments)), np.zeros((len(segments), len(self._states)), bool)
        states = self.states_of(segments)
        while len(rows):
            chosen = self._chosen(states[rows], segments["parameters"][rows], trigger)
            rows, chosen, trigger = rows[chosen >= 0], chosen[chosen >= 0], None
            targets = np.array([edge.target for edge in self._edges], np.intp)[chosen]
            # Tests that lead round in a circle stop where they would repeat.
            fresh = ~entered[rows, targets]
            if len(rows := rows[fresh]):
                fades = np.array([edge.fade for edge in self._edges])[chosen[fresh]]
                states[rows], entered[rows, targets[fresh]] = targets[fresh], True
                self._enter(segments, rows, targets[fresh], fades)
                entries.append((rows, targets[fresh]))
        self._weigh(segments)
        self._time(segments)
        return entries

    def playing(self, segments: Array) -> ActiveClips:
        active_clips = self._selection.kernels.active_clips
        return active_clips(segments, self._members, self._loops, self._mirrored)

    def placements(self, segments: Array, playing: ActiveClips, readings: Array) -> Array:
        assert self.paths is not None
        elapsed = (readings - segments["begin"])[playing.owners]
        return self._selection.kernels.carry(
            self.paths,
            playing.motion,
            playing.clips,
            elapsed,
            playing.starts,
            segments["placement"],
        )

    def _chosen(self, states: Array, parameters: Array, trigger: str | None) -> Array:
        """The first transition that each takes, or -1. Without a trigger, tests decide."""
        chosen, named = np.full((2, len(states)), -1)
        for number, edge in reversed(list(enumerate(self._edges))):
            if edge.trigger == trigger:
                takes = (states == edge.source) | (edge.source == ANY)
                if edge.source == ANY and trigger == FINISH:
                    takes = states != edge.target
                for parameter, compare, value in edge.tests:
                    takes &= compare(parameters[:, parameter], value)
                chosen[takes] = number
                if edge.source == ANY and trigger is None:
                    # While its test holds, its target stays, and later ones from any state wait.
                    stays = takes & (states == edge.target)
                    chosen[stays] = named[stays]
                elif edge.source != ANY:
                    named[takes] = number
        return np.asarray(chosen)

    def _enter(self, segments: Array, rows: Array, states: Array, fades: Array) -> None:
        some, each = segments[rows], np.arange(len(rows))
        weights, slots = some["weight"], some["weight"].argmin(axis=1)
        # With no slot free, a looping state that still shows goes on. Else the faintest is dropped.
        alike = np.where(some["state"] == states[:, None], weights, 0)
        resumes = (weights[each, slots] > 0) & alike.any(axis=1) & self._loops[states]
        slots = np.where(resumes, alike.argmax(axis=1), slots)
        weights[each, slots] *= resumes
        weights[fades == 0] = np.eye(_SLOTS)[slots[fades == 0]]
        weights /= weights.sum(axis=1, keepdims=True)
        some["state"][each, slots], some["current"], some["entered"] = states, slots, True
        some["fade_end"] = some["begin"] + fades
        self._weigh(some)
        phases = self._offsets[states] / (some["shares"][each, slots] * self.cycles[states]).sum(1)
        some["phase"][each, slots] = np.where(resumes, some["phase"][each, slots], phases)
        segments[rows] = some

    def _weigh(self, segments: Array) -> None:
        """Set the shares of the present state's clips, which have one phase at their blended pace.

        A state that is fading out keeps its own, or it would snap to what made it leave.
        """
        states, shares = self.states_of(segments), np.zeros((len(segments), self.cycles.shape[1]))
        shares[:, 0] = 1
        for number, state in enumerate(self._states):
            if state.space is not None and state.at is not None:
                points = state.at(segments["parameters"][states == number])
                shares[states == number, : len(state.clips)] = state.space.weights(points)
        own = np.arange(len(segments)), segments["current"]
        segments["shares"][own] = shares
        segments["rate"][own] = self._speeds[states] / (shares * self.cycles[states]).sum(axis=1)

    def _time(self, segments: Array) -> None:
        """Set when the present state's clip will finish, and when the segment runs out."""
        begins, finishes = segments["begin"], np.full(len(segments), np.inf)
        if self.finishes:
            own = np.arange(len(segments)), segments["current"]
            states, phases, rates = (segments[name][own] for name in ("state", "phase", "rate"))
            way = np.sign(rates)
            ends = np.where(self._loops[states], way * np.floor(way * phases + 1 + _JUST), way > 0)
            np.divide(ends - phases, rates, out=finishes, where=self._finishes[states] & (way != 0))
            # However large the reading, a finish must come after it, or a cycle would never end.
            soonest = np.maximum(1e3 * _JUST, np.spacing(np.abs(begins)))
            finishes = begins + np.maximum(finishes, soonest)
        fades = np.where(segments["fade_end"] > begins, segments["fade_end"], np.inf)
        segments["finish"], segments["until"] = finishes, np.minimum(finishes, fades)
