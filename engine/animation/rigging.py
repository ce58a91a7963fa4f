"""Find the skeleton among an asset's nodes, and what its skins and clips show about it."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.animation.clip import Clip
from engine.animation.frames import EXAMPLES, example_times, sample
from engine.animation.node import Bone, Node
from engine.animation.skeleton import UP_AXES, MorphTargets, Rigging, Skeleton
from engine.motion import quaternions
from engine.motion.arrays import Array

_DIRECTIONS = np.array([each for each in product((-1, 0, 1), repeat=3) if any(each)], float)
_EXAMPLE_CLIPS = 16
_UNIFORM = 1e-5


def find_skeleton(nodes: Sequence[Node], clips: Sequence[Clip], upright: bool) -> Skeleton:
    rest = _Rest(nodes)
    moved = {c.node for clip in clips for c in clip.channels if c.attribute in TRANSFORM_ATTRIBUTES}
    chosen = _joint_nodes(nodes, moved, rest)
    joints = {node: joint for joint, node in enumerate(chosen)}
    above = np.array([rest.parents[node] for node in chosen], np.intp)
    parents = np.array([joints.get(node, -1) for node in above.tolist()], np.intp)
    bases = np.where(parents < 0, above, -1)
    rigging = Rigging(
        nodes=np.array(chosen, np.intp),
        node_names=tuple(node.name for node in nodes),
        units=rest.world_sizes[above],
        sizes=rest.sizes[chosen],
        scales=rest.scales[chosen],
        base_offsets=rest.matrices[bases, :3, 3],
        base_rotations=rest.world_rotations[bases],
        ends={
            joints[number]: np.array(node.ends) * rest.world_sizes[number]
            for number, node in enumerate(nodes)
            if isinstance(node, Bone) and node.ends
        },
        hulls=_hulls(nodes, joints, rest),
        up=UP_AXES["y"] if upright else None,
        morphs={
            number: MorphTargets(morph.names, morph.weights)
            for number, node in enumerate(nodes)
            if (morph := _part(node, "weights")) is not None
        },
    )
    offsets = [rigging.to_joint(j, "translation", rest.offsets[n]) for n, j in joints.items()]
    rotations = [rigging.to_joint(j, "rotation", rest.rotations[n]) for n, j in joints.items()]
    names = [nodes[node].name or f"node {node}" for node in chosen]
    skeleton = Skeleton(
        names, parents, np.reshape(offsets, (-1, 3)), np.reshape(rotations, (-1, 4))
    )
    # The bind pose and the examples are found through the rest of the rigging.
    skeleton.rigging = rigging
    skeleton.rigging = dataclasses.replace(
        rigging,
        bind_pose=_bind_pose(nodes, joints, skeleton),
        examples=_examples(skeleton, clips),
    )
    return skeleton


def _part(node: Node, field: str) -> Any:
    """The component with a field. Components lie above this package, so their types are unknown."""
    return next((each for each in node.components if hasattr(each, field)), None)


class _Rest:
    """Every node's rest pose. One more row, which the parent -1 finds, is the world's."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        count = len(nodes) + 1
        self.parents = [-1 if node.parent is None else node.parent for node in nodes]
        self.offsets, scales = np.zeros((count, 3)), np.ones((count, 3))
        self.rotations = np.tile(quaternions.IDENTITY, (count, 1))
        for number, node in enumerate(nodes):
            if (pose := _part(node, "translation")) is not None:
                self.offsets[number], self.rotations[number] = pose.translation, pose.rotation
                scales[number] = pose.scale
        sizes = np.cbrt(np.abs(scales.prod(axis=1)))
        self.sizes = np.where(sizes > 1e-12, sizes, 1.0)
        self.scales = scales / self.sizes[:, None]
        self.uniform = np.abs(self.scales - 1).max(axis=1) < _UNIFORM
        self.scales[self.uniform] = 1
        self.matrices = np.tile(np.eye(4), (count, 1, 1))
        self.matrices[:, :3, :3] = quaternions.to_matrix(self.rotations) * scales[:, None]
        self.matrices[:, :3, 3] = self.offsets
        self.world_sizes, self.world_rotations = self.sizes.copy(), self.rotations.copy()
        for number, parent in enumerate(self.parents):
            self.matrices[number] = self.matrices[parent] @ self.matrices[number]
            self.world_sizes[number] *= self.world_sizes[parent]
            self.world_rotations[number] = quaternions.multiply(
                self.world_rotations[parent], self.rotations[number]
            )


