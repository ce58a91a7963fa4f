"""The characters that share one state machine: what each plays now, and its log of edits."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from engine.animation.state_machine import Entries, Graph
from engine.kernels import travel
from engine.kernels.states import ActiveClips
from engine.motion.arrays import Array
from engine.storage.links import Link
from engine.storage.table import KeyedTable

# A log doubles while the table has room, and then forgets its older half.
_SHORTEST_LOG, _LONGEST_LOG, _ROOM = 32, 8192, 131_072


class Runs(KeyedTable):
    """`log` holds the `length` segments that edits began. Those between follow from them.

    `now` is the segment that the clock is in. It follows from the one at `place` in the log, and
    holds from the reading `low` to `high`. `next` is where the log's following one begins.
    The log has forgotten what came before the reading `earliest`.
    """

    def __init__(self, graph: Graph, clocks: KeyedTable) -> None:
        super().__init__()
        self.graph, self.clocks = graph, Link(self, "handle", clocks)
        self.add_column("now", graph.segment)
        self.add_column("log", graph.segment, (_SHORTEST_LOG,))
        for name in ("length", "place"):
            self.add_column(name, np.intp)
        for name in ("low", "high", "next"):
            self.add_column(name, np.float64)
        self.add_column("earliest", np.float64, default=-np.inf)
        self.readings = np.zeros(0)
        self._playing: tuple[int, ActiveClips] | None = None

    def start(self, handles: list[int], segment: Array) -> None:
        rows = self.ensure(handles)
        self["log"][0, rows], self["length"][rows] = segment, 1
        self["earliest"][rows] = -np.inf
        self._set(rows, self["log"][0, rows], np.zeros(len(rows), np.intp))

    def replay(self, handle: int, log: Array) -> None:
        """Take on a character's log from a machine that differs only in its clips."""
        self.start([handle], log[:1])
        rows = self.rows([handle])
        if self.graph.paths is None:
            # With no travel to add up, it is copied whole, as a curve may be edited in every tick.
            while len(self["log"]) < len(log):
                self._double_log()
            log["placement"] = log["placement"][0]
            self["log"][: len(log), rows], self["length"][rows] = log[:, None], len(log)
            self._set(rows, log[-1:], self["length"][rows] - 1)
            return
        for logged in log[1:, None].copy():
            segments, places = self.segments_at(rows, logged["begin"])
            logged["placement"] = self.graph.restarted(segments, logged["begin"])["placement"]
            self.commit(rows, logged, places)

    def placements(self, handles: ArrayLike, readings: ArrayLike) -> Array:
        """(n, 4): the root motion that some characters have added up by their readings."""
        readings = np.asarray(readings, np.float64)
        segments, _ = self.segments_at(self.rows(handles), readings)
        return np.asarray(self.graph.restarted(segments, readings)["placement"])

    @property
    def playing(self) -> ActiveClips:
        """What all the characters play now."""
        if self._playing is None or self._playing[0] != self.version:
            self._playing = self.version, self.graph.playing(self["now"])
        return self._playing[1]

    def reach(self, readings: Array) -> None:
        """Make `now` the segments at these readings of all the characters."""
        self.readings = readings = np.maximum(readings, self["earliest"])
        rows = ((readings < self["low"]) | (readings >= self["high"])).nonzero()[0]
        if len(rows):
            self._set(rows, *self.segments_at(rows, readings[rows]))

    def segments_at(self, rows: Array, readings: Array) -> tuple[Array, Array]:
        """The segments that some characters are in at any readings, and their places in the log."""
        segments, places = self["now"][rows], self["place"][rows]
        if (left := (readings < self["low"][rows]) | (readings >= self["next"][rows])).any():
            begins = self["log"]["begin"][:, rows[left]]
            known = np.arange(len(begins))[:, None] < self["length"][rows[left]]
            places[left] = (((begins <= readings[left]) & known).sum(axis=0) - 1).clip(0)
            segments[left] = self["log"][places[left], rows[left]]
        marks, steps = segments.copy(), 0
        while len(late := (segments["until"] <= readings).nonzero()[0]):
            segments[late] = self.graph.following(segments[late])[0]
            # Brent's way of noticing a cycle, since states that finish may go round for ever.
            if (steps := steps + 1) > 8:
                segments[late] = _after_whole_cycles(marks[late], segments[late], readings[late])
            if steps & (steps - 1) == 0:
                marks = segments.copy()
        return segments, places

    def between(self, low: Array, high: Array) -> Iterator[tuple[Array, Array, Array, Entries]]:
        """Wave by wave, the segments between two readings: rows, segments, ends and entries."""
        rows = np.arange(self.count)
        (segments, places), entries = self.segments_at(rows, low), Entries()
        while len(rows):
            logged = self._next_begins(rows, places)
            ends = np.minimum(segments["until"], logged)
            yield rows, segments, ends, entries
            going = ends <= high[rows]
            rows, segments, places = rows[going], segments[going], places[going]
            edited = (logged <= ends)[going]
            segments[~edited], entries = self.graph.following(segments[~edited])
            entries = [(np.flatnonzero(~edited)[some], states) for some, states in entries]
            places += edited
            segments[edited] = self["log"][places[edited], rows[edited]]
            again = np.flatnonzero(edited & segments["entered"])
            entries.append((again, self.graph.states_of(segments[again])))

    def commit(self, rows: Array, segments: Array, places: Array) -> None:
        """Log new segments after these places. Edits that were scrubbed away are dropped."""
        log = self["log"]
        replaced = log["begin"][places, rows] >= segments["begin"]
        segments["entered"] |= replaced & log["entered"][places, rows]
        places = places + ~replaced
        if (full := places == len(log)).any():
            if len(log) < _LONGEST_LOG and 2 * log.size <= _ROOM:
                self._double_log()
            else:
                log[: len(log) // 2, rows[full]] = log[len(log) // 2 :, rows[full]]
                places[full] //= 2
                self["earliest"][rows[full]] = log["begin"][0, rows[full]]
        self["log"][places, rows], self["length"][rows] = segments, places + 1
        self._set(rows, segments, places)

    def _double_log(self) -> None:
        log = self["log"]
        self.add_column("log", self.graph.segment, (2 * len(log),))
        self["log"][: len(log)] = log

    def _set(self, rows: Array, segments: Array, places: Array) -> None:
        self["now"][rows], self["place"][rows], self._playing = segments, places, None
        first = (places == 0) & (segments["begin"] == self["log"]["begin"][0, rows])
        self["low"][rows] = np.where(first, -np.inf, segments["begin"])
        self["next"][rows] = logged = self._next_begins(rows, places)
        self["high"][rows] = np.minimum(segments["until"], logged)

    def _next_begins(self, rows: Array, places: Array) -> Array:
        later = places + 1 < self["length"][rows]
        return np.where(later, self["log"]["begin"][places + later, rows], np.inf)


def _after_whole_cycles(marks: Array, segments: Array, readings: Array) -> Array:
    """Where segments repeat earlier `marks`, skip as many more such cycles as fit."""
    shown = (marks["weight"] > 0) | (
        np.arange(marks["weight"].shape[1]) == marks["current"][:, None]
    )
    alike = marks["current"] == segments["current"]
    for name in ("state", "weight", "phase"):
        alike &= (np.isclose(marks[name], segments[name], 0, 1e-7) | ~shown).all(axis=1)
    periods = segments["begin"] - marks["begin"]
    alike &= np.isclose(marks["until"] + periods, segments["until"], 0, 1e-7) & (periods > 0)
    counts = np.floor((readings - segments["begin"]) / np.where(alike, periods, np.inf)) - 1
    counts = counts.clip(0)
    for name in ("begin", "fade_end", "finish", "until"):
        segments[name] += counts * periods
    step = travel.compose(travel.inverse(marks["placement"]), segments["placement"])
    segments["placement"] = travel.compose(segments["placement"], travel.repeated(step, counts))
    return segments
