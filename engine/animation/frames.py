"""A clip as arrays of poses, and such arrays as channels."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.animation.clip import Channel, Clip, all_channels, with_channels
from engine.animation.morphs import morph_channels, morph_curves
from engine.animation.skeleton import Skeleton
from engine.limits import check_limit
from engine.motion import quaternions
from engine.motion.arrays import Array, positive
from engine.motion.curve import Curve, wrapped_like
from engine.motion.cutting import values_at
from engine.motion.keys import LINEAR, PLAIN

EXAMPLES = 240
"""How many poses are enough to show how a skeleton moves."""
_SLOWEST_CAPTURE, _LEAST_RATE, _MOST_RATE = 24, 30, 240
# A file's frame time is rounded, so its last frame may fall just short of the grid.
_NEARLY_A_FRAME = 0.95
_STILL = 1e-12


class Frames:
    """Poses at `times`, as (frames, joints, ...) arrays in the order of the skeleton's joints.

    `rotations`, `translations` and `scales` are relative to each joint's parent. `morphs` has the
    (frames,) weights of each morph target that is animated, by its name.
    """

    def __init__(
        self,
        skeleton: Skeleton,
        times: Array,
        rotations: Array | None = None,
        translations: Array | None = None,
    ) -> None:
        """What is not given is at rest."""
        self.skeleton, self.times, count = skeleton, times, len(times)
        self.rotations = _repeated(skeleton.rotations, count) if rotations is None else rotations
        self.translations = (
            _repeated(skeleton.offsets, count) if translations is None else translations
        )
        self.scales = _repeated(skeleton.rigging.scales, count)
        self.morphs: dict[str, Array] = {}

    def local(self, attribute: str) -> Array:
        values: Array = getattr(self, f"{attribute}s")
        return values

    @cached_property
    def world_rotations(self) -> Array:
        world, parents = self.rotations.copy(order="K"), self.skeleton.parents
        for joint in self.skeleton.order:
            if parents[joint] >= 0:
                world[:, joint] = quaternions.multiply(world[:, parents[joint]], world[:, joint])
        return world

    @cached_property
    def world_positions(self) -> Array:
        world, parents = self.translations.copy(order="K"), self.skeleton.parents
        scaled = (self.scales != 1).any(axis=(0, 2))
        # Matrices are dearer than quaternions, so only the joints below a scaled one have them.
        matrices: dict[int, Array] = {}
        for joint in self.skeleton.order:
            if (parent := int(parents[joint])) in matrices:
                offsets = (matrices[parent] @ world[:, joint, :, None])[..., 0]
                world[:, joint] = world[:, parent] + offsets
                turn = matrices[parent] @ quaternions.to_matrix(self.rotations[:, joint])
                matrices[joint] = turn * self.scales[:, joint, None]
                continue
            if parent >= 0:
                offsets = quaternions.rotate(self.world_rotations[:, parent], world[:, joint])
                world[:, joint] = world[:, parent] + offsets
            if scaled[joint]:
                turn = quaternions.to_matrix(self.world_rotations[:, joint])
                matrices[joint] = turn * self.scales[:, joint, None]
        return world

    def __len__(self) -> int:
        return len(self.times)

    def __repr__(self) -> str:
        return f"<{len(self)} Frames of {len(self.skeleton)} joints>"


def _repeated(rest: Array, count: int) -> Array:
    """Laid out joint by joint, since all the work runs along time."""
    return np.repeat(rest[:, None], count, axis=1).swapaxes(0, 1)


def from_world(skeleton: Skeleton, times: Array, rotations: Array, positions: Array) -> Frames:
    """The frames in which the joints have these world rotations and positions, and no scale."""
    frames = Frames(skeleton, times, rotations.copy(order="K"), positions.copy(order="K"))
    frames.scales[:] = 1
    for joint, parent in enumerate(skeleton.parents.tolist()):
        if parent >= 0:
            back = quaternions.inverse(rotations[:, parent])
            frames.rotations[:, joint] = quaternions.multiply(back, rotations[:, joint])
            offsets = positions[:, joint] - positions[:, parent]
            frames.translations[:, joint] = quaternions.rotate(back, offsets)
    return frames


def with_ends(frames: Frames) -> Frames:
    """The same poses, on a skeleton that has one more joint, with no name, for each bone's tip."""
    skeleton = frames.skeleton
    tips = [(j, tip) for j, ends in skeleton.rigging.ends.items() for tip in ends if tip.any()]
    if not tips:
        return frames
    longer = Skeleton(
        [*skeleton.names, *[""] * len(tips)],
        [*skeleton.parents, *(joint for joint, _ in tips)],
        np.array([*skeleton.offsets, *(tip for _, tip in tips)]),
        np.array([*skeleton.rotations, *[quaternions.IDENTITY] * len(tips)]),
    )
    extended = Frames(longer, frames.times)
    for attribute in TRANSFORM_ATTRIBUTES:
        extended.local(attribute)[:, : len(skeleton)] = frames.local(attribute)
    return extended


