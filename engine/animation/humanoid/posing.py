"""Pose one body as another is posed, in all frames at once."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from engine.animation.frames import Frames, from_world
from engine.animation.humanoid.axes import aimed
from engine.animation.humanoid.body import Humanoid
from engine.animation.humanoid.fingers import is_palm_bone
from engine.animation.humanoid.ground import clearances
from engine.animation.humanoid.long_feet import levelled_feet
from engine.animation.humanoid.parts import middle
from engine.animation.humanoid.roles import ARM, FINGERS, LEG, SIDES, both_sides
from engine.animation.humanoid.stance import X, Y
from engine.animation.skeleton import path_to
from engine.errors import EngineError
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.quaternions import cross, dot, inverse, multiply, normalized, rotate

_NEAR = 0.15
"""In lengths of the leg, how near to a bone a loose joint must lie to follow it."""


def turn_between(source: Humanoid, target: Humanoid) -> Array:
    """The rotation from the source's up and facing to the target's."""
    first, second = (
        quaternions.from_axes(cross(body.up, body.stance.forward), body.up)
        for body in (source, target)
    )
    return multiply(second, inverse(first))


def posed(
    source: Humanoid, frames: Frames, target: Humanoid, extras: Mapping[int, int], cyclic: bool
) -> tuple[Frames, list[int]]:
    """The target's frames, and the joints that the source drives.

    `extras` gives a source's joint for those of the target that have no role, such as a tail's.
    """
    frames, turn = source.figure.posed(frames), turn_between(source, target)
    turns = _turns(source, frames, target, extras)
    wanted = {j: multiply(multiply(turn, q), inverse(target.axes[j])) for j, q in turns.items()}
    wanted |= _twist_joints(target, wanted)
    wanted |= levelled_feet(target, wanted)
    wanted |= _leaning(source, frames, target, wanted)
    result, carried = _assembled(target, frames.times, wanted)

    ratio, up = target.leg / source.leg, target.up
    shifts = ratio * rotate(turn, middle(frames.world_positions, source.roles, "upper_leg"))
    shifts -= middle(result.world_positions, target.roles, "upper_leg")
    if target.stance.grounded:
        shifts += middle(target.stance.neutral.world_positions, target.roles, "upper_leg")
    lowest = target.sole_heights(result).min(axis=1)
    lift = target.floor + ratio * clearances(source, frames, cyclic) - lowest
    shifts += (lift[:, None] - dot(shifts, up)) * up

    skeleton = target.figure.skeleton
    rotations, positions = (
        each[:, : len(skeleton)] for each in (result.world_rotations, result.world_positions)
    )
    positions = positions + shifts[:, None] * carried[: len(skeleton), None]
    local = from_world(skeleton, frames.times, rotations, positions)
    local.scales[:] = skeleton.rigging.scales
    return local, [joint for joint in wanted if joint < len(skeleton)]


def _turns(
    source: Humanoid, frames: Frames, target: Humanoid, extras: Mapping[int, int]
) -> dict[int, Array]:
    """By the target's joint, how its part of the body is turned from the reference pose."""
    places = frames.world_positions

    def turn_of(joint: int) -> Array:
        return multiply(frames.world_rotations[:, joint], source.axes[joint])

    def span(first: str, second: str) -> Array:
        return np.asarray(places[:, source.roles[second]] - places[:, source.roles[first]])

    by_role = {role: turn_of(j) for role, j in source.roles.items() if role in target.roles}
    # Joints between those with roles may move too, so positions have the last word.
    across = span("right_upper_leg", "left_upper_leg")
    by_role["hips"] = aimed(turn_of(source.parts.pelvis), X, across)
    for side, sign in SIDES.items():
        for limb, bone in ((LEG, -Y), (ARM, sign * X)):
            for role, following in pairwise(f"{side}_{part}" for part in limb):
                by_role[role] = aimed(by_role[role], bone, span(role, following))
        if is_palm_bone(target.figure, target.roles[f"{side}_hand"]):
            back = multiply(by_role[f"{side}_lower_arm"], inverse(by_role.pop(f"{side}_hand")))
            for role in by_role:
                if role.startswith(tuple(f"{side}_{finger}" for finger in FINGERS)):
                    by_role[role] = multiply(back, by_role[role])

    turns: dict[int, Array] = {}
    chains = (source.parts.spine, target.parts.spine), (source.parts.neck, target.parts.neck)
    for origins, joints in chains:
        turns |= _along_chain(source, [*map(turn_of, origins)], origins, target, joints)
    taken = {
        *source.roles.values(),
        source.parts.pelvis,
        *path_to(frames.skeleton, source.roles["hips"]),
    }
    limbs = {
        j for joint in target.roles.values() for j in path_to(target.figure.poses.skeleton, joint)
    }
    turns |= {
        j: turn_of(origin)
        for j, origin in extras.items()
        if origin not in taken and (j not in limbs or j in turns)
    }
    return turns | {
        target.roles[role]: by_role[role] for role in sorted(by_role, key="hips".__eq__)
    }


