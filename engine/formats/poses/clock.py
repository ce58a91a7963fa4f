"""Keep a log's rows at their stamps when it is trimmed, or shown beside another."""

import dataclasses

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import each_curve
from engine.errors import warn
from engine.motion import angles, quaternions
from engine.motion.curve import Curve, is_rotation, with_keys
from engine.motion.cutting import cut

_SAME_TIME = 1e-7


def cut_rows(curve: Curve, start: float, end: float) -> Curve:
    """As `cut`, but through the log's own rows, and a new one where an end falls between two.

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


def on_one_clock(first: Asset, second: Asset) -> tuple[Asset, Asset]:
    """Two logs whose time 0 is the earlier's first stamp, and which last until both are over."""
    if first.first_stamp is None or second.first_stamp is None:
        return first, second
    origin = min(first.first_stamp, second.first_stamp)
    delays = float(first.first_stamp - origin), float(second.first_stamp - origin)
    ends = delays[0] + first.clips[0].duration, delays[1] + second.clips[0].duration
    if max(delays) > min(ends):
        warn(
            f"{first.name} and {second.name} start {max(delays):g} s apart and never overlap, so "
            "they are taken to have different clocks, and both start at 0"
        )
        return first, second

    def delayed(log: Asset, delay: float) -> Asset:
        # The keys move, and not the Playback's start, so that the two also loop together.
        clip = each_curve(
            log.clips[0], lambda c: with_keys(c, c.times + delay, c.values), duration=max(ends)
        )
        return dataclasses.replace(log, clips=(clip, *log.clips[1:]), first_stamp=origin)

    return delayed(first, delays[0]), delayed(second, delays[1])
