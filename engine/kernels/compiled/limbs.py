"""Solve limbs of two bones one at a time, each from its rows to its rotations."""

import math
from typing import Any

import numpy as np

from engine.kernels import limbs
from engine.kernels.compiled.jit import IndexLines, Lines, LinesOut, inline, kernel, part
from engine.kernels.compiled.vector_maths import (
    cross,
    dot,
    multiply,
    plus,
    quaternion_at,
    rotate,
    scaled,
    times,
    vector_at,
    write_quaternion,
)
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
def _unit(a: Any) -> Any:
    return times(a, 1 / (math.sqrt(dot(a, a)) + TINY))


@inline
def _otherwise(a: Any, spare: Any) -> Any:
    return a if dot(a, a) > 1e-12 else spare


@part
def _between(first: Any, second: Any, spare: Any) -> Any:
    middle = plus(first, second, 1.0)
    scalar = dot(middle, middle) / 2
    vector = spare if scalar < 1e-12 else cross(first, middle)
    scalar += 1e-15
    factor = 1 / math.sqrt(dot(vector, vector) + scalar * scalar)
    return times(vector, factor), scalar * factor


@part
def _mirrored(q: Any, size: Any) -> Any:
    x, y, z = math.copysign(1.0, size[0]), math.copysign(1.0, size[1]), math.copysign(1.0, size[2])
    return scaled(q[0], (y * z, x * z, x * y)), q[1]


@part
def _into(world: Any, row: int, point: Any) -> Any:
    if row < 0:
        return point
    x, y, z = vector_at(world, row, 0, 4), vector_at(world, row, 1, 4), vector_at(world, row, 2, 4)
    offset, first = plus(point, vector_at(world, row, 3, 4), -1.0), cross(y, z)
    local = dot(first, offset), dot(cross(z, x), offset), dot(cross(x, y), offset)
    return times(local, 1 / dot(first, x))


@part
def _bending_axis(along: Any, normal: Any, hinge: Any, pole: Any) -> Any:
    least = max(dot(hinge, hinge), STRAIGHT**2)
    if dot(normal, normal) < least:
        x, y, z = along
        spare = _unit((1 - x * x, -x * y, -x * z) if abs(x) < 0.9 else (-z * x, -z * y, 1 - z * z))
        spare = _unit(_otherwise(cross(_unit(pole), along), spare))
        spare = _unit(_otherwise(plus(hinge, along, -dot(hinge, along)), spare))
        doubt = math.sqrt(least) - math.sqrt(dot(normal, normal))
        normal = _otherwise(plus(normal, spare, 2 * doubt), spare)
    return _unit(plus(normal, along, -dot(normal, along)))


@part
def _swing(end: Any, axis: Any, goal: Any, pole: Any) -> Any:
    aim = _unit(goal if dot(goal, goal) > TINY else end)
    swing = _between(end, aim, axis)
    if dot(pole, pole) == 0:
        return swing
    side, pole = rotate(swing, axis), times(_unit(pole), 1 / POLE_CONE)
    x, y = dot(pole, cross(aim, side)), dot(pole, side)
    near = max(1 - x * x - y * y, 0.0)
    half = -math.atan2(y + 2 * near * max(-x, 0.0), x + near) / 2
    return multiply((times(aim, math.sin(half)), math.cos(half)), swing)


@part
def _two_bone(upper: Any, lower: Any, goal: Any, hinge: Any, pole: Any) -> Any:
    first, second = math.sqrt(dot(upper, upper)), math.sqrt(dot(lower, lower))
    along, onward = times(upper, 1 / (first + TINY)), times(lower, 1 / (second + TINY))
    axis = _bending_axis(along, cross(along, onward), hinge, pole)

    whole, fold, distance = first + second, abs(first - second), math.sqrt(dot(goal, goal))
    zone, slack = SOFT_ZONE * whole, whole - distance
    if slack <= zone:
        slack = max(slack + zone, 0.0) ** 2 / (4 * zone + TINY)
        distance = whole - slack
    distance = max(distance, fold + 1e-6 * whole)
    opened, closed = slack * (whole + distance), (distance - fold) * (distance + fold) + TINY
    sine, cosine = math.sqrt(opened / (opened + closed)), math.sqrt(closed / (opened + closed))

    bend = multiply((times(axis, sine), cosine), _between(onward, along, axis))
    end = times(along, first - second + 2 * second * cosine * cosine)
    end = plus(end, cross(axis, along), 2 * second * sine * cosine)
    return _swing(_unit(end), axis, goal, pole), bend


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
        first = quaternion_at(rotation, top)
        second = quaternion_at(rotation, middle)
        start, back = vector_at(translation, top), (first[0], -first[1])
        goal = rotate(back, plus(_into(world, parent, vector_at(goals, i)), start, -1.0))
        if math.isfinite(dot(goal, goal)):
            pole = 0.0, 0.0, 0.0
            if len(poles) and math.isfinite(poles[0, i]):
                pole = _into(world, parent, vector_at(poles, i))
                pole = rotate(back, plus(pole, start, -1.0))
            size = vector_at(scale, top)
            upper = scaled(size, vector_at(translation, middle))
            lower = scaled(size, vector_at(scale, middle))
            lower = rotate(_mirrored(second, size), scaled(lower, vector_at(translation, end)))
            swing, bend = _two_bone(upper, lower, goal, vector_at(hinges, i), pole)
            first, second = multiply(first, swing), multiply(_mirrored(bend, size), second)
        write_quaternion(out, i, first)
        write_quaternion(out, count + i, second)
