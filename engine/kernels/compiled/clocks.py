"""Read, wrap and ease clocks. Readings and passes are rounded exactly as in numpy."""

import numpy as np

from engine.kernels import clocks
from engine.kernels.clocks import EasingGroup, Passes
from engine.kernels.compiled.easings import NUMBERS, SINE, eased, sinusoidal
from engine.kernels.compiled.jit import (
    TILE,
    Doubles,
    Flags,
    Times,
    TimesOut,
    kernel,
    scratch,
    tile_of,
)
from engine.kernels.compiled.maths import ONE, sine_32
from engine.kernels.threads import share_rows
from engine.motion.arrays import Array

_QUARTER_TURN = np.float32(np.pi / 2)
_NO_TIMES, _NO_FLAGS = np.empty(0), np.empty(0, bool)


def advance(
    base: Array, anchor: Array, speed: Array, passes: Passes, time: float, out: Array
) -> None:
    period, numbers, mirrored, duration, limit = passes
    arguments = (
        *(base, anchor.ravel(), speed.ravel(), _NO_TIMES if period is None else period.ravel()),
        *(numbers or (_NO_TIMES, _NO_TIMES)),
        *(_NO_FLAGS if mirrored is None else mirrored, duration),
        *(_NO_TIMES if limit is None else limit, time, out),
    )
    share_rows(lambda begin, end: _advance(*arguments, begin, end), len(out), 0.15)


def ease(group: EasingGroup, local: Array, running_on: bool, out: Array) -> bool:
    if (number := NUMBERS.get(group.kernel)) is None:
        return clocks.ease(group, local, running_on, out)
    arguments = number, group.parameters, group.period.ravel(), group.duration.ravel(), local
    beyond: list[bool] = []
    share_rows(
        lambda *rows: beyond.append(_ease(*arguments, group.single, running_on, out, *rows)),
        len(out),
        0.2,
    )
    return any(beyond)


@kernel
def _advance(
    base: Times,
    anchor: Times,
    speed: Times,
    period: Times,
    first: Times,
    last: Times,
    mirrored: Flags,
    duration: Times,
    limit: Times,
    time: float,
    out: TimesOut,
    start: int,
    stop: int,
) -> None:
    spare = scratch(np.float64, 4)
    spare[:3, 0], done = np.nan, spare[3]
    for begin in range(start, stop, TILE):
        end = min(begin + TILE, stop)
        count, times, bases = end - begin, out[begin:end], base[begin:end]
        anchors, speeds = (
            tile_of(anchor, begin, end, spare[0]),
            tile_of(speed, begin, end, spare[1]),
        )
        periods = tile_of(period, begin, end, spare[2])
        if len(period) and not len(first) + len(mirrored) + len(limit):
            # Endless loops, which most large scenes are made of, need only one pass.
            for i in range(count):
                reading = bases[i] + (time - anchors[i]) * speeds[i]
                times[i] = max(reading - np.floor(reading / periods[i]) * periods[i], 0.0)
            continue
        for i in range(count):
            times[i] = bases[i] + (time - anchors[i]) * speeds[i]
        if len(period):
            for i in range(count):
                done[i] = np.floor(times[i] / periods[i])
            firsts, lasts = first[begin:end], last[begin:end]
            for i in range(len(firsts)):
                done[i] = min(max(done[i], firsts[i]), lasts[i])
            for i in range(count):
                times[i] -= done[i] * periods[i]
            mirrors, durations = mirrored[begin:end], duration[begin:end]
            for i in range(len(mirrors)):
                whole, now = durations[i], times[i]
                now = whole - now if mirrors[i] & (np.floor(done[i] * 0.5) * 2 != done[i]) else now
                times[i] = whole if mirrors[i] & (now > whole * (1 - 1e-10)) else now
        limits = limit[begin:end]
        for i in range(len(limits)):
            times[i] = min(times[i], limits[i])
        for i in range(count):
            times[i] = max(times[i], 0.0)


@kernel
def _ease(
    number: int,
    parameters: Doubles,
    period: Times,
    duration: Times,
    local: Times,
    single: bool,
    running_on: bool,
    out: TimesOut,
    start: int,
    stop: int,
) -> bool:
    spare, overshooting = scratch(np.float64, 3), False
    spare[:2, 0], progress = np.nan, spare[2]
    for begin in range(start, stop, TILE):
        end = min(begin + TILE, stop)
        count, times, results = end - begin, local[begin:end], out[begin:end]
        periods = tile_of(period, begin, end, spare[0])
        durations = tile_of(duration, begin, end, spare[1])
        if single:
            for i in range(count):
                root = sine_32(
                    min(np.float32(times[i]) / np.float32(periods[i]), ONE) * _QUARTER_TURN
                )
                progress[i] = min(root * root, ONE)
        elif number == SINE:
            for i in range(count):
                progress[i] = sinusoidal(times[i] / periods[i])
        else:
            p = parameters[:, begin:end]
            for i in range(count):
                u = min(times[i] / periods[i], 1.0)
                progress[i] = eased(number, u, p[0, i], p[1, i], p[2, i], p[3, i])
                overshooting |= not 0 <= progress[i] <= 1
        for i in range(count):
            beyond = max(times[i] - durations[i], 0.0) if running_on else 0.0
            results[i] = progress[i] * durations[i] + beyond
    return overshooting
