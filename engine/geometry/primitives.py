"""The built-in solids, each spanning -1 to 1 on every axis, and normals for any triangles.

Textures lie on them as VRML lays them: upright on each side, and round from the back.
"""

from dataclasses import replace
from functools import cache
from typing import Any, SupportsIndex

import numpy as np

from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array, frozen

# A multiple of four, so that round shapes have vertices at their extremes.
_SIDES = 48


class _Solid(Geometry):
    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        # Drawing knows a built-in solid by its identity, so a copy must be the original.
        for make in (unit_box, unit_sphere, unit_cylinder, unit_cone):
            if make() is self:
                return make, ()
        return super().__reduce_ex__(protocol)


def vertex_normals(positions: Array, indices: Array) -> Array:
    """(v, 3) float32 unit normals, weighted by area; zero where no face gives a direction."""
    corners = np.asarray(positions, dtype=np.float64)[indices]
    faces = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    owners = np.ravel(indices).astype(np.intp)
    sums = np.stack(
        [np.bincount(owners, np.repeat(axis, 3), len(positions)) for axis in faces.T], axis=1
    )
    lengths = np.linalg.norm(sums, axis=1, keepdims=True)
    normals: Array = sums / np.where(lengths > 0, lengths, 1)
    return normals.astype(np.float32)


@cache
def unit_sphere() -> Geometry:
    """The sphere of radius 1."""
    angles = np.linspace(0, np.pi, _SIDES // 2 + 1)
    outline = np.stack([np.sin(angles), -np.cos(angles)], axis=1)
    outline[-1, 0] = 0
    return _revolved(np.hstack([outline, outline]), angles / np.pi)


@cache
def unit_box() -> Geometry:
    """The cube of side 2."""
    positions, normals, uvs = [], [], []
    for axis in range(3):
        for sign in (1, -1):
            normal, right, up = np.roll(np.diag([sign, sign, 1]), axis, axis=1)
            for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1)):
                positions.append(normal + x * right + y * up)
                normals.append(normal)
                top = np.array([0, 0, -sign] if axis == 1 else [0, 1, 0])
                uvs.append((np.array([np.cross(top, normal), top]) @ positions[-1] + 1) / 2)
    indices = 4 * np.arange(6)[:, None, None] + np.array([(0, 1, 2), (0, 2, 3)])
    return _solid(np.array(positions), np.array(normals), indices.reshape(-1, 3), np.array(uvs))


@cache
def unit_cylinder() -> Geometry:
    """The closed cylinder of radius 1 and height 2 around the Y axis."""
    bottom = [(0, -1, 0, -1), (1, -1, 0, -1)]
    side = [(1, -1, 1, 0), (1, 1, 1, 0)]
    top = [(1, 1, 0, 1), (0, 1, 0, 1)]
    return _revolved(np.array(bottom + side + top))


@cache
def unit_cone() -> Geometry:
    """The closed cone with its base, of radius 1, at y = -1 and its tip at y = 1."""
    bottom = [(0, -1, 0, -1), (1, -1, 0, -1)]
    # Triangles that reach from base to tip would shade in visible wedges.
    side = [(radius, 1 - 2 * radius, 2 / 5**0.5, 1 / 5**0.5) for radius in (1, 0.5, 0.2, 0.05, 0)]
    return _revolved(np.array([*bottom, *side]))


@cache
def parts_of(solid: Geometry, bottom: bool, side: bool, top: bool) -> Geometry:
    """The unit cylinder or cone with only these parts."""
    assert solid.normals is not None
    part = np.trunc(solid.normals[solid.indices[:, 0], 1]).astype(int) + 1
    kept = np.array([bottom, side, top])[part]
    return solid if kept.all() else replace(solid, indices=frozen(solid.indices[kept]))


def _revolved(outline: Array, heights: Array | None = None) -> Geometry:
    """Rows of (radius, y, outward normal, upward normal), bottom first, turned around Y.

    `heights` places each row in a texture. Without it y does, and flat rows are caps.
    """
    # The column at the back stands twice, once for each edge of a texture.
    columns = _SIDES + 1
    angles = (np.arange(columns) + _SIDES // 2) % _SIDES * 2 * np.pi / _SIDES

    def turn(radius: Array, y: Array) -> Array:
        x, z = np.outer(radius, np.sin(angles)), np.outer(radius, np.cos(angles))
        return np.stack([x.ravel(), np.repeat(y, columns), z.ravel()], axis=1)

    positions = turn(outline[:, 0], outline[:, 1])
    normals = turn(outline[:, 2], outline[:, 3])
    x, y, z = positions.T
    around = np.tile(np.linspace(0, 1, columns), len(outline))
    if heights is None:
        caps = np.abs(normals[:, 1]) == 1
        uvs = np.where(caps, [(x + 1) / 2, (1 - y * z) / 2], [around, (y + 1) / 2]).T
    else:
        uvs = np.stack([around, np.repeat(heights, columns)], axis=1)
    lower = np.arange(len(positions)).reshape(-1, columns)[:-1, :-1]
    beside = lower + 1
    halves = [lower, beside, beside + columns, lower, beside + columns, lower + columns]
    indices = np.stack(halves, axis=-1).reshape(-1, 3)
    corners = positions[indices]
    # Poles and creases repeat a point, which leaves triangles with no area.
    collapsed = (corners == np.roll(corners, 1, axis=1)).all(axis=2).any(axis=1)
    return _solid(positions, normals, indices[~collapsed], uvs)


def _solid(positions: Array, normals: Array, indices: Array, uvs: Array) -> Geometry:
    return _Solid(
        "triangles",
        frozen(positions.astype(np.float32)),
        frozen(indices.astype(np.uint32)),
        frozen(normals.astype(np.float32)),
        uvs=frozen(np.ascontiguousarray(uvs, dtype=np.float32)),
    )
