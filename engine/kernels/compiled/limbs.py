"""Solve limbs of two bones one at a time, each from its rows to its rotations."""

import math
from typing import Any

import numpy as np

from engine.kernels import limbs
from engine.kernels.compiled.jit import IndexLines, Lines, LinesOut, inline, kernel, part
from engine.motion.arrays import Array
from engine.motion.columnwise import TINY
from engine.motion.ik import POLE_CONE, SOFT_ZONE, STRAIGHT

_NO_LINES = np.empty((0, 0), np.float32)


def reach(
    translation: Array,
    rotation: Array,
    scale: Array,
    world: Array,
    joints: Array,
    goals: Array,
    poles: Array | None,
    hinges: Array,
    out: Array,
) -> None:
    if len(joints) != 4:
        limbs.reach(translation, rotation, scale, world, joints, goals, poles, hinges, out)
        return
    lines, poles = world.reshape(12, world.shape[2]), _NO_LINES if poles is None else poles
    _reach(translation, rotation, scale, lines, joints, goals, poles, hinges, out)


@inline
def _vector(lines: Any, row: int, first: int = 0, step: int = 1) -> Any:
    x, y, z = lines[first, row], lines[first + step, row], lines[first + 2 * step, row]
    return np.float64(x), np.float64(y), np.float64(z)


@inline
def _dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: Any, b: Any) -> Any:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _times(a: Any, factor: float) -> Any:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def _scaled(a: Any, b: Any) -> Any:
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def _plus(a: Any, b: Any, factor: float) -> Any:
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@inline
def _unit(a: Any) -> Any:
    return _times(a, 1 / (math.sqrt(_dot(a, a)) + TINY))


@inline
def _otherwise(a: Any, spare: Any) -> Any:
    return a if _dot(a, a) > 1e-12 else spare


@part
def _multiply(a: Any, b: Any) -> Any:
    """A quaternion is a vector and a scalar."""
    vector = _plus(_plus(_cross(a[0], b[0]), b[0], a[1]), a[0], b[1])
    return vector, a[1] * b[1] - _dot(a[0], b[0])


@part
def _rotate(q: Any, a: Any) -> Any:
    twice = _times(_cross(q[0], a), 2.0)
    return _plus(_plus(a, twice, q[1]), _cross(q[0], twice), 1.0)


@part
def _between(first: Any, second: Any, spare: Any) -> Any:
    middle = _plus(first, second, 1.0)
    scalar = _dot(middle, middle) / 2
    vector = spare if scalar < 1e-12 else _cross(first, middle)
    scalar += 1e-15
    factor = 1 / math.sqrt(_dot(vector, vector) + scalar * scalar)
    return _times(vector, factor), scalar * factor


@part
def _mirrored(q: Any, size: Any) -> Any:
    x, y, z = math.copysign(1.0, size[0]), math.copysign(1.0, size[1]), math.copysign(1.0, size[2])
    return _scaled(q[0], (y * z, x * z, x * y)), q[1]


@part
def _into(world: Any, row: int, point: Any) -> Any:
    if row < 0:
        return point
    x, y, z = _vector(world, row, 0, 4), _vector(world, row, 1, 4), _vector(world, row, 2, 4)
    offset, first = _plus(point, _vector(world, row, 3, 4), -1.0), _cross(y, z)
    local = _dot(first, offset), _dot(_cross(z, x), offset), _dot(_cross(x, y), offset)
    return _times(local, 1 / _dot(first, x))


@part
def _bending_axis(along: Any, normal: Any, hinge: Any, pole: Any) -> Any:
    least = max(_dot(hinge, hinge), STRAIGHT**2)
    if _dot(normal, normal) < least:
        x, y, z = along
        spare = _unit((1 - x * x, -x * y, -x * z) if abs(x) < 0.9 else (-z * x, -z * y, 1 - z * z))
        spare = _unit(_otherwise(_cross(_unit(pole), along), spare))
        spare = _unit(_otherwise(_plus(hinge, along, -_dot(hinge, along)), spare))
        doubt = math.sqrt(least) - math.sqrt(_dot(normal, normal))
        normal = _otherwise(_plus(normal, spare, 2 * doubt), spare)
    return _unit(_plus(normal, along, -_dot(normal, along)))


