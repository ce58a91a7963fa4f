"""Takes as clips.

FBX keys each Euler angle and each pivot apart, so the attributes are sampled into linear keys.
"""

from collections.abc import Sequence

import numpy as np

from engine.animation.clip import Channel, Clip
from engine.formats.fbx.curves import Keys
from engine.formats.fbx.document import Document, Object
from engine.formats.fbx.entities import Attribute
from engine.formats.fbx.takes import Take
from engine.formats.fbx.transforms import at_rest
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve
from engine.motion.segments import subdivide

_ONE_FRAME = 1 / 19.5
"""Seconds. A curve of keys this close has one in every frame, between which a rotation
takes the shortest arc."""
_JUMP = 1e-6
_TOLERANCE = 5e-5
"""In each number of a quaternion, or as a share of the range of anything else."""
_WRAPPED_RATE, _MOST_WRAPPED = 15, 20_000


def clip_of(document: Document, take: Take, attributes: Sequence[Attribute]) -> Clip:
    channels, played = [], set()
    for attribute in attributes:
        if inputs := [each for each in attribute.inputs if each in take.tracks]:
            played.update(inputs)
            curve = _sampled(take, attribute, [x for each in inputs for x in take.curves(each)])
            document.spend(len(curve.times) * (1 + len(inputs) // 4), inputs[0][0])
            if len(curve.times) > 1 or (curve.values != attribute.function(at_rest)).any():
                channels.append(Channel(attribute.node, attribute.name, curve))
    for target in take.tracks:
        varies = target not in played and any(np.ptp(x.values) for x in take.curves(target))
        # Blender animates each blend shape a second time, as a property of its Geometry.
        if varies and target[0].kind not in ("AnimationLayer", "Geometry"):
            document.skip(f"the animation of {target[1][:80]} is not played")
    return Clip(take.name, channels, take.end - take.start)


def _sampled(take: Take, attribute: Attribute, curves: list[Keys]) -> Curve:
    def function(times: Array) -> Array:
        def values(owner: Object, name: str, default: tuple[float, ...]) -> Array:
            rest = owner.numbers(name, default)
            animated = (owner, name) in take.tracks
            return take.values((owner, name), rest, times) if animated else np.array([rest], float)

        found = attribute.function(values)
        return np.broadcast_to(found, (len(times), *found.shape[1:]))

    space = "quaternion" if attribute.name == "rotation" else None
    knots = _knots(take, curves)
    values = function(knots)
    if (sparse := np.diff(knots) > _ONE_FRAME).any():
        probed = function(subdivide(knots))
        size = 1 if space else np.ptp(probed, axis=0).max() + 1e-3 * np.abs(probed).max()
        by_frame = sparse.mean() < 0.1
        baked = bake(function, knots, _TOLERANCE * size, space, _ONE_FRAME if by_frame else _JUMP)
        knots, values = baked.times, baked.values
    if (values == values[0]).all():
        knots, values = knots[:1], values[:1]
    return Curve(knots - take.start, values, space=space)


def _knots(take: Take, curves: list[Keys]) -> Array:
    """The take's two ends, and the keys between them."""
    start, end = take.start, take.end
    distinct = [*{keys.knots.tobytes(): keys.knots for keys in curves}.values()]
    if len(distinct) == 1 and (distinct[0][0], distinct[0][-1]) == (start, end):
        return distinct[0]
    if any(keys.wraps for keys in curves):
        count = min((end - start) * _WRAPPED_RATE, _MOST_WRAPPED)
        distinct.append(np.linspace(start, end, int(count) + 2))
    return np.unique(np.concatenate([[start, end], *distinct]).clip(start, end))
