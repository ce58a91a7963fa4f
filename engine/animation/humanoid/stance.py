"""Which way a body is up, which way it faces, and in which poses it stands straight."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from engine.animation.frames import Frames
from engine.animation.humanoid.figure import Figure
from engine.animation.humanoid.limbs import foot_direction
from engine.animation.humanoid.parts import middle
from engine.animation.humanoid.roles import ARM, LEG, SIDES
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.quaternions import cross, dot, normalized, rotate

X, Y, Z = np.eye(3)
_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_LIKELIHOODS = np.array([-0.2, 0.15, 0.0, -0.3, -0.3, -0.3])
_SNAP = np.cos(np.radians(20))


class Stance(NamedTuple):
    up: Array
    """In its motion; a world axis."""
    forward: Array
    neutral: Frames
    """One reference pose in which it stands, or failing that the straightest of its poses."""
    body: Array
    """In each of those, the rotation from a body that stands along Y and faces Z."""
    authored: bool
    """Whether `neutral` is a reference pose."""
    grounded: bool
    """Whether it is one that also stands on the ground, with the same axis up."""


def find_stance(figure: Figure, roles: Mapping[str, int], leg: float) -> Stance:
    rest = next((pose for pose in figure.references if _stands(figure, pose, roles)), None)
    if rest is None:
        up = _up(figure, roles, leg, _LIKELIHOODS)
        neutral = _straightest(figure, roles, up)
        rising = _rising(neutral.world_positions, roles)
        rising = np.where(dot(rising, up) > _SNAP, up, rising)
        body = quaternions.from_axes(_across(neutral.world_positions, roles), rising)
        return Stance(
            up, rotate(quaternions.between(Y, up), Z).round(9), neutral, body, False, False
        )

    places = rest.world_positions
    own_up, across = _snapped(_rising(places, roles)[0]), _across(places, roles)
    raised = bool(middle(places, roles, "foot")[0] @ own_up > -0.15 * leg)
    # A skinned character that stands on the ground is not turned over by a clip of swimming.
    trust = 0.15 + raised * (3 if figure.hulls else 0.85)
    up = _up(figure, roles, leg, _LIKELIHOODS + trust * (_AXES @ own_up > _SNAP))
    forward = rotate(quaternions.between(own_up, up), normalized(cross(across[0], own_up)))
    body = quaternions.from_axes(across, own_up)
    return Stance(up, _snapped(forward), rest, body, True, raised and own_up @ up > _SNAP)


def _snapped(direction: Array) -> Array:
    nearest = _AXES[(_AXES @ direction).argmax()]
    return np.asarray(nearest if nearest @ direction > _SNAP else direction)


def _across(places: Array, roles: Mapping[str, int], part: str = "upper_leg") -> Array:
    return normalized(places[:, roles[f"left_{part}"]] - places[:, roles[f"right_{part}"]])


def _rising(places: Array, roles: Mapping[str, int]) -> Array:
    """The direction of the torso."""
    return normalized(middle(places, roles, "upper_arm") - middle(places, roles, "upper_leg"))


def _stands(figure: Figure, pose: Frames, roles: Mapping[str, int]) -> bool:
    """Whether a pose is a T, an A or the like, and not a heap or a line of bones."""
    places = pose.world_positions
    rising, across = _rising(places, roles)[0], _across(places, roles)[0]
    if across @ _across(places, roles, "upper_arm")[0] < 0.9 or abs(across @ rising) > 0.2:
        return False
    # In the body's own space, with the right side mirrored onto the left.
    back = quaternions.inverse(quaternions.from_axes(across, rising))
    sides = []
    for side, sign in SIDES.items():
        limbs = places[0, [[roles[f"{side}_{part}"] for part in limb] for limb in (LEG, ARM)]]
        bones = rotate(back, normalized(np.diff(limbs, axis=1))).reshape(4, 3)
        toes = rotate(
            pose.world_rotations[0, roles[f"{side}_foot"]],
            foot_direction(figure, roles[f"{side}_foot"]),
        )
        sides.append(np.vstack([bones, rotate(back, normalized(toes))]) * (sign, 1, 1))
    thigh, shin, upper, lower, foot = sides[0]
    head = places[0, roles.get("head", roles["chest"])] - places[0, roles["hips"]]
    return bool(
        np.linalg.norm(sides[0] - sides[1], axis=1).max() < 0.5
        and max(thigh[1], shin[1]) < -0.75
        and upper @ lower > 0.3
        and upper[0] > -0.2
        and upper[1] < 0.5
        and (foot[2] > 0.1 or abs(foot[0]) < 0.5 > -foot[2])
        and normalized(head) @ rising >= 0.8 * head.any()
    )


def _up(figure: Figure, roles: Mapping[str, int], leg: float, likelihoods: Array) -> Array:
    """The axis along which it is most often upright, on whose zero it rests, and stays."""
    if (known := figure.skeleton.rigging.up) is not None:
        return known
    places = figure.places[:, list(roles.values())]
    tall = middle(figure.places, roles, "upper_arm") - middle(figure.places, roles, "foot")
    upright = np.quantile(normalized(tall) @ _AXES.T, 0.8, axis=0).clip(0)
    lowest = np.quantile((places @ _AXES.T).min(axis=1), [0.1, 0.6], axis=0) / leg
    rests = (lowest[0] > -0.06) & (lowest[1] < 0.2)
    travels = (np.ptp(figure.places[:, roles["hips"]] @ _AXES.T, axis=0) / leg - 1.2).clip(0, 1)
    return np.asarray(_AXES[(upright + rests - travels + likelihoods).argmax()])


def _straightest(figure: Figure, roles: Mapping[str, int], up: Array) -> Frames:
    top = (
        figure.places[:, roles["head"]]
        if "head" in roles
        else middle(figure.places, roles, "upper_arm")
    )
    heights = (top - middle(figure.places, roles, "foot")) @ up
    chosen, poses = heights >= np.median(heights), figure.poses
    return Frames(
        poses.skeleton, poses.times[chosen], poses.rotations[chosen], poses.translations[chosen]
    )
