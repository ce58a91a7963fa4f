"""Cut, reverse and join curves of any kind.

The results have only linear, step or hermite keys and no wraps. They are exact unless the curve is
eased, weighted, wrapped, a rotation spline or a colour spline, which are baked closely.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.motion import angles, quaternions
from engine.motion.arrays import Array
from engine.motion.baking import bake
from engine.motion.curve import Curve, from_parts, is_rotation, with_keys
from engine.motion.keys import HERMITE, LINEAR, PLAIN, STEP
from engine.motion.segments import subdivide

_BAKED_WITHIN = 1e-5
_SAME_TIME = 1e-7


def cut(curve: Curve, start: float, end: float, also: Array | None = None) -> Curve:
    """The part from `start` to `end`, moved to begin at 0. It has keys at both, and at `also`."""
    knots = curve.times if also is None else np.concatenate([curve.times, also])
    inner = (knots > start + _SAME_TIME) & (knots < end - _SAME_TIME)
    knots = np.unique(np.concatenate([[start, end], knots[inner]]))
    form = curve.form
    wrapped = form.wraps and (start < curve.times[0] or end > curve.times[-1])
    if wrapped or not _has_plain_segments(curve):
        curve = _baked(curve, knots)
        return cut(curve, start, end, also)
    # The numbers that are blended, before they become a unit quaternion.
    raw = form._replace(decoder="" if is_rotation(curve) else form.decoder)
    parts = curve.times, curve.values, curve.mode, curve.details, None
    blended = from_parts(*parts, raw, curve.segments(keep=False))
    if curve.mode == STEP and curve.details.modes is None:
        return _keyed(curve, knots - start, blended(knots), "step")

    # Each knot is read twice: as it is reached, and after any jump there.
    instants = np.stack([np.nextafter(knots, -np.inf), knots], axis=1)
    instants[0, 0] = start
    values = blended(instants)
    if not form.wraps or end < curve.times[-1]:
        held = np.zeros(instants.shape, bool)
    else:
        held = instants >= end
        values[held] = blended(instants[-1, 0])
    slopes = None
    if form.basis == "cubic":
        slopes = blended.velocity(instants)
        slopes[held | (instants < curve.times[0]) | (instants >= curve.times[-1])] = 0
    return _from_sides(curve, knots - start, values, slopes)


def cut_rows(curve: Curve, start: float, end: float) -> Curve:
    """As `cut`, but through a log's own rows, and a new one where an end falls between two.

    `cut` follows a rotation spline with many more keys, which would be written as rows.
    """
    if any(detail is not None for detail in curve.details):
        return cut(curve, start, end)
    inside = np.flatnonzero((curve.times > start - _SAME_TIME) & (curve.times < end + _SAME_TIME))
    times, values = curve.times[inside], curve.values[inside]
    for edge in (start, end):
        is_tracked = curve.times[0] < edge < curve.times[-1]
        if not len(times) or (is_tracked and np.abs(times - edge).min() >= _SAME_TIME):
            # Called, a curve of angles would give a quaternion.
            is_euler = curve.space in angles.ORDERS
            value = cut(curve, edge, edge + 1).values[0] if is_euler else curve(edge)
            at = np.searchsorted(times, edge)
            times, values = np.insert(times, at, edge), np.insert(values, at, value, axis=0)
    if is_rotation(curve) and curve.space not in angles.ORDERS:
        values = values * quaternions.consistent_signs(values)
    return with_keys(curve, (times - start).clip(0, end - start), values)


def linear(curve: Curve, duration: float, also: Array | None = None) -> Curve:
    """As `cut` from 0, but with linear keys, which for a rotation are quaternions."""
    part = cut(curve, 0, duration, also)
    if part.mode == HERMITE or part.space in angles.ORDERS:
        return cut(_baked(part, part.times), 0, duration)
    return _from_sides(part, *_sides(part)) if part.mode == STEP else part


def for_mapping(curve: Curve, duration: float) -> Curve:
    """The curve, in a kind whose values follow an affine map of its keys."""
    if curve.space in angles.ORDERS or curve.form.offsets:
        return linear(curve, duration)
    slopes = curve.details.slopes
    split = curve.form.warp_width > 1 or (slopes is not None and np.isinf(slopes).any())
    return cut(curve, 0, duration) if split else curve


def backwards(curve: Curve, duration: float) -> Curve:
    """What the curve does from `duration` down to 0."""
    part = cut(curve, 0, duration)
    times, values, slopes = _sides(part)
    if part.mode == STEP:
        return _keyed(part, duration - times[::-1], values[::-1, 0], "step")
    slopes = None if slopes is None else -slopes[::-1, ::-1]
    return _from_sides(part, duration - times[::-1], values[::-1, ::-1], slopes)


def followed_by(first: Curve, second: Curve) -> Curve:
    """Two results of `linear`, or two stepped ones of `cut`, end to end."""
    times = np.concatenate([first.times, first.duration + second.times])
    mode = "step" if first.mode == STEP else "linear"
    whole = _keyed(first, times, np.concatenate([first.values, second.values]), mode)
    return cut(whole, 0, times[-1])


def side_by_side(rest: Array, curves: Mapping[int, Curve]) -> Curve:
    """One curve of `rest`, with some of its numbers replaced by curves that have their own keys.

    Between any two neighbouring times each is one cubic at most, so the result is exact.
    """
    knots = np.unique(np.concatenate([curve.times for curve in curves.values()]))
    instants = np.stack([np.nextafter(knots, -np.inf), knots], axis=1)
    values = np.tile(rest, (*instants.shape, 1))
    slopes = np.zeros_like(values)
    for column, curve in curves.items():
        values[..., column] = curve(instants)
        moving = (instants >= curve.times[0]) & (instants < curve.times[-1])
        slopes[..., column] = np.where(moving, curve.velocity(instants), 0)
    cubic = any(curve.form.basis == "cubic" for curve in curves.values())
    return _from_sides(next(iter(curves.values())), knots, values, slopes if cubic else None)


def values_at(curve: Curve, times: Array) -> Array:
    """As calling the curve, but keeping no segments, and needing none at its own keys."""
    plain = curve.details is PLAIN and curve.mode == LINEAR and not curve.form.decoder
    if plain and not curve.form.wraps:
        keys = (np.searchsorted(curve.times, times + 1e-12, side="right") - 1).clip(0)
        if (np.abs(curve.times[keys] - times.clip(None, curve.duration)) <= 1e-12).all():
            values = curve.values[keys]
            return quaternions.normalized(values) if curve.form.basis == "arc" else values
    parts = curve.times, curve.values, curve.mode, curve.details, curve.space, curve.form
    evaluated: Array = from_parts(*parts, curve.segments(keep=False))(times)
    return evaluated


def _has_plain_segments(curve: Curve) -> bool:
    form = curve.form
    if form.warps or form.spliced or form.decoder == "turn":
        return False
    return form.basis != "cubic" or not form.decoder or is_rotation(curve)


def _baked(curve: Curve, knots: Array) -> Curve:
    if is_rotation(curve):
        return bake(curve, subdivide(knots), _BAKED_WITHIN, "quaternion")
    size = float(np.ptp(curve.values, axis=0).max()) or 1.0
    return bake(curve, subdivide(knots), _BAKED_WITHIN * size)


def _sides(part: Curve) -> tuple[Array, Array, Array | None]:
    """The distinct times of what `cut` gave, and its (k, 2, ...) values and slopes at each."""
    times = np.unique(part.times)
    firsts = np.searchsorted(part.times, times)
    lasts = np.searchsorted(part.times, times, side="right") - 1
    if part.mode == STEP:
        firsts = (firsts - 1).clip(0)
    values, slopes = np.stack([part.values[firsts], part.values[lasts]], 1), part.details.slopes
    if slopes is not None:
        slopes = np.stack([slopes[firsts, 0], slopes[lasts, 1]], 1).reshape(values.shape)
    return times, values, slopes


def _from_sides(like: Curve, times: Array, values: Array, slopes: Array | None) -> Curve:
    """One key at each time, or two where the values on its two sides differ."""
    reached, left = values.reshape(len(times), 2, -1).swapaxes(0, 1)
    if like.space == "quaternion" and slopes is None:
        reached = reached * np.where(quaternions.dot(reached, left) < 0, -1, 1)
    jumps = np.abs(left - reached).max(axis=1) > 1e-9 * np.abs(values).max()
    kept = np.stack([jumps, np.ones_like(jumps)], axis=1)
    times = np.repeat(times, kept.sum(axis=1))
    if slopes is None:
        return _keyed(like, times, values[kept], "linear")
    sides = np.repeat(slopes, kept.sum(axis=1), axis=0)
    return _keyed(
        like, times, values[kept], "hermite", in_slopes=sides[:, 0], out_slopes=sides[:, 1]
    )


def _keyed(like: Curve, times: Array, values: Array, mode: str, **slopes: Any) -> Curve:
    if like.space in angles.ORDERS:
        return Curve.from_euler_degrees(times, values, mode, order=like.space, **slopes)
    return Curve(times, values, mode, space=like.space, **slopes)
