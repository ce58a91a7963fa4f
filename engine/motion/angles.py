"""Euler angles, in degrees."""

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError, unknown
from engine.motion import quaternions
from engine.motion.arrays import Array, finite_array

ORDERS = ("xyz", "xzy", "yxz", "yzx", "zxy", "zyx")
DEFAULT_ORDER = "zxy"


def unwrap_degrees(angles: ArrayLike) -> Array:
    """Return angles shifted by whole turns, so that neighbours differ by at most 180 degrees.

    For example, 350, 10 becomes 350, 370. Keys run along the first axis, and each column is
    corrected by itself.
    """
    degrees = finite_array(angles, "angles")
    if degrees.ndim == 0:
        raise EngineError("unwrap_degrees needs a list of angles, not one number")
    steps = np.diff(degrees, axis=0, prepend=degrees[:1])
    turns = np.sign(steps) * np.ceil((np.abs(steps) - 180) / 360)
    unwrapped: Array = degrees - 360 * np.cumsum(turns, axis=0)
    return unwrapped


def euler_order(order: object) -> str:
    """The order in which x, y and z angles apply about fixed axes, in lower case."""
    if str(order).lower() not in ORDERS:
        raise unknown("Euler order", order, ORDERS)
    return str(order).lower()


def from_euler_degrees(degrees: Array, order: str) -> Array:
    """Quaternions from (..., 3) angles about x, y and z, applied in `order` about fixed axes."""
    out = np.empty((*degrees.shape[:-1], 4), np.result_type(degrees, np.float32))
    write_quaternions(order, np.moveaxis(degrees, -1, 0), np.moveaxis(out, -1, 0))
    return out


def checked_rotations(degrees: object, what: str) -> Array:
    """Quaternions from a user's (..., 3) angles, in the default order."""
    array = finite_array(degrees, what)
    if array.shape[-1:] != (3,):
        raise EngineError(f"{what} must be angles about x, y and z, not of shape {array.shape}")
    return from_euler_degrees(array, DEFAULT_ORDER)


def write_quaternions(order: str, degrees: Array, out: Array) -> None:
    """The same, with components first."""
    i, j, k = axes = ["xyz".index(letter) for letter in order]
    parity = 1 if (j - i) % 3 == 1 else -1
    halves = degrees[axes] * (np.pi / 360)
    (ci, cj, ck), (si, sj, sk) = np.cos(halves), np.sin(halves)
    cc, cs, sc, ss = ci * cj, ci * sj, si * cj, si * sj
    out[i] = sc * ck - parity * cs * sk
    out[j] = cs * ck + parity * sc * sk
    out[k] = cc * sk - parity * ss * ck
    out[3] = cc * ck + parity * ss * sk


def to_euler_degrees(rotations: Array, order: str) -> Array:
    """Angles about x, y and z that give these quaternions. The middle one is within ±90."""
    i, j, k = ("xyz".index(letter) for letter in order)
    parity = 1 if (j - i) % 3 == 1 else -1
    q = np.moveaxis(quaternions.normalized(rotations), -1, 0)
    # Half sums and half differences of the outer angles stay exact right up to gimbal lock.
    a, b, c, d = q[3] - q[j], q[i] + parity * q[k], q[3] + q[j], parity * q[k] - q[i]
    total, difference = np.arctan2(b, a), np.arctan2(d, c)
    angles = np.empty((*rotations.shape[:-1], 3))
    angles[..., i] = total - difference
    angles[..., j] = 2 * np.arctan2(np.hypot(c, d), np.hypot(a, b)) - np.pi / 2
    angles[..., k] = parity * (total + difference)
    wrapped: Array = (np.degrees(angles) + 180) % 360 - 180
    return wrapped
