"""What a Blend means: the clip, weight and clock of each thing that it plays."""

import math
import weakref
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from engine.animation import layers
from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip, Shapes
from engine.animation.flips import lasts_until
from engine.animation.gaits import Gait, PathDistance, gaits_along
from engine.animation.layers import NO_FADE, REST, LayerClip
from engine.animation.root_motion import trajectory_of
from engine.components.blend import (
    Baked,
    Blend,
    Fade,
    Layer,
    clip_named,
    clips_of,
    is_overlay,
    masked_nodes,
)
from engine.components.instance import ClipPlayer, placed_asset
from engine.components.path import SplinePath
from engine.components.placement import Transform
from engine.components.playback import Playback
from engine.components.root_motion import extraction_of, walks_path
from engine.components.state_machine import StateMachine, clips_in
from engine.components.track import KeyframeTrack
from engine.ecs.records import Parts
from engine.kernels.blending import NEGLIGIBLE, Mode
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.blend_space import BlendSpace
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.segments import subdivide
from engine.storage.clocks import DEFAULT_PLAYBACK

ITSELF = -1
"""The node that a KeyframeTrack plays on: the entity, which comes after its asset's nodes."""
Phases = dict[Layer, tuple[float, float]]
"""For each layer of several clips: cycles per second, and the phase at a reading of 0."""

_NO_CLIP = Clip("", ())
_asset_shapes: "weakref.WeakKeyDictionary[Asset, Shapes]" = weakref.WeakKeyDictionary()
_track_clips: "weakref.WeakKeyDictionary[Layer, dict[int, Clip]]" = weakref.WeakKeyDictionary()


def layers_given(parts: Parts) -> Blend | StateMachine | None:
    """What an entity's layers come from. A clip that walks a path needs a clock of its own."""
    if ClipPlayer in parts and Blend not in parts and walks_path(parts):
        clip: Clip = parts[ClipPlayer].clip
        return clip.derived("as a blend", lambda _: Blend(Layer(clip)))
    return parts.get(Blend) or parts.get(StateMachine)


def shapes_of(blend: Blend | StateMachine, parts: Parts) -> Shapes:
    """All that its layers write. For an asset that is what any of its clips animates."""
    asset, extraction = placed_asset(parts), extraction_of(parts)
    shapes: Shapes = {}
    if asset is not None:
        if asset not in _asset_shapes:
            _asset_shapes[asset] = {k: v for clip in asset.clips for k, v in clip.shapes.items()}
        shapes = _asset_shapes[asset]
    for clip in blend.clips if isinstance(blend, Blend) else clips_in(blend):
        if isinstance(clip, KeyframeTrack):
            shapes = {(ITSELF, name): shape for name, shape in clip.shapes().items()} | shapes
        elif isinstance(clip, Clip) or extraction:
            clip = clip_named(asset, clip)
            own = (extraction(clip) if extraction else clip).shapes
            shapes = shapes if own.keys() <= shapes.keys() else own | shapes
    return shapes


def recent_layers(blend: Blend) -> tuple[Sequence[Layer], float]:
    """The layers that are enough from some reading on, and that reading.

    All that lies under a fade that has run its course is hidden for good.
    """
    layers, since = blend.layers, None
    if Baked in map(type, layers):
        # The corrections of its later fades were made from what it replaced, and must be kept.
        return layers, -math.inf
    for place in reversed(range(len(layers))):
        if isinstance(fade := layers[place], Fade):
            if since is not None and lasts_until(fade.begin, fade.begin + fade.duration) < since:
                return [*filter(is_overlay, layers[:place]), *layers[place:]], since
            since = fade.begin
    return layers, -math.inf


def layer_clips(
    given_layers: Sequence[Layer], parts: Parts, phases: Phases, reading: float
) -> list[LayerClip]:
    """In the order in which they apply. `phases` is updated, so that none jumps at `reading`."""
    own, easing = parts.get(Playback, DEFAULT_PLAYBACK), parts.get(Easing)
    under = [layer for layer in given_layers if not is_overlay(layer)]
    fades = _fades(under)
    first = next((i for i, x in enumerate(under) if isinstance(x, Fade)), len(under))
    found = [LayerClip(REST, _NO_CLIP, fade=fades[0])]
    copies: dict[Layer, int] = {}
    for number, layer in enumerate([*under, *filter(is_overlay, given_layers)], 1):
        group, partial = 0 if number <= first else number, number > len(under)
        fade, mode = NO_FADE if partial else fades[number], Mode.ADD if layer.additive else Mode.MIX
        copy = copies[layer] = copies.get(layer, 0) + 1
        given = clips_of(layer)
        clips = [played_clip(layer, place, clip, parts) for place, clip in enumerate(given)]
        gaits = _gaits(layer, clips, parts) if walks_path(parts) and not partial else None
        if gaits:
            timings = [(layer.weight, 0.0, 0.0, ("loop", None), None)] * len(clips)
        elif layer.at is None:
            wrap = (layer.wrap, None) if layer.wrap else (own.wrap, own.repeats)
            timings = [(layer.weight, layer.speed, layer.offset, wrap, None)]
        else:
            timings = list(_in_step(layer, clips, phases, reading))
        for place, (weight, speed, offset, wrap, phase) in enumerate(timings):
            clip, baked = clips[place], isinstance(layer, Baked)
            shared = not baked and not isinstance(given[place], KeyframeTrack)
            key = layer if baked else (layer, copy, place, clip)
            timing = weight, speed, offset, wrap, None if baked else easing
            made = LayerClip(key, clip, group, *timing, fade, mode, partial, phase, shared)
            found.append(made._replace(gait=gaits[place]) if gaits else made)
    return found


