"""Bake any motion by reading it at enough times, knowing nothing of what drives it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.formats.gltf.export.exact import blended
from engine.formats.gltf.export.ports import float32_below
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.view import SceneView

MOST_NUMBERS = 40_000_000
"""How many numbers all the samples may come to, which bounds memory and the file's size."""
SAMPLING_SHARE = 0.3
"""The part of an allowance that may be lost between samples; the rest is for dropping them."""
_MOST_SAMPLES, _FEWEST_SAMPLES = 1_000_000, 17
_GRID_RATE, _FINEST_GRID = 30, 4096
_ROUNDING = 4e-7
_NUMBERS_AT_ONCE = 1 << 20


class Bundle(NamedTuple):
    """Channels that are read together."""

    read: Callable[[], Array]
    """Gives (channels, width)."""
    allowances: Array
    """The error that each may have: a distance, or radians for a rotation."""
    rotation: bool
    points: bool
    """Whether a value is a list of points, each of which has the allowance."""

    def distance(self, first: Array, second: Array) -> Array:
        if self.rotation:
            second = np.where(quaternions.dot(first, second) < 0, -second, second)
        gaps = first - second
        if self.points:
            gaps = gaps.reshape(*gaps.shape[:-1], -1, 3)
        squares = np.einsum("...i,...i->...", gaps, gaps)
        return np.asarray(
            np.sqrt(squares.max(-1) if self.points else squares) * (1 + self.rotation)
        )

    def allowed(self, values: Array) -> Array:
        """The allowances, but no finer than the rounding in (times, channels, width) values."""
        sizes = np.abs(values[:: 1 + len(values) // 16]).max(axis=(0, 2))
        noise = sizes * _ROUNDING * (8 if self.rotation else 2)
        return np.asarray(np.maximum(self.allowances, noise))


class Samples(NamedTuple):
    times: Array
    """Float32, strictly increasing."""
    values: list[Array]
    """For each bundle, (times, channels, width)."""
    excess: float
    """If there was no room for enough samples, how many allowances the worst error may be."""


def narrowest(times: Array) -> Array:
    """For each span between float32 times, the width at which a change counts as a jump."""
    return np.asarray(np.maximum(np.spacing(times[:-1]), 1e-8 * min(times[-1], 1)))


Fill = Callable[[Array, list[Array]], None]
"""For some times, fills each bundle's (times, channels, width) array."""


def by_visiting(view: SceneView, bundles: Sequence[Bundle], advance: Callable[[int], None]) -> Fill:
    def fill(times: Array, values: list[Array]) -> None:
        for row, time in enumerate(times.tolist()):
            view.visit(time)
            for bundle, taken in zip(bundles, values, strict=True):
                taken[row] = bundle.read()
            advance(1)

    return fill


def sample(
    fill: Fill, bundles: Sequence[Bundle], duration: float, known: Array, probes: Sequence[float]
) -> Samples:
    """Start from a grid and the `known` key times, and halve each span whose middle is off.

    A span is also tested at the fractions in `probes`, which are read but not kept.
    """
    shapes = [bundle.read().shape for bundle in bundles]
    width = sum(count * each for count, each in shapes)
    room = int(np.clip(MOST_NUMBERS // max(width, 1), _FEWEST_SAMPLES, _MOST_SAMPLES))
    moments = _first_times(duration, known, (room + 1) // 2)
    # Pages that are never written cost nothing.
    values = [np.empty((room, *shape), np.float32) for shape in shapes]
    times = np.empty(room, np.float32)
    count = 0

    def take(moments: Array) -> Array:
        nonlocal count
        rows = np.arange(count, count + len(moments))
        times[rows], count = float32_below(moments), count + len(moments)
        fill(moments, [taken[count - len(moments) : count] for taken in values])
        return rows

    rows = take(moments)
    allowed = [bundle.allowed(each[:count]) for bundle, each in zip(bundles, values, strict=True)]

    def error(first: Array, last: Array, moments: Array, actual: list[Array]) -> Array:
        """In allowances, how far each span's blend is from the values at a moment within it."""
        u = ((moments - times[first]) / (times[last] - times[first]))[:, None, None]
        worst = np.zeros(len(moments))
        for bundle, taken, seen, limits in zip(bundles, values, actual, allowed, strict=True):
            guess = blended(taken[first], taken[last], u, bundle.rotation)
            worst = np.maximum(worst, (bundle.distance(guess, seen) / limits).max(axis=1))
        return worst

    first, last, errors = rows[:-1], rows[1:], np.full(len(rows) - 1, np.inf)
    excess, finest = 0.0, 1e-8 * min(duration, 1)
    while True:
        middles = (times[first] + times[last]) / 2
        wide = (middles > times[first]) & (middles < times[last])
        wide &= (times[last] - times[first] > finest) & (errors > SAMPLING_SHARE)
        worst_first = np.flatnonzero(wide)[np.argsort(-errors[wide], kind="stable")]
        excess = max(excess, errors[worst_first[room - count :]].max(initial=0))
        chosen = np.sort(worst_first[: room - count])
        if not len(chosen):
            break
        first, last = first[chosen], last[chosen]
        middle = take(middles[chosen].astype(np.float64))
        errors = np.zeros(len(middle))
        step = 1 + _NUMBERS_AT_ONCE // width
        for part in (slice(begin, begin + step) for begin in range(0, len(middle), step)):
            ends, actual = (first[part], last[part]), [taken[middle[part]] for taken in values]
            errors[part] = error(*ends, times[middle[part]], actual)
            for u in probes:
                moments = times[ends[0]] + u * (times[ends[1]] - times[ends[0]]).astype(np.float64)
                fill(moments, actual)
                errors[part] = np.maximum(errors[part], error(*ends, moments, actual))
        first, last = np.column_stack([first, middle]), np.column_stack([middle, last])
        first, last, errors = first.ravel(), last.ravel(), errors.repeat(2)
    order = np.argsort(times[:count])
    return Samples(times[order], [taken[order] for taken in values], float(excess))


def _first_times(duration: float, known: Array, room: int) -> Array:
    spans = min(int(np.clip(duration * _GRID_RATE, 32, _FINEST_GRID)), room - 1)
    grid = np.linspace(0, duration, spans + 1)
    # Uneven, so that no quick loop hides by having the grid's own period.
    grid[1:-1] += (np.arange(1, spans) * 0.618034 % 1 - 0.5) * 0.1 * duration / spans
    # A hair late, lest rounding put a sample just before the jump that it is meant to see.
    known = np.minimum(np.unique(known) * (1 + 1e-13), duration)
    times = np.union1d(grid, known) if len(known) + len(grid) <= room else grid
    return times[np.diff(float32_below(times), append=np.inf) > 0]
