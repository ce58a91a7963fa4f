"""The rotations that make things face their targets."""

import numpy as np

from engine.motion import frames, quaternions
from engine.motion.arrays import Array
from engine.motion.quaternions import cross, dot, normalized

# Places closer than this, relative to their size, differ only by float32 rounding.
_SAME_PLACE = 2e-7
# The quaternion of a diagonal matrix of signs, from (x, y, z, 1).
_HALF_TURNS = np.array([(1, -1, -1, 1), (-1, 1, -1, 1), (-1, -1, 1, 1), (1, 1, 1, 1)]) / 4


def aim(
    eyes: Array, targets: Array, ups: Array, parents: Array | None, turns: Array, scales: Array
) -> tuple[Array, Array]:
    """Which of n things can see their targets, and the (4, that many) local rotations that do.

    `eyes`, `targets` and `ups` are (3, n) in the world, and `scales` (3, n) local. `parents` are
    (3, 3, n) world matrices, if any has one. Each of (4, n) `turns` takes a forward axis to -z.
    """
    places = eyes.T.astype(np.float64)
    sights, ups = targets.T - places, ups.T
    visible = (dot(sights, sights) > _SAME_PLACE**2 * dot(places, places))[:, 0]
    if parents is not None:
        inward = _scaled_inverses(parents)
        sights, ups = (np.einsum("nij,nj->ni", inward, each) for each in (sights, ups))
        visible &= sights.any(axis=1)

    sights, turns = normalized(sights[visible]), turns.T[visible]
    if (mirrored := scales.T[visible] < 0).any():
        turns = quaternions.multiply(turns, _unmirroring(turns, mirrored))
    rotations = frames.facing(sights, frames.upright(sights, normalized(ups[visible]))[0])
    return visible, quaternions.multiply(rotations, turns).T


def limited(animated: Array, aimed: Array, limits: Array) -> Array:
    """(4, n) rotations from `animated` towards `aimed`, by at most so many radians, unless NaN."""
    turns = quaternions.multiply(aimed.T, quaternions.inverse(animated.T))
    vectors = quaternions.to_rotation_vector(turns)
    angles = np.fmin(np.sqrt(dot(vectors, vectors)), np.maximum(limits, 0)[:, None])
    turns = quaternions.from_rotation_vector(normalized(vectors) * angles)
    return quaternions.multiply(turns, animated.T).T


def _unmirroring(turns: Array, mirrored: Array) -> Array:
    """Half turns that undo negative scales on the forward and upward axes, leaving the side's."""
    signs = np.where(mirrored, -1.0, 1.0)
    side = np.abs(quaternions.to_matrix(turns)[:, 0]).argmax(axis=1)
    signs[np.arange(len(signs)), side] *= signs.prod(axis=1)
    return np.asarray(np.column_stack([signs, np.ones(len(signs))]) @ _HALF_TURNS.T)


def _scaled_inverses(matrices: Array) -> Array:
    """(n, 3, 3) inverses of (3, 3, n) matrices, but for a positive factor; zero if singular."""
    x, y, z = matrices.T.swapaxes(0, 1).astype(np.float64)
    adjugates = np.stack([cross(y, z), cross(z, x), cross(x, y)], axis=1)
    inverses: Array = adjugates * np.sign(dot(adjugates[:, 0], x))[..., None]
    return inverses
