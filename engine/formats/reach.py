"""Refuse a hierarchy whose finite numbers multiply to a pose that float32 cannot hold."""

from collections.abc import Sequence

import numpy as np

from engine.animation.clip import Clip
from engine.animation.node import Node
from engine.components.placement import Transform
from engine.errors import EngineError
from engine.motion.curve import Curve
from engine.motion.segments import subdivide

_FARTHEST = 3e37


def check_reach(nodes: Sequence[Node], clips: Sequence[Clip]) -> None:
    """Bounds each node's world scale and distance by the largest values of it and its ancestors."""
    peaks: dict[int, float] = {}
    animated: dict[tuple[int, str], float] = {}
    for clip in clips:
        for number, attribute, curve in clip.channels:
            if attribute in ("translation", "scale"):
                if id(curve) not in peaks:
                    peaks[id(curve)] = _peak(curve)
                key = (number, attribute)
                animated[key] = max(animated.get(key, 0.0), peaks[id(curve)])
    bounds: dict[int | None, tuple[float, float]] = {None: (1.0, 0.0)}
    for number, node in enumerate(nodes):
        size, distance = bounds[node.parent]
        for pose in node.components:
            if isinstance(pose, Transform):
                moved, scaled = (
                    max(*map(abs, getattr(pose, name).tolist()), animated.get((number, name), 0.0))
                    for name in ("translation", "scale")
                )
                size, distance = size * scaled, distance + size * moved
        if not (size <= _FARTHEST and distance <= _FARTHEST):
            label = node.name or (number if node.index is None else node.index)
            raise EngineError(
                f"the node {label!r} is too large or too far away: with those of its ancestors, "
                f"its scale or translation can pass {_FARTHEST:g}"
            )
        bounds[number] = size, distance


def _peak(curve: Curve) -> float:
    # A cubic can overshoot its keys.
    values = curve(subdivide(curve.times, 3)) if curve.form.basis == "cubic" else curve.values
    return float(np.nan_to_num(np.abs(values).max(), nan=np.inf))
