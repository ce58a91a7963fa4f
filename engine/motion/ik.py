"""Inverse kinematics, for any number of limbs at once.

Vectors are (3, n) and quaternions (4, n), so that each component is one contiguous line. Bones,
goals and poles are given from where the limb starts. Results have the precision of the inputs.
"""

import numpy as np

from engine.motion.arrays import Array
from engine.motion.columnwise import (
    TINY,
    between,
    cross,
    dot,
    inverse,
    length,
    multiply,
    quaternion,
    rotate,
    unit,
)

SOFT_ZONE = 0.03
"""The last part of a limb's length, in which it falls short rather than snap straight."""
POLE_CONE = 0.25
"""The sine of the angle to the goal within which a pole gives way to the animated bend."""
STRAIGHT = 1e-3
"""The sine of a bend that is too slight to show a direction."""
_HALVINGS, _PASSES = 22, 12


def _otherwise(vectors: Array, spare: Array) -> Array:
    return np.where(dot(vectors, vectors) > 1e-12, vectors, spare)


def _perpendicular(along: Array) -> Array:
    """The part of the x axis that is across a unit vector, or else the z axis."""
    x, y, z = along
    return unit(np.where(abs(x) < 0.9, [1 - x * x, -x * y, -x * z], [-z * x, -z * y, 1 - z * z]))


def _bending_axis(along: Array, normal: Array, hinge: Array, pole: Array | None) -> Array:
    """The unit `normal` of the present bend, unless that is slighter than `hinge` is long."""
    doubt = np.maximum(length(hinge), STRAIGHT) - length(normal)
    if (doubt > 0).any():
        spare = _perpendicular(along)
        if pole is not None:
            spare = unit(_otherwise(cross(unit(pole), along), spare))
        spare = unit(_otherwise(hinge - dot(hinge, along) * along, spare))
        normal = _otherwise(normal + 2 * np.maximum(doubt, 0) * spare, spare)
    return unit(normal - dot(normal, along) * along)


def _slack(reach: Array, distance: Array, softness: float) -> Array:
    """By how much a limb stays short of straight. A parabola eases the last of it away."""
    zone, slack = softness * reach, reach - distance
    eased = np.clip(slack + zone, 0, 2 * zone) ** 2 / (4 * zone + TINY)
    return np.where(slack > zone, slack, eased)


def _swing(end: Array, axis: Array, goal: Array, pole: Array | None) -> Array:
    """Turn the unit vector `end` to the goal, and a limb bent about `axis` towards the pole."""
    aim = unit(np.where(dot(goal, goal) > TINY, goal, end))
    swing = between(end, aim, axis)
    if pole is None:
        return swing
    side, pole = rotate(swing, axis), unit(pole)
    knee = cross(aim, side)
    x, y = dot(pole, knee) / POLE_CONE, dot(pole, side) / POLE_CONE
    # In line with the goal a pole shows no direction, and beyond it shows the opposite one. So
    # near that line the knee keeps its own, and goes round by one side to meet the pole again.
    near = np.maximum(1 - x * x - y * y, 0)
    half = -np.arctan2(y + 2 * near * np.maximum(-x, 0), x + near) / 2
    return multiply(quaternion(aim * np.sin(half), np.cos(half)), swing)


def one_bone(bone: Array, goal: Array, hinge: Array, pole: Array | None) -> Array:
    """The rotation that points a bone at its goal."""
    along = unit(bone)
    return _swing(along, _bending_axis(along, 0 * along, hinge, pole), goal, pole)


