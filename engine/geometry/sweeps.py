"""A cross-section carried along a spine, by the rules of VRML97's Extrusion (clause 6.18)."""

import numpy as np

from engine.geometry.polygons import unit
from engine.motion.arrays import Array

# The sine of the smallest bend. Files round their numbers, so a slanted line is never straight.
_STRAIGHT = 1e-5


def is_closed(points: Array) -> bool:
    """Whether a polyline ends where it starts, to the precision of single floats."""
    gap = np.abs(points[0] - points[-1]).max()
    return len(points) > 2 and bool(gap <= 1e-7 * np.ptp(points, axis=0).max())


def sweep(spine: Array, section: Array, scales: Array, turns: Array) -> Array:
    """(n, m, 3) points from m (x, z) points, with a scale and a quaternion per spine point."""
    x, y, z, w = (turns / np.maximum(np.linalg.norm(turns, axis=1, keepdims=True), 1e-30)).T
    across = [1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)]
    ahead = [2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)]
    axes = np.array([across, ahead]).transpose(2, 0, 1) * scales[:, :, None]
    points: Array = spine[:, None] + section @ (axes @ spine_frames(spine))
    return points


def spine_frames(spine: Array) -> Array:
    """(n, 3, 3): the x, y and z axes, as rows, of the plane at each point. y is the tangent."""
    moves = np.append(True, np.diff(spine, axis=0).any(axis=1))
    points = spine[moves]
    if len(points) < 2:
        return np.broadcast_to(np.eye(3), (len(spine), 3, 3))
    steps = np.diff(points, axis=0)
    first, last = (steps[-1:], steps[:1]) if is_closed(points) else np.zeros((2, 1, 3))
    before, after = np.concatenate([first, steps]), np.concatenate([steps, last])
    bends = np.cross(unit(before), unit(after))
    bent = np.linalg.norm(bends, axis=1) > _STRAIGHT
    if not bent.any():
        return np.broadcast_to(_upright(unit(steps[:1])[0]), (len(spine), 3, 3))

    y = before + after
    y = unit(np.where(y.any(axis=1, keepdims=True), y, before))
    z = unit(bends[bent])
    z[1:] *= np.cumprod(np.where((z[1:] * z[:-1]).sum(axis=1) < 0, -1, 1))[:, None]
    z = z[np.maximum(np.cumsum(bent) - 1, 0)]
    if is_closed(points) and not bent[0]:
        z[-1] = z[0] if z[0] @ z[-1] >= 0 else -z[0]
    x = unit(np.cross(y, z))
    frames: Array = np.stack([x, y, np.cross(x, y)], axis=1)[np.cumsum(moves) - 1]
    return frames


def _upright(direction: Array) -> Array:
    """The axes after the shortest turn that takes +Y to `direction`."""
    x, y, z = direction
    if y < -1 + 1e-12:
        return np.diag([-1.0, -1.0, 1.0])
    k = 1 / (1 + y)
    return np.array([(1 - k * x * x, -x, -k * x * z), (x, y, z), (-k * x * z, -z, 1 - k * z * z)])
