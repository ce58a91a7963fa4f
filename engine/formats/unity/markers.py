"""Something to see for a hierarchy that has no geometry."""

from collections.abc import Sequence

import numpy as np

from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.shapes import Box, Lines
from engine.motion.arrays import Array

_SAMPLES = 24
_AXIS_COLORS = ((0.95, 0.25, 0.25), (0.3, 0.85, 0.3), (0.3, 0.5, 1.0))


def mark(nodes: Sequence[Node], clips: Sequence[Clip]) -> tuple[list[Node], list[Clip]]:
    """Add a box and axes under each node, and a line to it from its parent."""
    marked, links = list(nodes), {}
    axes = Lines(
        np.kron(np.eye(3), [[0], [1.6]]),
        width=2.5,
        edges=[(0, 1), (2, 3), (4, 5)],
        colors=np.repeat(_AXIS_COLORS, 2, axis=0),
    )
    # Scaled by the child's translation, this ends on the child wherever it goes.
    link = Lines([(0, 0, 0), (1, 1, 1)])
    box, solid = Box(0.6), Material("#f0b050")
    plain, grey = Material("white", unlit=True), Material("#9098a8", unlit=True)
    moved = {
        each.node for clip in clips for each in clip.channels if each.attribute == "translation"
    }
    for number, size in enumerate(_sizes(nodes, clips)):
        marked.append(Node(None, number, (Transform(scale=size), box, solid)))
        marked.append(Node(None, number, (Transform(scale=size), axes, plain)))
        if number in moved and (parent := nodes[number].parent) is not None:
            links[number] = len(marked)
            marked.append(Node(None, parent, (Transform(scale=0), link, grey)))

    def linked(clip: Clip) -> Clip:
        stretches = [
            Channel(links[node], "scale", curve)
            for node, attribute, curve in clip.channels
            if attribute == "translation" and node in links
        ]
        return Clip(clip.name, [*clip.channels, *stretches], clip.duration, clip.wrap, clip.markers)

    return marked, [linked(clip) for clip in clips]


def _sizes(nodes: Sequence[Node], clips: Sequence[Clip]) -> Array:
    """Local sizes that look alike in the world: small beside the motion and the links."""
    with np.errstate(all="ignore"):
        poses = [_poses(nodes, clip) for clip in clips]
        places, scales = (
            np.nan_to_num(np.concatenate(part, axis=1), posinf=0, neginf=0)
            for part in zip(*poses, strict=True)
        )
        size = 0.08 * np.linalg.norm(np.ptp(places, axis=(0, 1)))
        parents = [node.parent or 0 for node in nodes]
        lengths = np.linalg.norm(places - places[parents], axis=-1).max(axis=1)
        if lengths.any():
            size = np.clip(0.3 * np.median(lengths[lengths > 0]), size / 8, size)
        largest = scales.max(axis=1)
        sizes: Array = np.clip((size or 0.5) / np.where(largest > 0, largest, 1), 1e-12, 1e12)
    return sizes


def _poses(nodes: Sequence[Node], clip: Clip) -> tuple[Array, Array]:
    """Each node's world position and largest world scale, at times across the clip."""
    times = np.linspace(0, clip.duration, _SAMPLES)
    places = np.zeros((len(nodes), _SAMPLES, 3))
    bases = np.tile(np.eye(3), (len(nodes), _SAMPLES, 1, 1))  # Rows are the node's axes.
    scales = np.ones_like(places)
    for number, attribute, curve in clip.channels:
        if attribute == "translation":
            places[number] = curve(times)
        elif attribute == "scale":
            scales[number] = curve(times)
        elif attribute == "rotation":
            rotations = curve(times)[:, None]
            twist = 2 * np.cross(rotations[..., :3], np.eye(3))
            bases[number] += rotations[..., 3:] * twist + np.cross(rotations[..., :3], twist)
    bases *= scales[..., None]
    for number, node in enumerate(nodes):
        if node.parent is not None:
            outer = bases[node.parent]
            places[number] = places[node.parent] + (places[number, :, None] @ outer)[:, 0]
            bases[number] = bases[number] @ outer
    return places, np.linalg.norm(bases, axis=-1).max(axis=-1)
