"""Hold each foot still while it is on the ground, and bend the leg to suit."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.animation.clip import Channel, Clip, JointMap, all_channels, overlaid, with_channels
from engine.animation.frames import Frames, channel_of, fine_times, sample
from engine.animation.humanoid.body import Humanoid, find_humanoid
from engine.animation.humanoid.ground import speeds
from engine.animation.humanoid.limbs import NoHumanoid, foot_direction
from engine.animation.humanoid.roles import LEG, SIDES, both_sides
from engine.animation.humanoid.stance import X
from engine.animation.joint_map import overrides
from engine.animation.retiming import trimmed
from engine.animation.seams import joined, looped, placement_after
from engine.animation.skeleton import path_to
from engine.animation.travel import level, moved, shifted
from engine.errors import EngineError
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.ik import two_bone
from engine.motion.inertialization import faded
from engine.motion.quaternions import (
    dot,
    from_rotation_vector,
    inverse,
    multiply,
    rotate,
    to_rotation_vector,
)

_EASING = 0.2  # Seconds over which a hold begins and ends.
_SHORTEST = 0.06  # Seconds: anything briefer is no contact.
# The sine of a bend so slight that it may be the wrong way, or to the side, and must not decide.
_SLIGHT_BEND = 0.3
_SINKING = 0.25  # Seconds over which the hips sink.
_SLOW = 0.4  # Leg lengths a second: a slower foot may be on the ground.
_LOW = 0.12  # Leg lengths: so may one that is this near to its lowest.
_HELD_DOWN = 0.012  # Leg lengths: the most that a hold raises or lowers a foot.
_FARTHEST = 0.25  # Leg lengths: the most that it moves one in all.
_SLOW_SHARE = 0.55
"""Of the body's speed. A foot on the ground may slide this fast too."""
_PIVOTING = np.radians(12)
"""A flat foot that turns further than this is meant to."""
_PLACES = 17
_STRAIGHTEST = 0.995
"""Of a leg's length. Beyond this, a little more reach takes a sudden turn of the knee."""


class _Goal(NamedTuple):
    ankle: Array
    rotation: Array
    """The foot's, in the world."""


def planted(clip: Clip, joints: JointMap) -> Clip:
    skeleton = clip.skeleton
    given = overrides(joints, skeleton, skeleton)
    for joint in given.pairs:
        raise EngineError(
            f"planting feet takes roles in `joints`, as in {{'left_foot': 'ankle_l'}}, and "
            f"{skeleton.names[joint]!r} is none"
        )
    try:
        body = find_humanoid(skeleton, clip, given.source_roles)
    except NoHumanoid as failure:
        raise failure.about(f"clip {clip.name!r}", skeleton) from None
    if clip.wrap != "loop" or not clip.duration:
        return _planted(clip, body)
    # A step that spans the seam of a cycle is one contact, so the middle one of three is taken.
    thrice = joined(joined(clip, clip, 0), clip, 0)
    middle = moved(_planted(thrice, body), placement_after(clip, clip).inverse())
    return looped(
        with_channels(clip, all_channels(trimmed(middle, clip.duration, 2 * clip.duration)))
    )


def _planted(clip: Clip, body: Humanoid) -> Clip:
    frames = body.figure.posed(sample(clip, fine_times(clip)))
    legs = [[body.roles[f"{side}_{part}"] for part in LEG] for side in SIDES]
    goals = [_goal(body, frames, leg) for leg in legs]
    drops = np.max([_drop(body, frames, *each) for each in zip(legs, goals, strict=True)], axis=0)
    if drops.any():
        clip = shifted(clip, frames.times, -np.outer(_spread(frames.times, drops), body.up))
        frames = body.figure.posed(sample(clip, frames.times))
    pairs = zip(legs, goals, strict=True)
    return overlaid(clip, [c for leg, goal in pairs for c in _reaching(body, frames, leg, goal)])