def reference_poses(skeleton: Skeleton) -> list[Frames]:
    """The rest pose, and then any pose in which its skin was bound."""
    poses = [Frames(skeleton, np.zeros(1))]
    if (bound := skeleton.rigging.bind_pose) is not None:
        poses.append(Frames(skeleton, np.zeros(1), bound[0][None], bound[1][None]))
    return poses


def example_poses(skeleton: Skeleton, clip: Clip | None) -> Frames:
    """Poses from its asset's clips and from this one, in no order. With neither, the rest pose."""
    found = [] if skeleton.rigging.examples is None else [skeleton.rigging.examples]
    if clip is not None:
        own = sample(clip, example_times(clip, EXAMPLES))
        found.append((own.rotations, own.translations))
    if not found:
        return Frames(skeleton, np.zeros(1))
    rotations, translations = map(np.concatenate, zip(*found, strict=True))
    return Frames(skeleton, np.zeros(len(rotations)), rotations, translations)


def joint_curves(clip: Clip, skeleton: Skeleton | None = None) -> dict[tuple[int, str], Curve]:
    """The curves that pose the joints, by joint and attribute. They hold the values of nodes."""
    nodes = (clip.skeleton if skeleton is None else skeleton).rigging.nodes
    joints = {node: joint for joint, node in enumerate(nodes.tolist())}
    return {
        (joints[node], attribute): curve
        for node, attribute, curve in clip.channels
        if node in joints and attribute in TRANSFORM_ATTRIBUTES
    }


def rest_curve(skeleton: Skeleton, joint: int, attribute: str) -> Curve:
    rest = {
        "translation": skeleton.offsets,
        "rotation": skeleton.rotations,
        "scale": skeleton.rigging.scales,
    }[attribute]
    value = skeleton.rigging.to_node(joint, attribute, rest[joint])
    return Curve([0], [value], space="quaternion" if attribute == "rotation" else None)


def world_pose(frames: Frames, joint: int) -> tuple[Array, Array]:
    """A joint's rotation and position in the first frame. Those of -1 are the world's own."""
    if joint < 0:
        return quaternions.IDENTITY, np.zeros(3)
    return frames.world_rotations[0, joint], frames.world_positions[0, joint]


def sample(clip: Clip, times: Array, skeleton: Skeleton | None = None) -> Frames:
    """`skeleton` is for whoever is still finding the clip's own."""
    skeleton = clip.skeleton if skeleton is None else skeleton
    frames = Frames(skeleton, times)
    for (joint, attribute), curve in joint_curves(clip, skeleton).items():
        values = skeleton.rigging.to_joint(joint, attribute, values_at(curve, times))
        if attribute == "rotation":
            values = values * quaternions.consistent_signs(values)
        frames.local(attribute)[:, joint] = values
    frames.morphs = {
        name: values_at(curve, times) for name, curve in morph_curves(clip, skeleton).items()
    }
    return frames


def frame_times(clip: Clip, fps: float | None, least: float = 0) -> Array:
    """Even times from 0. Without `fps`, they follow the clip's keys at `least` a second or more."""
    if fps is None:
        rate = _own_rate(clip)
        rate *= max(math.ceil(least / rate - 0.01), 1)
        steps = max(clip.duration * rate + 0.5, clip.duration > 0)
    else:
        rate = positive(fps, "fps")
        steps = clip.duration * rate + 1 - _NEARLY_A_FRAME
    check_limit("frames", steps, f"clip {clip.name!r}: the number of frames")
    if fps is None:
        return np.linspace(0, clip.duration, int(steps) + 1)
    return np.arange(int(steps) + 1) / rate


