"""A take, which FBX calls an AnimationStack: the value of each property over time."""

from typing import NamedTuple

import numpy as np

from engine.formats.fbx.curves import Keys
from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.transforms import rotation_order
from engine.motion import angles, quaternions
from engine.motion.arrays import Array

Property = tuple[Object, str]
_ADDITIVE, _MIXING = 0, 2


class _Track(NamedTuple):
    """What one layer says of one property."""

    layer: Object
    node: Object
    curves: dict[str, Keys]
    """By component, such as "d|X"."""

    def __call__(self, times: Array, rest: tuple[float, ...]) -> Array:
        names = ["d|X", "d|Y", "d|Z"] if len(rest) == 3 else [*self.curves, *self.node.own, ""][:1]
        values = np.empty((len(times), len(rest)))
        for column, name in enumerate(names):
            keys = self.curves.get(name)
            values[:, column] = keys(times) if keys else self.node.number(name, rest[column])
        return values


class Take:
    def __init__(self, document: Document, stack: Object, known: dict[Object, Keys]) -> None:
        """`known` has the curves that other takes have read."""
        self.name, self._layers = stack.name, stack.inputs("AnimationLayer")
        self.tracks: dict[Property, list[_Track]] = {}
        for layer in self._layers:
            if layer.number("Mute"):
                document.skip(f"{layer} is played, although it is muted")
            for node in layer.inputs("AnimationCurveNode"):
                curves = {}
                for curve, component in node.sources:
                    if curve.kind == "AnimationCurve":
                        if curve not in known:
                            known[curve] = Keys(document, curve)
                        if len(known[curve].times):
                            curves[component] = known[curve]
                document.spend(len(node.targets) * (1 + len(node.sources)), stack)
                for target in node.targets:
                    if target[1]:
                        self.tracks.setdefault(target, []).append(_Track(layer, node, curves))
        every = [
            keys for tracks in self.tracks.values() for x in tracks for keys in x.curves.values()
        ]
        self.start, self.end = _span(document, stack, every)

    def curves(self, target: Property) -> list[Keys]:
        """All that bear on a property, with the weights of its layers."""
        tracks = self.tracks.get(target, [])
        weights = [each for x in tracks for each in self.tracks.get((x.layer, "Weight"), ())]
        return [keys for track in (*tracks, *weights) for keys in track.curves.values()]

    def values(self, target: Property, rest: tuple[float, ...], times: Array) -> Array:
        """(times, len(rest)). A layer adds to, mixes with or replaces those below it."""
        values = np.array([rest], np.float64)
        for track in self.tracks.get(target, ()):
            own, mode = track(times, rest), track.layer.number("BlendMode", _ADDITIVE)
            if track.layer is self._layers[0] or mode not in (_ADDITIVE, _MIXING):
                values = own
            else:
                weight = self._weight(track.layer, times)
                values = _combined(target, track.layer, values, own, weight, mode == _MIXING)
        return np.broadcast_to(values, (len(times), len(rest)))

    def _weight(self, layer: Object, times: Array) -> Array:
        rest, tracks = (layer.number("Weight", 100),), self.tracks.get((layer, "Weight"))
        return np.asarray(np.clip(tracks[0](times, rest) if tracks else rest, 0, 100) / 100)


def _combined(
    target: Property, layer: Object, below: Array, own: Array, weight: Array, mixing: bool
) -> Array:
    owner, name = target
    if name == "Lcl Rotation" and layer.number("RotationAccumulationMode") == 0:
        order = rotation_order(owner)
        first, second = (angles.from_euler_degrees(each, order) for each in (below, own))
        step = quaternions.multiply(quaternions.inverse(first), second) if mixing else second
        step = quaternions.from_rotation_vector(weight * quaternions.to_rotation_vector(step))
        return angles.to_euler_degrees(quaternions.multiply(first, step), order)
    kept = 1 - weight if mixing else np.ones(1)
    if name == "Lcl Scaling" and layer.number("ScaleAccumulationMode") == 0:
        return _power(below, kept) * _power(own, weight)
    return np.asarray(below * kept + own * weight)


def _power(scales: Array, exponent: Array) -> Array:
    return np.asarray(np.where(exponent > 0, np.sign(scales), 1) * np.abs(scales) ** exponent)


def _span(document: Document, stack: Object, curves: list[Keys]) -> tuple[float, float]:
    """As the take or the file's list of takes says, or else from its first key to its last."""
    spans = [[stack.number(kind + x) for x in ("Start", "Stop")] for kind in ("Local", "Reference")]
    for listed in document.root.child("Takes").all("Take"):
        if listed.values[:1] == [stack.name]:
            spans.append(listed.floats("LocalTime")[:2, 0].tolist())
    for span in spans:
        if len(span) == 2 and span[0] < span[1]:
            return span[0] / document.ticks, span[1] / document.ticks
    times = [float(keys.times[end]) for keys in curves for end in (0, -1)]
    return min(times, default=0), max(times, default=0)
