"""The keys of an editable curve, kept so that an edit or a look at one time costs O(log n)."""

import bisect
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.motion import tangents
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.keyframe import TANGENT_MODES, Keyframe
from engine.motion.keys import UNWEIGHTED
from engine.motion.tangents import Neighbours

RUN = 64
"""Segments in a run: building this many costs little more than building one."""

_FREE = TANGENT_MODES.index("free")
_time_of = operator.attrgetter("time")


class Run(NamedTuple):
    """The keys from `start` up to `stop`, which alone decide the times in [`low`, `high`)."""

    start: int
    stop: int
    low: float = -np.inf
    high: float = np.inf


class _Columns(NamedTuple):
    """Neighbouring keys as arrays. Of a pair, in comes before out."""

    times: Array
    """(k, 1)."""
    weights: Array
    """(k, 2)."""
    modes: Array
    """(k, 2): places in TANGENT_MODES."""
    values: Array
    """(k, width)."""
    tangents: Array
    """(k, 2, width), as given."""


class KeyList:
    """Keyframes of one shape in order of time, and the wraps. It trusts what it is given."""

    def __init__(self) -> None:
        self.keys: list[Keyframe] = []
        self.shape: tuple[int, ...] | None = None
        """Settled for good by the first key."""
        self.before = self.after = "clamp"
        self.cache: dict[Any, Curve] = {}
        """Curves made from the keys as they are. An edit puts a new dictionary here."""
        self._latest: Run | None = None
        """The run last asked for, which is most often the next as well."""
        self._rows: list[Array] = []
        """Each key's numbers, so that gathering a run takes no Python for each key."""
        self._flips: list[float] = []
        """The times of keys that, read as quaternions, have the other sign from the key before."""

    def __getstate__(self) -> dict[str, Any]:
        lists = {"keys": self.keys[:], "_rows": self._rows[:], "_flips": self._flips[:]}
        return vars(self) | lists | {"cache": {}}

    def find(self, time: float) -> tuple[int, bool]:
        """Where a key at this time belongs, and whether one is there already."""
        index = bisect.bisect_left(self.keys, time, key=_time_of)
        return index, index < len(self.keys) and self.keys[index].time == time

    def replace(self, start: int, stop: int, keys: Sequence[Keyframe]) -> None:
        """Put `keys` in the place of those from `start` up to `stop`."""
        if keys:
            self.shape = np.shape(keys[0].value)
        self._rows[start:stop] = map(_row, keys)
        self.keys[start:stop] = keys
        if self.shape == (4,):
            self._find_flips(start, start + len(keys))
        self._latest, self.cache = None, {}

    def wrap(self, before: str, after: str) -> None:
        self.before, self.after, self._latest, self.cache = before, after, None, {}

    def whole(self) -> Run:
        return Run(0, len(self.keys))

    def run_at(self, time: float) -> Run:
        """The run that holds a time. Runs begin at fixed keys, so that they can be cached."""
        run = self._latest
        if run is None or not run.low <= time < run.high:
            run = self._latest = self._find_run(time)
        return run

    def _find_run(self, time: float) -> Run:
        keys = self.keys
        if len(keys) <= RUN + 1 or self.before != "clamp" or self.after != "clamp":
            return self.whole()
        segment = min(max(bisect.bisect_right(keys, time, key=_time_of) - 1, 0), len(keys) - 2)
        start = segment - segment % RUN
        stop = min(start + RUN + 1, len(keys))
        low = keys[start].time if start else -np.inf
        return Run(start, stop, low, keys[stop - 1].time if stop < len(keys) else np.inf)

    def curve(self, run: Run, *, rotation: bool = False) -> Curve:
        """A run with the tangents that it has in the whole. With no keys, it is 0.

        As a `rotation`, its keys take the signs that make each turn the shorter one.
        """
        cache, key = self.cache, (run, rotation and bool(self._flips))
        return cache.get(key) or cache.setdefault(key, self._build(*key))

    def neighbours(self, index: int) -> Neighbours:
        """The secants on either side of one key, as arrays of one row."""
        columns, own = self._around(index, index + 1)
        return Neighbours(*(each[own] for each in _neighbours(columns)))

    def tangents(self, index: int) -> Array:
        """One key's in and out tangent, as its modes make them."""
        columns, own = self._around(index, index + 1)
        return _tangents(columns)[own].reshape(2, *self.shape or ())

    def _build(self, run: Run, align: bool) -> Curve:
        shape = self.shape or ()
        wraps: dict[str, Any] = {"before": self.before, "after": self.after}
        if not self.keys:
            return Curve([0], np.zeros((1, *shape)), "hermite", slopes=0, **wraps)
        columns, own = self._around(run.start, run.stop)
        if align:
            columns = self._aligned(columns)
        slopes = _tangents(columns)[own].reshape(-1, 2, *shape)
        weights = columns.weights[own]
        in_weights, out_weights = weights.T if (weights != UNWEIGHTED).any() else (None, None)
        return Curve(
            columns.times[own, 0],
            columns.values[own].reshape(-1, *shape),
            "hermite",
            in_slopes=slopes[:, 0],
            out_slopes=slopes[:, 1],
            in_weights=in_weights,
            out_weights=out_weights,
            **wraps,
        )

    def _around(self, start: int, stop: int) -> tuple[_Columns, slice]:
        """Some keys with a neighbour on each side, and where they lie among those."""
        first = max(start - 1, 0)
        rows = np.array(self._rows[first : stop + 1])
        vectors = rows[:, 5:].reshape(len(rows), 3, -1)
        columns = _Columns(rows[:, :1], rows[:, 1:3], rows[:, 3:5], vectors[:, 0], vectors[:, 1:])
        return columns, slice(start - first, stop - first)

    def _find_flips(self, start: int, stop: int) -> None:
        """Bring the flips up to date for new keys from `start` up to `stop`, and the key after."""
        keys, flips = self.keys, self._flips
        if not keys:
            flips.clear()
            return
        times, _, modes, values, given = self._around(start, stop)[0]
        opposed = np.einsum("ij,ij->i", values[:-1], values[1:]) < 0
        # Tangents that were given describe a path between the numbers as they stand.
        drawn = (modes == _FREE) & (np.isfinite(given) & (given != 0)).any(axis=2)
        found = times[1:, 0][opposed & ~drawn[:-1, 1] & ~drawn[1:, 0]]
        first = bisect.bisect_right(flips, keys[start - 1].time) if start else 0
        last = bisect.bisect_right(flips, keys[stop].time) if stop < len(keys) else len(flips)
        flips[first:last] = found.tolist()

    def _aligned(self, columns: _Columns) -> _Columns:
        """The keys, negated wherever an odd number of flips has gone before."""
        times = columns.times
        first, last = (bisect.bisect_right(self._flips, times[end, 0]) for end in (0, -1))
        signs = 1 - 2 * ((first + np.searchsorted(self._flips[first:last], times, "right")) % 2)
        return columns._replace(
            values=columns.values * signs, tangents=columns.tangents * signs[..., None]
        )


