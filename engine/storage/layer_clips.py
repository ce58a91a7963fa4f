"""The clips that a Blend really plays: padded, masked or made additive, and the rest pose."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from engine.animation.asset import Asset, Channel, Clip
from engine.components.blend import Layer, clip_named, masked_nodes
from engine.components.placement import Transform
from engine.components.track import KeyframeTrack
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve, mapped, shape_of
from engine.motion.segments import subdivide
from engine.motion.tangents import ratio
from engine.storage.drawables import DEFAULT_MATERIAL

_shared: "weakref.WeakKeyDictionary[Asset, dict[Any, Clip]]" = weakref.WeakKeyDictionary()
_REST = Transform()


class LayerClips:
    """Made once for an asset, so that its characters share them and are evaluated together.

    A KeyframeTrack plays on the entity itself, which counts as the node after the asset's last.
    """

    def __init__(
        self, asset: Asset | None, components: Iterable[object], own: dict[Any, Clip] | None
    ) -> None:
        """`own` is a cache for this entity alone, needed where its own components matter."""
        self._asset, self._components = asset, tuple(components)
        self._itself = 0 if asset is None else len(asset.nodes)
        self._cache = own if own is not None or asset is None else _shared.setdefault(asset, {})

    def source(self, clip: Any) -> Clip:
        if not isinstance(clip, KeyframeTrack):
            return clip_named(self._asset, clip)
        channels = [Channel(self._itself, name, clip[name]) for name in clip]
        return self._cached((clip, *[c.curve for c in channels]), lambda: Clip("", channels))

    def rest(self, clips: frozenset[Clip]) -> Clip:
        """The rest value of everything that any of the clips animates."""

        def make() -> Clip:
            curves = {(node, name): curve for clip in clips for node, name, curve in clip.channels}
            return Clip("", [self._still(*key, curves[key]) for key in sorted(curves)])

        return self._cached(("rest", clips), make)

    def averaged(self, clip: Clip, among: frozenset[Clip]) -> Clip:
        """What a clip leaves alone is at rest, so a fade ends on just that clip's own pose."""

        def make() -> Clip:
            own = {channel[:2] for channel in clip.channels}
            padding = [channel for channel in self.rest(among).channels if channel[:2] not in own]
            return _like(clip, [*clip.channels, *padding]) if padding else clip

        return self._cached(("averaged", clip, among), make)

    def overlay(self, clip: Clip, layer: Layer) -> Clip:
        def make() -> Clip:
            channels = list(clip.channels)
            if layer.mask is not None:
                nodes = masked_nodes(self._asset, layer.mask)
                channels = [channel for channel in channels if channel.node in nodes]
            if layer.additive:
                channels = [c if c.node == self._itself else _difference(c) for c in channels]
            return _like(clip, channels)

        return self._cached(("overlay", clip, layer.mask, layer.additive), make)

    def _cached(self, key: Any, make: Callable[[], Clip]) -> Clip:
        assert self._cache is not None
        if key not in self._cache:
            self._cache[key] = make()
        return self._cache[key]

    def _still(self, node: int, name: str, curve: Curve) -> Channel:
        itself = self._asset is None or node == self._itself
        components = (
            self._components
            if itself or self._asset is None
            else self._asset.nodes[node].components
        )
        for component in (*components, _REST, DEFAULT_MATERIAL):
            value = getattr(component, name) if name in getattr(component, "checks", ()) else None
            if value is not None and np.shape(value) == shape_of(curve):
                return Channel(node, name, Curve([0], [value]))
        return Channel(node, name, Curve([0], np.zeros((1, *shape_of(curve)))))


def _like(clip: Clip, channels: list[Channel]) -> Clip:
    return Clip(clip.name, channels, clip.duration, clip.wrap, clip.markers)


def _difference(channel: Channel) -> Channel:
    """An asset's additive clip adds how far it has moved from its first frame."""
    node, name, curve = channel
    first = np.asarray(curve(0))
    if curve.space not in (None, "quaternion"):
        curve = bake(
            curve, subdivide(curve.times, 4), 1e-5, "quaternion" if name == "rotation" else None
        )

    def since_first(values: Array) -> Array:
        if name == "rotation":
            return quaternions.multiply(quaternions.inverse(first), values)
        return ratio(values, first) if name == "scale" else values - first

    return Channel(node, name, mapped(curve, since_first))
