"""Keep two logs in step when they are shown together."""

import dataclasses

from engine.animation.asset import Asset
from engine.animation.clip import LogClock, each_curve
from engine.errors import warn
from engine.motion.curve import with_keys


def on_one_clock(first: Asset, number: int, second: Asset) -> tuple[Asset, Asset]:
    """Two logs whose time 0 is the earlier's first row, and which last until both are over.

    The first plays the clip of this `number`.
    """
    clips = first.clips[number], second.clips[0]
    one, other = (clip.log_clock or LogClock() for clip in clips)
    if one.first is None or other.first is None or one.counts_frames != other.counts_frames:
        return first, second
    origin = min(one.first, other.first)
    delays = float(one.first - origin), float(other.first - origin)
    ends = delays[0] + clips[0].duration, delays[1] + clips[1].duration
    if max(delays) > min(ends):
        warn(
            f"{first.name} and {second.name} start {max(delays):g} s apart and never overlap, so "
            "they are taken to have different clocks, and both start at 0"
        )
        return first, second

    def delayed(log: Asset, number: int, delay: float) -> Asset:
        # The keys move, and not the Playback's start, so that the two also loop together.
        every = list(log.clips)
        every[number] = each_curve(
            every[number],
            lambda curve: with_keys(curve, curve.times + delay, curve.values),
            duration=max(ends),
            log_clock=one._replace(first=origin),
        )
        return dataclasses.replace(log, clips=tuple(every))

    return delayed(first, number, delays[0]), delayed(second, 0, delays[1])
