"""Tip a cartoon's long feet less, or their toes would lift it off the foot that it stands on."""

from collections.abc import Mapping

import numpy as np

from engine.animation.humanoid.body import Humanoid
from engine.animation.humanoid.roles import SIDES
from engine.animation.humanoid.stance import X, Y, Z
from engine.motion.arrays import Array
from engine.motion.quaternions import about, inverse, multiply, rotate

_USUAL_TOE = np.array([0.24, 0.1])
"""How far a person's toe lies ahead of the ankle and below it, in lengths of the leg."""
_LONG = 1.15


def levelled_feet(body: Humanoid, wanted: Mapping[int, Array]) -> dict[int, Array]:
    """New world rotations, in which the toes drop no further than a person's would."""
    found: dict[int, Array] = {}
    usual = _USUAL_TOE * body.leg
    for side, sole in zip(SIDES, body.soles, strict=True):
        shin, foot = body.roles[f"{side}_lower_leg"], body.roles[f"{side}_foot"]
        ahead, below = _toe(body, foot, sole)
        if ahead < _LONG * usual[0]:
            continue
        turn = multiply(wanted[foot], body.axes[foot])
        forward, upward = rotate(turn, Z) @ body.up, rotate(turn, Y) @ body.up
        pitch = np.arctan2(-forward, upward).clip(0, np.pi / 2)
        steepest = np.minimum(pitch, np.arctan2(*usual))
        drop = usual @ (np.sin(steepest), np.cos(steepest) - 1)
        reached = np.minimum((below + drop) / np.hypot(ahead, below), 1)
        excess = (pitch - np.arcsin(reached) + np.arctan2(below, ahead)).clip(0)
        # A shin that lies flat, or is upside down, has no foot on the ground.
        standing = (rotate(multiply(wanted[shin], body.axes[shin]), Y) @ body.up / 0.3).clip(0, 1)
        raising = about(rotate(turn, X), -excess * standing)
        found |= {j: multiply(raising, wanted[j]) for j in wanted.keys() & {foot, *sole}}
    return found


def _toe(body: Humanoid, foot: int, sole: Mapping[int, Array]) -> tuple[float, float]:
    """How far the foot reaches ahead of its ankle and below it, when it stands flat."""
    neutral = body.stance.neutral
    rotations, places = neutral.world_rotations[0], neutral.world_positions[0]
    points = np.concatenate([places[j] + rotate(rotations[j], each) for j, each in sole.items()])
    points = rotate(inverse(multiply(rotations[foot], body.axes[foot])), points - places[foot])
    return float(points[:, 2].max()), float(-points[:, 1].min())
