"""How a clip carries its character over the ground, and edits that move the whole character."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.animation.clip import Channel, Clip, overlaid
from engine.animation.frames import (
    channel_of,
    fine_times,
    joint_curves,
    rest_curve,
    sample,
    world_pose,
)
from engine.animation.humanoid.body import find_humanoid
from engine.animation.humanoid.limbs import NoHumanoid
from engine.animation.skeleton import UP_AXES, children_of, path_to
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve, mapped
from engine.motion.cutting import for_mapping
from engine.motion.quaternions import inverse, multiply, rotate

_SAME_HEADING = math.radians(1)


class Travel(NamedTuple):
    up: Array
    body: int
    """The joint whose place and heading are the character's, or -1 if there are no joints."""
    roots: list[int]
    """The highest joints that may move. Moving them all moves the whole character."""


class Placement(NamedTuple):
    """A turn about the world's origin, and then a shift."""

    turn: Array
    shift: Array

    def inverse(self) -> "Placement":
        return Placement(inverse(self.turn), -rotate(inverse(self.turn), self.shift))


def travel_of(clip: Clip) -> Travel:
    return clip.derived("travel", _find_travel)


def _find_travel(clip: Clip) -> Travel:
    skeleton = clip.skeleton
    up = UP_AXES["y"] if skeleton.rigging.up is None else skeleton.rigging.up
    if not len(skeleton):
        return Travel(up, -1, [])
    moving = {key for key, curve in joint_curves(clip).items() if np.ptp(curve.values, 0).any()}
    movers = {joint for joint, _ in moving}
    try:
        humanoid = find_humanoid(skeleton, clip)
        up, body = humanoid.up, humanoid.roles["hips"]
    except NoHumanoid:
        body = max(skeleton.order, key=lambda j: ((j, "translation") in moving, j in movers))
    children, path = children_of(skeleton), path_to(skeleton, body)
    # Other trees are scenery unless they move, as a foot that is a root of its own does.
    roots = {path_to(skeleton, joint)[0] for joint in movers} | {path[0]}
    for joint in path[:-1]:
        if joint in movers or (skeleton.rigging.scales[joint] != 1).any():
            break
        roots = (roots - {joint}) | set(children[joint])
    return Travel(up, body, sorted(roots))


def heading_change(up: Array, first: Array, second: Array) -> float:
    """How far a body turns about `up`, in radians, from one world rotation to another."""
    return float(quaternions.twist(multiply(second, inverse(first)), up))


def level(vectors: Array, up: Array) -> Array:
    """Without their height."""
    return np.asarray(vectors - quaternions.dot(vectors, up) * up)


def moved(clip: Clip, placement: Placement) -> Clip:
    """The same motion, turned and shifted in the world."""
    turn, shift = placement
    return overlaid(
        clip,
        (
            channel
            for joint in travel_of(clip).roots
            for channel in _in_world(clip, joint, quaternions.to_matrix(turn), shift, turn)
        ),
    )


def shifted(clip: Clip, times: Array, shifts: Array, turns: Array | None = None) -> Clip:
    """With the whole character turned about the world's origin, and moved, at each of `times`."""
    skeleton, frames = clip.skeleton, sample(clip, times)
    timing, channels = Curve(times, times), []
    for joint in travel_of(clip).roots:
        outer, origin = world_pose(frames, int(skeleton.parents[joint]))
        places = frames.world_positions[:, joint]
        if turns is not None:
            places, world = rotate(turns, places), frames.world_rotations[:, joint]
            rotations = multiply(inverse(outer), multiply(turns, world))
            channels.append(channel_of(skeleton, joint, "rotation", timing, rotations))
        places = rotate(inverse(outer), places + shifts - origin)
        channels.append(channel_of(skeleton, joint, "translation", timing, places))
    return overlaid(clip, channels)


def in_place(clip: Clip) -> Clip:
    up, body, roots = travel_of(clip)
    if body < 0:
        return overlaid(clip, ())
    start = level(world_pose(sample(clip, np.zeros(1)), body)[1], up)
    turn = _turn_of_cycle(clip, up, body)
    if roots == [body] and not turn:
        return overlaid(clip, _in_world(clip, body, np.outer(up, up), start, None))
    times = fine_times(clip)
    places, turns = sample(clip, times).world_positions[:, body], None
    if turn:
        turns = quaternions.about(up, -turn * times / clip.duration)
        places = rotate(turns, places)
    return shifted(clip, times, start - level(places, up), turns)


def _turn_of_cycle(clip: Clip, up: Array, body: int) -> float:
    """How far a clip that loops turns in one cycle, or 0 if it ends facing as it began."""
    if clip.wrap != "loop" or not clip.duration:
        return 0.0
    rotations = sample(clip, fine_times(clip)).world_rotations[:, body]
    headings = quaternions.twist(multiply(rotations, inverse(rotations[0])), up)
    turn = float(np.unwrap(headings)[-1])
    return turn if abs(math.remainder(turn, math.tau)) > _SAME_HEADING else 0.0


def _in_world(
    clip: Clip, joint: int, matrix: Array, shift: Array, turn: Array | None
) -> Iterator[Channel]:
    """A root's curves, after an affine map of its world position and a turn of its rotation."""
    skeleton, curves = clip.skeleton, joint_curves(clip)
    outer, origin = world_pose(sample(clip, np.zeros(1)), int(skeleton.parents[joint]))

    def place(values: Array) -> Array:
        world = origin + rotate(outer, skeleton.rigging.to_joint(joint, "translation", values))
        local = rotate(inverse(outer), world @ matrix.T + shift - origin)
        return skeleton.rigging.to_node(joint, "translation", local)

    def rotation(values: Array) -> Array:
        assert turn is not None
        world = multiply(outer, skeleton.rigging.to_joint(joint, "rotation", values))
        local = multiply(inverse(outer), multiply(turn, world))
        return skeleton.rigging.to_node(joint, "rotation", local)

    edits = {"translation": place}
    if turn is not None and turn[3] != 1:
        edits["rotation"] = rotation
    for attribute, edit in edits.items():
        curve = curves.get((joint, attribute)) or rest_curve(skeleton, joint, attribute)
        edited = mapped(for_mapping(curve, clip.duration), edit)
        yield Channel(int(skeleton.rigging.nodes[joint]), attribute, edited)