@part
def _swing(end: Any, axis: Any, goal: Any, pole: Any) -> Any:
    aim = _unit(goal if _dot(goal, goal) > TINY else end)
    swing = _between(end, aim, axis)
    if _dot(pole, pole) == 0:
        return swing
    side, pole = _rotate(swing, axis), _times(_unit(pole), 1 / POLE_CONE)
    x, y = _dot(pole, _cross(aim, side)), _dot(pole, side)
    near = max(1 - x * x - y * y, 0.0)
    half = -math.atan2(y + 2 * near * max(-x, 0.0), x + near) / 2
    return _multiply((_times(aim, math.sin(half)), math.cos(half)), swing)


@part
def _two_bone(upper: Any, lower: Any, goal: Any, hinge: Any, pole: Any) -> Any:
    first, second = math.sqrt(_dot(upper, upper)), math.sqrt(_dot(lower, lower))
    along, onward = _times(upper, 1 / (first + TINY)), _times(lower, 1 / (second + TINY))
    axis = _bending_axis(along, _cross(along, onward), hinge, pole)

    whole, fold, distance = first + second, abs(first - second), math.sqrt(_dot(goal, goal))
    zone, slack = SOFT_ZONE * whole, whole - distance
    if slack <= zone:
        slack = max(slack + zone, 0.0) ** 2 / (4 * zone + TINY)
        distance = whole - slack
    distance = max(distance, fold + 1e-6 * whole)
    opened, closed = slack * (whole + distance), (distance - fold) * (distance + fold) + TINY
    sine, cosine = math.sqrt(opened / (opened + closed)), math.sqrt(closed / (opened + closed))

    bend = _multiply((_times(axis, sine), cosine), _between(onward, along, axis))
    end = _times(along, first - second + 2 * second * cosine * cosine)
    end = _plus(end, _cross(axis, along), 2 * second * sine * cosine)
    return _swing(_unit(end), axis, goal, pole), bend


@inline
def _write(out: Any, row: int, q: Any) -> None:
    (out[0, row], out[1, row], out[2, row]), out[3, row] = q


@kernel
def _reach(
    translation: Lines,
    rotation: Lines,
    scale: Lines,
    world: Lines,
    joints: IndexLines,
    goals: Lines,
    poles: Lines,
    hinges: Lines,
    out: LinesOut,
) -> None:
    count = joints.shape[1]
    for i in range(count):
        parent, top, middle, end = joints[0, i], joints[1, i], joints[2, i], joints[3, i]
        first = _vector(rotation, top), np.float64(rotation[3, top])
        second = _vector(rotation, middle), np.float64(rotation[3, middle])
        start, back = _vector(translation, top), (first[0], -first[1])
        goal = _rotate(back, _plus(_into(world, parent, _vector(goals, i)), start, -1.0))
        if math.isfinite(_dot(goal, goal)):
            pole = 0.0, 0.0, 0.0
            if len(poles) and math.isfinite(poles[0, i]):
                pole = _into(world, parent, _vector(poles, i))
                pole = _rotate(back, _plus(pole, start, -1.0))
            size = _vector(scale, top)
            upper = _scaled(size, _vector(translation, middle))
            lower = _scaled(size, _vector(scale, middle))
            lower = _rotate(_mirrored(second, size), _scaled(lower, _vector(translation, end)))
            swing, bend = _two_bone(upper, lower, goal, _vector(hinges, i), pole)
            first, second = _multiply(first, swing), _multiply(_mirrored(bend, size), second)
        _write(out, i, first)
        _write(out, count + i, second)