def two_bone(
    upper: Array,
    lower: Array,
    goal: Array,
    hinge: Array,
    pole: Array | None = None,
    softness: float = SOFT_ZONE,
) -> tuple[Array, Array]:
    """A swing of the whole limb, and a bend of the lower bone to come before it, in closed form.

    The limb bends in the plane that it bends in already. Where the sine of that bend is less than
    the length of `hinge`, it bends about `hinge` instead. A zero hinge or pole stands for none.
    """
    first, second = length(upper), length(lower)
    along, onward = unit(upper), unit(lower)
    axis = _bending_axis(along, cross(along, onward), hinge, pole)

    # The law of cosines for half the bend, which stays exact both straight and folded.
    reach, fold = first + second, abs(first - second)
    slack = _slack(reach, length(goal), softness)
    distance = np.where(slack > softness * reach, length(goal), reach - slack)
    distance = np.maximum(distance, fold + 1e-6 * reach)
    sine, cosine = unit(
        np.sqrt([slack * (reach + distance), (distance - fold) * (distance + fold)])
    )
    cosine += reach == 0

    bend = multiply(quaternion(axis * sine, cosine), between(onward, along, axis))
    end = (first - second + 2 * second * cosine**2) * along
    end += 2 * second * sine * cosine * cross(axis, along)
    return _swing(unit(end), axis, goal, pole), bend


def chain(bones: Array, goal: Array, hinge: Array, pole: Array | None) -> list[Array]:
    """For (3, bones, n) bones, a rotation of each, which also turns those after it.

    The chain's present curve is deepened or flattened until it spans the distance. Passes of
    FABRIK (Aristidou and Lasenby, 2011) then close what gap is left.
    """
    lengths, directions = length(bones), unit(bones)
    reach = lengths.sum(axis=0)
    chord = unit(_otherwise(bones.sum(axis=1) / (reach + TINY), directions[:, 0]))
    bulge = bones.cumsum(axis=1).mean(axis=1) / (reach + TINY)
    axis = _bending_axis(chord, cross(bulge, chord), 0 * hinge, pole)
    distance = reach - _slack(reach, length(goal), SOFT_ZONE)

    curled = _curled(directions, lengths, chord, cross(chord, axis), distance)
    solved = unit(_fabrik(curled * lengths, lengths, chord * distance))
    end = unit(_otherwise((solved * lengths).sum(axis=1) / (reach + TINY), chord))
    turns = [between(directions[:, 0], solved[:, 0], axis)]
    above = turns[0]
    for number in range(1, len(lengths)):
        turns.append(
            between(directions[:, number], rotate(inverse(above), solved[:, number]), axis)
        )
        above = multiply(above, turns[-1])
    turns[0] = multiply(_swing(end, axis, goal, pole), turns[0])
    return turns


def _curled(directions: Array, lengths: Array, chord: Array, out: Array, distance: Array) -> Array:
    """Scale the bones' angles to the chord, by bisection, until they span `distance` along it."""
    chord, out = chord[:, None], out[:, None]
    cosines = dot(directions, chord)
    across = directions - cosines * chord
    leans = unit(across) * np.arctan2(length(across), cosines)
    # A straight chain has no curve to deepen, so it is given a slight arc.
    arc = 0.5 - (lengths.cumsum(axis=0) - lengths / 2) / (lengths.sum(axis=0) + TINY)
    leans += out * arc * np.maximum(10 * STRAIGHT - length(leans).max(axis=0), 0)
    shares = length(leans) / (length(leans).max(axis=0) + TINY)
    # Half-angle sines, since a cosine near 1 has lost the angle.
    slack = (lengths.sum(axis=0) - distance) / 2
    angle, step = np.zeros_like(distance), np.pi
    for _ in range(_HALVINGS):
        step /= 2
        short = dot(lengths, np.sin((angle + step) / 2 * shares) ** 2) < slack
        angle = np.where(short, angle + step, angle)
    curled: Array = np.cos(angle * shares) * chord + np.sin(angle * shares) * unit(leans)
    return curled


def _fabrik(bones: Array, lengths: Array, goal: Array) -> Array:
    joints = [0 * goal, *bones.cumsum(axis=1).swapaxes(0, 1)]
    for _ in range(_PASSES):
        joints[-1] = goal
        for i in range(len(lengths) - 1, 0, -1):
            joints[i] = joints[i + 1] + unit(joints[i] - joints[i + 1]) * lengths[i]
        for i in range(len(lengths)):
            joints[i + 1] = joints[i] + unit(joints[i + 1] - joints[i]) * lengths[i]
    return np.diff(np.stack(joints, axis=1), axis=1)
