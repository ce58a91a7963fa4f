"""The formulas of the built-in easings."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from engine.motion.arrays import Array

Kernel = Callable[[Array, Any], Array]
"""Eased progress from progress u in [0, 1] and parameters p.

Each p[i] is a number or an array like u, so one call serves entities whose parameters differ.
A kernel keeps the dtype of u and leaves u unchanged. It has a `__name__`, and can be pickled.
"""

PARAMETERS = 4
Recipe = tuple[Kernel, tuple[float, ...]]


def linear(u: Array, p: Any) -> Array:
    return u


def sine(u: Array, p: Any) -> Array:
    # The same as (1 - cos πu) / 2, without its cancellation near 0.
    eased: Array = np.sin(u * (math.pi / 2))
    eased *= eased
    return eased


def sine_ramps(u: Array, p: Any) -> Array:
    t1, t2 = p[0], p[1]
    quarter = math.pi / 2
    rising = t1 * (1 - np.cos(quarter * _ramp(u, t1))) / quarter
    falling = (1 - t2) * np.sin(quarter * _ramp(u - t2, 1 - t2)) / quarter
    total = t1 / quarter + (t2 - t1) + (1 - t2) / quarter
    return _ending_at_one(u, (rising + (np.maximum(np.minimum(u, t2) - t1, 0)) + falling) / total)


def parabolic(u: Array, p: Any) -> Array:
    t1, t2 = p[0], p[1]
    rising = t1 * _ramp(u, t1) ** 2 / 2
    falling = (1 - t2) * (1 - (1 - _ramp(u - t2, 1 - t2)) ** 2) / 2
    top_speed = 2 / (1 + t2 - t1)
    return _ending_at_one(u, top_speed * (rising + np.maximum(np.minimum(u, t2) - t1, 0) + falling))


def _ramp(elapsed: Array, length: Any) -> Array:
    """How far through a ramp, from 0 to 1; the ramp may have no length."""
    fraction: Array = np.clip(elapsed / np.maximum(length, 1e-30), 0, 1)
    return fraction


def _ending_at_one(u: Array, eased: Array) -> Array:
    return np.where(u < 1, eased, 1).astype(u.dtype, copy=False)


def smoothstep(u: Array, p: Any) -> Array:
    eased: Array = u * u * (3 - 2 * u)
    return eased


def smootherstep(u: Array, p: Any) -> Array:
    return _both_ways(lambda v, p: v * v * v * (2.5 + v * (0.375 * v - 1.875)), u, p)


def steps(u: Array, p: Any) -> Array:
    """p: the number of steps, how many jumps come at the start, and how many there are in all."""
    # 0.29 * 100 falls just short of 29, and must count as reaching it.
    taken = np.floor(u * p[0] * (1 + 2 * np.finfo(u.dtype).eps))
    return _ending_at_one(u, np.minimum((taken + p[1]) / p[2], 1))


def bezier_parameter(u: Array, p: Any) -> Array:
    """The parameter at which the cubic Bezier with abscissae 0, p[0], p[1], 1 equals u.

    Both abscissae lie in [0, 1]. Newton steps are kept inside a bracket, which is halved instead
    wherever a flat slope would throw them out of it.
    """
    # Solved from the nearer end, where a flat slope costs no precision.
    late = u > 0.5
    x1, x2 = np.asarray(p[0], np.float64), np.asarray(p[1], np.float64)
    goal = np.where(late, 1 - u, u).astype(np.float64).ravel()
    c = 3 * np.where(late, 1 - x2, x1).ravel()
    b = 3 * np.where(late, 1 - x1, x2).ravel() - 2 * c
    a = 1 - b - c
    tolerance = 8e-15 if u.dtype == np.float64 else 1e-9

    found, rows = goal.copy(), np.arange(len(goal))
    s, low, high = goal, np.zeros_like(goal), np.ones_like(goal)
    for _ in range(100):
        miss = ((a * s + b) * s + c) * s - goal
        unsolved = np.abs(miss) > tolerance * goal + 1e-40
        remaining = np.count_nonzero(unsolved)
        if not remaining:
            break
        if 2 * remaining < len(s):
            found[rows] = s
            kept = unsolved.nonzero()[0]
            rows, s, low, high, goal, a, b, c, miss, unsolved = (
                each.take(kept) for each in (rows, s, low, high, goal, a, b, c, miss, unsolved)
            )
        low, high = np.where(miss < 0, s, low), np.where(miss > 0, s, high)
        newton = s - miss / np.maximum((3 * a * s + 2 * b) * s + c, 1e-100)
        better = np.where((newton > low) & (newton < high), newton, (low + high) / 2)
        s = np.where(unsolved, better, s)
    found[rows] = s
    shaped = found.reshape(u.shape)
    return np.where(late, 1 - shaped, shaped).astype(u.dtype, copy=False)


def cubic_bezier(u: Array, p: Any) -> Array:
    """p: x1, x2, y1, y2."""
    s = bezier_parameter(u, p)
    rest = 1 - s
    return _ending_at_one(u, s * (3 * rest * (rest * p[2] + s * p[3]) + s * s))


def spring_offset(u: Any, p: Any) -> Any:
    """How far a spring released at 1 is from rest.

    p: its slowest rate of decay; its angular frequency or, if it is overdamped, minus half the gap
    between its two rates of decay; and the weight of the term that sets the first velocity.
    """
    rate = np.maximum(np.abs(p[1]), 1e-15)
    angle = rate * u
    swinging = np.cos(angle) + p[2] * (np.sin(angle) / rate)
    creeping = 1 + np.expm1(-2 * angle) / 2 * (1 - p[2] / rate)
    return np.exp(-p[0] * u) * np.where(p[1] > 0, swinging, creeping)


def spring(u: Array, p: Any) -> Array:
    """p[3] is the offset left at the end, which is blended away."""
    return _ending_at_one(u, 1 - spring_offset(u, p) + p[3] * smoothstep(u, p))


def _expo(u: Array, p: Any) -> Array:
    # The usual 2^(10u - 10) starts at 0.001; this is that curve moved and scaled to start at 0.
    return _ending_at_one(u, np.expm1(u * (10 * math.log(2))) / 1023)


def _elastic(u: Array, p: Any) -> Array:
    """p: the angular frequency, and sqrt(amplitude² - 1)."""
    angle = (1 - u) * p[0]
    eased: Array = _expo(u, p) * (np.cos(angle) - p[1] * np.sin(angle))
    return eased


def _bounce(u: Array, p: Any) -> Array:
    # Parabolas of one curvature, each half as wide as the next; the last is cut off at its top.
    x = u * 11
    arcs = np.maximum(
        np.maximum(x * (1 - x), (x - 1) * (3 - x)),
        np.maximum((x - 3) * (7 - x), (x - 7) * (15 - x)),
    )
    eased: Array = arcs / 16
    return eased


def _both_ways(rise: Kernel, u: Array, p: Any) -> Array:
    half = rise(2 * np.minimum(u, 1 - u), p) / 2
    return np.where(u < 0.5, half, 1 - half).astype(u.dtype, copy=False)


_RISES: dict[str, Kernel] = {
    "quad": lambda u, p: u * u,
    "cubic": lambda u, p: u * u * u,
    "quart": lambda u, p: np.square(u * u),
    "quint": lambda u, p: np.square(u * u) * u,
    "sine": lambda u, p: _ending_at_one(u, 2 * sine(u / 2, p)),
    "expo": _expo,
    "circ": lambda u, p: 1 - np.sqrt((1 - u) * (1 + u)),
    "back": lambda u, p: u * u * (u + p[0] * (u - 1)),
    "elastic": _elastic,
    "bounce": _bounce,
}


class _Penner:
    """A family's rising curve, run "in", "out" or "in-out"."""

    def __init__(self, family: str, direction: str) -> None:
        self.__name__ = f"{family}-{direction}"
        self._family, self._direction = family, direction

    def __call__(self, u: Array, p: Any) -> Array:
        rise = _RISES[self._family]
        if self._direction == "in-out":
            return _both_ways(rise, u, p)
        eased = rise(u, p) if self._direction == "in" else 1 - rise(1 - u, p)
        return eased.astype(u.dtype, copy=False)

    def __reduce__(self) -> tuple[Any, ...]:
        # Easings are batched by the identity of their kernel, so a copy must be the original.
        return _penner, (self._family, self._direction)


PENNER: dict[str, dict[str, Kernel]] = {
    family: {direction: _Penner(family, direction) for direction in ("in", "out", "in-out")}
    for family in _RISES
}
"""By family, then by direction."""


def _penner(family: str, direction: str) -> Kernel:
    return PENNER[family][direction]
