"""The outline of one letter, as quadratic Bézier curves and as triangles."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from engine.geometry.polygons import fill, runs
from engine.motion.arrays import Array

# How far, in ems, the edges of the triangles may stray from the curves.
_FLATNESS = 0.001


@dataclass(frozen=True, eq=False)
class Glyph:
    """Measured in ems from the start of the baseline, and filled by the nonzero winding rule."""

    contours: tuple[Array, ...]
    """Closed chains of curves, each (n, 3, 2): a start, a control point and an end."""
    advance: float

    @cached_property
    def box(self) -> Array:
        """The left, bottom, right and top of all its points."""
        points = np.concatenate(self.contours or [np.zeros(2)]).reshape(-1, 2)
        return np.concatenate([points.min(axis=0), points.max(axis=0)])


def rectangle(width: float, height: float, radius: float = 0.0) -> Glyph:
    """With its bottom left at the origin, and corners rounded over this distance."""
    corners = np.array([(0, 0), (0, height), (width, height), (width, 0)], np.float64)
    headings = radius * np.array([(0, 1), (1, 0), (0, -1), (-1, 0)])
    before, after = corners - np.roll(headings, 1, axis=0), corners + headings
    following = np.roll(before, -1, axis=0)
    points = [before, corners, after, after, (after + following) / 2, following]
    return Glyph((np.stack(points, axis=1).reshape(-1, 3, 2),), width)


@lru_cache(maxsize=4096)
def triangles_of(glyph: Glyph, thickening: float = 0.0) -> tuple[Array, Array]:
    """(v, 2) points and (t, 3) counter-clockwise triangles. Edges move out by `thickening`."""
    rings = [ring for ring in map(_flattened, glyph.contours) if len(ring) > 2 and _area(ring)]
    rings.sort(key=lambda ring: -abs(_area(ring)))
    # Each shape is an outline and then its holes, which lie in it and run the other way.
    shapes: list[list[Array]] = []
    for ring in rings:
        around = [s for s in shapes if _area(s[0]) * _area(ring) < 0 and _encloses(s[0], ring)]
        if around:
            around[-1].append(ring)
        else:
            shapes.append([ring])
    points, triangles = np.zeros((0, 2)), np.zeros((0, 3), np.intp)
    for shape in shapes:
        outwards = thickening * np.sign(_area(shape[0]))
        moved = [ring + outwards * _mitres(ring) for ring in shape]
        triangles = np.concatenate([triangles, fill(moved) + len(points)])
        points = np.concatenate([points, *moved])
    return points, triangles


def _flattened(curves: Array) -> Array:
    start, control, end = curves[(curves[:, 0] != curves[:, 2]).any(axis=1)].transpose(1, 0, 2)
    bend = start - 2 * control + end
    # A chord over a fraction h of a curve strays from it by |bend| h² / 4.
    counts = np.ceil(np.sqrt(np.linalg.norm(bend, axis=1) / (4 * _FLATNESS))).astype(int).clip(1)
    curve, step = runs(counts)
    t = (step / counts[curve])[:, None]
    points: Array = start[curve] + t * (2 * (control - start)[curve] + t * bend[curve])
    return points


def _area(ring: Array) -> float:
    x, y = ring.T
    return float(x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def _encloses(ring: Array, other: Array) -> bool:
    x, y = (ring - other[0]).T
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    crosses = ((y > 0) != (next_y > 0)) & ((x * next_y > y * next_x) == (next_y > y))
    return bool(crosses.sum() % 2)


def _mitres(ring: Array) -> Array:
    """How each corner moves when the edges move one unit to their right."""
    edges = np.roll(ring, -1, axis=0) - ring
    after = edges[:, ::-1] * (1, -1) / np.linalg.norm(edges, axis=1, keepdims=True).clip(1e-12)
    before = np.roll(after, 1, axis=0)
    mitres: Array = (before + after) / (1 + (before * after).sum(axis=1, keepdims=True)).clip(0.5)
    return mitres
