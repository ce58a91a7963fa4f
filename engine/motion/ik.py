"""Inverse kinematics for two bones, in closed form, for any number of limbs at once."""

import numpy as np

from engine.motion.arrays import Array
from engine.motion.quaternions import about, between, cross, dot, multiply, normalized, rotate


def two_bone(upper: Array, lower: Array, goal: Array, hinge: Array) -> tuple[Array, Array]:
    """The world rotations to add to each bone, so that the limb reaches `goal` or points at it.

    The bones and the goal are (..., 3) vectors from where each starts. The limb bends further in
    the plane that it bends in already, or about `hinge` where it is too straight to have one.
    """
    first, second = np.sqrt(dot(upper, upper)), np.sqrt(dot(lower, lower))
    normal = cross(upper, lower) / (first * second)
    # A slight bend the wrong way, or to the side, must not decide.
    sure = (np.sqrt(dot(normal, normal)) / 0.3).clip(0, 1) ** 2
    axis = normalized(sure * normalized(normal) + (1.001 - sure) * hinge)

    # Turning the lower bone by an angle a about the axis changes upper . lower by
    # along * (cos a - 1) + across * sin a.
    along = dot(upper, lower) - dot(upper, axis) * dot(lower, axis)
    across = dot(upper, cross(axis, lower))
    wanted = (dot(goal, goal) - first**2 - second**2) / 2 - dot(upper, lower) + along
    size = np.maximum(np.hypot(along, across), 1e-300)
    bend = np.arctan2(-across, along)
    angle = np.where(bend < -1e-9, -1, 1) * np.arccos((wanted / size).clip(-1, 1)) - bend
    bending = about(axis, angle[..., 0])
    swing = between(upper + rotate(bending, lower), goal)
    return swing, multiply(swing, bending)