def fine_times(clip: Clip) -> Array:
    """Frames that are close enough together for an edit that works on each."""
    even = frame_times(clip, None, _SLOWEST_CAPTURE)
    keys = np.unique(np.append(_most_keys(clip), [0, clip.duration]).clip(0, clip.duration))
    # On its own keys, what an edit changes stays in step with what it leaves.
    dense = len(keys) >= len(even) > 1 and np.diff(keys).max() < 1.1 * even[1]
    return keys if dense and np.diff(keys).min() > 1e-6 else even


def example_times(clip: Clip, most: int) -> Array:
    """Up to `most` times across the clip. They are keys if it has many, which are quick to read."""
    if len(keys := _most_keys(clip)) > most:
        return keys[np.linspace(0, len(keys) - 1, most).round().astype(np.intp)]
    return np.linspace(0, clip.duration, min(most, 1 + math.ceil(clip.duration * _LEAST_RATE)))


def _most_keys(clip: Clip) -> Array:
    return max((channel.curve.times for channel in clip.channels), key=len, default=np.zeros(1))


def _own_rate(clip: Clip) -> float:
    curves = [c.curve for c in all_channels(clip) if c.curve.times[0] < c.curve.times[-1]]
    if not curves:
        return _LEAST_RATE
    distinct = {curve.times.tobytes(): curve.times for curve in curves}
    steps = np.diff(np.unique(np.concatenate([*distinct.values()])))
    steps = steps[steps > 1e-5 * steps.max()]
    step = float(np.median(steps))
    straight = all(curve.mode == LINEAR and curve.details is PLAIN for curve in curves)
    # A cut between two frames leaves a short step at either end.
    even = steps[np.abs(steps - step) < 0.02 * step]
    if straight and len(even) >= len(steps) - 2 * (len(steps) > 4):
        return 1 / float(even.mean())
    rate = min(1 / float(np.quantile(steps, 0.1, method="lower")), _MOST_RATE)
    return rate * math.ceil(_LEAST_RATE / rate - 0.01)


def clip_of(frames: Frames, name: str, keyed: Iterable[tuple[int, str]] = ()) -> Clip:
    """`keyed` is as for `channels_of`."""
    skeleton = frames.skeleton
    morphs = {target: Curve(frames.times, weights) for target, weights in frames.morphs.items()}
    channels = [*channels_of(frames, keyed), *morph_channels(skeleton, morphs)]
    return with_channels(Clip(name, (), float(frames.times[-1]), made_for=skeleton), channels)


def channels_of(frames: Frames, keyed: Iterable[tuple[int, str]] = ()) -> Iterator[Channel]:
    """A channel for each joint's attribute that leaves its rest value, and for those `keyed`."""
    skeleton, keyed = frames.skeleton, set(keyed)
    rest = Frames(skeleton, np.zeros(1))
    timing = Curve(frames.times, np.zeros(len(frames)))
    for joint in range(len(skeleton)):
        for attribute in ("translation", "rotation", "scale"):
            values = frames.local(attribute)[:, joint]
            if (joint, attribute) in keyed or not _is_still(
                values, rest.local(attribute)[0, joint]
            ):
                yield channel_of(skeleton, joint, attribute, timing, values)


def channel_of(
    skeleton: Skeleton, joint: int, attribute: str, timing: Curve, values: Array
) -> Channel:
    """Linear keys from a joint's values. They share the times of `timing`, unless still."""
    space = "quaternion" if attribute == "rotation" else None
    if space:
        values = values * quaternions.consistent_signs(values)
    times = timing.times[:1] if _is_still(values, values[0]) else timing.times
    values = np.array(skeleton.rigging.to_node(joint, attribute, values[: len(times)]), order="C")
    curve = wrapped_like(timing, times, values, LINEAR, PLAIN, space, attribute)
    return Channel(int(skeleton.rigging.nodes[joint]), attribute, curve)


def _is_still(values: Array, at: Array) -> bool:
    if values.shape[1] == 4:
        values = values * np.where(quaternions.dot(values, at) < 0, -1, 1)
    return bool(np.abs(values - at).max() <= _STILL * (1 + np.abs(at).max()))
