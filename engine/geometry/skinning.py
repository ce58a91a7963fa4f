"""Linear blend skinning."""

import dataclasses

import numpy as np

from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized


def skinned(geometry: Geometry, matrices: Array) -> Geometry:
    """The geometry with each vertex moved by the weighted sum of its joints' (j, 4, 4) matrices."""
    if geometry.joints is None or geometry.weights is None:
        return geometry
    blend = np.zeros((len(geometry.positions), 3, 4))
    for joints, weights in zip(geometry.joints.T, geometry.weights.T, strict=True):
        blend += matrices[joints, :3] * weights[:, None, None]
    linear = blend[:, :, :3]
    positions = np.einsum("vij,vj->vi", linear, geometry.positions) + blend[:, :, 3]
    # The inverse transpose but for a factor, and defined even where a joint flattens the skin.
    cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
    mirrored = np.einsum("vj,vj->v", cofactors[:, 0], linear[:, 0]) < 0
    normals, indices = geometry.normals, geometry.indices
    if normals is not None:
        normals = normalized(np.einsum("vij,vj->vi", cofactors, normals)).astype(np.float32)
        normals[mirrored] *= -1
    if mirrored.any():
        indices = np.where(mirrored[indices[:, :1]], indices[:, ::-1], indices)
    return dataclasses.replace(
        geometry, positions=positions.astype(np.float32), normals=normals, indices=indices
    )
