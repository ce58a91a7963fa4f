"""The smooth quaternion spline: on each segment, a key times the exponential of a cubic.

The cubic is a rotation vector that runs from zero to the turn between the two keys. Angular
velocities are in the keys' own frames, in which that turn reads the same at both of its ends.
"""

import numpy as np

from engine.motion import tangents
from engine.motion.arrays import Array
from engine.motion.quaternions import dot
from engine.motion.tangents import Neighbours, ratio

_MOST_ROUNDS = 200


def vector_rate(turn: Array, velocity: Array) -> Array:
    """How fast a rotation vector changes, at `turn`, to give this angular velocity."""
    angle = np.maximum(np.sqrt(dot(turn, turn)), 1e-4)
    across = np.cross(turn, velocity)
    bend = (1 - angle / 2 / np.tan(angle / 2)) / angle**2
    rate: Array = velocity + across / 2 + bend * np.cross(turn, across)
    return rate


def _angular_velocity(turn: Array, rate: Array) -> Array:
    """The inverse of `vector_rate`."""
    angle = np.maximum(np.sqrt(dot(turn, turn)), 1e-4)
    across = np.cross(turn, rate)
    first, second = 2 * (np.sin(angle / 2) / angle) ** 2, (angle - np.sin(angle)) / angle**3
    velocity: Array = rate - first * across + second * np.cross(turn, across)
    return velocity


def natural_velocities(keys: Neighbours) -> Array:
    """Angular velocities that make angular acceleration continuous. An end takes its secant.

    The conditions are not linear, so the scalar spline's equations refine a guess until they hold.
    """
    spans, secants, inner = keys.span_after, keys.slope_after, keys.inner
    turn = secants * spans
    lower, upper = (coupling * inner for coupling in tangents.couplings(keys))
    stiffness = ratio(keys.span_before * spans, 4 * (keys.span_before + spans))
    velocity = best = tangents.auto(keys)
    least = np.inf
    for _ in range(_MOST_ROUNDS):
        rate = vector_rate(turn, np.roll(velocity, -1, axis=0))
        leaving = ratio(6 * secants - 4 * velocity - 2 * rate, spans)
        arriving = _angular_velocity(turn, ratio(2 * velocity + 4 * rate - 6 * secants, spans))
        nudge = ratio(np.array(1e-5), np.sqrt(dot(rate, rate)))
        ahead, behind = (_angular_velocity(turn + s * nudge * rate, rate) for s in (1, -1))
        arriving += ratio(ahead - behind, 2 * nudge)
        mismatch = (np.roll(arriving, 1, axis=0) - leaving) * stiffness
        size = np.abs(mismatch).max()
        if size < least:
            best, least = velocity, size
        # Huge turns on very uneven times can diverge; the best guess still has no jerk in velocity.
        if size <= 1e-11 * np.abs(secants).max() or size > 1e3 * least:
            break
        velocity = velocity - 0.8 * tangents.solve_tridiagonal(lower, upper, mismatch)
    return best
