"""Flat figures, and the parts of lines that dashes and drawing on leave."""

from functools import cache

import numpy as np

from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array

_CIRCLE_SIDES = 128
_MOST_DASHES = 100_000


def segments(ends: Array, colors: Array | None = None) -> Geometry:
    """Separate lines between (n, 2, 3) ends, with (n, 2, 4) colours."""
    indices = np.arange(2 * len(ends), dtype=np.uint32).reshape(-1, 2)
    colors = None if colors is None else colors.reshape(-1, 4).astype(np.float32, copy=False)
    return Geometry("lines", ends.reshape(-1, 3).astype(np.float32), indices, colors=colors)


@cache
def unit_segment() -> Geometry:
    """From the origin to (0, 1, 0)."""
    return segments(np.array([[(0, 0, 0), (0, 1, 0)]]))


@cache
def unit_circle(filled: bool) -> Geometry:
    angles = np.arange(_CIRCLE_SIDES) * (2 * np.pi / _CIRCLE_SIDES)
    return _convex(np.cos(angles), np.sin(angles), filled)


@cache
def unit_square(filled: bool) -> Geometry:
    return _convex(np.array([-1, 1, 1, -1]), np.array([-1, -1, 1, 1]), filled)


def _convex(x: Array, y: Array, filled: bool) -> Geometry:
    positions = np.column_stack([x, y, 0 * x]).astype(np.float32)
    numbers = np.arange(len(x), dtype=np.uint32)
    if not filled:
        return Geometry("lines", positions, np.column_stack([numbers, np.roll(numbers, -1)]))
    fan = np.column_stack([0 * numbers[2:], numbers[1:-1], numbers[2:]])
    return Geometry(
        "triangles", positions, fan, np.tile(np.array([0, 0, 1], np.float32), (len(x), 1))
    )


def cut(lines: Geometry, linear: Array, drawn: float, dashes: Array | None) -> Geometry:
    """The first `drawn` of the lines' length, in dashes and gaps of these two lengths.

    Lengths are measured after the (3, 3) map `linear`.
    """
    ends = lines.positions[lines.indices].astype(np.float64)
    lengths = np.linalg.norm((ends[:, 1] - ends[:, 0]) @ linear.T, axis=1)
    corners = np.append(0, np.cumsum(lengths))
    reach = drawn * corners[-1]
    if dashes is not None and reach > _MOST_DASHES * dashes.sum():
        dashes = None  # So many would blur into a line.
    cuts = [corners[corners < reach], [reach]]
    if dashes is not None:
        starts = np.arange(0, reach, dashes.sum())
        cuts += [starts, np.minimum(starts + dashes[0], reach)]
    distances = np.unique(np.concatenate(cuts))
    pieces = np.column_stack([distances[:-1], distances[1:]])
    if dashes is not None:
        pieces = pieces[pieces.mean(axis=1) % dashes.sum() < dashes[0]]
    edges = corners.searchsorted(pieces[:, 0], "right") - 1
    shares = ((pieces - corners[edges, None]) / lengths[edges, None])[..., None]

    def along(values: Array) -> Array:
        first, last = np.split(values[lines.indices[edges]], 2, axis=1)
        return np.asarray(first + (last - first) * shares)

    return segments(along(lines.positions), None if lines.colors is None else along(lines.colors))
