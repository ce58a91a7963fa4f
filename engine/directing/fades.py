"""Begin a cross-fade."""

import math
from itertools import compress, pairwise
from typing import Any

import numpy as np

from engine.animation.attributes import space_of
from engine.animation.clip import Channel, Clip
from engine.animation.layers import REST, Blender, LayerClip
from engine.components.blend import Baked, Blend, Fade, Layer, clip_named, is_overlay
from engine.components.instance import ClipPlayer, Instance, placed_asset
from engine.components.playback import Playback
from engine.components.state_machine import StateMachine
from engine.components.track import KeyframeTrack
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.errors import EngineError
from engine.motion.arrays import within
from engine.motion.curve import Curve
from engine.storage.blends import Blends, Character
from engine.storage.clocks import DEFAULT_PLAYBACK, Clocks

MOST_FADES = 16
"""A Blend keeps at least this many, so that they can be scrubbed back through."""
_MOST_WAITING = 4
_STEP, _MOST_STEPS = 1 / 120, 1024


def cross_fade(
    pipeline: Pipeline, record: Record, clip: Any, duration: float, wrap: str | None, speed: float
) -> None:
    if StateMachine in record.parts:
        owner = pipeline.store.registry.describe(record.entity)
        raise EngineError(f"{owner} has a StateMachine, so only its transitions can fade it")
    duration = within(duration, 0, math.inf, "a cross-fade's duration")
    store = pipeline.store
    if record.entity in store.registry.pending:
        pipeline.pack()
    reading, parts = _reading(store[Clocks], record, store.time), record.parts
    if Blend in parts:
        layers = list(parts[Blend].layers)
    elif ClipPlayer in parts and Instance in parts:
        playing, clips = parts[ClipPlayer].clip, parts[Instance].asset.clips
        layers = [Layer(clips.index(playing) if playing in clips else playing)]
    else:
        layers = []
    # The entity's own track would win over the Blend, so it becomes a layer that fades out.
    own = None if Instance in parts else parts.get(KeyframeTrack)
    if own is not None and own.fields:
        raise EngineError(f"a track that writes to {own.fields[0][0]} cannot be faded")
    fade = Fade.into(clip, reading, duration, wrap, speed)
    if fade.speed < 0:
        # A clip that plays backwards starts from its end.
        asset = placed_asset(parts)
        whole = clip if isinstance(clip, KeyframeTrack) else clip_named(asset, clip)
        vars(fade)["offset"] += whole.duration
    if parts.get(Playback, DEFAULT_PLAYBACK).speed < 0:
        layers = _backwards([*layers, Layer(own)] if own else layers, fade, pipeline, record)
    else:
        layers = _forwards(layers, own, fade, pipeline, record)
    blend = Blend(*layers)
    kept = store.registry.components(record.entity).items()
    others = {kind: x for kind, x in kept if x is not own and not isinstance(x, Blend)}
    store.registry.replace(record.entity, {**others, Blend: blend})


def _forwards(
    layers: list[Layer], own: KeyframeTrack | None, fade: Fade, pipeline: Pipeline, record: Record
) -> list[Layer]:
    # After scrubbing back, the fades that were still to come never happen.
    layers = [
        x
        for x in layers
        if not (isinstance(x, Fade) and x.begin + 1e-9 * (x.duration > 0) > fade.begin)
    ]
    if len(layers) >= MOST_FADES and sum([isinstance(x, Fade) for x in layers]) >= MOST_FADES:
        layers = _without_oldest(layers, pipeline, record, fade.begin)
    if own is not None:
        faded = any(isinstance(layer, Fade) for layer in layers)
        layers.append(Fade(own, begin=fade.begin) if faded else Layer(own))
    return [*layers, fade]


