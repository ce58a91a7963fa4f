"""The edits that change when a clip does things, and not what it does."""

from decimal import Decimal

import numpy as np

from engine.animation.clip import Channel, Clip, LogClock, all_channels, each_curve, with_channels
from engine.errors import EngineError
from engine.motion.arrays import finite, positive
from engine.motion.cutting import backwards, cut, cut_rows
from engine.motion.retiming import constant_speed, scaled

# A duration that was printed, or stored as float32, is a little off.
_ROUNDING = 1e-4


def trimmed(clip: Clip, start: float | None, end: float | None) -> Clip:
    first = 0.0 if start is None else finite(start, "the start of a trim")
    last = clip.duration if end is None else finite(end, "the end of a trim")
    limit = np.inf if clip.endless else clip.duration
    if limit < last <= limit * (1 + _ROUNDING):
        last = limit
    if not (0 <= first < last <= limit or first == last == limit == 0):
        hint = "" if clip.log_clock is None else "; times count from 0, not by stamps"
        raise EngineError(
            f"clip {clip.name!r} lasts {clip.duration:g} s, so it cannot be trimmed from "
            f"{first:g} to {last:g} s{hint}"
        )
    markers = [(time - first, name) for time, name in clip.markers if first <= time <= last]
    clock, cutter = clip.log_clock, cut if clip.log_clock is None else cut_rows
    if clock is not None and clock.first is not None and first:
        clock = clock._replace(first=clock.first + Decimal(repr(first)))
    changes = {"duration": last - first, "markers": markers, "log_clock": clock}
    return each_curve(clip, lambda curve: cutter(curve, first, last), **changes)


def _without_stamps(clip: Clip) -> Clip:
    """After a retiming, no pose is at the time when it was recorded."""
    if clip.log_clock is None:
        return clip
    return with_channels(clip, all_channels(clip), log_clock=LogClock())


def retimed(clip: Clip, duration: float) -> Clip:
    duration = positive(duration, "a clip's duration")
    if not clip.duration:
        raise EngineError(f"clip {clip.name!r} lasts no time, so it cannot be stretched")
    factor = duration / clip.duration
    markers = [(min(time * factor, duration), name) for time, name in clip.markers]
    clip = _without_stamps(clip)
    return each_curve(clip, lambda curve: scaled(curve, factor), duration=duration, markers=markers)


def reversed_in_time(clip: Clip) -> Clip:
    markers = [(clip.duration - time, name) for time, name in reversed(clip.markers)]
    clip = _without_stamps(clip)
    return each_curve(clip, lambda curve: backwards(curve, clip.duration), markers=markers)


def first_travelling(clip: Clip) -> Channel | None:
    """The translation of the first node that changes its place."""
    travelling = (
        channel
        for channel in clip.channels
        if channel.attribute == "translation" and np.ptp(channel.curve.values, axis=0).any()
    )
    return min(travelling, key=lambda channel: channel.node, default=None)


def at_constant_speed(clip: Clip, leader: Channel) -> Clip:
    """The `leader` travels its route evenly, and sets the pace for the rest."""
    others = [channel for channel in all_channels(clip) if channel is not leader]
    curves = constant_speed(leader.curve, [channel.curve for channel in others], clip.duration)
    pairs = zip([leader, *others], curves, strict=True)
    return with_channels(_without_stamps(clip), (c._replace(curve=curve) for c, curve in pairs))
