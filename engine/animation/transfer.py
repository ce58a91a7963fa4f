"""Carry curves from joint to joint, key for key: onto the same rig, or onto its mirror image."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.animation.clip import FILE_TARGET, Channel, Clip, with_channels
from engine.animation.frames import Frames, joint_curves, rest_curve, world_pose
from engine.animation.losses import described
from engine.animation.morphs import morph_channels, morph_curves
from engine.animation.same_rig import matched
from engine.animation.skeleton import Skeleton
from engine.errors import warn
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve, mapped
from engine.motion.cutting import for_mapping
from engine.motion.quaternions import inverse, multiply, rotate

_AT_REST = 1e-6


class Correspondence(NamedTuple):
    """A target joint's world rotation is `turn`, times its source's, times its own `axes`."""

    sources: Mapping[int, int]
    """By the target's joint."""
    axes: Array
    """(target's joints, 4)."""
    turn: Array = quaternions.IDENTITY
    factor: float = 1.0
    """It multiplies distances. A mirror is a half turn with a factor of -1."""


class _Link(NamedTuple):
    """From the values of one joint's node to those of another's."""

    source: Skeleton
    origin: int
    target: Skeleton
    joint: int
    turn: Array
    shift: Array
    axes: Array
    factor: float

    def convert(self, attribute: str, values: Array) -> Array:
        values = self.source.rigging.to_joint(self.origin, attribute, values)
        if attribute == "translation":
            values = self.shift + self.factor * rotate(self.turn, values)
        elif attribute == "rotation":
            values = multiply(multiply(self.turn, values), self.axes)
        else:
            values = values[..., np.abs(quaternions.to_matrix(self.axes)).argmax(axis=0)]
        return self.target.rigging.to_node(self.joint, attribute, values)


def joint_channels(clip: Clip, target: Skeleton, match: Correspondence) -> Iterator[Channel]:
    """The target keeps its own bone lengths."""
    source, curves = clip.skeleton, joint_curves(clip)
    rests = Frames(source, np.zeros(1)), Frames(target, np.zeros(1))
    moved = {key for key, curve in curves.items() if _leaves_rest(rests[0], *key, curve)}
    carried = {-1: False}
    for joint in source.order:
        parent = int(source.parents[joint])
        carried[joint] = carried[parent] or bool(
            {(parent, "rotation"), (parent, "translation")} & moved
        )

    for joint, origin in match.sources.items():
        turn, shift = _between_parents(*rests, match, joint)
        # A BVH file may leave a bone's whole offset to its position channels.
        known = source.offsets[origin].any() or (origin, "translation") not in curves
        if known and (carried[origin] or (origin, "translation") not in moved):
            shift = target.offsets[joint] - match.factor * rotate(turn, source.offsets[origin])
        link = _Link(source, origin, target, joint, turn, shift, match.axes[joint], match.factor)
        for attribute in ("translation", "rotation", "scale"):
            curve = curves.get((origin, attribute))
            if curve is None and attribute == "rotation":
                curve = rest_curve(source, origin, attribute)
            if curve is not None:
                curve = mapped(for_mapping(curve, clip.duration), partial(link.convert, attribute))
                if (origin, attribute) in curves or _leaves_rest(rests[1], joint, attribute, curve):
                    yield Channel(int(target.rigging.nodes[joint]), attribute, curve)


def other_channels(clip: Clip, target: Skeleton) -> Iterator[Channel]:
    """Those that pose no joint go to the nodes, and the morph targets, of the same names."""
    source = clip.skeleton
    posing = {(int(source.rigging.nodes[joint]), name) for joint, name in joint_curves(clip)}
    nodes, lost = _same_nodes(source.rigging.node_names, target.rigging.node_names), []
    taken, whole = set(target.rigging.nodes.tolist()), set()
    for channel in clip.channels:
        node, attribute, curve = channel
        if (node, attribute) in posing:
            continue
        own, other = source.rigging.morphs.get(node), target.rigging.morphs.get(nodes.get(node, -1))
        if attribute == "weights" and own is not None:
            if other and (own.names, len(own.weights)) == (other.names, len(other.weights)):
                whole.add(nodes[node])
                yield Channel(nodes[node], attribute, curve)
            elif not own.names:
                lost.append(channel)
        elif node in nodes and not (nodes[node] in taken and attribute in TRANSFORM_ATTRIBUTES):
            yield Channel(nodes[node], attribute, curve)
        else:
            lost.append(channel)
    named = morph_channels(target, morph_curves(clip, source))
    yield from (channel for channel in named if channel.node not in whole)
    pointers = [channel for channel in clip.unplayed if channel.node == FILE_TARGET]
    if source.rigging.node_names == target.rigging.node_names:
        yield from pointers
    else:
        lost += pointers
    if listed := described(clip, lost):
        warn(f"clip {clip.name!r}: the target has no place for {', '.join(listed)}")


def on_bare_skeleton(clip: Clip, skeleton: Skeleton) -> Clip:
    """The clip for `bare(clip.skeleton)`: its joints' motion, and its morph targets by name."""
    count = len(skeleton)
    same = Correspondence({j: j for j in range(count)}, np.tile(quaternions.IDENTITY, (count, 1)))
    morphs = morph_channels(skeleton, morph_curves(clip, clip.skeleton))
    return with_channels(clip, [*joint_channels(clip, skeleton, same), *morphs], made_for=skeleton)


def _leaves_rest(rest: Frames, joint: int, attribute: str, curve: Curve) -> bool:
    if curve.space not in (None, "quaternion"):
        return True
    values = rest.skeleton.rigging.to_joint(joint, attribute, curve.values)
    at = rest.local(attribute)[0, joint]
    if attribute == "rotation":
        return bool(quaternions.angle_between(values, at).max() > _AT_REST)
    return bool(np.abs(values - at).max() > _AT_REST * np.abs(rest.local(attribute)).max())


def _between_parents(
    source: Frames, target: Frames, match: Correspondence, joint: int
) -> tuple[Array, Array]:
    """The turn and shift from the space of its source's parent to that of a joint's own."""
    parent = int(target.skeleton.parents[joint])
    above = int(source.skeleton.parents[match.sources[joint]])
    if parent >= 0 and match.sources.get(parent) == above:
        return inverse(match.axes[parent]), np.zeros(3)
    # They do not correspond, so both are taken to stay at rest.
    (turn, place), (own_turn, own_place) = world_pose(source, above), world_pose(target, parent)
    back = inverse(own_turn)
    shift = rotate(back, match.factor * rotate(match.turn, place) - own_place)
    return multiply(back, multiply(match.turn, turn)), shift


def _same_nodes(source: tuple[str | None, ...], target: tuple[str | None, ...]) -> dict[int, int]:
    """Nodes that share a name are matched in order. Unnamed ones match only in equal trees."""
    if source == target:
        return {node: node for node in range(len(source))}
    return {own: other for own, other in matched(target, source).items() if source[own]}