def _backwards(layers: list[Layer], fade: Fade, pipeline: Pipeline, record: Record) -> list[Layer]:
    """As the clock runs down, a fade from the new clip into the old one comes undone."""
    now, incoming = fade.begin, _unfaded(fade)
    played = [x for x in layers if isinstance(x, Fade) and x.begin > now + 1e-9]
    under = [x for x in layers if not is_overlay(x) and x not in played]
    top = under[-1] if under else Layer(KeyframeTrack())
    whole = top.begin + top.duration <= now if isinstance(top, Fade) else len(under) < 2
    if Blend in record.parts and not (whole and top.weight == 1 and top.at is None):
        # Only one clip can be faded into, so a blend holds its present pose as it fades out.
        character = pipeline.store[Blends].characters[record.handle]
        # Overlays stay on top, and corrections, whose key is their clip, are part of the pose.
        showing = [x for x in character.layers.values() if not x.partial or x.key is x.clip]
        top = _baked([x for x in showing if x.key == REST or x.fade[3] > now], character, now, now)
    timing: Any = {name: getattr(top, name) for name in ("speed", "offset", "wrap")}
    outgoing = Fade(top.clip, begin=now - fade.duration, duration=fade.duration, **timing)
    return [incoming, outgoing, *played[: MOST_FADES - 1], *filter(is_overlay, layers)]


def _unfaded(fade: Fade) -> Layer:
    return Layer(fade.clip, speed=fade.speed, offset=fade.offset, wrap=fade.wrap)


def _reading(clocks: Clocks, record: Record, now: float) -> float:
    """What the entity's clock reads, or will once the fade has given it one."""
    if clocks.rows(record.handle) >= 0:
        return clocks.reading(record.handle, now)
    playback = record.parts.get(Playback, DEFAULT_PLAYBACK)
    return float(playback.offset)


def _without_oldest(
    layers: list[Layer], pipeline: Pipeline, record: Record, reading: float
) -> list[Layer]:
    """Make room for a fade, by merging old ones and all below them into one layer."""
    fades = [(place, x) for place, x in enumerate(layers) if isinstance(x, Fade)]
    spare = len(fades) + 1 - MOST_FADES
    oldest = pairwise(fades[: max(spare, _MOST_WAITING) + 1])
    whole = [x.begin + x.duration <= y.begin + 1e-9 for (_, x), (_, y) in oldest]

    def above(place: int) -> list[Layer]:
        return [*filter(is_overlay, layers[: place + 1]), *layers[place + 1 :]]

    if any(whole[:spare]):
        place, fade = list(compress(fades, whole[:spare]))[-1]
        return [_unfaded(fade), *above(place)]
    # Sampling is dear, so it is worth waiting a little for a fade that ran to its end.
    if any(whole[:_MOST_WAITING]):
        return layers
    blends = pipeline.store[Blends]
    character = blends.characters[record.handle]
    blends.bind_past(character)
    pipeline.pack()
    clips = list(character.layers.values())
    merged = clips[: 1 + next(i for i, x in enumerate(clips) if x.fade[0] > -math.inf)]
    (place, _), (_, following) = fades[:2]
    end = min(reading, merged[-1].fade[3])
    return [_baked(merged, character, following.begin, end), *above(place)]


def _baked(merged: list[LayerClip], character: Character, begin: float, end: float) -> Baked:
    """What these layers show between two readings; after that, it holds still."""
    # Samples keep to one grid, so that sampling them again loses nothing.
    step = _STEP * 2 ** max(math.ceil(math.log2(max(end - begin, _STEP) / _STEP / _MOST_STEPS)), 0)
    grid = np.arange(math.floor(begin / step), math.ceil(end / step - 1e-6)) * step
    readings = np.append(grid, end)
    blender = Blender([x._replace(fade=(*x.fade[:3], math.inf)) for x in merged], readings)
    channels = []
    for slot, rest in character.rests.items():
        values = blender.blend(slot, rest)[0].reshape(-1, *rest.shape)
        space = "quaternion" if space_of(slot[1]) == "rotation" else None
        channels.append(Channel(*slot, Curve(readings - readings[0], values, space=space)))
    return Baked(Clip("", channels), offset=-readings[0], wrap="clamp")
