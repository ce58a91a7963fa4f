"""The nearest place on a spline's cells, found by descending a tree of bounding boxes."""

import numpy as np

from engine.motion.arrays import Array
from engine.motion.quaternions import dot
from engine.motion.segments import Segments

# A cubic lies within the hull of its Bezier points.
_TO_BEZIER = np.array([[3, 0, 0, 0], [3, 1, 0, 0], [3, 2, 1, 0], [3, 3, 3, 3]]) / 3
_SAMPLES = np.linspace(0, 1, 9)
# Bounds the memory used when nothing can be ruled out, as from the centre of a circle.
_MOST_PAIRS = 2**18


def nearest_fractions(cells: Segments, targets: Array) -> Array:
    """For (n, 3) targets, the fraction of length at which the cells come nearest to each."""
    cubics, edges = cells.coefficients[1:-2].reshape(-1, 4, 3), cells.starts[1:-1]
    levels = _box_levels(cubics)
    fractions = np.empty(len(targets))
    batch = max(8, _MOST_PAIRS // len(cubics))
    for first in range(0, len(targets), batch):
        some = targets[first : first + batch]
        target, cell = _candidates(levels, cubics[:, 0], some)
        relative = cubics[cell]
        relative[:, 0] -= some[target]
        pair, u, squares = _local_minima(relative)
        order = np.lexsort((squares, target[pair]))
        best = order[np.searchsorted(target[pair[order]], np.arange(len(some)))]
        cell, u = cell[pair[best]], u[best]
        fractions[first : first + batch] = edges[cell] * (1 - u) + edges[cell + 1] * u
    return np.clip(fractions, 0, 1)


def _box_levels(cubics: Array) -> list[tuple[Array, Array]]:
    """Low and high corners around runs of 1, 4, 16... cells, up to one box around them all."""
    hulls = _TO_BEZIER @ cubics
    starts = cubics[:, 0]
    levels = [(np.minimum(hulls.min(axis=1), starts), np.maximum(hulls.max(axis=1), starts))]
    while len(levels[-1][0]) > 1:
        low, high = levels[-1]
        runs = np.arange(0, len(low), 4)
        levels.append((np.minimum.reduceat(low, runs), np.maximum.reduceat(high, runs)))
    return levels


def _candidates(
    levels: list[tuple[Array, Array]], starts: Array, targets: Array
) -> tuple[Array, Array]:
    """Pairs of a target and a cell whose box is no farther than a known point of the spline."""
    target, box = np.arange(len(targets)), np.zeros(len(targets), np.intp)
    known = np.full(len(targets), np.inf)
    for depth in reversed(range(len(levels) - 1)):
        low, high = levels[depth]
        target, box = np.repeat(target, 4), (4 * box[:, None] + np.arange(4)).ravel()
        target, box = target[box < len(low)], box[box < len(low)]
        points = targets[target]
        to_start = starts[box * 4**depth] - points
        np.minimum.at(known, target, dot(to_start, to_start)[:, 0])
        to_box = np.clip(points, low[box], high[box]) - points
        near = dot(to_box, to_box)[:, 0] <= known[target] * (1 + 1e-14)
        target, box = target[near], box[near]
    return target, box


def _local_minima(cubics: Array) -> tuple[Array, Array, Array]:
    """Where each cubic may be nearest the origin: its number, u and the squared distance."""
    squares, slopes = _squares_and_slopes(cubics[:, None], _SAMPLES)
    cubic, step = np.nonzero((slopes[:, :-1] < 0) & (slopes[:, 1:] > 0))
    dipping, u, stride = cubics[cubic], _SAMPLES[step], _SAMPLES[1]
    for _ in range(44):
        stride /= 2
        u = u + stride * (_squares_and_slopes(dipping, u + stride)[1] <= 0)
    return (
        np.concatenate([cubic, np.arange(len(cubics))]),
        np.concatenate([u, _SAMPLES[squares.argmin(axis=1)]]),
        np.concatenate([_squares_and_slopes(dipping, u)[0], squares.min(axis=1)]),
    )


def _squares_and_slopes(cubics: Array, u: Array) -> tuple[Array, Array]:
    """The squared distance from the origin, and half its derivative."""
    a, b, c, d = (cubics[..., power, :] for power in range(4))
    u = u[..., None]
    points = a + u * (b + u * (c + u * d))
    return dot(points, points)[..., 0], dot(points, b + u * (2 * c + 3 * u * d))[..., 0]
