"""Find the rotations that may be opposite in a blend. Few are, so most fades need no correcting."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import space_of
from engine.animation.clip import Clip
from engine.animation.layers import REST, LayerClip, Slot, curves_by_slot, times_of
from engine.kernels.blending import Mode
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.segments import subdivide

# Rotations that are all within a quarter turn of one centre are never opposite.
_QUARTER_TURN = math.cos(math.radians(89) / 2)
# The margin allows for cubics, which bulge between their keys.
_NEARLY_OPPOSITE, _MOST_PAIRS = 0.1, 1_000_000
_SAMPLE_RATE, _FEWEST_SAMPLES, _MOST_SAMPLES = 2000, 256, 16384


class Spread(NamedTuple):
    """The rotations of some clips, by how widely they range."""

    centres: dict[Slot, Array]
    """Those that stay near a centre."""
    missing: list[Slot]
    """Those of them that some clip lacks."""
    wide: tuple[Slot, ...]
    """The others, if every clip has them."""
    wide_and_missing: list[Slot]
    meeting: tuple[Slot, ...]
    """Of two clips, the `wide` ones in which some key of each is nearly opposite the other."""


def at_risk(
    layers: Sequence[LayerClip], rests: Mapping[Slot, Array], readings: Array
) -> list[Slot]:
    """The rotations that may pass through being opposite, from the first reading to the last."""
    mixed = [layer for layer in layers if layer.mode == Mode.MIX and layer.key != REST]
    constant = sum([x.weight for x in mixed if not (x.group or isinstance(x.weight, Curve))])
    resting = layers[0].key == REST and constant < 1 - 1e-6
    clips = frozenset([layer.clip for layer in mixed])
    shared = bool(mixed) and all(layer.shared for layer in mixed)
    spread = mixed[0].clip.derived(clips, lambda _: _spread(clips)) if shared else _spread(clips)
    risky = spread.wide_and_missing + [
        slot
        for slot in (spread.centres if resting else spread.missing)
        if slot in rests and abs(spread.centres[slot] @ rests[slot]) < _QUARTER_TURN
    ]
    # Beyond its keys, a clip may reach rotations that were not sampled.
    if not shared or resting or any(x.clip.endless or x.easing for x in mixed):
        risky += spread.wide
    elif slots := spread.meeting if len(mixed) == len(clips) == 2 else spread.wide:
        risky += _passing(mixed, slots, readings)
    for clip in (layer.clip for layer in layers if layer.mode == Mode.ADD):
        risky += [s for s, q in _rotations(clip).items() if np.abs(q[:, 3]).min() < _QUARTER_TURN]
    return risky


def _passing(layers: list[LayerClip], slots: tuple[Slot, ...], readings: Array) -> list[Slot]:
    """While every pair of rotations is less than a half turn apart, so are all their blends."""
    values, margin = [], 1e-3
    for layer in layers:
        table, rate, error = layer.clip.derived(("table", slots), lambda clip: _table(clip, slots))
        values.append(
            table.take((times_of(layer, readings) * rate).astype(np.intp), 1, mode="clip")
        )
        margin += error
    signs, least = [np.ones((len(slots), 1), np.float32)], [1.0] * len(slots)
    for first, second in combinations(range(len(values)), 2):
        cosines = np.vecdot(values[first], values[second])
        if not first:
            signs.append(np.sign(cosines[:, :1]))
        cosines *= signs[first] * signs[second]
        least = list(map(min, least, cosines.min(axis=1).tolist()))
    return [slot for slot, cosine in zip(slots, least, strict=True) if cosine < margin]


def _table(clip: Clip, slots: tuple[Slot, ...]) -> tuple[Array, float, float]:
    """(slots, samples, 4) rotations, their rate, and the furthest that one is from the next."""
    count = int(np.clip(clip.duration * _SAMPLE_RATE, _FEWEST_SAMPLES, _MOST_SAMPLES))
    curves = (
        curves_by_slot(clip)[slot](np.linspace(0, clip.duration, count + 1)) for slot in slots
    )
    table = np.stack([each * quaternions.consistent_signs(each) for each in curves])
    error = np.linalg.norm(np.diff(table, axis=1), axis=2).max()
    return table.astype(np.float32), count / (clip.duration or 1), float(error)


def _spread(clips: frozenset[Clip]) -> Spread:
    rotations, centres, missing = [_rotations(clip) for clip in clips], {}, []
    wide: dict[bool, list[Slot]] = {True: [], False: []}
    for slot in sorted(set().union(*rotations)):
        own = [each[slot] for each in rotations if slot in each]
        values, everywhere = np.concatenate(own), len(own) == len(clips)
        centre = np.linalg.eigh(values.T @ values)[1][:, -1]
        if np.abs(values @ centre).min() <= _QUARTER_TURN:
            wide[everywhere].append(slot)
            continue
        centres[slot] = centre
        missing += [] if everywhere else [slot]
    meeting = [s for s in wide[True] if len(clips) != 2 or _meet(*(each[s] for each in rotations))]
    return Spread(centres, missing, tuple(wide[True]), wide[False], tuple(meeting))


def _meet(first: Array, second: Array) -> bool:
    if len(first) * len(second) > _MOST_PAIRS:
        return True
    first, second = (each * quaternions.consistent_signs(each) for each in (first, second))
    cosines = first @ second.T
    return bool((cosines * np.sign(cosines[0, 0])).min() < _NEARLY_OPPOSITE)


def _rotations(clip: Clip) -> dict[Slot, Array]:
    def sample(clip: Clip) -> dict[Slot, Array]:
        turning = (c for c in clip.channels if space_of(c.attribute) == "rotation")
        return {
            c[:2]: c.curve(subdivide(c.curve.times, 1 + 64 // len(c.curve.times))) for c in turning
        }

    return clip.derived("rotations", sample)
