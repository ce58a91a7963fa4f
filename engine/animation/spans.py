"""The root motion of one character's layers, as spans in which weights and phases are linear."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.layers import Blender, LayerClip
from engine.animation.root_motion import pooled
from engine.kernels import travel
from engine.motion.arrays import Array
from engine.motion.curve import Curve

Ease = Callable[[Array], Array]
_KEYED_STEP, _MOST_KEYED_STEPS = 1 / 15, 9000


class Span(NamedTuple):
    """It holds from the reading `low` until `high`."""

    low: float
    high: float
    begin: float
    placement: Array
    """At `begin`."""
    playing: Array


def travelled(
    paths: travel.Trajectories,
    playing: Array,
    clips: Array,
    elapsed: Array,
    starts: Array,
    easings: Sequence[tuple[Ease, Array]] = (),
) -> Array:
    """As `travel.travelled`, for m clips and the time since each began. `easings` have masks."""
    progress, weights = travel.at_steps(playing, elapsed)
    for ease, some in easings:
        whole, part = np.divmod(progress[:, some], 1)
        progress[:, some] = whole + ease(part.ravel()).reshape(part.shape)
    return travel.travelled(paths, clips, progress, weights, starts)


class Spans:
    """Placements are relative to the one at the reading `anchor`."""

    def __init__(
        self, layers: Sequence[LayerClip], passes: Array, anchor: float, ease: Ease | None
    ) -> None:
        """`passes` is (4, layers): the clocks' periods, first and last passes, and mirroring."""
        self.clips, self.ease, self.anchor = [layer.clip for layer in layers], ease, anchor
        self._paths = pooled(self.clips)
        self._edges = edges = np.unique([anchor, *_edges(layers, passes)])
        self._begins = np.append(edges[0], edges)
        # The first and the last span have no end, so they are measured over a second.
        lengths = np.concatenate([[-1], np.diff(edges), [1]])
        self._playing = playing = np.zeros((len(lengths), len(layers)), travel.ACTIVE_CLIP)
        playing["first"], playing["last"], playing["mirrored"] = passes[1], passes[2] + 1, passes[3]
        early, late = (self._begins + share * lengths for share in (0.25, 0.75))
        weights = np.split(Blender(layers, np.append(early, late)).shares().T, 2)
        playing["slope"][1:-1] = (weights[1] - weights[0])[1:-1] / (lengths[1:-1, None] / 2)
        playing["weight"] = weights[0] - playing["slope"] * lengths[:, None] / 4
        for own, layer, period in zip(playing.T, layers, passes[0], strict=True):
            phases = [_phases(layer, period, self._begins + way) for way in (0, lengths)]
            own["phase"] = phases[0]
            own["rate"] = (phases[1] - phases[0]) / lengths if layer.phase else layer.speed / period
        steps = self._travelled(playing[:-1], np.maximum(lengths[:-1], 0))
        placements = np.zeros((len(playing), 4))
        placements[1:, 2:] = np.cumsum(steps[:, 2:], axis=0)
        turned = travel.compose(placements[:-1] * (0, 0, 0, 1), steps)
        placements[1:, :2] = np.cumsum(turned[:, :2], axis=0)
        origin = travel.inverse(placements[edges.searchsorted(anchor, "right")])
        self._placements = travel.compose(origin, placements)

    def span(self, reading: float) -> Span:
        number = int(self._edges.searchsorted(reading, "right"))
        low, high = np.concatenate([[-math.inf], self._edges, [math.inf]])[number : number + 2]
        return Span(
            low, high, self._begins[number], self._placements[number], self._playing[number]
        )

    def placement(self, reading: float) -> Array:
        span = self.span(reading)
        step = self._travelled(span.playing[None], np.array([reading - span.begin]))
        return travel.compose(span.placement, step[0])

    def _travelled(self, playing: Array, elapsed: Array) -> Array:
        count, width = playing.shape
        easings = [(self.ease, np.ones(playing.size, bool))] if self.ease else []
        clips, starts = np.tile(np.arange(width), count), np.arange(count) * width
        return travelled(
            self._paths, playing.ravel(), clips, elapsed.repeat(width), starts, easings
        )


def _phases(layer: LayerClip, period: float, readings: Array) -> Array:
    if layer.phase is not None:
        return np.asarray(layer.phase(np.maximum(readings, 0)))
    return np.asarray((layer.offset + layer.speed * readings) / period)


def _edges(layers: Sequence[LayerClip], passes: Array) -> list[float]:
    """The readings at which a fade begins or ends, a clip stops, or a keyed weight bends."""
    edges: list[float] = []
    for layer, (period, first, last, _) in zip(layers, passes.T.tolist(), strict=True):
        begin, duration, *stops = layer.fade
        edges += [begin, begin + duration, *stops]
        if layer.speed and len(layers) > 1:
            edges += [(end * period - layer.offset) / layer.speed for end in (first, last + 1)]
        for curve in (each for each in (layer.weight, layer.phase) if isinstance(each, Curve)):
            wraps = curve is layer.weight and curve.form.after != "clamp"
            end = _KEYED_STEP * _MOST_KEYED_STEPS if wraps else curve.duration
            step = max(_KEYED_STEP, end / _MOST_KEYED_STEPS)
            edges += [*np.arange(0, end, step).tolist(), *curve.times.clip(0).tolist()]
    return [edge for edge in edges if math.isfinite(edge)]
