"""Arithmetic on one vector or quaternion at a time, held in a tuple of float64."""

from typing import Any

import numpy as np

from engine.kernels.compiled.jit import inline, part


@inline
def vector_at(lines: Any, row: int, first: int = 0, step: int = 1) -> Any:
    x, y, z = lines[first, row], lines[first + step, row], lines[first + 2 * step, row]
    return np.float64(x), np.float64(y), np.float64(z)


@inline
def dot(a: Any, b: Any) -> Any:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def cross(a: Any, b: Any) -> Any:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def times(a: Any, factor: float) -> Any:
    return a[0] * factor, a[1] * factor, a[2] * factor


@inline
def scaled(a: Any, b: Any) -> Any:
    """Component by component."""
    return a[0] * b[0], a[1] * b[1], a[2] * b[2]


@inline
def plus(a: Any, b: Any, factor: float) -> Any:
    return a[0] + b[0] * factor, a[1] + b[1] * factor, a[2] + b[2] * factor


@part
def multiply(a: Any, b: Any) -> Any:
    """A quaternion is a vector and a scalar."""
    vector = plus(plus(cross(a[0], b[0]), b[0], a[1]), a[0], b[1])
    return vector, a[1] * b[1] - dot(a[0], b[0])


@part
def rotate(q: Any, a: Any) -> Any:
    twice = times(cross(q[0], a), 2.0)
    return plus(plus(a, twice, q[1]), cross(q[0], twice), 1.0)


@inline
def quaternion_at(lines: Any, row: int) -> Any:
    return vector_at(lines, row), np.float64(lines[3, row])


@inline
def write_quaternion(out: Any, row: int, q: Any) -> None:
    (out[0, row], out[1, row], out[2, row]), out[3, row] = q
