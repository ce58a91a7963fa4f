"""One clock for each entity that plays something, and one for each layer and each sensor."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from engine.components.playback import Playback
from engine.ecs.features import CLOCKED, KINDS
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.kernels.clocks import EasingGroup, Passes, pass_numbers
from engine.kernels.rows import Index, Rows, as_index, condensed, gather
from engine.motion import easing
from engine.motion.arrays import Array
from engine.motion.easing import Easing
from engine.motion.easing_kernels import sine
from engine.storage.table import KeyedTable

DEFAULT_PLAYBACK = Playback()
_RETIRING_TICKS = 32
_SHAPE = ("duration", "period", "first_pass", "last_pass", "limit")
_KEPT = (
    *_SHAPE,
    "anchor",
    "base",
    "speed",
    "start_time",
    "start_reading",
    "at_start",
    "offset",
    "start",
    "backwards",
)


class ClockPlan(NamedTuple):
    """What a tick has to do for these clocks, so that it skips the rest."""

    free: Index
    """The running clocks that read scene time. `anchor`, `speed` and `passes` are theirs."""
    anchor: Array
    speed: Array
    passes: Passes
    running_on: bool
    easings: list[EasingGroup]
    derived: tuple[Index, Index] | None
    """The clocks that read the time of others, and those others."""


class Clocks(KeyedTable):
    """A clock reads `base + (scene time - anchor) * speed`. All times are float64.

    The reading is cut into passes of one `period`, numbered from `first_pass` to `last_pass`.
    `local` is the time within the pass, at most `limit`, and `eased` that time after the easing.
    A derived clock has the handle of a `source`, whose eased time it reads in place of the scene's.
    `entity` is whose its events are, or 0.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        for name in ("anchor", "base", "speed", *_SHAPE):
            self.add_column(name, np.float64)
        self.add_column("source", np.intp, default=-1)
        self.add_column("mirrored", bool)
        self.add_column("runs_on", bool)
        self.add_column("entity", np.int64)
        # The scene time at which it set out, the reading that it set out from, and whether it has
        # yet to leave that, and so to fire the markers there.
        self.add_column("start_time", np.float64)
        self.add_column("start_reading", np.float64)
        self.add_column("at_start", bool)
        # Playback's own numbers as last seen, to tell which of its fields an edit changed.
        self.add_column("offset", np.float64)
        self.add_column("start", np.float64)
        self.add_column("backwards", bool)
        self.local = self.eased = np.empty(0)
        self.overshooting = False
        """Whether an easing has carried any clock outside its duration."""
        self.any_at_start = False
        self._store = store
        self._plan: ClockPlan | None = None
        self._plan_version = -1
        # The earliest scene time for which the plan holds, and how many ticks it has served.
        self._plan_from, self._plan_ticks = -math.inf, 0
        self._saved: dict[int, Array] = {}
        """The state of each edited clock before the first edit at `_instant`."""
        self._instant: object = None
        # Most scenes never have these, and so need not search for them after each change.
        self._may_be_derived = False

    def pack(self, records: list[Record]) -> None:
        """Clocks are worked out from before this instant, so reads between edits change nothing."""
        if not (records := [record for record in records if record.edited]):
            return
        if timed := [record for record in records if _is_retimed(record)]:
            self._set_times(timed)
        if not (playing := [record for record in records if not CLOCKED.isdisjoint(record.parts)]):
            return
        rows = self.rows([record.handle for record in playing])
        durations, endless = zip(*map(_extent, playing), strict=True)
        if not timed and "kernel" not in self:
            known = (tuple(self[name][rows].tolist()) for name in ("duration", "runs_on"))
            if tuple(known) == (durations, endless):
                return
        playbacks = [record.parts.get(Playback, DEFAULT_PLAYBACK) for record in playing]
        if len(timed) < len(records):
            self._save(playing)
        wraps = [(playback.wrap, playback.repeats) for playback in playbacks]
        self.shape(rows, wraps, durations, endless, [r.parts.get(Easing) for r in playing])

    def _set_times(self, records: list[Record]) -> None:
        if again := self._save(records):
            rows, saved = self.ensure(again), np.array([self._saved[each] for each in again])
            for name, values in zip(_KEPT, saved.T, strict=True):
                self[name][rows] = values
        if not (playing := self.keep(records, [not CLOCKED.isdisjoint(r.parts) for r in records])):
            return
        rows, now = self.ensure([record.handle for record in playing]), self._store.time
        self["entity"][rows] = [record.entity for record in playing]
        playbacks = [record.parts.get(Playback, DEFAULT_PLAYBACK) for record in playing]
        starts = np.array(
            [_restart_time(r, p, now) for r, p in zip(playing, playbacks, strict=True)]
        )
        running = np.isnan(starts)
        if not running.all():
            self._restart(rows[~running], list(compress(playbacks, ~running)), starts[~running])
        if running.any():
            self._retime(rows[running], list(compress(playbacks, running)), now)

    def _save(self, records: list[Record]) -> list[int]:
        """Keep these clocks as they were before this instant. Returns those kept already."""
        if self._instant != (instant := self._store.instant):
            self._instant, self._saved = instant, {}
        handles = [r.handle for r in records if r.before and not CLOCKED.isdisjoint(r.before)]
        again = [handle for handle in handles if handle in self._saved]
        if first := [handle for handle in handles if handle not in self._saved]:
            rows = self.rows(first)
            self._saved.update(zip(first, np.array([self[n][rows] for n in _KEPT]).T, strict=True))
        return again

    def _restart(self, rows: Array, playbacks: Sequence[Playback], at: Array) -> None:
        """Make each clock read its Playback's offset at the given scene time."""
        offsets, speeds = np.array([playback.offset for playback in playbacks]), _speeds(playbacks)
        self["anchor"][rows], self["speed"][rows] = at, speeds
        self["base"][rows] = self["offset"][rows] = self["start_reading"][rows] = offsets
        forwards = np.where(speeds > 0, speeds, np.inf)
        self["start_time"][rows] = at - np.maximum(offsets, 0) / forwards
        self["start"][rows] = _starts(playbacks)
        self["at_start"][rows] = True
        self.any_at_start = True
        self["backwards"][rows] = [playback.speed < 0 for playback in playbacks]

    def _retime(self, rows: Array, playbacks: Sequence[Playback], now: float) -> None:
        """Apply edited Playback fields to running clocks."""
        anchor, base, speed = self["anchor"][rows], self["base"][rows], self["speed"][rows]
        offsets, starts = np.array([p.offset for p in playbacks]), _starts(playbacks)
        new_speed, period = _speeds(playbacks), self["period"][rows]

        # A clock that has finished resumes from its end, not from as far beyond as it has run.
        reading = base + (now - anchor) * speed
        end, beginning = (self["last_pass"][rows] + 1) * period, self["first_pass"][rows] * period
        stops = (speed > 0) & np.isfinite(self["limit"][rows])
        reading = np.where(stops, np.minimum(reading, end), reading)
        reading = np.where(speed < 0, np.maximum(reading, beginning), reading)
        changed = new_speed != speed
        anchor, base = np.where(changed, now, anchor), np.where(changed, reading, base)
        base += offsets - self["offset"][rows]

        old_starts = self["start"][rows]
        moved = (starts != old_starts) & ~(np.isnan(starts) & np.isnan(old_starts))
        self["anchor"][rows] = anchor = np.where(
            moved, np.where(np.isnan(starts), now, starts), anchor
        )
        self["base"][rows] = np.where(moved, offsets, base)
        self["start_time"][rows] = np.where(
            moved, anchor, np.minimum(self["start_time"][rows], anchor)
        )
        self["speed"][rows], self["offset"][rows], self["start"][rows] = new_speed, offsets, starts

    def shape(
        self,
        rows: Array,
        wraps: Sequence[tuple[str, int | None]],
        durations: Sequence[float],
        runs_on: Sequence[bool],
        easings: Sequence[Easing | None],
    ) -> None:
        """Set how each clock's reading is wrapped and eased, by its wrap and its repeats.

        A clamped clock `runs_on` past its duration if a curve that it plays wraps by itself.
        """
        duration = np.array(durations, np.float64)
        period = np.where(duration > 0, duration, 1.0)
        clamped = np.array([wrap == "clamp" for wrap, _ in wraps])
        repeats = np.where(clamped, 1, [repeats or math.inf for _, repeats in wraps])
        top = np.where(self["backwards"][rows] & ~clamped, self["offset"][rows], np.nan)
        self["first_pass"][rows], self["last_pass"][rows] = pass_numbers(repeats, period, top)
        self["duration"][rows], self["period"][rows] = duration, period
        self["limit"][rows] = np.where((clamped | (duration == 0)) & runs_on, np.inf, duration)
        self["mirrored"][rows] = [wrap == "pingpong" for wrap, _ in wraps]
        self["runs_on"][rows], self._plan = runs_on, None
        if "kernel" in self or any(easings):
            self._set_easings(rows, easings)

    def _set_easings(self, rows: Array, easings: Sequence[Easing | None]) -> None:
        if "kernel" not in self:
            self.add_column("kernel", object, default=None)
            self.add_column("kernel_id", np.intp, default=id(easing.linear))
            self.add_column("parameters", np.float64, (easing.PARAMETERS,))
            self.add_column("path_only", bool)
        numbers = {each: number for number, each in enumerate(dict.fromkeys(easings))}
        plain = (easing.linear, (0.0,) * easing.PARAMETERS)
        recipes = [each.recipe if each else plain for each in numbers]
        kernels, parameters = zip(*recipes, strict=True)
        chosen = np.fromiter(map(numbers.__getitem__, easings), np.intp, len(easings))
        self["kernel"][rows] = np.array(kernels, object)[chosen]
        self["kernel_id"][rows] = np.array([id(kernel) for kernel in kernels])[chosen]
        self["parameters"][:, rows] = np.array(parameters)[chosen].T
        self["path_only"][rows] = False

    def set_reading(self, record: Record, reading: float, reopen: bool) -> None:
        """Make a packed entity's clock read this now. With `reopen`, markers at 0 fire again."""
        row, store = self.rows(record.handle), self._store
        self["base"][row], self["anchor"][row] = reading, store.time
        self["start_time"][row] = min(self["start_time"][row], store.time)
        self["at_start"][row], self.any_at_start = reopen, True
        self._saved.pop(record.handle, None)
        record.before, record.instant, record.edited = record.parts, store.instant, True
        record.assigned = True
        store.registry.refresh(record)

    def follow(
        self, rows: Array, roots: Array, speeds: Array, offsets: Array, new: Any, fire: Any
    ) -> None:
        """Make clocks read those in the rows `roots`, scaled and shifted.

        Two lists of flags say which are `new`, and which `fire` events as their root's entity.
        """
        for name in ("base", "offset", "start_reading"):
            self[name][rows] = self[name][roots] * speeds + offsets
        self["anchor"][rows] = self["anchor"][roots]
        self["speed"][rows] = self["speed"][roots] * speeds
        self["backwards"][rows] = self["backwards"][roots] != (speeds < 0)
        self["at_start"][rows] |= self["at_start"][roots] | new
        self["entity"][rows], self.any_at_start = self["entity"][roots] * fire, True

    def derive(self, handles: Sequence[int], source: int, timings: Array) -> None:
        """Make clocks follow another, by (n, 4) anchors, speeds, periods and limits."""
        rows = self.ensure(handles)
        self["source"][rows], self._may_be_derived, self._plan = source, True, None
        for name, column in zip(("anchor", "speed", "period", "limit"), timings.T, strict=True):
            self[name][rows] = column
        self["duration"][rows] = self["period"][rows]

    def readings(self, rows: Rows, time: float) -> Array:
        """What these clocks read at a scene time, before wrapping."""
        base, anchor, speed = (gather(self[name], rows) for name in ("base", "anchor", "speed"))
        # Even a clock that has overflowed must leave its character some layer or state.
        readings: Array = (base + (time - anchor) * speed).clip(-1e300, 1e300)
        return readings

    def reading(self, handle: int, time: float) -> float:
        base, anchor, speed = self.line(handle)
        return base + (time - anchor) * speed

    def window_from(self, handle: int, reading: float) -> tuple[float, float]:
        """The scene times at which a clock reads at least what it has reached by now."""
        base, anchor, speed = self.line(handle)
        if not speed or reading == -math.inf:
            return -math.inf, math.inf
        # Rounding must not leave the present out.
        edge, now = anchor + (reading - base) / speed, self._store.time
        after = math.nextafter(now, math.inf)
        return (min(edge, now), math.inf) if speed > 0 else (-math.inf, max(edge, after))

    def line(self, handle: int) -> tuple[float, float, float]:
        """A clock's base, anchor and speed."""
        row = self._row_of.item(handle)
        return self["base"].item(row), self["anchor"].item(row), self["speed"].item(row)

    def overshoot_beyond(self, rows: Rows) -> Array | None:
        """The time past which each clock is overshooting; None if none is."""
        if not self.overshooting:
            return None
        duration = gather(self["duration"], rows)
        return np.where(gather(self.local, rows) > duration, np.inf, duration)

    def ends(self, rows: Array) -> Array:
        """The scene time from which each clock stands still; infinite if it never comes to."""
        speed = self["speed"][rows]
        passes = np.where(speed > 0, self["last_pass"][rows] + 1, self["first_pass"][rows])
        way = passes * self["period"][rows] - self["base"][rows]
        return np.asarray(
            self["anchor"][rows]
            + np.divide(way, speed, where=speed != 0, out=np.full(len(rows), np.inf))
        )

    def spans(self) -> tuple[Array, Array]:
        """For each running clock: when it finishes or first repeats, and whether it repeats."""
        # A derived clock that stops is covered by its source's duration.
        derived = self["source"] >= 0
        repeating = np.isinf(self["limit"]) & (self["period"] == 1)
        running = (self["speed"] != 0) & (self["duration"] > 0)
        rows = np.flatnonzero(running & (repeating | ~derived))
        cycle = self["period"][rows] * (1 + self["mirrored"][rows]) / np.abs(self["speed"][rows])
        ends = self.ends(rows)
        endless = np.isinf(ends) | derived[rows]
        return np.where(endless, cycle, ends), endless

    def plan(self) -> ClockPlan:
        stale = self._plan_version != self.version or self._store.time < self._plan_from
        if self._plan is None or stale:
            self._plan, self._plan_version = self._make_plan(), self.version
            self._plan_from, self._plan_ticks = -math.inf, 0
            if len(self.local) != self.count:
                self.local = np.empty(self.count)
            self.eased = np.empty(self.count) if self._plan.easings else self.local
        return self._plan

    def retire(self) -> None:
        """Now and then, leave the clocks that have ended out of the plan. They keep their times."""
        plan, self._plan_ticks = self.plan(), self._plan_ticks + 1
        if self._plan_ticks % _RETIRING_TICKS or plan.passes.limit is None:
            return
        rows = np.arange(self.count)[plan.free]
        ends = np.where(np.isinf(self["limit"][rows]), np.inf, self.ends(rows)) + 1e-6
        ended = ends < self._store.time
        # Gathering the others must cost less than running these.
        if np.count_nonzero(ended) > 0.75 * len(rows):
            self._plan = self._make_plan(as_index(rows[~ended]))
            self._plan_from = max(self._plan_from, float(ends[ended].max()))

    def _make_plan(self, running: Index | None = None) -> ClockPlan:
        free: Index = slice(0, self.count)
        derived = None
        if self._may_be_derived and (following := self["source"] >= 0).any():
            rows, free = np.flatnonzero(following), as_index(np.flatnonzero(~following))
            derived = as_index(rows), as_index(self.rows(self["source"][rows]))
        free = free if running is None else running
        duration, period, first, last, limit = (self[name][free] for name in _SHAPE)
        wrapping = first[:1].any() or first.any() or last.any()
        bounded = last.min(initial=np.inf) < np.inf or duration.min(initial=1) == 0
        passes = Passes(
            condensed(period) if wrapping else None,
            (first, last) if bounded else None,
            self["mirrored"][free] if self["mirrored"].any() else None,
            duration,
            limit if bounded else None,
        )
        anchor, speed = condensed(self["anchor"][free]), condensed(self["speed"][free])
        easings = self._easing_groups() if "kernel" in self else []
        running_on = bool(easings and self["limit"].max(initial=0) == np.inf)
        return ClockPlan(free, anchor, speed, passes, running_on, easings, derived)

    def _easing_groups(self) -> list[EasingGroup]:
        kernel_ids = self["kernel_id"]
        eased = np.flatnonzero(kernel_ids != id(easing.linear))
        if not len(eased):
            return []
        eased = eased[np.argsort(kernel_ids[eased], kind="stable")]
        groups = []
        for rows in np.split(eased, np.flatnonzero(np.diff(kernel_ids[eased])) + 1):
            index = as_index(rows)
            parameters = gather(self["parameters"], index)
            # Progress along a path is like time within a segment: it needs no float64.
            kernel = self["kernel"][rows[0]]
            single = kernel is sine and bool(self["path_only"][index].all())
            period, duration = (condensed(self[name][index]) for name in ("period", "duration"))
            groups.append(EasingGroup(kernel, index, parameters, period, duration, single))
        return groups


