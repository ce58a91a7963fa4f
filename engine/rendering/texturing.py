"""Where a material's texture lies on a shape."""

import dataclasses
import weakref

import numpy as np

from engine.components.material import ClassicMaterial, Material
from engine.components.shapes import Box, Cone, Cylinder, Shape, Sphere
from engine.ecs.records import Record
from engine.geometry.texture import UvTransform
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.view import SceneView

_wrapped: weakref.WeakKeyDictionary[Geometry, Geometry] = weakref.WeakKeyDictionary()


def uv_transform(view: SceneView, record: Record) -> Array:
    """(2, 3), to apply to (u, v, 1)."""
    offset, scale, angle = (
        view.value(record, f"texture_{part}") for part in ("offset", "scale", "rotation")
    )
    if not isinstance(record.parts[Material], ClassicMaterial):
        return UvTransform(offset, scale, angle).matrix()
    turn = UvTransform((0, 0), (1, 1), angle).matrix()[:, :2]
    center, linear = view.value(record, "texture_center"), scale[:, None] * turn
    return np.column_stack([linear, linear @ (offset + center) - center])


def with_uvs(geometry: Geometry, shape: Shape) -> Geometry:
    """The geometry itself, or if it has no texture coordinates a lasting copy that has."""
    if geometry.uvs is not None or not len(geometry.positions):
        return geometry
    if geometry not in _wrapped:
        solid = isinstance(shape, Box | Cone | Cylinder | Sphere)
        _wrapped[geometry] = _around(geometry, shape) if solid else _across(geometry)
    return _wrapped[geometry]


def _across(geometry: Geometry) -> Geometry:
    """Stretched over the two longest sides of the geometry's box."""
    sides = np.ptp(geometry.positions, axis=0)
    axes = [[2, 1], [0, 2], [0, 1]][2 - int(sides[::-1].argmin())]
    flat = geometry.positions[:, axes] * np.array([1, -1 if axes == [0, 2] else 1], np.float32)
    uvs = (flat - flat.min(axis=0)) / np.where(sides[axes] > 0, sides[axes], 1)
    return dataclasses.replace(geometry, uvs=uvs.astype(np.float32))


def _around(geometry: Geometry, shape: Shape) -> Geometry:
    """Once on each flat face, and once round the rest with the seam at the back."""
    assert geometry.normals is not None
    # Triangles stop sharing vertices, so that those on a seam can differ.
    corners, normals = geometry.positions[geometry.indices], geometry.normals[geometry.indices]
    x, y, z = corners.transpose(2, 0, 1)
    nx, ny, nz = normals.transpose(2, 0, 1)
    if isinstance(shape, Box):
        u, v = x * nz - z * nx, y
    else:
        middle = np.arctan2(x.mean(axis=1), z.mean(axis=1))[:, None] / np.pi
        from_middle = (np.arctan2(x, z) / np.pi - middle + 1) % 2 - 1
        u = middle + np.where(np.hypot(x, z) > 1e-6, from_middle, 0)
        v = np.arcsin(y.clip(-1, 1)) * 2 / np.pi if isinstance(shape, Sphere) else y
    level = (np.abs(ny) == 1).all(axis=1, keepdims=True)
    uvs = np.stack([np.where(level, x, u), np.where(level, -z * ny, v)], axis=-1) / 2 + 0.5
    return Geometry(
        "triangles",
        corners.reshape(-1, 3),
        np.arange(x.size, dtype=np.uint32).reshape(-1, 3),
        normals.reshape(-1, 3),
        uvs=uvs.reshape(-1, 2).astype(np.float32),
    )
