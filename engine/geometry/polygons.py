"""Triangles and normals for many polygons at once.

Polygons are given as their corners, one polygon after another, and the count of each.
"""

import math

import numpy as np

from engine.motion.arrays import Array

# Comparing every two faces at a point is quadratic, so busier points compare with their mean.
_BUSIEST = 48


def starts_of(counts: Array) -> Array:
    """Where each run begins, when runs of these lengths follow one another."""
    starts: Array = np.cumsum(counts) - counts
    return starts


def runs(counts: Array) -> tuple[Array, Array]:
    """For every item of such runs: the number of its run, and its place within it."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - starts_of(counts)[owners]


def unit(vectors: Array) -> Array:
    """(n, 3) vectors scaled to length 1. Zero vectors stay zero."""
    lengths = np.sqrt(_dots(vectors, vectors))
    scaled: Array = vectors / np.where(lengths > 0, lengths, 1)[:, None]
    return scaled


def face_normals(points: Array, triangles: Array, faces: Array, count: int) -> Array:
    """(count, 3) unit normals of faces, where `faces` says which one each triangle is part of."""
    first, second, third = (points.take(column, axis=0) for column in triangles.T)
    areas = np.cross(second - first, third - first)
    return unit(areas if len(faces) == count else _sums(faces, areas, count))


def triangulate(corners: Array, counts: Array) -> tuple[Array, Array]:
    """(t, 3) corner numbers, wound as their polygon is, and the polygon of each, in order.

    `corners` is (c, 3), and each polygon has three or more. Each gets a triangle at least.
    """
    starts = starts_of(counts)
    faces, step = runs(counts - 2)
    first = starts[faces]
    triangles = np.stack([first, first + step + 1, first + step + 2], axis=1)
    if len(faces) == len(counts):
        return triangles, faces

    # A fan covers its polygon exactly unless one of its triangles faces backwards.
    a, b, c = (corners.take(column, axis=0) for column in triangles.T)
    areas = np.cross(b - a, c - a)
    normals = _sums(faces, areas, len(counts))
    backwards = _dots(areas, normals[faces]) < -1e-9 * _dots(normals, normals)[faces]
    concave = np.bincount(faces[backwards], minlength=len(counts)) > 0

    quads = (concave & (counts == 4))[faces]
    triangles[quads] = first[quads, None] + (triangles[quads] - first[quads, None] + 1) % 4
    concave &= counts > 4
    if not concave.any():
        return triangles, faces

    planes = np.array([(1, 2), (2, 0), (0, 1)])[np.abs(normals).argmax(axis=1)]
    pieces, owners = [], []
    for face in np.flatnonzero(concave):
        outline = corners[starts[face] : starts[face] + counts[face], planes[face]]
        piece = fill([outline])
        concave[face] = len(piece) > 0
        faces_away = normals[face, 3 - planes[face].sum()] < 0
        pieces.append(starts[face] + (piece[:, ::-1] if faces_away else piece))
        owners.append(np.full(len(piece), face))
    kept = ~concave[faces]
    faces = np.concatenate([faces[kept], *owners])
    order = np.argsort(faces, kind="stable")
    return np.concatenate([triangles[kept], *pieces])[order], faces[order]


def fill(rings: list[Array]) -> Array:
    """Counter-clockwise triangles for a 2D outline and its holes, numbered through all rings."""
    from mapbox_earcut import triangulate_float64

    points = np.ascontiguousarray(np.concatenate(rings), dtype=np.float64)
    ends = np.cumsum([len(ring) for ring in rings]).astype(np.uint32)
    triangles: Array = triangulate_float64(points, ends).astype(np.intp).reshape(-1, 3)
    u, v = (points[triangles[:, side]] - points[triangles[:, 0]] for side in (1, 2))
    return triangles if u[:, 0] @ v[:, 1] >= u[:, 1] @ v[:, 0] else triangles[:, ::-1]


class Creases:
    """Gives each corner the mean normal of the faces at its point that lie within an angle."""

    def __init__(self, points: Array, faces: Array, angle: float) -> None:
        """`points` and `faces` number the point and the face of each corner."""
        self._points, self._faces = points, faces
        self._cosine = math.cos(min(angle, math.pi))
        order = np.argsort(points, kind="stable")
        valences = np.bincount(points)
        starts = starts_of(valences)
        self._busy = np.flatnonzero(valences[points] > _BUSIEST)
        self._groups = []
        for valence in np.flatnonzero(np.bincount(valences)[: _BUSIEST + 1]):
            if valence > 1:
                corners = order[starts[valences == valence] + np.arange(valence)[:, None]]
                self._groups.append((corners, faces[corners]))

    def normals(self, faces: Array) -> Array:
        """(c, 3) unit normals, from the unit normal of each face."""
        faces = faces.astype(np.float32)
        result = faces.take(self._faces, axis=0)
        axes = np.ascontiguousarray(faces.T)
        for corners, owners in self._groups:
            around = axes.take(owners, axis=1)
            near = np.einsum("aip,ajp->ijp", around, around) > self._cosine
            sums = np.einsum("ijp,ajp->aip", near.astype(np.float32), around)
            for axis in range(3):
                result[:, axis][corners] = sums[axis]
        if len(self._busy):
            points, own = self._points[self._busy], result[self._busy]
            means = unit(_sums(points, own, 0))[points]
            result[self._busy] = np.where((_dots(means, own) > self._cosine)[:, None], means, own)
        # The two sides of a sheet cancel out.
        cancelled = _dots(result, result) < 1e-8
        result[cancelled] = faces[self._faces[cancelled]]
        return unit(result)


def _dots(a: Array, b: Array) -> Array:
    dots: Array = np.einsum("ij,ij->i", a, b)
    return dots


def _sums(owners: Array, vectors: Array, count: int) -> Array:
    return np.stack([np.bincount(owners, axis, count) for axis in vectors.T], axis=1)