def _fades(under: list[Layer]) -> list[tuple[float, ...]]:
    """The `fade` of the rest pose, and then of each of these layers."""
    rises: list[Any] = [NO_FADE[:3]] * (len(under) + 1)
    interrupted = math.inf
    for number, layer in reversed(list(enumerate(under, 1))):
        if isinstance(layer, Fade):
            # A fade of no length is over just before it begins.
            least = max(1e-9, 8 * math.ulp(layer.begin))
            begin = layer.begin if layer.duration >= least else layer.begin - 2 * least
            rises[number] = begin, max(layer.duration, least), interrupted
            interrupted = layer.begin
    fades = []
    for number, rise in enumerate(rises):
        hidden, left = math.inf, 1.0
        for begin, duration, interrupted in rises[number + 1 :]:
            if begin > -math.inf:
                left *= max(1 - (interrupted - begin) / duration, 0)
                if left < NEGLIGIBLE:
                    hidden = min(begin + duration, interrupted)
                    break
        fades.append((*rise, hidden))
    return fades


def played_clip(layer: Layer, place: int, given: Any, parts: Parts) -> Clip:
    """An asset's clips are masked or made additive once, so that its characters share them."""
    if isinstance(given, KeyframeTrack):
        # A track adds its values as they are, and is no joint that a mask could name.
        channels = tuple(Channel(ITSELF, n, given[n]) for n in given if layer.mask is None)
        made = _track_clips.setdefault(layer, {})
        if place not in made or made[place].channels != channels:
            made[place] = Clip("", channels, given.duration)
        return made[place]
    asset, extraction = placed_asset(parts), extraction_of(parts)
    clip = clip_named(asset, given)
    clip = extraction(clip) if extraction else clip
    if layer.mask is not None:
        nodes = masked_nodes(asset, layer.mask)
        clip = clip.derived(("masked", nodes), lambda whole: layers.masked(whole, nodes))
    return clip.derived("additive", layers.additive) if layer.additive else clip


def _gaits(layer: Layer, clips: list[Clip], parts: Parts) -> list[Gait] | None:
    """How the entity's path drives a layer's clips. None for one clip that takes no steps."""
    if layer.at is not None and isinstance(layer.clip[0][0], tuple):
        return None
    strides = tuple(abs(trajectory_of(clip).stride) for clip in clips)
    if layer.at is None and not strides[0]:
        return None
    path, easing = parts[SplinePath], parts.get(Easing)
    size = (Transform in parts and float(np.abs(parts[Transform].scale[::2]).mean())) or 1.0
    speeds = (0.0,) if layer.at is None else tuple(position for position, _ in layer.clip)
    pace = abs(parts.get(Playback, DEFAULT_PLAYBACK).speed) or 1.0
    route = path.spline.length, path.spline.closed, path.duration, path.distance
    cycles = tuple(clip.duration or 1.0 for clip in clips)
    return gaits_along(PathDistance(*route, easing, size), pace, speeds, strides, cycles)


def _in_step(layer: Layer, clips: list[Clip], phases: Phases, reading: float) -> Iterator[Any]:
    """The weight, speed, offset, wrap and phase of each clip of a layer that has several."""
    space = BlendSpace([position for position, _ in layer.clip])
    cycles = [clip.duration or 1.0 for clip in clips]
    inputs = [layer.weight, layer.at]
    times = np.unique(np.concatenate([[0.0], *(x.times for x in inputs if isinstance(x, Curve))]))

    def share(number: int, at: Array) -> Array:
        weight, place = (x(at) if isinstance(x, Curve) else np.array([x] * len(at)) for x in inputs)
        shares: Array = weight * space.weights(place)[:, number]
        return shares

    weights = [
        bake(lambda at, n=number: share(n, at), subdivide(times, 8), 1e-6)  # type: ignore[misc]
        if len(times) > 1
        else float(share(number, times)[0])
        for number in range(len(clips))
    ]
    # All clips share one phase, which runs at the pace of the blend of their lengths.
    if isinstance(layer.at, Curve):
        at = subdivide(times[times >= 0], 64)
        paces = layer.speed / (space.weights(layer.at(at)) @ cycles)
        done = np.cumsum(np.append(0, np.diff(at) * (paces[1:] + paces[:-1]) / 2))
        done = layer.offset * paces[0] + np.append(done, done[-1] + paces[-1])
        at, paces = np.append(at, at[-1] + 1), np.append(paces, paces[-1])
        phase = Curve(at, done, "hermite", slopes=paces, after="linear")
        yield from ((weight, 0.0, 0.0, ("loop", None), phase) for weight in weights)
        return
    pace = layer.speed / float(space.weights(np.array([layer.at]))[0] @ cycles)
    old_pace, old_start = phases.get(layer, (pace, layer.offset * pace / (layer.speed or 1)))
    start = old_start + (old_pace - pace) * reading
    phases[layer] = pace, start
    for weight, cycle in zip(weights, cycles, strict=True):
        yield weight, pace * cycle, start * cycle, (layer.wrap or "loop", None), None
