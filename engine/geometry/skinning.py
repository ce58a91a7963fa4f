"""Morphing, then linear blend skinning. shaders/deform.glsl does the same for drawing.

A palette is (j, 3, 4): for each joint, the matrix that carries the vertices bound to it.
"""

import dataclasses
import weakref
from typing import NamedTuple

import numpy as np

from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized


def deformed_positions(geometry: Geometry, weights: Array | None, palette: Array | None) -> Array:
    """(v, 3) float64, for the (t,) weights of the morph targets."""
    positions = geometry.positions.astype(np.float64)
    if weights is not None and geometry.morphs is not None:
        positions += _weighted(geometry.morphs.positions, weights)
    if palette is not None:
        blend = _blend(geometry, palette)
        positions = np.einsum("vij,vj->vi", blend[:, :, :3], positions) + blend[:, :, 3]
    return positions


def deformed(geometry: Geometry, weights: Array | None, palette: Array | None) -> Geometry:
    """The geometry fixed in one pose, with its normals, and its fronts still facing out."""
    normals, indices, morphs = geometry.normals, geometry.indices, geometry.morphs
    if normals is not None and weights is not None and morphs and morphs.normals is not None:
        normals = normals + _weighted(morphs.normals, weights)
    if palette is not None:
        linear = _blend(geometry, palette)[:, :, :3]
        # The inverse transpose but for a factor, and defined even where a joint flattens the skin.
        cofactors = np.cross(linear[:, [1, 2, 0]], linear[:, [2, 0, 1]])
        mirrored = np.einsum("vj,vj->v", cofactors[:, 0], linear[:, 0]) < 0
        if normals is not None:
            normals = np.einsum("vij,vj->vi", cofactors, normals)
            normals[mirrored] *= -1
        indices = np.where(mirrored[indices[:, -1:]], indices[:, ::-1], indices)
    return dataclasses.replace(
        geometry,
        positions=deformed_positions(geometry, weights, palette).astype(np.float32),
        normals=None if normals is None else normalized(normals).astype(np.float32),
        indices=indices,
        joints=None,
        weights=None,
        morphs=None,
        tangents=None,
    )


def _weighted(offsets: Array, weights: Array) -> Array:
    used = np.flatnonzero(weights)
    return np.tensordot(weights[used].astype(np.float64), offsets[used], 1)


def _blend(geometry: Geometry, palette: Array) -> Array:
    assert geometry.joints is not None
    assert geometry.weights is not None
    blend = np.zeros((len(geometry.positions), 3, 4))
    palette = np.ascontiguousarray(palette, np.float64)
    for joints, weights in zip(geometry.joints.T, geometry.weights.T, strict=True):
        if weights.any():
            # A joint of no weight need not exist.
            blend += palette.take(joints, axis=0, mode="clip") * weights[:, None, None]
    return blend


class _Bounds(NamedTuple):
    """A geometry in a few boxes, each a (2, 3) middle and half size."""

    whole: Array
    targets: Array
    """(2, t, 3), around the offsets of each morph target."""
    joints: Array
    """The joints that move any vertex."""
    joint_boxes: Array
    """(2, j, 3), around the vertices that each of those moves."""


_bounds: weakref.WeakKeyDictionary[Geometry, _Bounds] = weakref.WeakKeyDictionary()


def box_of(points: Array) -> Array:
    """The middle and half size of the box around (..., v, 3) points."""
    low, high = points.min(axis=-2), points.max(axis=-2)
    return np.array([high + low, high - low], np.float32) / 2


def joints_needed(geometry: Geometry) -> int:
    """How many joints a palette must have."""
    return int(_bounds_of(geometry).joints.max(initial=-1)) + 1 if len(geometry.positions) else 0


def boxes(geometry: Geometry, weights: Array | None, palettes: Array | None) -> Array:
    """The (2, n, 3) middles and half sizes of boxes that hold n poses, found without the vertices.

    A skinned vertex lies between the places where its joints would each put it alone.
    With neither (n, t) weights nor (n, j, 3, 4) palettes, n is 1.
    """
    bounds = _bounds_of(geometry)
    shift = growth = np.zeros((1, 3), np.float32)
    if weights is not None:
        shift, growth = weights @ bounds.targets[0], np.abs(weights) @ bounds.targets[1]
    if palettes is None or not len(bounds.joints):
        return np.array([bounds.whole[0] + shift, bounds.whole[1] + growth])
    # With the instances last, each product below runs along whole lines.
    matrices = palettes.transpose(1, 3, 2, 0)[bounds.joints]
    middles, halves = matrices[:, 3].copy(), np.zeros_like(matrices[:, 3])
    for axis in range(3):
        middles += matrices[:, axis] * (bounds.joint_boxes[0, :, axis, None, None] + shift[:, axis])
        size = bounds.joint_boxes[1, :, axis, None, None] + growth[:, axis]
        halves += np.abs(matrices[:, axis]) * size
    low, high = (middles - halves).min(axis=0).T, (middles + halves).max(axis=0).T
    return np.array([(high + low) / 2, (high - low) / 2])


def _bounds_of(geometry: Geometry) -> _Bounds:
    if geometry not in _bounds:
        morphs = geometry.morphs
        targets = np.zeros((2, 0, 3)) if morphs is None else box_of(morphs.positions)
        _bounds[geometry] = _Bounds(box_of(geometry.positions), targets, *_joint_boxes(geometry))
    return _bounds[geometry]


def _joint_boxes(geometry: Geometry) -> tuple[Array, Array]:
    if geometry.joints is None or geometry.weights is None or not geometry.weights.any():
        return np.zeros(0, np.intp), np.zeros((2, 0, 3))
    vertices, slots = np.nonzero(geometry.weights)
    owners = geometry.joints[vertices, slots]
    order = np.argsort(owners, kind="stable")
    joints, starts = np.unique(owners[order], return_index=True)
    points = geometry.positions[vertices[order]]
    low, high = np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)
    return joints, np.array([high + low, high - low], np.float32) / 2
