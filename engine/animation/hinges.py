"""Which way an asset's knee or elbow bends, for the moments at which it is straight."""

import weakref

import numpy as np

from engine.animation.asset import Asset
from engine.motion.arrays import Array
from engine.motion.quaternions import cross, dot, normalized, rotate

# The sine of a bend that is too slight to overrule the clips, as of a knee that locks backwards.
_SLIGHT = 0.05
_known: "weakref.WeakKeyDictionary[Asset, dict[int, Array]]" = weakref.WeakKeyDictionary()


def hinge_of(asset: Asset, end: int) -> Array:
    """The mean axis about which the clips bend the node above `end`, as `ik.two_bone` takes it.

    It is in the axes of the node above that, and is zero if they never bend it.
    """
    hinges = _known.setdefault(asset, {})
    if end not in hinges:
        hinges[end] = _mean_axis(asset, end)
    return hinges[end]


def _mean_axis(asset: Asset, end: int) -> Array:
    if (middle := asset.nodes[end].parent) is None:
        return np.zeros(3)
    upper, lower = (normalized(_offset(asset, node)) for node in (middle, end))
    axes = [
        cross(upper, rotate(curve(curve.times), lower)).mean(axis=0)
        for clip in asset.clips
        for node, name, curve in clip.channels
        if node == middle and name == "rotation"
    ]
    axis = sum(axes, np.zeros(3))
    return normalized(axis) * _SLIGHT * (dot(axis, axis) > _SLIGHT**2)


def _offset(asset: Asset, node: int) -> Array:
    found = (getattr(each, "translation", None) for each in asset.nodes[node].components)
    return next((each for each in found if isinstance(each, np.ndarray)), np.zeros(3))
