"""Turn the readings of clocks into times within a pass. All arrays are float64 and (n,)."""

from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array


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
