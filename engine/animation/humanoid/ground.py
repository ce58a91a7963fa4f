"""Where the ground is under a capture."""

import numpy as np

from engine.animation.frames import Frames
from engine.animation.humanoid.body import Humanoid
from engine.animation.humanoid.roles import both_sides
from engine.motion.arrays import Array

_STILL = 0.25  # Leg lengths a second: a slower foot is resting.
_AIRBORNE = 0.3  # Leg lengths: feet that are always this high never land.
_UNEVEN = 0.1  # Leg lengths: how much a capture's floor may rise and fall.


def speeds(times: Array, points: Array) -> Array:
    """Of (frames, ..., 3) points, over about a fifteenth of a second, which hides most jitter."""
    if len(times) < 2:
        return np.zeros(points.shape[:-1])
    reach, frames = max(round(1 / 30 / np.median(np.diff(times))), 1), np.arange(len(times))
    before, after = (frames - reach).clip(0), (frames + reach).clip(None, len(times) - 1)
    distances = np.linalg.norm(points[after] - points[before], axis=-1)
    return np.asarray((distances.T / (times[after] - times[before])).T)


def clearances(body: Humanoid, frames: Frames, cyclic: bool) -> Array:
    """How far the lower foot is off the ground in each frame.

    A capture's floor is seldom at zero or quite level, so it is taken from where the feet rest.
    """
    heights = body.sole_heights(frames)
    lowest, feet = heights.min(axis=1), [body.roles[role] for role in both_sides("foot")]
    pace = speeds(frames.times, frames.world_positions[:, feet]) / body.leg
    resting = pace[np.arange(len(frames)), heights.argmin(axis=1)] < _STILL
    floor = np.quantile(lowest, 0.2)
    if resting.mean() < 0.1 and body.stance.grounded and floor > body.floor + _AIRBORNE * body.leg:
        floor = body.floor
    resting &= np.abs(lowest - floor) < _UNEVEN * body.leg
    if resting.any():
        period = (frames.times[-1] or None) if cyclic else None
        floor = np.interp(frames.times, frames.times[resting], lowest[resting], period=period)
    return np.asarray((lowest - floor).clip(0))
