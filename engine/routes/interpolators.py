"""Interpolator nodes as curves of the fraction."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.limits import check_limit
from engine.motion import quaternions
from engine.motion.arrays import Array, finite_array
from engine.motion.baking import bake
from engine.motion.colors import as_color
from engine.motion.curve import Curve, is_rotation
from engine.motion.easing import Easing
from engine.motion.quaternions import normalized
from engine.motion.tangents import ratio
from engine.routes.graph import Node

Report = Callable[[str], None]

_PER_KEY = ("CoordinateInterpolator", "CoordinateInterpolator2D", "NormalInterpolator")
_INTERPOLATOR_ENDINGS = (
    "Interpolator",
    "Interpolator2D",
    "Sequencer",
    "EaseInEaseOut",
    "Function",
    "Curve",
)
_TOLERANCE = 1e-5


def is_interpolator(node: Node) -> bool:
    """An unknown node that the parser stepped over has no fields."""
    return bool(node.fields) and node.type.endswith(_INTERPOLATOR_ENDINGS)


def output_of(node: Node) -> str:
    return "modifiedFraction" if node.type == "EaseInEaseOut" else "value"


def from_axis_angle(rotations: Array) -> Array:
    """Quaternions; a zero axis is no rotation."""
    return quaternions.from_rotation_vector(normalized(rotations[..., :3]) * rotations[..., 3:])


def curve_of(node: Node, report: Report) -> Curve | None:
    """What an interpolator sends for each fraction; None if it has no keys."""
    if "curve" in node.fields:
        curve: Curve = node.fields["curve"]
        return curve
    keys = np.asarray(node.fields["key"], np.float64)
    if (np.diff(keys) < 0).any():
        report(f"{node}: its keys decrease, so each is raised to the one before it")
        keys = np.maximum.accumulate(keys)
    field = "easeInEaseOut" if node.type == "EaseInEaseOut" else "keyValue"
    values = _one_per_key(node, np.asarray(node.fields[field], np.float64), len(keys), report)
    if values is None:
        return None
    if node.type == "EaseInEaseOut":
        return _eased(keys, values)
    if node.type == "OrientationInterpolator":
        return Curve(keys, from_axis_angle(values), space="quaternion")
    if node.type == "SquadOrientationInterpolator":
        return _squad(keys, from_axis_angle(values), bool(node.fields.get("closed")))
    if node.type == "NormalInterpolator":
        values = np.where(values.any(axis=-1, keepdims=True), values, (0.0, 0.0, 1.0))
        return Curve(keys, values, space="direction")
    if node.type == "ColorInterpolator":
        return Curve(keys, np.clip(values, 0, 1), space="hsv")
    if node.type.startswith("Spline") and len(keys) > 1:
        return _spline(node, keys, values)
    return Curve(keys, values, "step" if node.type.endswith("Sequencer") else "linear")


def _one_per_key(node: Node, values: Array, count: int, report: Report) -> Array | None:
    each = len(values) // max(count, 1) if node.type in _PER_KEY else min(len(values), 1)
    if len(values) != each * count or (count and not each):
        report(f"{node}: it has {count} keys but {len(values)} values")
    if not count or not each:
        return None
    if node.type in _PER_KEY:
        return values[: each * count].reshape(count, each, -1)
    return values[np.minimum(np.arange(count), len(values) - 1)]


def _eased(keys: Array, eases: Array) -> Curve:
    leaving, arriving = np.clip(eases[:, 1], 0, None), np.clip(np.roll(eases[:, 0], -1), 0, None)
    total = np.maximum(leaving + arriving, 1)
    ramps = zip(leaving / total, 1 - arriving / total, strict=True)
    return Curve(keys, keys, easing=[Easing("parabolic", t1=a, t2=max(a, b)) for a, b in ramps])


def _spline(node: Node, keys: Array, values: Array) -> Curve:
    """X3D's Catmull-Rom, whose tangents are per segment and then adjusted for uneven keys."""
    points = values.reshape(len(keys), -1)
    closed = bool(node.fields.get("closed")) and len(keys) > 2 and (points[0] == points[-1]).all()
    spans = np.diff(keys)[:, None]
    after, before = np.vstack([spans, spans[:1]]), np.vstack([spans[-1:], spans])
    tangents = (np.vstack([points[1:], points[1:2]]) - np.vstack([points[-2:-1], points[:-1]])) / 2
    leaving, arriving = ratio(2 * before, before + after), ratio(2 * after, before + after)
    if not closed:
        tangents[[0, -1]], leaving[[0, -1]], arriving[[0, -1]] = 0, 1, 1

    given = np.asarray(node.fields.get("keyVelocity", ()), np.float64).reshape(-1, points.shape[1])
    if node.fields.get("normalizeVelocity"):
        given = normalized(given) * np.linalg.norm(np.diff(points, axis=0), axis=1).sum()
    if len(given) == len(keys):
        tangents = given
    elif len(given) == 2:
        tangents[[0, -1]] = given
    return Curve(
        keys,
        values,
        "hermite",
        in_slopes=ratio(arriving * tangents, before).reshape(values.shape),
        out_slopes=ratio(leaving * tangents, after).reshape(values.shape),
    )


