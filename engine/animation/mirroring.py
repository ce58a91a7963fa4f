"""Exchange a clip's left and right.

A reflection is written as a half turn about the mirror's normal, followed by negation. Each joint
has one that takes its own axes to its partner's, since rigs differ in how those are related.
"""

import numpy as np

from engine.animation.clip import NAMED_MORPH, Channel, Clip, all_channels, with_channels
from engine.animation.frames import (
    Frames,
    example_poses,
    joint_curves,
    reference_poses,
)
from engine.animation.joint_names import parse
from engine.animation.morphs import morph_names
from engine.animation.skeleton import children_of
from engine.animation.symmetry import UNPAIRED, partners
from engine.animation.transfer import Correspondence, joint_channels
from engine.animation.travel import travel_of
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import reshaped
from engine.motion.quaternions import inverse, multiply, normalized, rotate

_FLIPS = np.eye(4)
"""Of x, of y, of z, and of all three. Most rigs use one of these."""
_ASYMMETRY = 0.02
"""The mean distance from a pose to its mirror image, as a share of its size, that is let pass."""
_NOTICED = np.radians(5)


def mirrored(clip: Clip) -> Clip:
    skeleton = clip.skeleton
    lengths = np.linalg.norm(skeleton.offsets, axis=1) * (skeleton.parents >= 0)
    partner = partners(skeleton.names, children_of(skeleton), lengths)
    sources = {joint: other for joint, other in enumerate(partner) if other != UNPAIRED}
    mirror, even = _mirror_and_even_pose(clip, sources)
    axes = _reflections(even, sources, mirror)
    swapped = joint_channels(clip, skeleton, Correspondence(sources, axes, mirror, -1))
    nodes = skeleton.rigging.nodes
    gone = {(nodes[joint], name) for joint, name in joint_curves(clip) if joint in sources}
    kept = [channel for channel in all_channels(clip) if channel[:2] not in gone]
    return with_channels(clip, [*swapped, *_with_morphs_swapped(clip, kept)])


def _mirror_and_even_pose(clip: Clip, sources: dict[int, int]) -> tuple[Array, Frames]:
    """An upright mirror, and a pose whose two sides are alike in it.

    That is a reference pose if one will do, and otherwise the average pose.
    """
    skeleton, (joints, others) = clip.skeleton, np.array([*sources.items()], int).reshape(-1, 2).T
    mirrors = _FLIPS[:3][travel_of(clip).up == 0]
    for pose in reversed(reference_poses(skeleton)):
        places = pose.world_positions[0]
        if not len(joints):
            return mirrors[0], pose
        misses = [np.std(places[joints] + rotate(m, places[others]), axis=0).max() for m in mirrors]
        if min(misses) <= _ASYMMETRY * np.ptp(places, axis=0).max():
            return mirrors[np.argmin(misses) if (joints != others).any() else 0], pose
    # A file's own examples stay the same when the clip is mirrored again.
    poses = example_poses(skeleton, clip if skeleton.rigging.examples is None else None)
    average = quaternions.mean(poses.rotations)[None]
    offsets = np.median(poses.translations, axis=0)[None]
    return mirrors[0], Frames(skeleton, np.zeros(1), average, offsets)


def _reflections(pose: Frames, sources: dict[int, int], mirror: Array) -> Array:
    """Each takes the joint's bones onto its partner's, and the even pose nearly onto itself."""
    skeleton, rotations = pose.skeleton, pose.rotations[0]
    children, ends = children_of(skeleton), skeleton.rigging.ends
    axes = np.tile(quaternions.IDENTITY, (len(skeleton), 1))
    done: set[int] = set()
    for joint in skeleton.order:
        if joint not in sources or joint in done:
            continue
        other, parent = sources[joint], skeleton.parents[joint]
        below = [child for child in children[joint] if child in sources]
        bones, images = skeleton.offsets[below], skeleton.offsets[[sources[c] for c in below]]
        if not below and len(ends.get(joint, ())) == len(ends.get(other, ())) == 1:
            bones, images = ends[joint], ends[other]
        outer = inverse(mirror) if parent < 0 else axes[parent]
        posed = multiply(multiply(inverse(rotations[other]), outer), rotations[joint])
        axes[joint] = _best_reflection(posed, bones, images, central=joint == other)
        axes[other] = inverse(axes[joint])
        done.add(other)
    return axes


def _best_reflection(posed: Array, bones: Array, images: Array, central: bool) -> Array:
    """`posed` is the one that keeps the even pose. `bones` should be taken onto `images`."""
    lengths = np.linalg.norm(bones, axis=1)

    def miss(candidate: Array) -> float:
        chords = normalized(images) + normalized(rotate(candidate, bones))
        return float(np.linalg.norm(chords, axis=1) @ lengths / (lengths.sum() or 1))

    fitted = posed
    if strays := miss(posed) > 1e-4:
        longest, spans = bones[lengths.argmax()], bones - images
        if not central:
            fitted = multiply(
                quaternions.between(-rotate(posed, longest), images[lengths.argmax()]), posed
            )
        elif spans.any():
            fitted = np.append(normalized(spans[np.linalg.norm(spans, axis=1).argmax()]), 0)
        else:
            square = np.cross(longest, np.cross(posed[:3], longest))
            fitted = np.append(normalized(square), 0) if square.any() else posed
    candidates = [*_FLIPS[: 3 if central else 4], fitted]
    costs = [miss(each) + 0.25 * quaternions.angle_between(each, fitted) for each in candidates]
    costs[-1] += _NOTICED * strays
    return np.asarray(candidates[int(np.argmin(costs))])


def _with_morphs_swapped(clip: Clip, channels: list[Channel]) -> list[Channel]:
    """Morph targets such as blinkLeft and blinkRight exchange their weights."""
    loose = [name for node, name, _ in clip.unplayed if node == NAMED_MORPH]
    by_words = {parse(name): name for name in (*morph_names(clip.skeleton), *loose)}

    def opposite(name: str) -> str:
        parsed = parse(name)
        return by_words.get(parsed._replace(side=-parsed.side), name) if parsed.side else name

    swapped = []
    for node, attribute, curve in channels:
        targets = clip.skeleton.rigging.morphs.get(node)
        if node == NAMED_MORPH:
            attribute = opposite(attribute)
        elif attribute == "weights" and targets and (names := targets.names):
            order = [
                names.index(opposite(name)) if name != opposite(name) in names else column
                for column, name in enumerate(names)
            ]
            curve = reshaped(curve, order, (len(order),)) if order != sorted(order) else curve
        swapped.append(Channel(node, attribute, curve))
    return swapped
