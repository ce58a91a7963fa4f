"""List the clips that state machines play. `segments` are records of a Graph's `segment` type."""

from typing import NamedTuple

import numpy as np

from engine.kernels.travel import ACTIVE_CLIP
from engine.motion.arrays import Array


class ActiveClips(NamedTuple):
    """The m clips that some segments play. Each segment's lie together, from its `start`."""

    owners: Array
    slots: Array
    clips: Array
    motion: Array
    """Of the type `travel.ACTIVE_CLIP`."""
    starts: Array


def slopes_of(segments: Array) -> Array:
    """(n, slots): how fast weights change. The present state's rises to 1 as the fade ends."""
    left, weights = segments["fade_end"] - segments["begin"], segments["weight"]
    rates = np.divide(1, left, out=np.zeros(len(left)), where=left > 0)
    goals = np.arange(weights.shape[1]) == segments["current"][:, None]
    return np.asarray((goals - weights) * rates[:, None])


def active_clips(segments: Array, clips: Array, loops: Array, mirrored: Array) -> ActiveClips:
    """`clips` is (states, members). The flags say which states loop, and which ping-pong."""
    slopes, weights, shares = slopes_of(segments), segments["weight"], segments["shares"]
    showing = (weights > 0) | (slopes > 0)
    owners, slots, members = (showing[..., None] & (shares > 0)).nonzero()
    states, share = segments["state"][owners, slots], shares[owners, slots, members]
    motion, endless = np.empty(len(owners), ACTIVE_CLIP), loops[states]
    for name in ("phase", "rate"):
        motion[name] = segments[name][owners, slots]
    motion["first"], motion["last"] = np.where(endless, -np.inf, 0), np.where(endless, np.inf, 1)
    motion["weight"] = weights[owners, slots] * share
    motion["slope"], motion["mirrored"] = slopes[owners, slots] * share, mirrored[states]
    starts = owners.searchsorted(np.arange(len(segments)))
    return ActiveClips(owners, slots, clips[states, members], motion, starts)