def _squad(keys: Array, rotations: Array, closed: bool) -> Curve:
    """Shoemake's spherical quadrangle interpolation."""
    if len(keys) < 3:
        return Curve(keys, rotations, space="quaternion")

    def towards(first: Array, second: Array) -> Array:
        return quaternions.to_rotation_vector(
            quaternions.multiply(quaternions.inverse(first), second)
        )

    def turned(first: Array, vectors: Array) -> Array:
        return quaternions.multiply(first, quaternions.from_rotation_vector(vectors))

    before = np.vstack([rotations[-2:-1], rotations[:-1]])
    after = np.vstack([rotations[1:], rotations[1:2]])
    controls = turned(rotations, -(towards(rotations, before) + towards(rotations, after)) / 4)
    if not closed:
        controls[[0, -1]] = rotations[[0, -1]]
    outer, inner = (Curve(keys, each, space="quaternion") for each in (rotations, controls))
    progress = Curve(keys, np.arange(len(keys)))

    def squad(at: Array) -> Array:
        u, chord = progress(at)[:, None] % 1, outer(at)
        return turned(chord, 2 * u * (1 - u) * towards(chord, inner(at)))

    return bake(squad, keys, _TOLERANCE, "quaternion")


def call_each(function: Callable[[float], Any], inputs: Array) -> Array:
    """A user's function of one number, at many."""
    name = f"the result of {getattr(function, '__name__', function)}"
    results = [function(number) for number in inputs.tolist()]
    return finite_array([as_color(r, name) if isinstance(r, str) else r for r in results], name)


def compose(outer: Curve | Callable[[float], Any], inner: Curve | None) -> Curve:
    """`outer` of `inner` of the fraction; with no `inner`, of the fraction itself."""
    if isinstance(outer, Curve) and inner is None:
        return outer
    inner = inner or Curve([0, 1], [0, 1])
    times = np.clip(np.concatenate([inner.times, np.linspace(0, 1, 65)]), 0, 1)
    if not isinstance(outer, Curve):
        size = np.abs(call_each(outer, inner(times))).max() or 1.0
        return bake(lambda at: call_each(outer, inner(at)), times, _TOLERANCE * size)
    # Between the places where `inner` crosses a key, linear into linear is exact.
    low, high = inner.values[:-1], inner.values[1:]
    first = np.searchsorted(outer.times, np.minimum(low, high), "right")
    counts = np.maximum(np.searchsorted(outer.times, np.maximum(low, high)) - first, 0)
    check_limit("elements", int(counts.sum()), "the number of keys of chained interpolators")
    span = np.repeat(np.arange(len(low)), counts)
    key = np.arange(len(span)) + (first - np.cumsum(counts) + counts)[span]
    u = ratio(outer.times[key] - low[span], (high - low)[span])
    crossings = inner.times[span] + u * np.diff(inner.times)[span]
    times = np.concatenate([times, np.clip(crossings, 0, 1)])
    space = "quaternion" if is_rotation(outer) else outer.space
    size = 1.0 if space else np.abs(outer.values).max() or 1.0
    return bake(lambda at: outer(inner(at)), times, _TOLERANCE * size, space)
