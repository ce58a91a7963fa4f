"""Something to see for a skeleton that has no body."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip
from engine.animation.node import Bone, Node
from engine.animation.skeleton import Skeleton, bare
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.errors import EngineError
from engine.geometry.bones import bones_geometry
from engine.motion import quaternions

FORMAT = "clip"


def asset_of(clip: Clip) -> Asset:
    """An asset of a clip's bones, in world units, which plays it."""
    return clip.derived(("bones", clip.name, clip.markers, clip.wrap), _make_asset)


def _make_asset(clip: Clip) -> Asset:
    from engine.animation.transfer import on_bare_skeleton

    if not len(clip.skeleton):
        raise EngineError(f"clip {clip.name!r} moves no joints, so it needs its asset to show")
    skeleton = bare(clip.skeleton)
    clip = on_bare_skeleton(clip, skeleton)
    return Asset(clip.name, with_drawing(_bones(skeleton), clip.channels), (clip,), format=FORMAT)


def _bones(skeleton: Skeleton) -> list[Bone]:
    rigging = skeleton.rigging
    return [
        Bone(
            skeleton.names[joint],
            None if (parent := skeleton.parents[joint]) < 0 else int(rigging.nodes[parent]),
            (Transform(skeleton.offsets[joint], skeleton.rotations[joint], rigging.scales[joint]),),
            ends=tuple(map(tuple, rigging.ends.get(joint, ()))),
        )
        for joint in skeleton.order
    ]


def with_drawing(nodes: Sequence[Node], channels: Iterable[Channel]) -> tuple[Node, ...]:
    """The nodes, each of which starts with a Transform, with all their Bones drawn by the first."""
    poses: list[Transform] = [node.components[0] for node in nodes]  # type: ignore[misc]
    offsets = np.array([pose.translation for pose in poses])
    moving, travelling = np.zeros((2, len(nodes)), bool)
    for number, attribute, curve in channels:
        changes = np.ptp(curve.values, axis=0).any()
        moving[number] |= changes
        # Where a clip replaces an offset, it gives the bone its true shape.
        if attribute == "translation" and nodes[number].parent is not None:
            offsets[number], travelling[number] = curve.values[0], changes
    places, turns = offsets.copy(), quaternions.to_matrix(np.array([p.rotation for p in poses]))
    joints: dict[int, int] = {}
    links, spans = [], []
    for number, node in enumerate(nodes):
        if (parent := node.parent) is not None:
            span, turns[number] = turns[parent] @ offsets[number], turns[parent] @ turns[number]
            places[number] = places[parent] + span
            moving[number] |= moving[parent]
        if isinstance(node, Bone):
            joint = joints[number] = len(joints)
            # Hips that walk away from a fixed root are not joined to it by a bone.
            if parent in joints and (moving[parent] or not travelling[number]):
                links.append((joints[parent], joint))
                spans.append(span)
            links += [(joint, joint)] * len(node.ends)
            spans += [turns[number] @ end for end in node.ends]
    places, turns = places[list(joints)], turns[list(joints)]
    geometry = bones_geometry(
        places, np.array(links, np.intp).reshape(-1, 2), np.reshape(spans, (-1, 3))
    )
    inverse_binds = np.tile(np.eye(4), (len(joints), 1, 1))
    inverse_binds[:, :3, :3] = turns.swapaxes(1, 2)
    inverse_binds[:, :3, 3] = -np.einsum("nji,nj->ni", turns, places)
    drawing = Surface(geometry), Skin(tuple(joints), inverse_binds), Material("white")
    first = next(iter(joints))
    drawn = dataclasses.replace(nodes[first], components=(*nodes[first].components, *drawing))
    return (*nodes[:first], drawn, *nodes[first + 1 :])