def _along_chain(
    source: Humanoid, turns: list[Array], origins: list[int], target: Humanoid, joints: list[int]
) -> dict[int, Array]:
    """Each joint of a spine or neck turns as the source's does at the same share of its length."""
    known, found = _bone_middles(source, origins), {}
    for joint, share in zip(joints[1:], _bone_middles(target, joints)[1:], strict=True):
        place = float(np.interp(share, known, np.arange(len(known))))
        first, second = turns[int(place)], turns[min(int(place) + 1, len(turns) - 1)]
        second = np.where(dot(first, second) < 0, -second, second)
        found[joint] = normalized(first + (place % 1) * (second - first))
    return found


def _bone_middles(body: Humanoid, chain: list[int]) -> Array:
    """The middles of a chain's bones, from 0 for its first to 1 for its last."""
    lengths = [body.figure.distance(*bone) + 1e-6 * body.leg for bone in pairwise(chain)]
    if not lengths:
        return np.zeros(1)
    bones = np.array([*lengths, np.mean(lengths)])
    middles = np.cumsum(bones) - bones / 2 - bones[0] / 2
    return np.asarray(middles / middles[-1])


def _leaning(
    source: Humanoid, frames: Frames, target: Humanoid, wanted: dict[int, Array]
) -> dict[int, Array]:
    """Spines sit differently in their bodies, so the torso is tipped to lean like the source's."""
    torso = _torso(target, _assembled(target, frames.times, wanted)[0])
    goal = rotate(turn_between(source, target), _torso(source, frames))
    hips, roles = target.roles["hips"], target.roles
    across = rotate(multiply(wanted[hips], target.axes[hips]), X)
    tip = quaternions.between(*(each - dot(each, across) * across for each in (torso, goal)))
    trunk = {*target.parts.spine, *target.parts.neck, *map(roles.get, both_sides("shoulder"))}
    return {j: multiply(tip, wanted[j]) for j in wanted.keys() & trunk - {roles.get("head")}}


def _torso(body: Humanoid, frames: Frames) -> Array:
    """From between the thighs to about the neck, which rigs place anywhere."""
    places = frames.world_positions
    top = middle(places, body.roles, "upper_arm")
    top = (2 * top + places[:, body.roles["head"]]) / 3 if "head" in body.roles else top
    return np.asarray(top - middle(places, body.roles, "upper_leg"))


