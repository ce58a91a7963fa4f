"""Arithmetic on (3, n) vectors and (4, n) quaternions, which is how the scene's tables hold them.

`quaternions.py` has the components last. Here each is one contiguous line, so nothing is copied.
"""

import numpy as np

from engine.motion.arrays import Array

TINY = 1e-30


def dot(a: Array, b: Array) -> Array:
    products: Array = np.einsum("i...,i...->...", a, b)
    return products


def cross(a: Array, b: Array) -> Array:
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )


def length(a: Array) -> Array:
    lengths: Array = np.sqrt(dot(a, a))
    return lengths


def unit(a: Array) -> Array:
    """A zero vector stays zero."""
    scaled: Array = a / (length(a) + TINY)
    return scaled


def quaternion(vector: Array, scalar: Array) -> Array:
    return np.concatenate([vector, scalar[None]])


def inverse(q: Array) -> Array:
    return quaternion(-q[:3], q[3])


def multiply(a: Array, b: Array) -> Array:
    """The rotation b followed by the rotation a."""
    vector = a[3] * b[:3] + b[3] * a[:3] + cross(a, b)
    return quaternion(vector, a[3] * b[3] - dot(a[:3], b[:3]))


def rotate(q: Array, vectors: Array) -> Array:
    twice = 2 * cross(q, vectors)
    rotated: Array = vectors + q[3] * twice + cross(q, twice)
    return rotated


def between(first: Array, second: Array, spare: Array) -> Array:
    """The least turn from one unit vector to another; about `spare` if they are opposite."""
    middle = first + second
    turn = quaternion(cross(first, middle), dot(middle, middle) / 2)
    if (opposed := turn[3] < 1e-12).any():
        turn[:3] = np.where(opposed, spare, turn[:3])
    # A bone of no length has no direction.
    turn[3] += 1e-15
    return unit(turn)
