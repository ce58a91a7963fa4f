"""A skeleton understood as a body."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from engine.animation.clip import Clip
from engine.animation.frames import Frames
from engine.animation.humanoid.axes import find_axes
from engine.animation.humanoid.figure import Figure
from engine.animation.humanoid.limbs import NoHumanoid
from engine.animation.humanoid.parts import find_parts
from engine.animation.humanoid.roles import ARM, LEG, SIDES, both_sides
from engine.animation.humanoid.stance import Y, find_stance
from engine.animation.skeleton import Skeleton
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.quaternions import inverse, multiply, rotate

FEWEST_JOINTS, _MOST_JOINTS = 9, 5000


class Humanoid:
    """Its joints are those of its `figure`, which has the tips of bones as well."""

    def __init__(self, figure: Figure, given: Mapping[str, int]) -> None:
        self.figure, self.parts = figure, find_parts(figure, given)
        self.roles = self.parts.roles
        legs = ([self.roles[f"{side}_{part}"] for part in LEG] for side in SIDES)
        self.leg = sum(figure.distance(*bone) for leg in legs for bone in pairwise(leg)) / 2
        """The length of a thigh and a shin."""
        self.stance = find_stance(figure, self.roles, self.leg)
        self.up, self.axes = self.stance.up, find_axes(figure, self.parts, self.stance)
        self.soles = [self._sole(self.roles[role]) for role in both_sides("foot")]
        """For each foot, the points that may touch the ground, by the joint that carries them."""
        self.floor = 0.0
        """The height at which it stands."""
        if self.stance.grounded:
            self.floor = float(self.sole_heights(self.stance.neutral).min())

    def sole_heights(self, frames: Frames) -> Array:
        """(frames, 2): the height of the lowest point of each foot."""
        rotations, positions = frames.world_rotations, frames.world_positions
        heights = np.full((len(frames), 2), np.inf)
        for lowest, sole in zip(heights.T, self.soles, strict=True):
            for joint, points in sole.items():
                drops = rotate(inverse(rotations[:, joint]), self.up) @ points.T
                np.minimum(lowest, positions[:, joint] @ self.up + drops.min(axis=1), out=lowest)
        return heights

    def _sole(self, foot: int) -> dict[int, Array]:
        """Its vertices; or without any, the points below its joints when it stands flat."""
        figure, joints = self.figure, [foot, *self.figure.below(foot)]
        if hulls := {joint: figure.hulls[joint] for joint in joints if joint in figure.hulls}:
            return hulls
        neutral = self.stance.neutral
        rotations, places = neutral.world_rotations[:, joints], neutral.world_positions[:, joints]
        up = rotate(multiply(rotations[:, :1], self.axes[foot]), Y)
        heights = quaternions.dot(places - places[:, :1], up).mean(axis=0)
        points = rotate(inverse(rotations), up * (heights.min() - heights)).mean(axis=0)
        return {joint: point[None] for joint, point in zip(joints, points, strict=True)}


def find_humanoid(
    skeleton: Skeleton, clip: Clip | None, given: Mapping[str, int] | None = None
) -> Humanoid:
    """`clip` shows more of how it moves, and `given` holds roles that need no guessing."""
    if not FEWEST_JOINTS <= len(skeleton) <= _MOST_JOINTS:
        cause = "few" if len(skeleton) < FEWEST_JOINTS else "many"
        raise NoHumanoid(f"has too {cause} joints for a body", both_sides(*LEG, *ARM))
    return Humanoid(Figure(skeleton, clip), given or {})
