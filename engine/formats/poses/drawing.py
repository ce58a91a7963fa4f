"""What a pose log looks like: its whole path, its keys, and a marker that shows orientation."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.node import Node
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.shapes import Lines, Points, Sphere
from engine.formats.up_axis import as_recorded, turned_upright
from engine.motion.arrays import Array
from engine.motion.segments import subdivide

FORMAT = "pose log"
# For a body and for its keys, which in a dense log are all that shows of its path.
_COLORS = (
    ("royalblue", "#20242c"),
    ("darkorange", "#b85c00"),
    ("seagreen", "#1d5c39"),
    ("crimson", "#960d29"),
    ("darkviolet", "#62008c"),
    ("goldenrod", "#916e15"),
    ("darkturquoise", "#00898b"),
    ("hotpink", "#b84a81"),
)
# More vertices than this add nothing to a picture, and slow every frame.
_MOST_VERTICES = 50_000


def pose_asset(name: str, clip: Clip, bodies: Sequence[str], first_color: int = 0) -> Asset:
    """An asset for a clip whose nodes are these bodies."""
    paths = {node: curve for node, name, curve in clip.channels if name == "translation"}
    extent = max((float(np.ptp(curve.values, axis=0).max()) for curve in paths.values()), default=0)
    size = 0.08 * extent or 1.0
    nodes = [Node(body, None, (Transform(),)) for body in bodies]
    for body in range(len(bodies)):
        color, key_color = _COLORS[(first_color + body) % len(_COLORS)]
        axes = Lines(
            np.stack([np.zeros((3, 3)), size * np.eye(3)], axis=1).reshape(6, 3),
            width=4,
            edges=np.arange(6),
            colors=np.repeat([(0.9, 0.1, 0.1), (0.1, 0.7, 0.1), (0.1, 0.3, 1.0)], 2, axis=0),
        )
        nodes.append(Node(None, body, (axes, Material("white"))))
        nodes.append(Node(None, body, (Sphere(0.18 * size), Material(color))))
        curve = paths.get(body)
        if curve is not None and len(curve.times) > 1:
            keys = _thinned(curve.times)
            nodes.append(Node(None, None, (Lines(curve(subdivide(keys))), Material(color))))
            nodes.append(Node(None, None, (Points(curve(keys), size=4), Material(key_color))))
    return Asset(name, tuple(nodes), (clip,), format=FORMAT)


def bodies_of(log: Asset) -> list[str]:
    return [node.name for node in log.nodes if node.name is not None]


def redrawn(log: Asset, first_color: int = 0) -> Asset:
    """With the paths and keys that its curves now have."""
    recorded, up = as_recorded(log)
    nodes = pose_asset(log.name, recorded.clips[0], bodies_of(log), first_color).nodes
    drawn = dataclasses.replace(recorded, nodes=nodes)
    return turned_upright(drawn) if up == "z" else drawn


def _thinned(times: Array) -> Array:
    kept = np.linspace(0, len(times) - 1, min(len(times), _MOST_VERTICES))
    return times.take(kept.round().astype(int))
