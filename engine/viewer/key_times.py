"""When the keys of curves come round, through their own wraps and the passes of a clock."""

import math
from collections.abc import Iterable

import numpy as np

from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.splicing import SAME_TIME
from engine.timing import Clock

Span = tuple[float, float]
_MOST_KEYS = 100_000
"""Far more than a ruler has pixels. Beyond it, passes are left out evenly."""


def within(times: Array, span: Span) -> Array:
    return np.asarray(times[(times >= span[0] - SAME_TIME) & (times <= span[1] + SAME_TIME)])


def played_keys(clock: Clock, curves: Iterable[Curve], span: Span) -> Array:
    """The scene times at which a clock plays the keys of some curves."""
    low, high = 0.0, clock.period
    if math.isinf(clock.limit):  # It runs on, for a curve that wraps by itself.
        low, high = np.sort(clock.local(np.array(span))[0]).tolist()
        low, high = 0 if low < clock.period else low, max(high, clock.period)
    return scene_times(clock, curve_keys(curves, (low, high)), span)


def curve_keys(curves: Iterable[Curve], span: Span) -> Array:
    """Their keys within a span of their own time, with the repeats that their own wraps make."""
    found = [np.empty(0)]
    for curve in curves:
        times, form = curve.times, curve.form
        found.append(times)
        period = float(times[-1] - times[0])
        for wrap, first, last in ((form.before, -math.inf, -1), (form.after, 1, math.inf)):
            if period and wrap not in ("clamp", "linear"):
                clock = Clock(-times[0], 1, period, first, last, period, wrap == "pingpong")
                found.append(scene_times(clock, times - times[0], span))
    return np.unique(within(np.concatenate(found), span))


def scene_times(clock: Clock, local: Array, span: Span) -> Array:
    """When a clock, after its easing, reads these times, on every pass within a span."""
    zero, speed, period, first, last, limit, *_ = clock
    if speed == 0 or not len(local):
        return np.empty(0)
    running_on = math.isinf(limit) and first == last
    local = _before_easing(clock, within(local, (0, math.inf if running_on else period)))
    last = last if clock.cycles is None else np.ceil(clock.cycles) - 1
    ends = np.sort(zero + speed * np.array(span)) // period + (-1, 1)
    low, high = ends.clip(first, max(first, last))
    count = min(int(high - low) + 1, max(_MOST_KEYS // max(len(local), 1), 3))
    passes = np.linspace(low, high, count).round()[:, None]
    readings = passes * period + np.where(clock.mirrored & (passes % 2 == 1), period - local, local)
    if clock.cycles is not None:
        readings = within(readings, (0, clock.cycles * period))
    return within((readings.ravel() - zero) / speed, span)


def crossings(times: Array, cycles: Array, fractions: Array) -> Array:
    """When a phase, sampled at some times, passes these fractions of each of its cycles."""
    if not len(fractions := np.unique(fractions % 1)):
        return np.empty(0)
    # Keys are numbered on through the cycles. Each sample has the number of the next.
    slack = np.zeros(len(cycles))
    slack[[0, -1]] = np.sign(cycles[-1] - cycles[0]) * np.array([-1e-12, 1e-12])
    cycles = cycles + slack
    whole, part = np.divmod(cycles, 1)
    numbers = whole.astype(np.int64) * len(fractions) + fractions.searchsorted(part)
    counts = np.abs(np.diff(numbers)).clip(max=_MOST_KEYS // len(times) + 1)
    steps = np.arange(len(counts)).repeat(counts)
    ranks = np.arange(len(steps)) - (np.cumsum(counts) - counts)[steps]
    laps, keys = np.divmod(np.minimum(numbers[:-1], numbers[1:])[steps] + ranks, len(fractions))
    shares = (laps + fractions[keys] - cycles[steps]) / np.diff(cycles)[steps]
    return np.asarray(times[steps] + shares * np.diff(times)[steps])


def _before_easing(clock: Clock, times: Array) -> Array:
    """When an easing first reaches each time. The ends stay, though it may overshoot them."""
    if clock.easing is None:
        return times
    progress = np.linspace(0, 1, 2049)
    eased = np.maximum.accumulate(clock.easing(progress))
    inside = (times > SAME_TIME) & (times < clock.period - SAME_TIME)
    return np.where(inside, np.interp(times / clock.period, eased, progress) * clock.period, times)
