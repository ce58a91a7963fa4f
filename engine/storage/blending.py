"""Turn a Blend into entities that each play one clip, on clocks derived from their root's."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import esper
import numpy as np

from engine.animation.asset import Channel, Clip
from engine.components.blend import Blend, Layer
from engine.components.instance import ClipPlayer, Instance, Layered, Member
from engine.components.playback import Playback
from engine.components.track import KeyframeTrack
from engine.errors import EngineError
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.segments import subdivide
from engine.storage.channels import REST_RANK, WEIGHT_RANK, layer_rank
from engine.storage.layer_clips import LayerClips
from engine.storage.records import Ensemble, Record
from engine.storage.registry import Components
from engine.storage.store import Storage

# A cross-fade keeps earlier clips so that it can be scrubbed back, but not without end.
_MOST_FADED = 8


class Voice(NamedTuple):
    """One clip of a layer. Its clock reads `offset + speed * the root's`."""

    clip: Clip
    weight: float | Curve
    speed: float
    offset: float
    wrap: str | None
    phase: Curve | None = None


def follow_blend(storage: Storage, root: Record) -> None:
    """Make an entity's ensemble match its Blend and its clock, changing only what differs."""
    blend: Blend | None = root.parts.get(Blend)
    ensemble = root.ensemble = root.ensemble or Ensemble({}, {}, {})
    wanted: set[object] = set()
    if blend is not None:
        for key, components in _parts(storage, root, blend, ensemble):
            _update(storage, ensemble, key, {Member: Member(root.entity), **components})
            wanted.add(key)
    for key in ensemble.players.keys() - wanted:
        if (entity := ensemble.players.pop(key)) in storage.registry.records:
            storage.registry.delete(entity)
    storage.registry.acknowledge()
    if blend is None:
        root.ensemble = None


def _parts(
    storage: Storage, root: Record, blend: Blend, ensemble: Ensemble
) -> Iterator[tuple[object, Components]]:
    instance, clocks = root.parts.get(Instance), storage.clocks
    tracks = any(isinstance(clip, KeyframeTrack) for x in blend.layers for clip in x._clips)
    cast = (*(instance.entities if instance else ()), *[root.entity] * tracks)
    if tracks:
        # The rest pose is then the entity's own, which may have been edited.
        described = [vars(part).copy() for part in root.parts.values() if hasattr(part, "checks")]
        if repr(described) != ensemble.described:
            ensemble.clips.clear()
            ensemble.described = repr(described)
    clips = LayerClips(
        instance and instance.asset, root.parts.values(), ensemble.clips if tracks else None
    )
    row = clocks.rows(root.handle)
    anchor, base, rate = (float(clocks[name][row]) for name in ("anchor", "base", "speed"))
    reading = base + (storage.time - anchor) * rate
    own = root.parts.get(Playback, Playback())

    def clock(speed: float, offset: float, wrap: str, repeats: int | None = None) -> Playback:
        return Playback(wrap, rate * speed, base * speed + offset, repeats, anchor)

    plain = [layer for layer in blend.layers if layer.mask is None and not layer.additive]
    layers = plain + [layer for layer in blend.layers if layer not in plain]
    ensemble.phases = {
        layer: ensemble.phases[layer] for layer in layers if layer in ensemble.phases
    }
    voices = [
        (0 if layer in plain else number, layer, voice)
        for number, layer in enumerate(layers, 1)
        for voice in _voices(layer, clips, ensemble, reading)
    ]
    averaged = frozenset(voice.clip for group, _, voice in voices if group == 0)
    rest = clips.rest(frozenset(voice.clip for _, _, voice in voices))
    yield "rest", {ClipPlayer: ClipPlayer(rest, cast, not tracks, REST_RANK)}

    keyed = []
    for order, (group, layer, voice) in enumerate(voices):
        clip = clips.overlay(voice.clip, layer) if group else clips.averaged(voice.clip, averaged)
        components: Components = {
            ClipPlayer: ClipPlayer(clip, cast, not tracks, layer_rank(order, layer.additive)),
            Playback: clock(
                voice.speed,
                voice.offset,
                voice.wrap or own.wrap,
                None if voice.wrap else own.repeats,
            ),
            Layered: Layered(root.entity, group, order, layer.additive, voice.weight),
        }
        if Easing in root.parts:
            components[Easing] = root.parts[Easing]
        yield order, components
        curves = {"weight": voice.weight, "phase": voice.phase}
        keyed += [Channel(order, name, c) for name, c in curves.items() if isinstance(c, Curve)]
    if keyed:
        players = tuple(ensemble.players[order] for order in range(len(voices)))
        conducting = ClipPlayer(Clip("", keyed), players, rank=WEIGHT_RANK)
        yield "weights", {ClipPlayer: conducting, Playback: clock(1.0, 0.0, "clamp")}