def _goal(body: Humanoid, frames: Frames, leg: list[int]) -> _Goal:
    """The foot rolls as it did: about its ankle, then flat and still, then about its toes."""
    foot = leg[2]
    times, rotation = frames.times, frames.world_rotations[:, foot]
    ankle, span = frames.world_positions[:, foot], foot_direction(body.figure, foot)
    hips = level(frames.world_positions[:, body.roles["hips"]], body.up)
    pace = speeds(times, hips)
    # While the other foot swings, this one bears the weight, however it slides.
    feet = speeds(times, frames.world_positions[:, [body.roles[r] for r in both_sides("foot")]])
    slow = np.maximum(_SLOW * body.leg, np.clip(feet.max(axis=1) / 3, _SLOW_SHARE * pace, pace))
    spans = rotate(rotation, span)
    on_heel, on_toes = (_contacts(body, times, point, slow) for point in (ankle, ankle + spans))

    flat, turns = on_heel & on_toes, np.zeros_like(ankle)
    for start, end in _runs(flat):
        run = rotation[start:end]
        turns[start:end] = to_rotation_vector(multiply(run[len(run) // 2], inverse(run)))
    flat &= np.linalg.norm(turns, axis=1) < _PIVOTING
    rotation = multiply(from_rotation_vector(_eased(times, turns, flat)), rotation)

    held, offsets = on_heel | on_toes, np.zeros_like(ankle)
    # Each step is undone at the point that bears the weight.
    rolls = np.diff(rotate(rotation, span), axis=0) * (on_toes[1:] & on_toes[:-1])[:, None]
    slides = np.cumsum(np.vstack([np.zeros(3), np.diff(ankle, axis=0) + rolls]), axis=0)
    for start, end in _runs(held):
        legs = ankle[start:end] - frames.world_positions[start:end, leg[0]]
        offsets[start:end] = _lock_offsets(body, slides[start:end], legs)
    return _Goal(ankle + _eased(times, offsets, held), rotation)


def _lock_offsets(body: Humanoid, slides: Array, legs: Array) -> Array:
    """The offsets that undo a slide. Of the places on it, they hold the one easiest to reach."""
    heights = slides @ body.up
    # Holding a rising heel right down would have the body crouch.
    most = _HELD_DOWN * body.leg
    lifts = np.outer(most * np.tanh((np.median(heights) - heights) / most), body.up)
    places = slides[np.linspace(0, len(slides) - 1, _PLACES).astype(np.intp), None]
    options = level(places - slides, body.up) + lifts
    overreach = (np.linalg.norm(legs + options, axis=-1) - _STRAIGHTEST * body.leg).clip(0)
    costs = overreach.max(axis=1) + np.linalg.norm(options, axis=-1).mean(axis=1) / 5
    offsets = options[costs.argmin()]
    # A foot that slides very far is meant to.
    return np.asarray(
        offsets / np.maximum(np.sqrt(dot(offsets, offsets)) / (_FARTHEST * body.leg), 1)
    )


def _contacts(body: Humanoid, times: Array, points: Array, slow: Array) -> Array:
    """The frames in which a point is slow and low, for more than a moment."""
    heights = points @ body.up
    held = (speeds(times, points) < slow) & (heights < np.quantile(heights, 0.1) + _LOW * body.leg)
    for (_, end), (start, _) in pairwise(_runs(held)):
        held[end:start] = times[start] - times[end] < _SHORTEST / 2
    for start, end in _runs(held):
        held[start:end] = times[end - 1] - times[start] >= _SHORTEST
    return np.asarray(held)


def _runs(held: Array) -> list[tuple[int, int]]:
    """The start, and one past the end, of each stretch of True."""
    edges = np.flatnonzero(np.diff(held, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _eased(times: Array, offsets: Array, held: Array) -> Array:
    """The offsets while held. Before and after, they fade with no jump in place or speed."""
    eased = offsets * held[:, None]
    for start, end in _runs(~held):
        bounded = start > 0 and end < len(times)
        window = min(_EASING, times[end] - times[start - 1]) if bounded else _EASING
        for edge, inner in ((start - 1, start - 2), (end, end + 1)):
            if 0 <= edge < len(times):
                inner = inner if 0 <= inner < len(times) and held[inner] else edge
                speed = (offsets[edge] - offsets[inner]) / (times[edge] - times[inner] or 1)
                since = (times[start:end] - times[edge])[:, None]
                eased[start:end] += faded(offsets[edge], speed, since, window, window / 2)
    return np.asarray(eased)


def _drop(body: Humanoid, frames: Frames, leg: list[int], goal: _Goal) -> Array:
    """How far the hips must sink for a leg to reach without straightening any further."""
    hip, knee, ankle = frames.world_positions[:, leg].swapaxes(0, 1)
    length = sum(np.linalg.norm(bone, axis=1) for bone in (knee - hip, ankle - knee))
    # A straight leg stays so only if it is left alone.
    shift = np.linalg.norm(goal.ankle - ankle, axis=1)
    reach = np.maximum(np.linalg.norm(ankle - hip, axis=1) - shift / 4, _STRAIGHTEST * length)
    wanted = goal.ankle - hip
    aside = (level(wanted, body.up) ** 2).sum(axis=1)
    drops = -wanted @ body.up - np.sqrt((reach**2 - aside).clip(0))
    return np.where(drops > 1e-6 * body.leg, np.minimum(drops, _LOW * body.leg), 0)


def _spread(times: Array, values: Array) -> Array:
    """A smooth curve that is nowhere below the values."""
    step = np.median(np.diff(times))
    reach = round(_SINKING / 2 / step)
    # A cut between two frames leaves a short step, which must not get a whole frame's change.
    even = np.linspace(0, times[-1], round(times[-1] / step) + 1)
    padded = np.pad(np.interp(even, times, values), 2 * reach, mode="edge")
    highest = np.lib.stride_tricks.sliding_window_view(padded, 2 * reach + 1).max(axis=1)
    weights = np.hanning(2 * reach + 3)[1:-1]
    smooth = np.convolve(highest, weights / weights.sum(), "valid")
    return np.asarray(np.interp(times, even, smooth))


def _reaching(body: Humanoid, frames: Frames, leg: list[int], goal: _Goal) -> list[Channel]:
    skeleton, (upper, lower, foot) = body.figure.skeleton, leg
    hip, knee, ankle = frames.world_positions[:, leg].swapaxes(0, 1)
    hinge = rotate(multiply(frames.world_rotations[:, upper], body.axes[upper]), X)
    upper_bone, lower_bone, hinge = knee - hip, ankle - knee, _SLIGHT_BEND * hinge
    swing, bend = (
        each.T
        for each in two_bone(upper_bone.T, lower_bone.T, (goal.ankle - hip).T, hinge.T, softness=0)
    )
    bend = multiply(swing, bend)
    turns = {upper: swing, lower: bend}
    turns[foot] = multiply(goal.rotation, inverse(frames.world_rotations[:, foot]))
    places = {lower: hip + rotate(swing, knee - hip)}
    places[foot] = places[lower] + rotate(bend, ankle - knee)

    timing, channels = Curve(frames.times, frames.times), []
    for leader, joint in pairwise([-1, *leg]):
        if body.figure.is_tip(joint):
            continue
        parent = int(skeleton.parents[joint])
        attached = joint == upper or leader in path_to(skeleton, joint)
        outer = (
            np.tile([0.0, 0, 0, 1], (len(frames), 1))
            if parent < 0
            else frames.world_rotations[:, parent]
        )
        back = inverse(multiply(turns[leader], outer) if attached and leader >= 0 else outer)
        local = multiply(back, multiply(turns[joint], frames.world_rotations[:, joint]))
        channels.append(channel_of(skeleton, joint, "rotation", timing, local))
        if not attached:
            shift = rotate(back, places[joint] - frames.world_positions[:, joint])
            offsets = frames.translations[:, joint] + shift
            channels.append(channel_of(skeleton, joint, "translation", timing, offsets))
    return channels
