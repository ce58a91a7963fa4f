"""Where coordinate axes cross, and where their ticks go."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array

MOST_TICKS = 1000
_USUAL_TICKS = 8
_DIGITS_OF_A_STEP = 3


class Axis(NamedTuple):
    number: int
    """0 for x, 1 for y and 2 for z."""
    ends: Array
    """(2, 3)."""
    ticks: Array
    """(n, 3)."""
    texts: list[str]
    """The number at each tick; empty where another axis would cross it."""


def round_step(least: float) -> float:
    """The first of 1, 2 or 5 times a power of ten that is at least this much."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * each for each in (1, 2, 5, 10) if power * each >= least * (1 - 1e-9))


def lay_out(ranges: Sequence[Array | None]) -> list[Axis]:
    """Three ranges, each (low, high) or (low, high, step). They cross as near to 0 as they can."""
    origin = np.array([0.0 if each is None else np.clip(0, *each[:2]) for each in ranges])
    given = {number: each for number, each in enumerate(ranges) if each is not None}
    axes = []
    for number, (low, high, *step) in given.items():
        spacing = step[0] if step else round_step((high - low) / _USUAL_TICKS)
        counts = np.arange(math.ceil(low / spacing - 1e-9), math.floor(high / spacing + 1e-9) + 1)
        points = np.tile(origin, (len(counts) + 2, 1))
        points[:, number] = low, high, *(counts * spacing)
        crossed = any(each[0] < origin[other] for other, each in given.items() if other != number)
        digits = _DIGITS_OF_A_STEP - math.floor(math.log10(spacing)) - 1
        texts = [
            ""
            if crossed and value == origin[number]
            else f"{round(value, digits) + 0:.10g}".replace("-", "\N{MINUS SIGN}")
            for value in points[2:, number]
        ]
        axes.append(Axis(number, points[:2], points[2:], texts))
    return axes
