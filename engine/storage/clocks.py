"""One clock for each entity that plays something."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.components.instance import Slaved
from engine.components.playback import Playback
from engine.motion import easing
from engine.motion.arrays import Array
from engine.motion.easing import Easing, Kernel
from engine.motion.easing_kernels import sine
from engine.storage.table import Index, KeyedTable, Rows, as_index, condensed, gather


class EasingGroup(NamedTuple):
    kernel: Kernel
    rows: Index
    parameters: Array
    period: Array
    duration: Array
    rough: bool
    """Whether float32 progress will do, which makes a sine six times as quick."""


class Slaves(NamedTuple):
    """The clocks that read their time from others."""

    rows: Index
    masters: Index


class ClockPlan(NamedTuple):
    """What a tick has to do for these clocks, so that it skips the rest."""

    wrapping: bool
    bounded: bool
    mirroring: bool
    running_on: bool
    easings: list[EasingGroup]
    free: Index
    """The clocks that read scene time."""
    anchor: Array
    speed: Array
    period: Array
    """Those clocks' columns, condensed."""
    slaves: Slaves | None


class Clocks(KeyedTable):
    """A clock reads `base + (scene time - anchor) * speed`.

    The reading is cut into passes of one `period`, numbered from `first_pass` to `last_pass`;
    `local` is the time within the pass, and `eased` is that time after the entity's easing.
    """

    def __init__(self) -> None:
        super().__init__()
        for name in ("anchor", "base", "speed", "duration", "period", "first_pass", "last_pass"):
            self.add_column(name, np.float64)
        self.add_column("limit", np.float64)
        self.add_column("master", np.intp, default=-1)
        self.add_column("mirrored", bool)
        self.add_column("path_only", bool)
        self.add_column("entity", np.int64)
        # The reading whose markers fire as the clock leaves it, or NaN once they have.
        self.add_column("opens", np.float64)
        # Playback's own numbers as last seen, to tell which of its fields an edit changed.
        self.add_column("offset", np.float64)
        self.add_column("start", np.float64)
        self.add_column("backwards", bool)
        self.add_column("kernel", object, default=None)
        self.add_column("kernel_id", np.intp, default=id(easing.linear))
        self.add_column("parameters", np.float64, (easing.PARAMETERS,))
        self.local = self.eased = np.empty(0)
        self.overshooting = False
        """Whether an easing has carried any clock outside its duration."""
        self._plan: ClockPlan | None = None
        self._plan_version = -1
        # Most scenes never have these, and so need not search for them after each change.
        self._may_have_slaves = self._may_be_eased = False

    def restart(
        self,
        handles: Sequence[int],
        entities: Sequence[int],
        playbacks: Sequence[Playback],
        at: Array,
    ) -> None:
        """Make each clock read its Playback's offset at the given scene time."""
        rows = self.ensure(handles)
        self["anchor"][rows], self["entity"][rows] = at, entities
        self["base"][rows] = self["offset"][rows] = [playback.offset for playback in playbacks]
        self["opens"][rows], self["start"][rows] = self["base"][rows], _starts(playbacks)
        self["backwards"][rows] = [playback.speed < 0 for playback in playbacks]
        self["speed"][rows] = _speeds(playbacks)

    def retime(self, handles: Sequence[int], playbacks: Sequence[Playback], now: float) -> None:
        """Apply edited Playback fields to running clocks."""
        rows = self.rows(handles)
        anchor, base, speed = self["anchor"][rows], self["base"][rows], self["speed"][rows]
        offsets, starts = np.array([p.offset for p in playbacks]), _starts(playbacks)
        new_speed = _speeds(playbacks)

        # A clock that has finished resumes from its end, not from as far beyond as it has run.
        reading = base + (now - anchor) * speed
        duration = self["duration"][rows]
        period = np.where(duration > 0, duration, 1.0)
        end, beginning = (self["last_pass"][rows] + 1) * period, self["first_pass"][rows] * period
        reading = np.where(
            (speed > 0) & np.isfinite(self["limit"][rows]), np.minimum(reading, end), reading
        )
        reading = np.where(speed < 0, np.maximum(reading, beginning), reading)
        changed = new_speed != speed
        anchor, base = np.where(changed, now, anchor), np.where(changed, reading, base)
        base += offsets - self["offset"][rows]

        old_starts = self["start"][rows]
        moved = (starts != old_starts) & ~(np.isnan(starts) & np.isnan(old_starts))
        self["anchor"][rows] = np.where(moved, np.where(np.isnan(starts), now, starts), anchor)
        self["base"][rows] = np.where(moved, offsets, base)
        self["speed"][rows], self["offset"][rows], self["start"][rows] = new_speed, offsets, starts

    def shape(
        self,
        handles: Sequence[int],
        playbacks: Sequence[Playback],
        durations: Sequence[float],
        runs_on: Sequence[bool],
        easings: Sequence[Easing | None],
    ) -> None:
        """Set how each clock's reading is wrapped and eased.

        A clamped clock `runs_on` past its duration if a curve that it plays wraps by itself.
        """
        rows = self.rows(handles)
        duration = np.array(durations)
        period = np.where(duration > 0, duration, 1.0)
        clamped = np.array([playback.wrap == "clamp" for playback in playbacks])
        passes = np.where(clamped, 1, [playback.repeats or math.inf for playback in playbacks])
        # A clock that sets out backwards counts its passes down from where it starts.
        counts_down = self["backwards"][rows] & ~clamped
        top = np.where(counts_down, np.ceil(self["offset"][rows] / period), passes)
        endless = np.isinf(passes)
        self["first_pass"][rows] = np.where(endless, -np.inf, np.where(endless, 0, top) - passes)
        self["last_pass"][rows] = np.where(endless, np.inf, top - 1)
        self["duration"][rows], self["period"][rows] = duration, period
        self["limit"][rows] = np.where((clamped | (duration == 0)) & runs_on, np.inf, duration)
        self["mirrored"][rows] = [playback.wrap == "pingpong" for playback in playbacks]

        numbers = {each: number for number, each in enumerate(dict.fromkeys(easings))}
        plain = (easing.linear, (0.0,) * easing.PARAMETERS)
        kernels, parameters = zip(
            *[easing.recipe_of(e) if e else plain for e in numbers], strict=True
        )
        chosen = np.fromiter(map(numbers.__getitem__, easings), np.intp, len(easings))
        self._may_be_eased |= any(numbers)
        self["kernel"][rows] = np.array(kernels, object)[chosen]
        self["kernel_id"][rows] = np.array([id(kernel) for kernel in kernels])[chosen]
        self["parameters"][:, rows] = np.array(parameters)[chosen].T
        self._plan = None

    def overshoot_beyond(self, rows: Rows) -> Array:
        """The time past which each clock is overshooting, unless it has merely run on."""
        duration = gather(self["duration"], rows)
        return np.where(gather(self.local, rows) > duration, np.inf, duration)

    def reading(self, handle: int, time: float) -> float:
        """What a clock reads at a scene time, before wrapping."""
        row = self.rows(handle)
        return float(self["base"][row] + (time - self["anchor"][row]) * self["speed"][row])

    def enslave(
        self, handles: Sequence[int], masters: Sequence[int], clocks: Sequence[Slaved]
    ) -> None:
        rows = self.ensure(handles)
        self["master"][rows], self._may_have_slaves = masters, True
        numbers = np.array(
            [(each.origin, each.speed, each.period, each.ceiling) for each in clocks]
        )
        for name, column in zip(("anchor", "speed", "period", "limit"), numbers.T, strict=True):
            self[name][rows] = column
        self["duration"][rows] = self["period"][rows]
        self._plan = None

    def plan(self) -> ClockPlan:
        if self._plan is None or self._plan_version != self.version:
            free: Index = slice(0, self.count)
            slaves = None
            if self._may_have_slaves and (enslaved := self["master"] >= 0).any():
                rows, free = np.flatnonzero(enslaved), as_index(np.flatnonzero(~enslaved))
                slaves = Slaves(as_index(rows), as_index(self.rows(self["master"][rows])))
            first, last = self["first_pass"][free], self["last_pass"][free]
            self._plan = ClockPlan(
                wrapping=bool(first[:1].any() or first.any() or last.any()),
                bounded=bool(
                    last.min(initial=np.inf) < np.inf or self["duration"].min(initial=1) == 0
                ),
                mirroring=bool(self["mirrored"].any()),
                running_on=bool(self["limit"][free].max(initial=0) == np.inf),
                easings=self._easing_groups() if self._may_be_eased else [],
                free=free,
                anchor=condensed(self["anchor"][free]),
                speed=condensed(self["speed"][free]),
                period=condensed(self["period"][free]),
                slaves=slaves,
            )
            self._plan_version = self.version
            if len(self.local) != self.count:
                self.local = np.empty(self.count)
            self.eased = np.empty(self.count) if self._plan.easings else self.local
        return self._plan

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
            rough = kernel is sine and bool(self["path_only"][index].all())
            period, duration = (condensed(self[name][index]) for name in ("period", "duration"))
            groups.append(EasingGroup(kernel, index, parameters, period, duration, rough))
        return groups

    def spans(self) -> tuple[Array, Array]:
        """For each running clock: when it finishes or first repeats, and whether it repeats."""
        # A slave that stops is covered by its master's duration.
        enslaved = self["master"] >= 0
        repeating = np.isinf(self["limit"]) & (self["period"] == 1)
        rows = np.flatnonzero(
            (self["speed"] != 0) & (self["duration"] > 0) & (repeating | ~enslaved)
        )
        speed, period = self["speed"][rows], self["period"][rows]
        end = np.where(speed > 0, self["last_pass"][rows] + 1, self["first_pass"][rows]) * period
        finish = self["anchor"][rows] + (end - self["base"][rows]) / speed
        cycle = period * (1 + self["mirrored"][rows]) / np.abs(speed)
        endless = np.isinf(finish) | enslaved[rows]
        return np.where(endless, cycle, finish), endless


def _starts(playbacks: Sequence[Playback]) -> Array:
    return np.array([math.nan if p.start is None else p.start for p in playbacks])


def _speeds(playbacks: Sequence[Playback]) -> Array:
    return np.array([0.0 if playback.paused else playback.speed for playback in playbacks])
