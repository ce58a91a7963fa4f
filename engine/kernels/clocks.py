"""Turn the readings of clocks into times within a pass. All arrays are float64 and (n,)."""

from typing import NamedTuple

import numpy as np

from engine.kernels.rows import Index
from engine.motion.arrays import Array
from engine.motion.easing_kernels import Kernel


class Passes(NamedTuple):
    """How readings are cut into passes. A field is None where no clock needs that step."""

    period: Array | None
    numbers: tuple[Array, Array] | None
    """The first and the last pass, beyond which a clock holds."""
    mirrored: Array | None
    """Which clocks run every second pass backwards."""
    duration: Array
    limit: Array | None
    """The latest time within a pass."""


class EasingGroup(NamedTuple):
    """The clocks that have one easing, whatever its parameters."""

    kernel: Kernel
    rows: Index
    parameters: Array
    period: Array
    duration: Array
    single: bool
    """Whether float32 progress will do, which makes a sine six times as quick."""


def advance(
    base: Array, anchor: Array, speed: Array, passes: Passes, time: float, out: Array
) -> None:
    """Write each clock's time within its pass, at a scene time."""
    if anchor.ndim:
        elapsed = np.multiply(np.subtract(time, anchor, out=out), speed, out=out)
    else:
        elapsed = (time - anchor) * speed
    wrap(passes, np.add(base, elapsed, out=out))


def ease(group: EasingGroup, local: Array, running_on: bool, out: Array) -> bool:
    """Write a group's eased times. Returns whether any lies outside its duration.

    Some clocks may be `running_on` past their durations, and go on from there at their own pace.
    """
    kernel, _, parameters, period, duration, single = group
    progress = np.divide(local, period, out=np.empty(len(local), np.float32 if single else float))
    if running_on or not single:
        np.minimum(progress, 1.0, out=progress)
    eased = kernel(progress, parameters)
    np.multiply(eased, duration, out=out)
    if running_on:
        out += np.maximum(local - duration, 0.0)
    return not single and bool(eased.min() < 0 or eased.max() > 1)


def wrap(passes: Passes, times: Array) -> None:
    """Turn readings into times within their passes, in place."""
    period, numbers, mirrored, duration, limit = passes
    if period is not None:
        done = times / period
        np.floor(done, out=done)
        if numbers is not None:
            np.maximum(done, numbers[0], out=done)
            np.minimum(done, numbers[1], out=done)
        if mirrored is not None:
            returning = mirrored & (np.floor(done * 0.5) * 2 != done)
        done *= period
        times -= done
        if mirrored is not None:
            times[:] = np.where(returning, duration - times, times)
            # A last key that steps shows only at the turn itself, which rounding must not miss.
            np.copyto(times, duration, where=mirrored & (times > duration * (1 - 1e-10)))
    if limit is not None:
        np.minimum(times, limit, out=times)
    # Even in an endless loop, rounding can leave a time just short of its pass.
    np.maximum(times, 0.0, out=times)


def pass_numbers(repeats: Array, period: Array, counts_down_from: Array) -> tuple[Array, Array]:
    """The first and last pass of clocks that make so many, which may be infinite.

    A clock that sets out backwards `counts_down_from` its first reading; NaN for the others.
    """
    top = np.where(np.isnan(counts_down_from), repeats, np.ceil(counts_down_from / period))
    endless = np.isinf(repeats)
    first = np.where(endless, -np.inf, np.where(endless, 0, top) - repeats)
    return first, np.where(endless, np.inf, top - 1)


def cycle(readings: Array, period: Array, limit: Array) -> Array:
    """Wrap readings, which are used up, as a VRML sensor does: a cycle includes its very end."""
    np.minimum(readings, limit, out=readings)
    done = readings / period
    done *= 1 - 1e-15
    np.floor(done, out=done)
    np.maximum(done, 0.0, out=done)
    done *= period
    readings -= done
    return np.minimum(readings, period, out=readings)