def _row(key: Keyframe) -> Array:
    row = np.empty(5 + 3 * np.size(key.value))
    modes = TANGENT_MODES.index(key.in_mode), TANGENT_MODES.index(key.out_mode)
    row[:5] = key.time, key.in_weight, key.out_weight, *modes
    vectors = row[5:].reshape(3, *np.shape(key.value))
    vectors[0], vectors[1], vectors[2] = key.value, key.in_tangent, key.out_tangent
    return row


def _neighbours(keys: _Columns) -> Neighbours:
    spans = np.diff(keys.times, axis=0, append=keys.times[-1:])
    rises = np.diff(keys.values, axis=0, append=keys.values[-1:])
    return Neighbours.of(spans, tangents.ratio(rises, spans))


def _tangents(keys: _Columns) -> Array:
    """(k, 2, width): the in and the out tangent of each key, as its modes make them."""
    near = _neighbours(keys)
    auto = tangents.auto(near)[:, None]
    secants = np.stack([near.slope_before, near.slope_after], axis=1)
    rules = {
        "auto": auto,
        "clamped_auto": tangents.clamped_auto(near)[:, None],
        "linear": np.where(near.inner[..., None], secants, auto),
        "constant": np.array(np.inf),
    }
    slopes = keys.tangents
    for mode, ruled in rules.items():
        slopes = np.where(keys.modes[..., None] == TANGENT_MODES.index(mode), ruled, slopes)
    return slopes
