"""Poses from matrices, as KITTI and NeRF record them."""

from collections.abc import Mapping

import numpy as np

from engine.formats.poses.columns import MATRICES
from engine.formats.poses.repair import RepairLog
from engine.motion import quaternions
from engine.motion.arrays import Array

# Wide enough for a rotation that was printed with two decimals.
_ROUNDING = 0.03


def stacked(by_role: Mapping[str, Array]) -> Array:
    """(n, 4, 4) from the cells that are given, with the identity's for the rest."""
    matrices = np.tile(np.eye(4), (len(by_role["m00"]), 1, 1))
    for cell, role in enumerate(MATRICES["4x4"]):
        if role in by_role:
            matrices[:, cell // 4, cell % 4] = by_role[role]
    # OpenGL, Unity and ARKit write column by column, which puts the position in the last row.
    given = np.nan_to_num(matrices, posinf=0, neginf=0)
    by_columns = given[:, 3, :3].any() and not given[:, :3, 3].any()
    return matrices.swapaxes(1, 2) if by_columns else matrices


def are_poses(matrices: Array) -> Array:
    """Whether each only turns, scales and moves: it does not shear, mirror or project."""
    with np.errstate(all="ignore"):
        axes = _unit_axes(matrices)
        skew = np.abs(axes.swapaxes(1, 2) @ axes - np.eye(3)).max(axis=(1, 2))
        affine = np.abs(matrices[:, 3] - (0, 0, 0, 1)).max(axis=1) < 1e-3
        sound: Array = (skew < _ROUNDING) & affine & (np.linalg.det(axes) > 0)
    return sound


def rotations_of(matrices: Array, sound: Array, lines: Array, repairs: RepairLog) -> Array:
    """Quaternions of those that are `sound`, and NaN for the rest."""
    rotations = np.full((len(matrices), 4), np.nan)
    rotations[sound] = quaternions.from_matrix(_unit_axes(matrices[sound]))
    scaled = np.abs(np.linalg.norm(matrices[:, :3, :3], axis=1) - 1).max(axis=1) > _ROUNDING
    repairs.add("left out the scale of matrices", lines[sound & scaled])
    return rotations


def _unit_axes(matrices: Array) -> Array:
    axes: Array = matrices[:, :3, :3] / np.linalg.norm(matrices[:, :3, :3], axis=1, keepdims=True)
    return axes
