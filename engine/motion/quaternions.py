"""Rotations as unit quaternions: x, y, z, w along the last axis, broadcast over the others."""

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array, frozen

IDENTITY = frozen(np.array([0.0, 0.0, 0.0, 1.0]))
_NEXT_AXES = np.array([1, 2, 0])


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis, which is kept."""
    products: Array = np.einsum("...i,...i->...", a, b)
    return products[..., None]


def cross(a: Array, b: Array) -> Array:
    """Cross products along the last axis. For a few vectors, `np.cross` is several times slower."""
    rolled: Array = a * b[..., _NEXT_AXES] - a[..., _NEXT_AXES] * b
    return rolled[..., _NEXT_AXES]


def normalized(vectors: Array) -> Array:
    """Unit vectors of any width; a zero vector stays zero."""
    lengths = np.sqrt(dot(vectors, vectors))
    unit: Array = vectors / np.where(lengths > 0, lengths, 1.0)
    return unit


def check_rotations(values: Array, what: str) -> None:
    """Raise unless `values` are quaternions that can be normalised."""
    if values.shape[-1:] != (4,):
        raise EngineError(
            f"{what} must be quaternions of 4 numbers (x, y, z, w), not of shape {values.shape}"
        )
    squares = np.einsum("...i,...i->...", values, values, dtype=np.float64)
    if not squares.all():
        place = "".join(f"[{i}]" for i in np.argwhere(squares == 0)[0])
        raise EngineError(f"{what}{place} is (0, 0, 0, 0), which is no rotation; use (0, 0, 0, 1)")


def consistent_signs(rotations: Array) -> Array:
    """(n, 1) factors of ±1 that put each of n quaternions on the same side as the one before."""
    flips = np.where(dot(rotations[1:], rotations[:-1]) < 0, -1.0, 1.0)
    return np.cumprod(np.concatenate([[[1.0]], flips]), axis=0)


def multiply(a: Array, b: Array) -> Array:
    """The rotation b followed by the rotation a."""
    ax, ay, az, aw = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bx, by, bz, bw = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    parts = [
        aw * bx + ax * bw + ay * bz - az * by,
        aw * by - ax * bz + ay * bw + az * bx,
        aw * bz + ax * by - ay * bx + az * bw,
        aw * bw - ax * bx - ay * by - az * bz,
    ]
    return np.stack(parts, axis=-1)


def inverse(q: Array) -> Array:
    conjugate: Array = q * np.array([-1, -1, -1, 1], dtype=q.dtype)
    return conjugate


def rotate(q: Array, vectors: Array) -> Array:
    twice = 2 * np.cross(q[..., :3], vectors)
    rotated: Array = vectors + q[..., 3:] * twice + np.cross(q[..., :3], twice)
    return rotated


def from_rotation_vector(vectors: Array) -> Array:
    """From axis times angle, in radians."""
    angle = np.sqrt(dot(vectors, vectors))
    return np.concatenate([vectors * 0.5 * np.sinc(angle / (2 * np.pi)), np.cos(angle / 2)], -1)


def to_rotation_vector(q: Array) -> Array:
    """Axis times angle, by the shorter way."""
    q = np.where(q[..., 3:] < 0, -q, q)
    sine = np.sqrt(dot(q[..., :3], q[..., :3]))
    vectors: Array = q[..., :3] * (2 * np.arctan2(sine, q[..., 3:]) / np.where(sine > 0, sine, 1))
    return vectors


def to_matrix(q: Array) -> Array:
    """(..., 3, 3) matrices for column vectors."""
    return np.swapaxes(rotate(q[..., None, :], np.eye(3)), -1, -2)


def from_matrix(m: Array) -> Array:
    """From (..., 3, 3) rotation matrices."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(m, (-2, -1), (0, 1))
    # Row i is the quaternion times four times its own component i; the largest is the most exact.
    scaled = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    scaled = np.moveaxis(scaled, (0, 1), (-2, -1))
    best = np.einsum("...ii->...i", scaled).argmax(axis=-1)
    return normalized(np.take_along_axis(scaled, best[..., None, None], axis=-2)[..., 0, :])


def nearest_rotation(m: Array) -> Array:
    """The rotation nearest to (..., 3, 3) matrices that may also scale, shear or mirror."""
    left, _, right = np.linalg.svd(m)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return from_matrix(left @ right)


def between(first: Array, second: Array) -> Array:
    """The smallest rotation that turns one direction into another. A zero vector gives none."""
    first, second = np.broadcast_arrays(normalized(first), normalized(second))
    turn = np.concatenate([cross(first, second), 1 + dot(first, second)], axis=-1)
    if (opposed := turn[..., 3] < 1e-12).any():
        sideways = np.eye(3)[np.abs(first[opposed]).argmin(axis=-1)]
        turn[opposed, :3] = cross(first[opposed], sideways)
    return normalized(turn)


def from_axes(x: Array, y: Array) -> Array:
    """The rotation that takes +X along `x`, and +Y as near to `y` as it then can."""
    swing = between(np.array([1.0, 0.0, 0.0]), x)
    _, along, across = np.moveaxis(rotate(inverse(swing), y), -1, 0)
    return multiply(swing, about(np.array([1.0, 0.0, 0.0]), np.arctan2(across, along)))


def about(axis: Array, radians: Array | float) -> Array:
    """Turns about a unit axis."""
    return from_rotation_vector(axis * np.asarray(radians)[..., None])


def twist(q: Array, axis: Array) -> Array:
    """How far rotations turn about a unit axis, in radians from -pi to pi, apart from any swing."""
    angles: Array = 2 * np.arctan2(dot(q[..., :3], axis)[..., 0], q[..., 3])
    return (angles + np.pi) % (2 * np.pi) - np.pi


def angle_between(a: Array, b: Array) -> Array:
    """In radians, by the shorter way."""
    angles: Array = np.linalg.norm(to_rotation_vector(multiply(inverse(a), b)), axis=-1)
    return angles


def mean(rotations: Array) -> Array:
    """The average along the first axis, whatever their signs (Markley and others, 2007)."""
    _, vectors = np.linalg.eigh(np.einsum("n...i,n...j->...ij", rotations, rotations))
    average: Array = vectors[..., -1]
    return average