def _voices(layer: Layer, clips: LayerClips, ensemble: Ensemble, reading: float) -> list[Voice]:
    sources = [clips.source(clip) for clip in layer._clips]
    if layer.at is None:
        return [Voice(sources[0], layer.weight, layer.speed, layer.offset, layer.wrap)]
    positions = [position for position, _ in layer.clip]
    cycles = [source.duration or 1.0 for source in sources]
    knobs = [layer.weight, layer.at]
    times = np.unique(np.concatenate([[0.0], *(k.times for k in knobs if isinstance(k, Curve))]))

    def share(number: int, at: Array) -> Array:
        weight, place = (k(at) if isinstance(k, Curve) else np.full(len(at), k) for k in knobs)
        shares: Array = weight * np.interp(place, positions, np.eye(len(sources))[number])
        return shares

    weights: list[Any] = [
        bake(lambda at, n=number: share(n, at), subdivide(times, 8), 1e-6)  # type: ignore[misc]
        if len(times) > 1
        else float(share(number, times)[0])
        for number in range(len(sources))
    ]
    # All clips share one phase, which runs at the pace of the blend of their lengths.
    if isinstance(layer.at, Curve):
        at = subdivide(times[times >= 0], 64)
        paces = layer.speed / np.interp(layer.at(at), positions, cycles)
        phases = np.cumsum(np.append(0, np.diff(at) * (paces[1:] + paces[:-1]) / 2))
        phases = layer.offset * paces[0] + np.append(phases, phases[-1] + paces[-1])
        at, paces = np.append(at, at[-1] + 1), np.append(paces, paces[-1])
        phase = Curve(at, phases, "hermite", slopes=paces, after="linear")
        return [Voice(s, w, 0.0, 0.0, "loop", phase) for s, w in zip(sources, weights, strict=True)]
    pace = layer.speed / float(np.interp(layer.at, positions, cycles))
    old_pace, old_start = ensemble.phases.get(
        layer, (pace, layer.offset * pace / (layer.speed or 1))
    )
    start = old_start + (old_pace - pace) * reading
    ensemble.phases[layer] = pace, start
    return [
        Voice(source, weight, pace * cycle, start * cycle, layer.wrap or "loop")
        for source, weight, cycle in zip(sources, weights, cycles, strict=True)
    ]


def _update(storage: Storage, ensemble: Ensemble, key: object, wanted: Components) -> None:
    registry = storage.registry
    if ensemble.players.get(key) not in registry.records:
        ensemble.players[key] = esper.create_entity()
        registry.update(ensemble.players[key], {}, {})
    entity = ensemble.players[key]
    old = registry.components(entity)
    kept = {kind: old[kind] if _same(old.get(kind), new) else new for kind, new in wanted.items()}
    if kept.keys() != old.keys() or any(kept[kind] is not old[kind] for kind in kept):
        if Playback in wanted:
            # Only a new Playback makes the clock read its offset at its start.
            kept[Playback] = wanted[Playback]
        registry.replace(entity, kept)


def _same(old: Any, new: Any) -> bool:
    if isinstance(new, Member):
        return old is not None
    if isinstance(new, ClipPlayer) and old is not None:
        return (old.clip.channels, old.entities, old.rank) == (
            new.clip.channels,
            new.entities,
            new.rank,
        )
    if isinstance(new, Playback) and old is not None:
        return dataclasses.astuple(old) == dataclasses.astuple(new)
    return bool(old == new)


def cross_faded(
    root: Record, own: KeyframeTrack | None, clip: Any, duration: float, reading: float
) -> Blend:
    """The entity's Blend, with its plain layers fading from now on into a new clip."""
    if Blend in root.parts:
        layers = list(root.parts[Blend].layers)
    elif ClipPlayer in root.parts and Instance in root.parts:
        layers = [Layer(root.parts[Instance].asset.clips.index(root.parts[ClipPlayer].clip))]
    else:
        layers = []
    if own is not None:
        if own._fields:
            raise EngineError(f"a track that writes to {own._fields[0][0]} cannot be faded")
        layers.append(Layer(own))
    arriving = Layer(clip, Curve([reading, reading + duration], [0, 1]), offset=-reading)
    plain = [layer for layer in layers if layer.mask is None and not layer.additive]
    weights = []
    for layer in plain:
        weight = layer.weight if isinstance(layer.weight, Curve) else Curve([0], [layer.weight])
        times = np.append(weight.times[weight.times < reading], reading)
        weights.append(Curve([*times, reading + duration], [*weight(times), 0]))
    if len(plain) >= _MOST_FADED and weights[0](reading) == 0:
        # Scrubbing back that far now shows the second oldest clip in place of the oldest.
        times = np.union1d(weights[0].times, weights[1].times)
        weights[1] = Curve(times, weights[0](times) + weights[1](times))
        layers.remove(plain.pop(0))
        del weights[0]
    faded = {old: dataclasses.replace(old, weight=w) for old, w in zip(plain, weights, strict=True)}
    if root.ensemble is not None:
        phases = root.ensemble.phases
        phases |= {new: phases[old] for old, new in faded.items() if old in phases}
    return Blend(*(faded.get(layer, layer) for layer in layers), arriving)
