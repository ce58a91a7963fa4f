"""What a pose log looks like: its whole path, its keys, and a marker that shows orientation."""

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.node import Node
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.shapes import Lines, Points, Sphere
from engine.motion.arrays import Array
from engine.motion.segments import subdivide

FORMAT = "pose log"
_BODIES = (("pose", "royalblue"), ("follow", "darkorange"))
# More vertices than this add nothing to a picture, and slow every frame.
_MOST_VERTICES = 50_000


def pose_asset(name: str, clip: Clip) -> Asset:
    """An asset for a clip whose node 0 is the pose and whose node 1, if any, is the follow pose."""
    bodies = _BODIES[: 1 + max(channel.node for channel in clip.channels)]
    routes = {node: curve for node, name, curve in clip.channels if name == "translation"}
    extent = max(
        (float(np.ptp(curve.values, axis=0).max()) for curve in routes.values()), default=0
    )
    size = 0.08 * extent or 1.0
    nodes = [Node(body, None, (Transform(),)) for body, _ in bodies]
    for body, (_, color) in enumerate(bodies):
        axes = Lines(
            np.stack([np.zeros((3, 3)), size * np.eye(3)], axis=1).reshape(6, 3),
            width=4,
            edges=np.arange(6),
            colors=np.repeat([(0.9, 0.1, 0.1), (0.1, 0.7, 0.1), (0.1, 0.3, 1.0)], 2, axis=0),
        )
        nodes.append(Node(None, body, (axes, Material("white"))))
        nodes.append(Node(None, body, (Sphere(0.18 * size), Material(color))))
        curve = routes.get(body)
        if curve is not None and len(curve.times) > 1:
            keys = _thinned(curve.times)
            nodes.append(Node(None, None, (Lines(curve(subdivide(keys))), Material(color))))
            nodes.append(Node(None, None, (Points(curve(keys), size=4), Material("#20242c"))))
    return Asset(name, tuple(nodes), (clip,), format=FORMAT)


def _thinned(times: Array) -> Array:
    kept: Array = times[
        np.linspace(0, len(times) - 1, min(len(times), _MOST_VERTICES)).round().astype(int)
    ]
    return kept
