"""A tree of joints in its rest pose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError, unknown
from engine.motion import quaternions
from engine.motion.arrays import Array, finite_array, frozen, restore_frozen
from engine.motion.quaternions import IDENTITY

UP_AXES = dict(zip(("x", "y", "z", "-x", "-y", "-z"), [*np.eye(3), *-np.eye(3)], strict=True))
_UNSIGNED_ROOT = 2**32 - 1
"""-1, as SMPL's table of parents holds it."""


class MorphTargets(NamedTuple):
    """Those of one node. `names` is empty if the file gives none."""

    names: tuple[str, ...]
    weights: Array


@dataclass(frozen=True, eq=False)
class Rigging:
    """How a skeleton's joints stand for an asset's nodes, and what else the asset shows of them.

    Joints are in world units and a root is placed in the world, whereas a node may lie below a
    turned and scaled armature. A clip's curves hold the values of nodes.
    """

    nodes: Array
    """Each joint's node."""
    node_names: tuple[str | None, ...]
    units: Array
    """The world length of one unit of each node's translation."""
    sizes: Array
    """The uniform part of each node's own rest scale, which the joints' offsets take in."""
    scales: Array
    """(joints, 3): the rest of it, which is nearly always 1."""
    base_offsets: Array
    base_rotations: Array
    """With `base_offsets`, the fixed pose of the nodes above a root. Other joints have none."""
    ends: Mapping[int, Array] = field(default_factory=dict)
    """By joint, the (n, 3) tips of bones that lead to no joint."""
    hulls: Mapping[int, Array] = field(default_factory=dict)
    """By joint, (n, 3) outermost vertices of those that it moves, in its own space."""
    morphs: Mapping[int, MorphTargets] = field(default_factory=dict)
    """By node."""
    up: Array | None = None
    """The world's upward axis, if the user has said which it is."""
    bind_pose: tuple[Array, Array] | None = None
    """The local rotations and translations in which its skin was bound."""
    examples: tuple[Array, Array] | None = None
    """Some poses from the asset's own clips, as (poses, joints, ...) arrays of the same."""

    def to_joint(self, joint: int, attribute: str, values: Array) -> Array:
        if attribute == "scale":
            return np.asarray(values / self.sizes[joint])
        base = self.base_rotations[joint]
        if attribute == "rotation":
            return values if base[3] == 1 else quaternions.multiply(base, values)
        turn = self.units[joint] * quaternions.to_matrix(base)
        return np.asarray(self.base_offsets[joint] + values @ turn.T)

    def to_node(self, joint: int, attribute: str, values: Array) -> Array:
        if attribute == "scale":
            return np.asarray(values * self.sizes[joint])
        base = self.base_rotations[joint]
        if attribute == "rotation":
            return quaternions.multiply(quaternions.inverse(base), values)
        turn = quaternions.to_matrix(base) / self.units[joint]
        return np.asarray((values - self.base_offsets[joint]) @ turn)


class Skeleton:
    """A tree of named joints in its rest pose.

    Each of these has one entry for each joint, and is also an attribute:

    - `names`: the joints' names.
    - `parents`: the number of each joint's parent, from 0, or -1 for a root.
    - `offsets`: (joints, 3) positions relative to the parents.
    - `rotations`: (joints, 4) quaternions relative to the parents. By default no joint is turned.

    `up` is the axis that points up in its clips, such as "y" or "z". By default that is guessed
    from their motion.
    """

    def __init__(
        self,
        names: Sequence[str],
        parents: ArrayLike,
        offsets: ArrayLike,
        rotations: ArrayLike | None = None,
        *,
        up: str | None = None,
    ) -> None:
        if up not in (None, *UP_AXES):
            raise unknown("axis for a Skeleton's up:", up, UP_AXES)
        self.names = _names(names)
        count = len(self.names)
        self.parents = _parents(parents, self.names)
        self.offsets = _rows(offsets, count, 3, "offsets")
        turns = np.tile(IDENTITY, (count, 1)) if rotations is None else rotations
        turns = _rows(turns, count, 4, "rotations")
        quaternions.check_rotations(turns, "Skeleton rotations")
        self.rotations = frozen(quaternions.normalized(turns))
        self.order = _parents_first(self.parents.tolist(), self.names)
        """The joints' numbers, each after its parent's."""
        self.rigging = Rigging(
            nodes=np.argsort(self.order).astype(np.intp),
            node_names=tuple(self.names[joint] for joint in self.order),
            units=np.ones(count),
            sizes=np.ones(count),
            scales=np.ones((count, 3)),
            base_offsets=np.zeros((count, 3)),
            base_rotations=np.tile(IDENTITY, (count, 1)),
            up=None if up is None else UP_AXES[up],
        )

    __setstate__ = restore_frozen

    def __len__(self) -> int:
        return len(self.names)

    def __repr__(self) -> str:
        return f"<Skeleton of {len(self)} joints>"


