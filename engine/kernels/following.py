"""Keep near a target, or near a weighted mean of where it has been."""

import numpy as np

from engine.kernels.limbs import into
from engine.motion import columnwise, quaternions
from engine.motion.arrays import Array

SHORTEST_SMOOTHING = 1e-6


def sample_spacing(smoothing: Array) -> Array:
    """The seconds between samples of the past, or 0. Powers of two let followers share them."""
    spacing = 2 ** np.floor(np.log2(np.maximum(smoothing, SHORTEST_SMOOTHING) / 4))
    return np.where(smoothing < SHORTEST_SMOOTHING, 0, spacing)


def sample_weights(delays: Array, phase: float, count: int) -> Array:
    """(count, n) weights of samples, the latest first, which is `phase` old. Time is in samples.

    They average the straight lines between the samples under a triangle, whose peak is one of the
    n `delays` ago. So the mean is smooth in time, and trails a steady motion by just that delay.
    """

    def integral(x: Array) -> Array:
        # Of one sample's hat function, twice over.
        twice: Array = np.maximum(x, 0) + np.maximum(1 - abs(x), 0) ** 3 / 6
        return twice

    ages, width = np.arange(count)[:, None] + phase - 1, delays - 1
    weights: Array = integral(ages) - 2 * integral(ages - width) + integral(ages - 2 * width)
    return np.asarray(weights / width**2)


def unscaled(matrices: Array) -> Array:
    """(3, 4, n) matrices with axes of unit length."""
    return np.concatenate([columnwise.unit(matrices[:, :3]), matrices[:, 3:]], axis=1)


def follow(targets: Array, offsets: Array, oriented: Array, parents: Array) -> tuple[Array, Array]:
    """(3, n) local translations, NaN under a singular parent, and (4, oriented) local rotations.

    `targets` and `parents` are (3, 4, n) world matrices. `offsets` are along the world's axes,
    or the target's where `oriented`.
    """
    turns = np.empty((4, 0))
    if oriented.any():
        turns, offsets = _rotations(targets[..., oriented]), offsets.copy()
        offsets[:, oriented] = columnwise.rotate(turns, offsets[:, oriented])
        turns = columnwise.multiply(columnwise.inverse(_rotations(parents[..., oriented])), turns)
    return into(parents, targets[:, 3] + offsets), turns


def _rotations(matrices: Array) -> Array:
    """The rotations with the same y axis, and as nearly the same z axis as can be."""
    y = columnwise.unit(matrices[:, 1])
    x = columnwise.unit(columnwise.cross(y, matrices[:, 2]))
    return quaternions.from_matrix(np.array([x, y, columnwise.cross(x, y)]).T).T
