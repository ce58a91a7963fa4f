"""Change when a curve does things, and not what it does."""

from collections.abc import Sequence

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array, positive
from engine.motion.curve import Curve, is_rotation, shape_of
from engine.motion.quaternions import dot, normalized
from engine.motion.rekeying import held_components, rekeyed
from engine.motion.tangents import ratio
from engine.progress import progress

# Uneven, so that whole turns and loops cannot hide between them.
_PROBES = np.array([0, 0.2113, 0.4871, 0.7793, 1])
# As fractions of a curve's extent.
_ROUTE_TOLERANCE = 2e-5
_VALUE_TOLERANCE = 2e-4
_MOST_HALVINGS = 20
_BLOCK = 4096


def scaled(curve: Curve, factor: float) -> Curve:
    """The same shape, with every time multiplied by `factor`."""
    factor = positive(factor, "the time factor")
    slopes = curve.details.slopes
    return rekeyed(
        curve,
        curve.times * factor,
        curve.values,
        slopes=None if slopes is None else slopes / factor,
    )


def constant_speed(position: Curve, others: Sequence[Curve], duration: float) -> list[Curve]:
    """The position and then the others, retimed so that the route takes `duration` at one speed.

    The results are linear, with as many keys as the bends need. A standstill takes no time, so
    what the others did during it becomes a jump. A jump in position stays one.
    """
    duration = positive(duration, "duration")
    curves = [position, *others]
    edges = np.unique(np.concatenate([curve.times for curve in curves]))
    edges = edges[(edges >= position.times[0]) & (edges <= position.times[-1])]
    extents = [_extent(curve, edges) for curve in curves]
    found = [edges]
    with progress("Retiming", len(edges) - 1, "keys") as advance:
        for start in range(0, len(edges) - 1, _BLOCK):
            block = edges[start : start + _BLOCK + 1]
            found += _refine(curves, extents, block[:-1], block[1:])
            advance(len(block) - 1)
    edges = np.unique(np.concatenate(found))

    # Each edge is read twice: as it is reached, and after any jump there.
    instants = np.stack([np.nextafter(edges, -np.inf), edges], axis=1).ravel()[1:]
    points = _flat(position, instants)
    steps = _lengths(points[1::2] - points[:-1:2])
    steps[steps <= 1e-14 * np.abs(points).max()] = 0
    if not steps.any():
        raise EngineError("the position never moves, or only jumps, so it has no speed to even out")
    distances = np.concatenate([[0], np.cumsum(steps)])
    times = np.repeat(distances / distances[-1] * duration, 2)[1:]
    return [
        _resampled(curve, extent, instants, times)
        for curve, extent in zip(curves, extents, strict=True)
    ]


def _flat(curve: Curve, times: Array) -> Array:
    values: Array = curve(times).reshape(*times.shape, -1)
    return values


def _lengths(vectors: Array) -> Array:
    return np.sqrt(dot(vectors, vectors))[..., 0]


def _extent(curve: Curve, edges: Array) -> float:
    """The size against which a curve's errors are judged, never as small as its rounding."""
    if is_rotation(curve):
        return 1.0
    values = _flat(curve, np.append(edges, edges[:-1] + np.diff(edges) * _PROBES[1]))
    return float(max(_lengths(np.ptp(values, axis=0)), 1e-8 * np.abs(values).max()))


def _refine(curves: list[Curve], extents: list[float], first: Array, last: Array) -> list[Array]:
    """The times to add, so that every curve is straight against distance in between."""
    found = []
    for _ in range(_MOST_HALVINGS):
        times = first[:, None] + (last - first)[:, None] * _PROBES
        times = np.minimum(times, np.nextafter(last, -np.inf)[:, None])
        points = _flat(curves[0], times)
        travelled = _lengths(np.diff(points, axis=1)).cumsum(axis=1)
        along = ratio(travelled[:, :-1], travelled[:, -1:])[..., None]
        bent = _miss(curves[0], points, along) > _ROUTE_TOLERANCE * extents[0]
        for curve, extent in zip(curves[1:], extents[1:], strict=True):
            bent |= _miss(curve, _flat(curve, times), along) > _VALUE_TOLERANCE * extent
        bent &= travelled[:, -1] > 1e-7 * extents[0]
        if not bent.any():
            break
        first, last = first[bent], last[bent]
        middles = (first + last) / 2
        found.append(middles)
        first, last = np.append(first, middles), np.append(middles, last)
    return found


def _miss(curve: Curve, values: Array, along: Array) -> Array:
    """How far the inner probes lie from the blend of the outer ones."""
    rotation = is_rotation(curve)
    if rotation:
        values = values * np.where(dot(values, values[:, :1]) < 0, -1, 1)
    blend = values[:, :1] + along * (values[:, -1:] - values[:, :1])
    if rotation:
        blend = normalized(blend)
    misses: Array = _lengths(blend - values[:, 1:-1]).max(axis=1)
    return misses


def _resampled(curve: Curve, extent: float, instants: Array, times: Array) -> Curve:
    """The values that the curve has at `instants`, as keys at `times`."""
    if len(curve.times) == 1:
        return rekeyed(curve, times[:1], curve.values)
    form = curve.form
    if held_components(curve).all() and not form.wraps:
        return rekeyed(curve, np.interp(curve.times, instants[::2], times[::2]), curve.values)
    values = _flat(curve, instants)
    # Of the keys that share a time, the last stays, and the first too if they make a jump.
    lasts = np.flatnonzero(np.append(np.diff(times) > 0, True))
    firsts = np.append(0, lasts[:-1] + 1)
    jumps = _lengths(values[lasts] - values[firsts]) > 1e-8 * extent
    kept = np.union1d(lasts, firsts[jumps])
    space = "quaternion" if is_rotation(curve) else curve.space
    before, after = (
        "loop" if wrap == "loop_offset" and is_rotation(curve) else wrap
        for wrap in (form.before, form.after)
    )
    return Curve(
        times[kept],
        values[kept].reshape(-1, *shape_of(curve)),
        space=space if space in (None, "quaternion", "direction") else "rgb",
        before=before,
        after=after,
    )
