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
from engine.animation.layers import NO_FADE, REST, LayerClip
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
from engine.components.playback import Playback
from engine.components.track import KeyframeTrack
from engine.kernels.blending import NEGLIGIBLE, Mode
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.segments import subdivide

ITSELF = -1
"""The node that a KeyframeTrack plays on: the entity, which comes after its asset's nodes."""
Phases = dict[Layer, tuple[float, float]]
"""For each layer of several clips: cycles per second, and the phase at a reading of 0."""

_NO_CLIP = Clip("", ())
_asset_shapes: "weakref.WeakKeyDictionary[Asset, Shapes]" = weakref.WeakKeyDictionary()
_track_clips: "weakref.WeakKeyDictionary[Layer, dict[int, Clip]]" = weakref.WeakKeyDictionary()


def shapes_of(blend: Blend, asset: Asset | None) -> Shapes:
    """All that a Blend writes. For an asset that is what any of its clips animates."""
    shapes: Shapes = {}
    if asset is not None:
        if asset not in _asset_shapes:
            _asset_shapes[asset] = {k: v for clip in asset.clips for k, v in clip.shapes.items()}
        shapes = _asset_shapes[asset]
    for clip in blend.clips:
        if isinstance(clip, KeyframeTrack):
            shapes = {(ITSELF, name): shape for name, shape in clip.shapes().items()} | shapes
        elif isinstance(clip, Clip):
            own = clip_named(asset, clip).shapes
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
    given_layers: Sequence[Layer],
    asset: Asset | None,
    own: Playback,
    easing: Easing | None,
    phases: Phases,
    reading: float,
) -> list[LayerClip]:
    """In the order in which they apply. `phases` is updated, so that none jumps at `reading`."""
    under = [layer for layer in given_layers if not is_overlay(layer)]
    fades, first = (
        _fades(under),
        next((i for i, x in enumerate(under) if isinstance(x, Fade)), len(under)),
    )
    found = [LayerClip(REST, _NO_CLIP, fade=fades[0])]
    copies: dict[Layer, int] = {}
    for number, layer in enumerate([*under, *filter(is_overlay, given_layers)], 1):
        group, partial = 0 if number <= first else number, number > len(under)
        fade, mode = NO_FADE if partial else fades[number], Mode.ADD if layer.additive else Mode.MIX
        copy = copies[layer] = copies.get(layer, 0) + 1
        given = clips_of(layer)
        clips = [_played(layer, place, clip, asset) for place, clip in enumerate(given)]
        if layer.at is None:
            wrap = (layer.wrap, None) if layer.wrap else (own.wrap, own.repeats)
            timings = [(layer.weight, layer.speed, layer.offset, wrap, None)]
        else:
            timings = list(_in_step(layer, clips, phases, reading))
        for place, (weight, speed, offset, wrap, phase) in enumerate(timings):
            clip, baked = clips[place], isinstance(layer, Baked)
            shared = not baked and not isinstance(given[place], KeyframeTrack)
            key = layer if baked else (layer, copy, place, clip)
            timing = weight, speed, offset, wrap, None if baked else easing
            found.append(LayerClip(key, clip, group, *timing, fade, mode, partial, phase, shared))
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


def _played(layer: Layer, place: int, given: Any, asset: Asset | None) -> Clip:
    """An asset's clips are masked or made additive once, so that its characters share them."""
    if isinstance(given, KeyframeTrack):
        # A track adds its values as they are, and is no joint that a mask could name.
        channels = tuple(Channel(ITSELF, n, given[n]) for n in given if layer.mask is None)
        made = _track_clips.setdefault(layer, {})
        if place not in made or made[place].channels != channels:
            made[place] = Clip("", channels, given.duration)
        return made[place]
    clip = clip_named(asset, given)
    if layer.mask is not None:
        nodes = masked_nodes(asset, layer.mask)
        clip = clip.derived(("masked", nodes), lambda whole: layers.masked(whole, nodes))
    return clip.derived("additive", layers.additive) if layer.additive else clip


def _in_step(layer: Layer, clips: list[Clip], phases: Phases, reading: float) -> Iterator[Any]:
    """The weight, speed, offset, wrap and phase of each clip of a layer that has several."""
    positions = [position for position, _ in layer.clip]
    cycles = [clip.duration or 1.0 for clip in clips]
    knobs = [layer.weight, layer.at]
    times = np.unique(np.concatenate([[0.0], *(k.times for k in knobs if isinstance(k, Curve))]))

    def share(number: int, at: Array) -> Array:
        weight, place = (k(at) if isinstance(k, Curve) else np.full(len(at), k) for k in knobs)
        shares: Array = weight * np.interp(place, positions, np.eye(len(clips))[number])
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
        paces = layer.speed / np.interp(layer.at(at), positions, cycles)
        done = np.cumsum(np.append(0, np.diff(at) * (paces[1:] + paces[:-1]) / 2))
        done = layer.offset * paces[0] + np.append(done, done[-1] + paces[-1])
        at, paces = np.append(at, at[-1] + 1), np.append(paces, paces[-1])
        phase = Curve(at, done, "hermite", slopes=paces, after="linear")
        yield from ((weight, 0.0, 0.0, ("loop", None), phase) for weight in weights)
        return
    pace = layer.speed / float(np.interp(layer.at, positions, cycles))
    old_pace, old_start = phases.get(layer, (pace, layer.offset * pace / (layer.speed or 1)))
    start = old_start + (old_pace - pace) * reading
    phases[layer] = pace, start
    for weight, cycle in zip(weights, cycles, strict=True):
        yield weight, pace * cycle, start * cycle, (layer.wrap or "loop", None), None
