"""Begin a cross-fade."""

import math
from typing import Any

import numpy as np

from engine.animation.asset import Channel, Clip
from engine.animation.layers import Blender
from engine.components.blend import Blend, Fade, Layer, is_overlay
from engine.components.instance import ClipPlayer, Instance
from engine.components.playback import Playback
from engine.components.track import KeyframeTrack
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.errors import EngineError
from engine.motion.arrays import within
from engine.motion.curve import Curve
from engine.storage.blends import Blends, Character
from engine.storage.clocks import DEFAULT_PLAYBACK, Clocks

MOST_FADES = 16
"""A Blend keeps this many, so that they can be scrubbed back through."""


def cross_fade(pipeline: Pipeline, record: Record, clip: Any, duration: float) -> None:
    duration = within(duration, 0, math.inf, "a cross-fade's duration")
    store = pipeline.store
    if record.entity in store.registry.pending:
        pipeline.pack()
    reading, parts = _reading(store[Clocks], record, store.time), record.parts
    if Blend in parts:
        layers = list(parts[Blend].layers)
    elif ClipPlayer in parts and Instance in parts:
        layers = [Layer(parts[Instance].asset.clips.index(parts[ClipPlayer].clip))]
    else:
        layers = []
    # After scrubbing back, the fades that were still to come never happen.
    layers = [
        x
        for x in layers
        if not (isinstance(x, Fade) and x.begin + 1e-9 * (x.duration > 0) > reading)
    ]
    if sum(isinstance(layer, Fade) for layer in layers) >= MOST_FADES:
        layers = _without_oldest(layers, store[Blends].characters[record.handle], reading)
    # The entity's own track would win over the Blend, so it becomes a layer that fades out.
    own = None if Instance in parts else parts.get(KeyframeTrack)
    if own is not None:
        if own.fields:
            raise EngineError(f"a track that writes to {own.fields[0][0]} cannot be faded")
        faded = any(isinstance(layer, Fade) for layer in layers)
        layers.append(Fade(own, begin=reading) if faded else Layer(own))
    blend = Blend(*layers, Fade(clip, offset=-reading, begin=reading, duration=duration))
    kept = store.registry.components(record.entity).items()
    others = {kind: x for kind, x in kept if x is not own and not isinstance(x, Blend)}
    store.registry.replace(record.entity, {**others, Blend: blend})


def _reading(clocks: Clocks, record: Record, now: float) -> float:
    """What the entity's clock reads, or will once the fade has given it one."""
    if clocks.rows(record.handle) >= 0:
        return clocks.reading(record.handle, now)
    playback = record.parts.get(Playback, DEFAULT_PLAYBACK)
    return float(playback.offset)


def _without_oldest(layers: list[Layer], character: Character, reading: float) -> list[Layer]:
    """The oldest fade and all below it become one layer, which shows what they show now."""
    place, oldest = next((i, x) for i, x in enumerate(layers) if isinstance(x, Fade))
    later = [x for i, x in enumerate(layers) if i > place or is_overlay(x)]
    clips = list(character.layers.values())
    merged = clips[: 1 + next(i for i, x in enumerate(clips) if x.fade[0] > -math.inf)]
    if merged[0].fade[3] <= reading:
        return [Layer(oldest.clip, offset=oldest.offset), *later]
    blender = Blender(merged, np.array([reading]))
    channels = [
        Channel(*slot, Curve([0], blender.blend(slot, rest)[0].reshape(1, *rest.shape)))
        for slot, rest in character.rests.items()
    ]
    return [Layer(Clip("", channels)), *later]
