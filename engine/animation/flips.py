"""Smooth over the flips that blending by the shorter arc would give in a fade.

When two rotations pass through being opposite, the shorter arc between them changes sides, and
their blend jumps. So each fade is played through in advance. A joint that would jump gets a curve
of its own for that fade, in which the jump is spread over the time that is left.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.animation.clip import Channel, Clip
from engine.animation.layers import Blender, LayerClip, Slot, curves_by_slot
from engine.animation.opposites import at_risk
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.curve import Curve

_RATE, _FEWEST_STEPS, _MOST_STEPS = 120, 48, 8192


class Corrections:
    """Keeps one entity's corrections, so that each fade is played through only once."""

    def __init__(self) -> None:
        self._clips: dict[object, Clip | None] = {}
        self._timings: dict[object, object] = {}

    def layers_for(
        self, layers: list[LayerClip], rests: Mapping[Slot, Array], since: float
    ) -> list[LayerClip]:
        """A layer to go on top for each fade or ramp of weights in which a joint would flip.

        Only those that last beyond the reading `since` are wanted.
        """
        fades = {x.key: (x.fade[0], x.fade[0] + x.fade[1]) for x in layers if x.fade[0] > -math.inf}
        first = min(fades.values(), default=(math.inf,))[0]
        spans = {span: span for span in _ramps(layers) if span[0] < first} | fades
        spans = {key: span for key, span in spans.items() if lasts_until(*span) > since}
        timings, known = {x.key: _timing(x) for x in layers}, self._clips
        # Merging the oldest fade brings in a new layer, which must not change the later fades.
        merged = any(key not in spans for key in known)
        added = not merged and timings.keys() - self._timings.keys() - fades.keys()
        if added or any(self._timings.get(key, each) != each for key, each in timings.items()):
            known = {}
        self._clips, self._timings = {}, timings
        found, clip, begins = [], None, [span[0] for span in spans.values()] + [math.inf]
        for number, (key, (begin, end)) in enumerate(spans.items()):
            if key in known:
                clip = known[key]
            elif begin >= 0 and end - begin > 1e-6:
                then = [layer for layer in layers if layer.fade[0] <= begin]
                clip = _correction(then, begin, end, clip, rests)
            else:
                clip = None
            self._clips[key] = clip
            if clip is not None:
                fade = (begin - 2e-9, 1e-9, math.inf, min(clip.duration, begins[number + 1] - 1e-9))
                found.append(LayerClip(clip, clip, len(layers) + number, fade=fade, partial=True))
        return found


def lasts_until(begin: float, end: float) -> float:
    """The reading by which any correction of a span is over."""
    return begin + 1.5 * (end - begin)


def _timing(layer: LayerClip) -> object:
    weight = layer.weight
    keys = (
        (weight.times.tobytes(), weight.values.tobytes()) if isinstance(weight, Curve) else weight
    )
    return layer.speed, layer.offset, layer.wrap, layer.easing, keys


def _uninterrupted(layer: LayerClip, reading: float) -> LayerClip:
    """The layer as it would go on from a reading, if no later fade began."""
    stops = (stop if stop <= reading else math.inf for stop in layer.fade[2:])
    return layer._replace(fade=(*layer.fade[:2], *stops))


def _ramps(layers: Sequence[LayerClip]) -> list[tuple[float, float]]:
    """The spans of readings in which keyframed weights change, up to their last keys."""
    curves = [layer.weight for layer in layers if isinstance(layer.weight, Curve)]
    if not curves:
        return []
    knots = np.unique(np.concatenate([curve.times for curve in curves]).clip(0))
    probes = knots[:-1, None] + np.diff(knots)[:, None] * [0.01, 0.4, 0.99]
    changing = np.any([np.ptp(curve(probes), axis=1) > 1e-9 for curve in curves], axis=0)
    edges = knots[np.flatnonzero(np.diff(changing, prepend=False, append=False))].tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _correction(
    layers: Sequence[LayerClip],
    begin: float,
    end: float,
    earlier: Clip | None,
    rests: Mapping[Slot, Array],
) -> Clip | None:
    """Curves against the reading, for any joints that would jump from `begin` to `end`.

    An `earlier` correction is carried on from.
    """
    carried = {} if earlier is None or earlier.duration <= begin else curves_by_slot(earlier)
    steps = int(min(max((end - begin) * _RATE, _FEWEST_STEPS), _MOST_STEPS))
    readings = begin + (end - begin) / steps * np.arange(steps + 1)
    slots = {*carried, *at_risk([x for x in layers if x.fade[3] > begin], rests, readings)}
    if not (slots := slots & rests.keys()):
        return None
    layers = [_uninterrupted(layer, begin) for layer in layers]
    blender, channels = Blender(layers, readings), []
    first, last = blender.weights[:, [0, -1]].T
    if ((first != last) & (np.abs(last - 0.5) < 0.499)).any():
        # Weights that stop part of the way may stop just after a flip, which then needs more time.
        readings = begin + (end - begin) / steps * np.arange(steps * 3 // 2 + 1)
        blender = Blender(layers, readings)
    weighed = (blender.weights[:, 1:] > 0) | (blender.weights[:, :-1] > 0)
    for slot in sorted(slots):
        blend, values = blender.blend(slot, rests[slot])
        # No step is a flip that the clips' own motion, or the change of weights, can explain.
        natural = 1.6 * (_steps(values) * weighed).max(axis=0) + 0.01
        natural += np.pi * np.abs(np.diff(blender.weights)).max(axis=0)
        flips = np.flatnonzero((_steps(blend) > natural)[:steps]) + 1
        jumps = [(at, blend[at - 1]) for at in flips.tolist()]
        if slot in carried:
            jumps.insert(0, (0, carried[slot](begin)))
        if jumps:
            smooth = _spread(blend, jumps, steps)
            channels.append(Channel(*slot, Curve(readings, smooth, space="quaternion")))
    return Clip("", channels) if channels else None


def _steps(rotations: Array) -> Array:
    """The angles between neighbours along the last axis but one."""
    cosines = np.abs(quaternions.dot(rotations[..., 1:, :], rotations[..., :-1, :]))[..., 0]
    return np.asarray(2 * np.arccos(np.minimum(cosines, 1)))


def _spread(blend: Array, jumps: list[tuple[int, Array]], steps: int) -> Array:
    """Each jump, given by its place and the rotation that it leaves, becomes a fading offset."""
    places = np.arange(len(blend))
    offsets = np.tile(quaternions.IDENTITY, (len(blend), 1))
    for at, before in jumps:
        turn = quaternions.to_rotation_vector(
            quaternions.multiply(quaternions.inverse(blend[at]), before)
        )
        # The offset turns no faster than a whole turn in the span, if there is room for that.
        last = min(max(steps, at + steps * np.linalg.norm(turn) / math.tau), len(blend) - 1)
        left = np.where(places >= at, (last - places) / max(last - at, 1), 0).clip(0, 1)
        offsets = quaternions.multiply(
            quaternions.from_rotation_vector(left[:, None] * turn), offsets
        )
    return quaternions.multiply(blend, offsets)
