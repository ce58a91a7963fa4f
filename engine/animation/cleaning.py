"""Smooth, retime and reduce the channels of a clip. Each function gives new ones."""

from collections.abc import Iterable, Sequence

import numpy as np

from engine.animation.asset import Channel
from engine.motion.curve import Curve, is_rotation
from engine.motion.reduction import reduce_curve
from engine.motion.retiming import constant_speed, scaled


def with_curves(channels: Iterable[Channel], curves: Iterable[Curve]) -> list[Channel]:
    return [channel._replace(curve=curve) for channel, curve in zip(channels, curves, strict=True)]


def smoothed(channels: Sequence[Channel], window: float | None = None) -> list[Channel]:
    """Without the jitter that lies within `window` seconds; None is the curves' own default."""
    given = () if window is None else (window,)
    return with_curves(channels, (channel.curve.smoothed(*given) for channel in channels))


def stretched(channels: Sequence[Channel], factor: float) -> list[Channel]:
    """The same shapes, taking `factor` times as long."""
    return with_curves(channels, (scaled(channel.curve, factor) for channel in channels))


def first_travelling(channels: Iterable[Channel]) -> Channel | None:
    """The translation of the first node that changes its place."""
    travelling = (
        channel
        for channel in channels
        if channel.attribute == "translation" and np.ptp(channel.curve.values, axis=0).any()
    )
    return min(travelling, key=lambda channel: channel.node, default=None)


def at_constant_speed(
    channels: Sequence[Channel], leader: Channel, duration: float
) -> list[Channel]:
    """The `leader` travels its route evenly in `duration`, and sets the pace for the rest."""
    others = [channel for channel in channels if channel is not leader]
    curves = constant_speed(leader.curve, [channel.curve for channel in others], duration)
    return with_curves([leader, *others], curves)


def reduced(
    channels: Sequence[Channel], tolerance: tuple[float, float]
) -> tuple[list[Channel], list[float]]:
    """With fewer keys, within (metres, degrees); and the worst error of each channel."""
    results = [reduce_curve(each.curve, tolerance[is_rotation(each.curve)]) for each in channels]
    return with_curves(channels, (curve for curve, _ in results)), [error for _, error in results]
