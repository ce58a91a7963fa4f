"""The common easings, by number. The others, and the user's own, stay in numpy."""

import math
from typing import Any

import numpy as np

from engine.kernels.compiled.jit import inline, part
from engine.kernels.compiled.maths import sine
from engine.motion import easing_kernels as twins
from engine.motion.easing_kernels import Kernel

_PLAIN = (
    *(twins.linear, twins.sine, twins.parabolic, twins.smoothstep),
    *(twins.bezier_parameter, twins.cubic_bezier),
)
_LINEAR, SINE, _PARABOLIC, _SMOOTHSTEP, _BEZIER_PARAMETER, _CUBIC_BEZIER = range(len(_PLAIN))
_FAMILIES = ("quad", "cubic", "quart", "quint", "sine", "circ", "back")
_QUAD, _CUBIC, _QUART, _QUINT, _SINE_FAMILY, _CIRC, _BACK = range(len(_FAMILIES))
_PENNER = [twins.PENNER[family][way] for family in _FAMILIES for way in ("in", "out", "in-out")]
_FIRST_PENNER = len(_PLAIN)
NUMBERS: dict[Kernel, int] = {each: number for number, each in enumerate([*_PLAIN, *_PENNER])}


@part
def eased(number: int, u: float, p0: float, p1: float, p2: float, p3: float) -> Any:
    """Progress from 0 to 1 under an easing with these parameters."""
    if number == _LINEAR:
        return u
    if number == SINE:
        return sinusoidal(u)
    if number == _SMOOTHSTEP:
        return u * u * (3 - 2 * u)
    if number == _PARABOLIC:
        rising, falling = _ramp(u, p0), 1 - _ramp(u - p1, 1 - p1)
        way = p0 * rising * rising + 2 * max(min(u, p1) - p0, 0.0) + (1 - p1) * (1 - falling**2)
        return way / (1 + p1 - p0) if u < 1 else 1.0
    if number == _BEZIER_PARAMETER:
        return _bezier_parameter(u, p0, p1)
    if number == _CUBIC_BEZIER:
        s = _bezier_parameter(u, p0, p1)
        return s * (3 * (1 - s) * ((1 - s) * p2 + s * p3) + s * s) if u < 1 else 1.0
    family, way = divmod(number - _FIRST_PENNER, 3)
    if way < 2:
        return _rise(family, u, p0) if way == 0 else 1 - _rise(family, 1 - u, p0)
    half = _rise(family, 2 * min(u, 1 - u), p0) / 2
    return half if u < 0.5 else 1 - half


@inline
def sinusoidal(u: float) -> Any:
    root = sine(u * (math.pi / 2))
    return min(root * root, 1.0) if u < 1 else 1.0


@inline
def _ramp(elapsed: float, length: float) -> float:
    return min(max(elapsed / max(length, 1e-30), 0.0), 1.0)


@part
def _rise(family: int, u: float, overshoot: float) -> Any:
    if family <= _QUINT:
        return u * u * (1.0, u, u * u, u * u * u)[family]
    if family == _SINE_FAMILY:
        return 2 * sinusoidal(u / 2) if u < 1 else 1.0
    if family == _CIRC:
        return 1 - np.sqrt((1 - u) * (1 + u))
    return u * u * (u + overshoot * (u - 1))


@part
def _bezier_parameter(u: float, x1: float, x2: float) -> float:
    """Newton steps inside a bracket, from the nearer end."""
    late = u > 0.5
    goal, c = (1 - u, 3 * (1 - x2)) if late else (u, 3 * x1)
    b = 3 * (1 - x1 if late else x2) - 2 * c
    a, s, low, high = 1 - b - c, goal, 0.0, 1.0
    for _ in range(100):
        miss = ((a * s + b) * s + c) * s - goal
        if abs(miss) <= 8e-15 * goal + 1e-40:
            break
        low, high = (s, high) if miss < 0 else (low, s)
        newton = s - miss / max((3 * a * s + 2 * b) * s + c, 1e-100)
        s = newton if low < newton < high else (low + high) / 2
    return 1 - s if late else s
