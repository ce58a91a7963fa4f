"""Loop a clip, or join two, with no jump in pose or speed where the ends meet.

The gap at a seam is added to the curve beside it and then fades out, which games call
inertialization. Unlike a cross-fade, it takes no time from either side.
"""

import math

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.animation.clip import (
    NAMED_MORPH,
    Channel,
    Clip,
    all_channels,
    each_curve,
    with_channels,
)
from engine.animation.frames import fine_times, frame_times, rest_curve, sample
from engine.animation.humanoid.body import FEWEST_JOINTS
from engine.animation.retargeting import retargeted
from engine.animation.travel import Placement, heading_change, level, moved, travel_of
from engine.errors import EngineError
from engine.motion import quaternions
from engine.motion.arrays import Array, within
from engine.motion.curve import Curve, is_rotation, shape_of, with_keys
from engine.motion.cutting import cut, followed_by, linear
from engine.motion.inertialization import faded
from engine.motion.keys import LINEAR, PLAIN, STEP
from engine.motion.quaternions import inverse, multiply

_LOOP_WINDOW = 0.5
# A capture's speed is noisy, so matching it must not disturb much.
_SPEED_WINDOW = 0.15
_LEAST_TURN = math.radians(20)
"""Less than this between a cycle's ends is the sway of the hips, and no part of its travel."""
_NO_GAP = 1e-6
_STRAY = math.radians(20)


def looped(clip: Clip) -> Clip:
    if not clip.duration:
        return with_channels(clip, all_channels(clip), wrap="loop")
    clip = _without_stray_frame(_without_stray_frame(clip, 1), -1)
    step = placement_after(clip, clip, _LEAST_TURN)
    duration, window = clip.duration, min(_LOOP_WINDOW, clip.duration / 2)
    following, previous = (_curves(moved(clip, each)) for each in (step, step.inverse()))
    channels, grid = [], fine_times(clip)
    for slot, curve in (_rests(clip, following) | _curves(clip)).items():
        if not _is_stepped(curve):
            own, later, earlier = (
                linear(each, duration) for each in (curve, following[slot], previous[slot])
            )
            ending, starting = _gap(own, duration, later, 0), _gap(own, 0, earlier, duration)
            if np.abs(ending[0]).max() > _NO_GAP * np.abs(own.values).max():
                curve = _inertialized(own, duration, window, ending / 2, grid)
                curve = _inertialized(curve, 0, window, starting / 2, grid)
        channels.append(Channel(*slot, curve))
    return with_channels(clip, channels, wrap="loop")


def joined(first: Clip, second: Clip, fade: float) -> Clip:
    if not isinstance(second, Clip):
        raise EngineError(f"then takes a Clip, as from read(path).clips, not {second!r:.80}")
    fade = within(fade, 0, math.inf, "the fade between two clips")
    first = _without_stray_frame(first, -1)
    second = _without_stray_frame(retargeted(second, first.skeleton, None), 1)
    second = moved(second, placement_after(first, second))
    before, after = _curves(first), _curves(second)
    before, after = _rests(first, after) | before, _rests(second, before) | after
    window, channels, grid = min(fade, second.duration), [], fine_times(second)
    for slot in before | after:
        # What has no rest value here holds still while the other clip plays.
        early = before.get(slot) or cut(after[slot], 0, 0)
        late = after.get(slot) or cut(early, first.duration, first.duration)
        if _is_stepped(early, late):
            early, late = _stepped(early, first.duration), _stepped(late, second.duration)
        else:
            early, late = linear(early, first.duration), linear(late, second.duration)
            if window:
                late = _inertialized(late, 0, window, _gap(late, 0, early, first.duration), grid)
        channels.append(Channel(*slot, followed_by(early, late)))
    markers = [*first.markers, *((first.duration + time, name) for time, name in second.markers)]
    duration = first.duration + second.duration
    sources = (*first.sources, *(each for each in second.sources if each not in first.sources))
    return with_channels(
        first, channels, duration=duration, markers=markers, wrap="clamp", sources=sources
    )


def _curves(clip: Clip) -> dict[tuple[int, str], Curve]:
    return {(node, attribute): curve for node, attribute, curve in all_channels(clip)}


