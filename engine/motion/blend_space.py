"""Share a weight of 1 among the samples that lie around a point, on a line or in a plane."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from engine.motion.arrays import Array

MOST_SAMPLES = 64
"""In a plane, where every three are tried as a triangle."""


class BlendSpace:
    """The weighted mean of the samples is the point itself, or the nearest that they surround."""

    def __init__(self, positions: ArrayLike) -> None:
        """`positions` are (k,) in ascending order, or (k, 2)."""
        self._positions = np.asarray(positions, np.float64)
        if self._positions.ndim == 2:
            self._triangles = _delaunay(self._positions)
            self._inverses = np.linalg.inv(_corners(self._positions, self._triangles))
            self._edges = _outline(self._positions, self._triangles)

    def weights(self, points: Array) -> Array:
        """(n, k), from (n,) or (n, 2) points."""
        positions, rows = self._positions, np.arange(len(points))
        if positions.ndim == 1:
            places = np.interp(points, positions, np.arange(len(positions)))
            return np.asarray((1 - np.abs(places[:, None] - np.arange(len(positions)))).clip(0))
        starts, ends = positions[self._edges.T]
        spans, offsets = ends - starts, points[:, None] - starts
        along = ((offsets * spans).sum(-1) / (spans**2).sum(-1).clip(1e-300)).clip(0, 1)
        nearest = np.linalg.norm(offsets - along[..., None] * spans, axis=-1).argmin(axis=1)
        weights = np.zeros((len(points), len(positions)))
        weights[rows, self._edges[nearest, 1]] = along[rows, nearest]
        weights[rows, self._edges[nearest, 0]] += 1 - along[rows, nearest]
        if len(self._triangles):
            homogeneous = np.column_stack([points, np.ones(len(points))])
            shares = np.einsum("nj,tjk->ntk", homogeneous, self._inverses)
            best = shares.min(axis=-1).argmax(axis=1)
            inside = np.flatnonzero(shares[rows, best].min(axis=1) >= -1e-12)
            weights[inside] = 0
            weights[inside[:, None], self._triangles[best[inside]]] = shares[inside, best[inside]]
        return np.where(weights > 1e-12, weights, 0)


def _corners(positions: Array, triangles: Array) -> Array:
    """(t, 3, 3): each corner's x, y and 1."""
    return np.asarray(np.column_stack([positions, np.ones(len(positions))])[triangles])


def _delaunay(positions: Array) -> Array:
    """The triangles whose circles hold no other point: the underside of the points on a bowl."""
    points = positions - positions.mean(axis=0)
    points = points / (np.abs(points).max() or 1)
    triangles = np.array(list(combinations(range(len(points)), 3)), np.intp).reshape(-1, 3)
    triangles = triangles[np.abs(np.linalg.det(_corners(points, triangles))) > 1e-9]
    # Uneven nudges choose one diagonal where four points lie on a circle, as a square's do.
    heights = (points**2).sum(axis=1) + 1e-7 * np.sqrt(np.arange(2, len(points) + 2) ** 3 % 67)
    planes = np.linalg.solve(_corners(points, triangles), heights[triangles, None])[..., 0]
    gaps = heights - planes @ np.column_stack([points, np.ones(len(points))]).T
    return np.asarray(triangles[gaps.min(axis=1) > -1e-12])


def _outline(positions: Array, triangles: Array) -> Array:
    """(e, 2) edges that only one triangle has. Points in a line are joined in their order."""
    if not len(triangles):
        order = np.lexsort(positions.T)
        return np.column_stack([order, np.append(order[1:], order[-1])])
    sides = triangles[:, [[0, 1], [1, 2], [0, 2]]].reshape(-1, 2)
    edges, counts = np.unique(sides, axis=0, return_counts=True)
    return np.asarray(edges[counts == 1])