def bare(skeleton: Skeleton) -> Skeleton:
    """The same joints with no body. A leaf gets a tip in place of its vertices."""
    rigging, children = skeleton.rigging, children_of(skeleton)
    leaves = [joint for joint in rigging.hulls if not children[joint]]
    tips = {j: rigging.hulls[j].min(axis=0) + rigging.hulls[j].max(axis=0) for j in leaves}
    other = Skeleton(skeleton.names, skeleton.parents, skeleton.offsets, skeleton.rotations)
    other.rigging = replace(
        other.rigging,
        scales=rigging.scales,
        ends={**{joint: tip[None] for joint, tip in tips.items()}, **rigging.ends},
        up=rigging.up,
        bind_pose=rigging.bind_pose,
        examples=rigging.examples,
    )
    return other


def children_of(skeleton: Skeleton) -> list[list[int]]:
    """Each joint's children. One more entry, which the parent -1 finds, holds the roots."""
    return _children(skeleton.parents.tolist())


def path_to(skeleton: Skeleton, joint: int) -> list[int]:
    """The joint's ancestors from its root down, and then itself."""
    path = []
    while joint >= 0:
        path.append(joint)
        joint = int(skeleton.parents[joint])
    return path[::-1]


def _children(parents: list[int]) -> list[list[int]]:
    children: list[list[int]] = [[] for _ in range(len(parents) + 1)]
    for joint, parent in enumerate(parents):
        children[parent].append(joint)
    return children


def depth_first(children: list[list[int]], top: int = -1) -> list[int]:
    """All the joints below one, each followed by its own."""
    found, pending = [], children[top][::-1]
    while pending:
        found.append(pending.pop())
        pending += children[found[-1]][::-1]
    return found


def reaches(children: list[list[int]], lengths: Array) -> list[float]:
    """The length of the longest way down from each joint."""
    reach = [0.0] * len(lengths)
    for joint in reversed(depth_first(children)):
        reach[joint] = max((lengths[child] + reach[child] for child in children[joint]), default=0)
    return reach


def _names(names: Any) -> tuple[str, ...]:
    if isinstance(names, str) or not hasattr(names, "__iter__"):
        raise EngineError(f"Skeleton names must be a list of names, not {names!r:.80}")
    names = tuple(names)
    for joint, name in enumerate(names):
        if not isinstance(name, str):
            raise EngineError(f"Skeleton names[{joint}] must be text, not {name!r:.80}")
    return tuple(map(str, names))


def _parents(parents: ArrayLike, names: tuple[str, ...]) -> Array:
    array = finite_array(parents, "Skeleton parents")
    if array.shape != (len(names),):
        raise EngineError(
            f"Skeleton has {len(names)} names, so it needs as many parents, "
            f"not an array of shape {array.shape}"
        )
    array = np.where(array == _UNSIGNED_ROOT, -1, array)
    for joint in np.flatnonzero((array % 1 != 0) | (array < -1) | (array >= len(names))):
        raise EngineError(
            f"the parent of joint {names[joint]!r} is {array[joint]:g}; it must be a joint's "
            f"number from 0 to {len(names) - 1}, or -1 for a root"
        )
    return frozen(array.astype(np.intp))


def _rows(values: ArrayLike, count: int, width: int, what: str) -> Array:
    array = finite_array(values, f"Skeleton {what}")
    if array.shape != (count, width):
        raise EngineError(f"Skeleton {what} must have shape {(count, width)}, not {array.shape}")
    return array


def _parents_first(parents: list[int], names: tuple[str, ...]) -> tuple[int, ...]:
    if all(parent < joint for joint, parent in enumerate(parents)):
        return tuple(range(len(parents)))
    order = depth_first(_children(parents))
    for joint in sorted(set(range(len(parents))) - set(order)):
        raise EngineError(f"joint {names[joint]!r} has no root above it: the parents form a cycle")
    return tuple(order)