def _rests(clip: Clip, like: dict[tuple[int, str], Curve]) -> dict[tuple[int, str], Curve]:
    """A still curve for each of these attributes whose rest value the skeleton knows."""
    skeleton, rests = clip.skeleton, {}
    joints = {node: joint for joint, node in enumerate(skeleton.rigging.nodes.tolist())}
    for node, attribute in like:
        if node in joints and attribute in TRANSFORM_ATTRIBUTES:
            rests[node, attribute] = rest_curve(skeleton, joints[node], attribute)
        elif attribute == "weights" and node in skeleton.rigging.morphs:
            rests[node, attribute] = Curve([0], [skeleton.rigging.morphs[node].weights])
        elif node == NAMED_MORPH:
            rests[node, attribute] = Curve([0], [0])
    return rests


def _is_stepped(*curves: Curve) -> bool:
    """Whether they only ever jump, as a switch does, so that nothing lies between their values."""
    steps = [curve.mode == STEP and curve.details.modes is None for curve in curves]
    return any(steps) and all(s or len(c.times) == 1 for s, c in zip(steps, curves, strict=True))


def _stepped(curve: Curve, duration: float) -> Curve:
    part = cut(curve, 0, duration)
    space = "quaternion" if is_rotation(part) else None
    return Curve(part.times, part(part.times), "step", space=space)


def placement_after(first: Clip, second: Clip, least_turn: float = 0) -> Placement:
    """What takes the start of the second clip to where, and facing as, the first ends."""
    up, body, _ = travel_of(first)
    if body < 0:
        return Placement(quaternions.IDENTITY, np.zeros(3))
    end, start = sample(first, np.array([first.duration])), sample(second, np.zeros(1))
    angle = heading_change(up, start.world_rotations[0, body], end.world_rotations[0, body])
    turn = quaternions.about(up, angle * (abs(angle) >= least_turn))
    shift = end.world_positions[0, body] - quaternions.rotate(turn, start.world_positions[0, body])
    return Placement(turn, level(shift, up))


def _gap(curve: Curve, time: float, other: Curve, other_time: float) -> Array:
    """What a linear curve lacks at one of its ends to meet another's: in value, then in speed."""
    here, there = curve(time), other(other_time)
    if is_rotation(curve):
        gap = quaternions.to_rotation_vector(multiply(there, inverse(here)))
    else:
        gap = there - here
    speeds = other.velocity(other_time) - curve.velocity(time)
    return np.stack([gap, speeds])


def _inertialized(curve: Curve, edge: float, window: float, gap: Array, grid: Array) -> Curve:
    """A linear curve with a `_gap` added at its start or end, and none of it `window` away.

    The keys that this takes are from `grid`, the clip's frames, so that it keeps its rate.
    """
    if np.abs(gap).max() <= _NO_GAP * np.abs(curve.values).max():
        return curve
    near = np.abs(grid - edge) < window + np.diff(grid).max()
    curve = linear(curve, curve.duration, grid[near])
    since = (curve.times - edge).reshape(-1, *[1] * (gap.ndim - 1))
    offsets = faded(gap[0], gap[1], since, window, min(window, _SPEED_WINDOW))
    if is_rotation(curve):
        values = multiply(quaternions.from_rotation_vector(offsets), curve.values)
    else:
        values = curve.values + offsets.reshape(-1, *shape_of(curve))
    return with_keys(curve, curve.times, values)


def _without_stray_frame(clip: Clip, way: int) -> Clip:
    """Many captures open with one frame of a T-pose, which is carried on from its neighbours.

    `way` is 1 for the first frame, and -1 for the last, where it lies in a reversed capture.
    """
    times = frame_times(clip, None)[::way][:8]
    if len(times) < 8 or len(clip.skeleton) < FEWEST_JOINTS:
        return clip
    rotations = sample(clip, times).rotations
    steps = quaternions.angle_between(rotations[:-1], rotations[1:]).max(axis=1)
    if steps[0] < max(_STRAY, 4 * steps[1:].max()):
        return clip

    def mended(curve: Curve) -> Curve:
        plain = curve.mode == LINEAR and curve.details is PLAIN and not curve.form.decoder
        stray = (curve.times - (times[0] + times[1]) / 2) * way < 0
        framed = np.abs(curve.times - times[1]).min() < abs(times[1] - times[0]) / 2
        if not plain or len(curve.times) < 3 or not framed:
            return curve
        values, (second, third) = curve.values.copy(), curve(times[1:3])
        if is_rotation(curve):
            values[stray] = multiply(second, multiply(inverse(third), second))
        else:
            values[stray] = 2 * second - third
        return with_keys(curve, curve.times, values)

    return each_curve(clip, mended)