def _twist_joints(target: Humanoid, wanted: Mapping[int, Array]) -> dict[int, Array]:
    """Joints along a forearm share out the hand's twist, so that the wrist keeps its shape."""
    figure, neutral, found = target.figure, target.stance.neutral, {}
    for side in SIDES:
        lower, hand = (target.roles[f"{side}_{part}"] for part in ARM[1:])
        if hand not in wanted:
            continue
        forearm, palm = (multiply(wanted[joint], target.axes[joint]) for joint in (lower, hand))
        angles = np.unwrap(quaternions.twist(multiply(inverse(forearm), palm), X))
        angles = (angles - 2 * np.pi * np.round(np.median(angles) / (2 * np.pi))).clip(-2.5, 2.5)
        offsets = neutral.world_positions[0] - neutral.world_positions[0, lower]
        shares = offsets @ offsets[hand] / (offsets[hand] @ offsets[hand])
        aside = np.linalg.norm(offsets - np.outer(shares, offsets[hand]), axis=1)
        for joint in set(figure.below(lower)) - {hand, *figure.below(hand), *wanted}:
            if 0.1 < shares[joint] < 1.05 and aside[joint] < 0.03 * figure.distance(lower, hand):
                twisted = multiply(forearm, quaternions.about(X, shares[joint] * angles))
                found[joint] = multiply(twisted, inverse(target.axes[joint]))
    return found


def _assembled(target: Humanoid, times: Array, wanted: Mapping[int, Array]) -> tuple[Frames, Array]:
    """The body with these world rotations and its hips at rest, and which joints they carry."""
    neutral, hips = target.stance.neutral, target.roles["hips"]
    skeleton, leaders = neutral.skeleton, _detached(target)
    frames = Frames(skeleton, times)
    rotations, positions = frames.rotations, frames.translations
    carried = np.zeros(len(skeleton), bool)
    above = set(path_to(skeleton, hips)[:-1])
    local_rotations = quaternions.mean(neutral.rotations)
    offsets = np.median(neutral.translations, axis=0)
    pending = list(skeleton.order)
    placed = {-1}
    while pending:
        waiting = []
        for joint in pending:
            leader = leaders.get(joint, int(skeleton.parents[joint]))
            if leader not in placed:
                waiting.append(joint)
                continue
            placed.add(joint)
            rotation, offset = local_rotations[joint], offsets[joint]
            if joint in leaders:
                back = inverse(neutral.world_rotations[:, leader])
                rotation = quaternions.mean(multiply(back, neutral.world_rotations[:, joint]))
                gaps = neutral.world_positions[:, joint] - neutral.world_positions[:, leader]
                offset = rotate(back, gaps).mean(axis=0)
            elif joint in above:
                rotation, offset = skeleton.rotations[joint], skeleton.offsets[joint]
            if leader >= 0:
                rotation = multiply(rotations[:, leader], rotation)
                offset = positions[:, leader] + rotate(rotations[:, leader], offset)
            rotations[:, joint], positions[:, joint] = wanted.get(joint, rotation), offset
            carried[joint] = joint == hips or (leader >= 0 and carried[leader])
        if len(waiting) == len(pending):
            raise EngineError(f"the joint {skeleton.names[hips]!r} hangs below the body it leads")
        pending = waiting
    frames.world_rotations, frames.world_positions = rotations, positions
    return frames, carried


def _detached(target: Humanoid) -> dict[int, int]:
    """The joints that their parents would not keep in place, each with the one that it follows."""
    skeleton, places = target.stance.neutral.skeleton, target.stance.neutral.world_positions[0]
    leaders, found = target.parts.leaders, {}
    bones = np.array([(leader, joint) for joint, leader in leaders.items()])
    starts, spans = places[bones[:, 0]], places[bones[:, 1]] - places[bones[:, 0]]
    members = {*leaders, *leaders.values()}
    above = {j for member in members for j in path_to(skeleton, member)}
    for joint in skeleton.order:
        driver = next((j for j in reversed(path_to(skeleton, joint)[:-1]) if j in members), None)
        if joint in leaders:
            if driver != leaders[joint]:
                found[joint] = leaders[joint]
        elif driver is None and joint not in above and not target.figure.is_tip(joint):
            along = (dot(places[joint] - starts, spans) / (dot(spans, spans) + 1e-30)).clip(0, 1)
            gaps = np.linalg.norm(starts + along * spans - places[joint], axis=1)
            nearest = int(gaps.argmin())
            if gaps[nearest] < _NEAR * target.leg:
                found[joint] = int(bones[nearest, int(along[nearest, 0] > 0.95)])
    return found
