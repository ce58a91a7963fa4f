"""Relate each joint's own axes to those of a common reference pose.

That is a T pose which stands along Y and faces Z, with its palms down and its feet flat. A joint's
world rotation times its `axes` is the rotation of its part of the body away from that pose.
"""

import numpy as np

from engine.animation.humanoid.figure import Figure
from engine.animation.humanoid.limbs import foot_direction
from engine.animation.humanoid.parts import Parts
from engine.animation.humanoid.roles import ARM, FINGERS, LEG, SIDES
from engine.animation.humanoid.stance import Stance, X, Y, Z
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.quaternions import between, cross, dot, inverse, multiply, normalized, rotate

# A limb that bends less than this shows no hinge.
_STRAIGHT = np.sin(np.radians(20))
_PRONATION = np.radians(45)


def find_axes(figure: Figure, parts: Parts, stance: Stance) -> Array:
    """(joints, 4). A joint with no role of its own moves as the nearest one above it."""
    finder = _Finder(figure, parts.roles, stance)
    finder.trunk(parts)
    for side, sign in SIDES.items():
        finder.leg(side)
        finder.arm(side, sign * X)
    for joint in figure.poses.skeleton.order:
        if joint not in finder.axes:
            parent = int(figure.poses.skeleton.parents[joint])
            finder.set(joint, stance.body if parent < 0 else finder.turn(parent))
    return np.array([finder.axes[joint] for joint in range(len(finder.axes))])


def aimed(turns: Array, bone: Array, directions: Array) -> Array:
    """The nearest rotations that point a bone of the reference pose along these directions."""
    return multiply(between(rotate(turns, bone), directions), turns)


class _Finder:
    """Works out how each part is turned in the neutral poses, and keeps the average."""

    def __init__(self, figure: Figure, roles: dict[str, int], stance: Stance) -> None:
        self.figure, self.roles, self.stance = figure, roles, stance
        self.rotations, self.places = stance.neutral.world_rotations, stance.neutral.world_positions
        self.axes: dict[int, Array] = {}

    def set(self, joint: int, turns: Array) -> None:
        self.axes[joint] = quaternions.mean(multiply(inverse(self.rotations[:, joint]), turns))

    def turn(self, joint: int) -> Array:
        return multiply(self.rotations[:, joint], self.axes[joint])

    def along(self, joint: int, following: int) -> Array:
        return np.asarray(self.places[:, following] - self.places[:, joint])

    def trunk(self, parts: Parts) -> None:
        """The spine keeps its own curve."""
        body, chest = self.stance.body, self.roles["chest"]
        for joint in (*parts.spine, *parts.neck, parts.pelvis):
            self.set(joint, body)
        if not self.stance.authored and chest != self.roles["hips"]:
            across = self.along(self.roles["right_upper_arm"], self.roles["left_upper_arm"])
            self.set(chest, aimed(body, X, across))

    def limb(self, joints: list[int], bone: Array, hinge: Array, start: Array) -> float:
        """Set the two long bones. Returns how far the hinge lay from where it was expected."""
        upper, lower, end = joints
        self.set(upper, aimed(start, bone, self.along(upper, lower)))
        poses = self.figure.poses
        back = inverse(multiply(poses.world_rotations[:, upper], self.axes[upper]))
        first, second = normalized(np.diff(self.figure.places[:, joints], axis=1)).swapaxes(0, 1)
        normals = rotate(back, cross(first, second))
        weights = (np.sqrt(dot(normals, normals)) - _STRAIGHT).clip(0)
        seen = (normals * weights).mean(axis=0) + 0.005 * hinge
        angle = float(np.arctan2(cross(hinge, seen) @ bone, hinge @ seen))
        self.axes[upper] = multiply(self.axes[upper], quaternions.about(bone, angle))
        self.set(lower, aimed(self.turn(upper), bone, self.along(lower, end)))
        return angle

    def leg(self, side: str) -> None:
        upper, _, foot = joints = [self.roles[f"{side}_{part}"] for part in LEG]
        body, stance = self.stance.body, self.stance
        self.limb(joints, -Y, X, body)
        if stance.grounded:
            self.set(foot, body)
        else:
            # A pose with its legs apart rolls the feet with them.
            splay = rotate(inverse(body), self.along(upper, foot)) * (1, 1, 0)
            self.set(foot, multiply(body, between(-Y, splay)))
            self._level(foot)
        toes = rotate(inverse(self.axes[foot]), normalized(foot_direction(self.figure, foot)))
        if toes[2] > 0.2:
            self.axes[foot] = multiply(self.axes[foot], between(Z, toes * (1, 0, 1)))

    def _level(self, foot: int) -> None:
        """A foot is flat when its ankle is lowest."""
        heights = self.figure.places[:, foot] @ self.stance.up
        low = self.figure.poses.world_rotations[heights <= np.quantile(heights, 0.25), foot]
        ups = rotate(inverse(multiply(low, self.axes[foot])), self.stance.up)
        up = normalized(np.median(ups, axis=0))
        if len(heights) > 2 and up[1] > np.cos(np.radians(35)):
            self.axes[foot] = multiply(self.axes[foot], between(Y, up))

    def arm(self, side: str, bone: Array) -> None:
        _, lower, hand = joints = [self.roles[f"{side}_{part}"] for part in ARM]
        angle = self.limb(joints, bone, cross(bone, Z), self.turn(self.roles["chest"]))
        if self.stance.authored and abs(angle) < _PRONATION:
            # The palms of a reference pose face down, or in, however its elbows bend.
            self.axes[lower] = multiply(self.axes[lower], quaternions.about(bone, -angle))
        fingers = [
            [self.roles[role] for n in (1, 2, 3) if (role := f"{side}_{name}_{n}") in self.roles]
            for name in FINGERS
        ]
        self.set(hand, self._hand(lower, hand, [each[0] for each in fingers[1:] if each], bone))
        for finger in fingers:
            previous = hand
            for joint in finger:
                turn, onward = self.turn(previous), self.figure.children[joint]
                self.set(joint, aimed(turn, bone, self.along(joint, onward[0])) if onward else turn)
                previous = joint

    def _hand(self, lower: int, hand: int, knuckles: list[int], bone: Array) -> Array:
        turn = self.turn(lower)
        if len(knuckles) < 2:
            return turn
        along = sum(self.along(hand, knuckle) for knuckle in knuckles)
        thumbward = self.along(knuckles[-1], knuckles[0])
        return quaternions.from_axes(along * bone[0], cross(thumbward, along * bone[0]))