def _is_retimed(record: Record) -> bool:
    """Whether an edit can have changed what the entity's clock reads, or how it is eased."""
    parts, packed = record.parts, record.packed
    if not packed or record.assigned or CLOCKED.isdisjoint(parts) or CLOCKED.isdisjoint(packed):
        return True
    kinds = (kind for kind in (*parts, *packed) if parts.get(kind) is not packed.get(kind))
    return any(kind is Playback or kind is Easing or KINDS[kind].restarts for kind in kinds)


def _restart_time(record: Record, playback: Playback, now: float) -> float:
    """The scene time at which the clock reads its offset, or NaN if it just runs on."""
    parts, before = record.parts, record.before
    if not before or (Playback in parts and parts[Playback] is not before.get(Playback)):
        return now if playback.start is None else playback.start
    if CLOCKED.isdisjoint(before) or any(
        KINDS[kind].restarts and part is not before.get(kind) for kind, part in parts.items()
    ):
        return now if playback.start is None else max(now, playback.start)
    return math.nan


def _extent(record: Record) -> tuple[float, bool]:
    """How long the things that an entity plays last, and whether any goes on after that."""
    duration, endless, parts = 0.0, False, record.parts
    for kind, part in parts.items():
        if plays := KINDS[kind].plays:
            length, goes_on = plays(part, parts)
            duration, endless = length if length > duration else duration, endless or goes_on
    return duration, endless


def _starts(playbacks: Sequence[Playback]) -> Array:
    return np.array([math.nan if p.start is None else p.start for p in playbacks])


def _speeds(playbacks: Sequence[Playback]) -> Array:
    return np.array([0.0 if playback.paused else playback.speed for playback in playbacks])
