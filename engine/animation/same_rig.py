"""Recognise two skeletons as one rig, whose joints correspond by name."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from engine.animation.frames import Frames
from engine.animation.joint_names import JointName, parse
from engine.animation.skeleton import Skeleton, children_of
from engine.motion import quaternions
from engine.motion.arrays import Array

# How far a bone's direction may differ: along a limb, and where several leave one joint.
_ALONG, _BRANCHING = np.radians(3), np.radians(30)
_ROLL = np.radians(45)


def match_by_name(source: Skeleton, target: Skeleton) -> dict[int, int]:
    """By the target's joint, the source's that has its name, apart from namespace and spelling."""
    options = [matched(own, other) for own in _keys(source) for other in _keys(target)]
    return max(options, key=len)


def _keys(skeleton: Skeleton) -> list[list[JointName]]:
    """Its names; and if they are as distinct without it, less the number that ends nearly all."""
    names = list(map(parse, skeleton.names))
    shorter = [
        name._replace(words=name.words[:-1]) if "".join(name.words[-1:]).isdigit() else name
        for name in names
    ]
    numbered = sum(a != b for a, b in zip(names, shorter, strict=True)) > 0.8 * len(names)
    return [names, shorter] if numbered and len(set(shorter)) == len(set(names)) else [names]


def matched(source: Sequence[Hashable], target: Sequence[Hashable]) -> dict[int, int]:
    """By place in the target, that of the same name in the source. Repeats match in order."""
    waiting: dict[Hashable, list[int]] = defaultdict(list)
    for joint, name in enumerate(source):
        waiting[name].append(joint)
    return {joint: waiting[name].pop(0) for joint, name in enumerate(target) if waiting[name]}


def same_tree(source: Skeleton, target: Skeleton, sources: Mapping[int, int]) -> bool:
    """Whether the matched joints hang together alike in both."""
    matched = set(sources.values())
    for joint, origin in sources.items():
        parent, above = int(target.parents[joint]), int(source.parents[origin])
        if sources.get(parent, -1) != (above if above in matched else -1):
            return False
    return bool(sources)


def same_axes(source: Skeleton, target: Skeleton, sources: Mapping[int, int]) -> bool:
    """Whether equal local rotations give both the same pose."""
    children = children_of(target)
    size = np.linalg.norm(target.offsets[target.parents >= 0], axis=1).max(initial=0)
    for joint, origin in sources.items():
        parent = int(target.parents[joint])
        own, other = target.offsets[joint], source.offsets[origin]
        if parent not in sources or np.linalg.norm(own) <= 0.05 * size or not other.any():
            continue
        gap = np.linalg.norm(quaternions.normalized(own) - quaternions.normalized(other))
        alone = len(children[parent]) == 1 and target.parents[parent] in sources
        if gap > (_ALONG if alone else _BRANCHING):
            return False
        if alone:
            back = quaternions.inverse(target.rotations[parent])
            roll = quaternions.multiply(back, source.rotations[sources[parent]])
            if abs(quaternions.twist(roll, quaternions.normalized(own))) > _ROLL:
                return False
    return True


def same_rest_pose(source: Skeleton, target: Skeleton, sources: Mapping[int, int]) -> bool:
    """Whether their bones point alike in the world at rest, whatever the joints' own axes."""
    own, other = (_world_bones(each) for each in (target, source))
    own, other = own[list(sources)], other[list(sources.values())]
    lengths = np.linalg.norm(own, axis=1)
    compared = (lengths > 0.05 * lengths.max(initial=0)) & other.any(axis=1)
    gaps = np.linalg.norm(quaternions.normalized(own) - quaternions.normalized(other), axis=1)
    return bool(compared.any() and (gaps[compared] < _ALONG).all())


def _world_bones(skeleton: Skeleton) -> Array:
    places = Frames(skeleton, np.zeros(1)).world_positions[0]
    return np.where(skeleton.parents[:, None] >= 0, places - places[skeleton.parents], 0)


def axes_from_rest(source: Skeleton, target: Skeleton, sources: Mapping[int, int]) -> Array:
    """For a `Correspondence` that takes the source's rest pose to the target's."""
    own, other = (Frames(each, np.zeros(1)).world_rotations[0] for each in (target, source))
    axes: Array = own.copy()
    joints, origins = list(sources), list(sources.values())
    axes[joints] = quaternions.multiply(quaternions.inverse(other[origins]), own[joints])
    return axes


def size_ratios(
    source: Skeleton, target: Skeleton, sources: Mapping[int, int]
) -> tuple[float, float]:
    """How many times larger the target is, and by what share of it their proportions differ."""
    # A root's child may stand anywhere, as hips do above a root on the ground.
    every = [
        j for j in sources if target.parents[j] in sources and source.offsets[sources[j]].any()
    ]
    bones = [joint for joint in every if target.parents[target.parents[joint]] >= 0] or every
    own = np.linalg.norm(target.offsets[bones], axis=1)
    other = np.linalg.norm(source.offsets[[sources[joint] for joint in bones]], axis=1)
    if not own.any() or not other.any():
        return 1.0, 0.0
    ratio = float(own.sum() / other.sum())
    return ratio, float(np.abs(own - ratio * other).max() / own.max())
