"""The clips that a Blend plays, with their weights and clocks, and their blend at any reading."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import space_of
from engine.animation.clip import Channel, Clip, with_channels
from engine.animation.gaits import Gait
from engine.kernels import blending, clocks
from engine.kernels.blending import Mode
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve, mapped
from engine.motion.easing import Easing
from engine.motion.segments import subdivide
from engine.motion.tangents import ratio

Slot = tuple[int, str]
"""A node and one of its attributes."""
REST = "rest"
"""The key of the first layer, which stands for the rest pose."""
NO_FADE = (-math.inf, 1.0, math.inf, math.inf)


class LayerClip(NamedTuple):
    """One clip of a layer. Its clock reads `offset + speed *` the reading of the entity's."""

    key: object
    """Stays the same for as long as the layer plays this clip."""
    clip: Clip
    group: int = 0
    """Those of a group share out their weights. Group 0 holds the plain layers."""
    weight: float | Curve = 1.0
    speed: float = 1.0
    offset: float = 0.0
    wrap: tuple[str, int | None] = ("clamp", None)
    """With the number of repeats."""
    easing: Easing | None = None
    fade: tuple[float, ...] = NO_FADE
    """As `kernels.blending.fade_weights` takes it."""
    mode: Mode = Mode.MIX
    partial: bool = False
    """Whether it leaves alone what its clip does not animate, which otherwise is at rest."""
    phase: Curve | None = None
    """Cycles against the entity's reading, in place of its clock."""
    shared: bool = False
    """Whether many characters may play the clip."""
    gait: Gait | None = None
    """Its phase and its share of the weight along a path, in place of its clock."""


def masked(clip: Clip, nodes: frozenset[int]) -> Clip:
    return with_channels(clip, [channel for channel in clip.channels if channel.node in nodes])


def additive(clip: Clip) -> Clip:
    """How far the clip has moved from its first frame."""
    return with_channels(clip, [_difference(channel) for channel in clip.channels])


def _difference(channel: Channel) -> Channel:
    node, name, curve = channel
    first, space = np.asarray(curve(0)), space_of(name)
    if curve.space not in (None, "quaternion"):
        baked = "quaternion" if space == "rotation" else None
        curve = bake(curve, subdivide(curve.times, 4), 1e-5, baked)

    def since_first(values: Array) -> Array:
        if space == "rotation":
            return quaternions.multiply(quaternions.inverse(first), values)
        return ratio(values, first) if space == "scale" else values - first

    return Channel(node, name, mapped(curve, since_first))


def curves_by_slot(clip: Clip) -> dict[Slot, Curve]:
    return clip.derived("by slot", lambda _: {c[:2]: c.curve for c in clip.channels})


class Blender:
    """Blends one entity's layers at n readings, slot by slot, with the kernels that a tick uses."""

    def __init__(self, layers: Sequence[LayerClip], readings: Array) -> None:
        count, keyed = len(readings), np.maximum(readings, 0)
        given = [
            x.weight(keyed) if isinstance(x.weight, Curve) else [x.weight] * count for x in layers
        ]
        columns = np.array([(x.group, x.mode, x.partial) for x in layers]).repeat(count, axis=0).T
        fades = np.array([layer.fade for layer in layers]).repeat(count, axis=0).T
        depths, instants = np.divmod(np.arange(len(layers) * count), count)
        weights = blending.fade_weights(readings[instants], np.ravel(given), fades)
        blending.fill_to_one(weights, instants, columns[0], np.arange(count))
        self.weights = weights.reshape(len(layers), count)
        self._layers, self._active = layers, np.flatnonzero(weights > 0)
        self._times = [times_of(layer, readings) for layer in layers]
        self._plan = blending.plan_layers(*np.vstack([instants, depths, columns])[:, self._active])

    def shares(self) -> Array:
        """(layers, n): how much of the whole pose each layer makes. Overlays make none."""
        depths = self._active // self.weights.shape[1]
        samples = np.eye(len(self._layers))[:, None, depths]
        whole = np.array([not layer.partial for layer in self._layers])[None, depths]
        weights = self.weights.ravel()[self._active]
        pulls = blending.shares_of(self._plan, weights)
        return blending.blend("linear", self._plan, weights, pulls, samples, whole)[:, 0]

    def blend(self, slot: Slot, rest: Array) -> tuple[Array, Array]:
        """The (n, width) blend, and the (layers, n, width) values that went into it."""
        values = np.tile(rest.ravel(), (*self.weights.shape, 1))
        keyed = np.zeros(self.weights.shape, bool)
        for depth in np.flatnonzero(self.weights.any(axis=1)).tolist():
            curve = curves_by_slot(self._layers[depth].clip).get(slot)
            if curve is not None and np.shape(curve(0)) == rest.shape:
                values[depth], keyed[depth] = curve(self._times[depth]).reshape(-1, rest.size), True
        samples = values.reshape(-1, rest.size)[self._active].T[:, None].copy()
        weights = self.weights.ravel()[self._active]
        shares, keyed = blending.shares_of(self._plan, weights), keyed.ravel()[None, self._active]
        out = blending.blend(space_of(slot[1]), self._plan, weights, shares, samples, keyed)
        return out[:, 0].T, values


def times_of(layer: LayerClip, readings: Array) -> Array:
    """A layer's own times, as its row among the clocks would give them."""
    if layer.wrap == ("loop", None) and not (layer.phase or layer.easing) and layer.clip.duration:
        return (layer.offset + layer.speed * readings) % layer.clip.duration
    duration, (wrap, repeats) = np.array(layer.clip.duration), layer.wrap
    if layer.phase is not None:
        return np.asarray(layer.phase(np.maximum(readings, 0)) % 1 * duration)
    period, times = np.where(duration > 0, duration, 1.0), layer.offset + layer.speed * readings
    count = np.array(1 if wrap == "clamp" else repeats or math.inf)
    numbers = clocks.pass_numbers(count, period, np.array(np.nan))
    limit = None if wrap == "clamp" and layer.clip.endless else duration
    clocks.wrap(
        clocks.Passes(period, numbers, np.array(wrap == "pingpong"), duration, limit), times
    )
    if layer.easing is None:
        return times
    eased = layer.easing(np.minimum(times / period, 1)) * duration
    return np.asarray(eased + np.maximum(times - duration, 0))