def _joint_nodes(nodes: Sequence[Node], moved: set[int], rest: _Rest) -> list[int]:
    """The joints of the skins, with what moves above them and all but the still shapes below."""
    own = {
        number
        for number, node in enumerate(nodes)
        if (node.name, node.index) != (None, None) and _part(node, "translation") is not None
    }
    skins = (_part(node, "inverse_binds") for node in nodes)
    core = {joint for skin in skins if skin is not None for joint in skin.joints} or own
    shapes = {n for n, node in enumerate(nodes) if _part(node, "base_geometry") is not None}
    shapes |= {rest.parents[number] for number in shapes - own}
    chosen = _with_ancestors(core, rest.parents)
    for number in sorted(chosen - core):
        if rest.parents[number] not in chosen and number not in moved and rest.uniform[number]:
            chosen.remove(number)
    below = set(chosen)
    for number, parent in enumerate(rest.parents):
        if parent in below:
            below.add(number)
    extras = {number for number in below & own if number in moved or number not in shapes}
    return sorted(_with_ancestors(chosen | extras, rest.parents) & below)


def _with_ancestors(numbers: set[int], parents: list[int]) -> set[int]:
    found = set(numbers)
    for number in reversed(range(len(parents))):
        if number in found:
            found.add(parents[number])
    return found - {-1}


def _hulls(nodes: Sequence[Node], joints: dict[int, int], rest: _Rest) -> dict[int, Array]:
    """Each vertex goes to the joint that moves it most."""
    points: dict[int, list[Array]] = defaultdict(list)

    def add(node: int, matrix: Array, vertices: Array) -> None:
        placed = (vertices @ matrix[:3, :3].T + matrix[:3, 3]) * rest.world_sizes[node]
        points[joints[node]].append(_outermost(placed))

    for number, node in enumerate(nodes):
        shape, skin = _part(node, "geometry"), _part(node, "inverse_binds")
        if shape is None or isinstance(node, Bone) or not len(shape.geometry.positions):
            continue
        geometry = shape.geometry
        if skin is not None and geometry.joints is not None:
            strongest = geometry.weights.argmax(axis=1)
            owners = geometry.joints[np.arange(len(strongest)), strongest]
            for owner in np.unique(owners).tolist():
                vertices = geometry.positions[owners == owner]
                add(skin.joints[owner], skin.inverse_binds[owner], vertices)
        else:
            holder = number
            while holder >= 0 and holder not in joints:
                holder = rest.parents[holder]
            if holder >= 0:
                relative = np.linalg.pinv(rest.matrices[holder]) @ rest.matrices[number]
                add(holder, relative, geometry.positions)
    return {joint: _outermost(np.concatenate(each)) for joint, each in points.items()}


def _outermost(points: Array) -> Array:
    chosen: Array = points[np.unique((points @ _DIRECTIONS.T).argmax(axis=0))]
    return chosen


def _bind_pose(
    nodes: Sequence[Node], joints: dict[int, int], skeleton: Skeleton
) -> tuple[Array, Array] | None:
    """A skin shows only how its joints stood to each other, so the others are left at rest."""
    skins = [_part(node, "inverse_binds") for node in nodes if not isinstance(node, Bone)]
    if not (distinct := list(dict.fromkeys(skin for skin in skins if skin is not None))):
        return None
    rotations, offsets = skeleton.rotations.copy(), skeleton.offsets.copy()
    for skin in sorted(distinct, key=lambda each: len(each.joints)):
        binds = dict(zip((joints[node] for node in skin.joints), skin.inverse_binds, strict=True))
        for joint, inverse_bind in binds.items():
            if (parent := int(skeleton.parents[joint])) in binds:
                local = binds[parent] @ np.linalg.pinv(inverse_bind)
                rotations[joint] = quaternions.nearest_rotation(local[:3, :3])
                offsets[joint] = local[:3, 3] * skeleton.rigging.units[joint]
    return rotations, offsets


def _examples(skeleton: Skeleton, clips: Sequence[Clip]) -> tuple[Array, Array] | None:
    moving = [clip for clip in clips if clip.channels][:_EXAMPLE_CLIPS]
    poses = [sample(c, example_times(c, EXAMPLES // len(moving)), skeleton) for c in moving]
    if not poses:
        return None
    return (
        np.concatenate([each.rotations for each in poses]),
        np.concatenate([each.translations for each in poses]),
    )
