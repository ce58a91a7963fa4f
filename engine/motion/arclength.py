"""Refit a spline as cubic cells in arc length, so that a lookup is an index and one cubic."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.motion import segments
from engine.motion.arrays import Array
from engine.motion.quaternions import dot, normalized
from engine.motion.segments import Form, Segments

Derivative = Callable[[Array, Array, int], Array]
"""(segment numbers (n,), fractions u (n, m), order) -> that derivative of position, (n, m, 3)."""

CELL_FORM = Form("cubic", 3)

# Five-point Gauss-Legendre quadrature on [0, 1].
_NEAR, _FAR = np.sqrt(5 + np.array([-2, 2]) * np.sqrt(10 / 7)) / 3
_NODES = (1 + np.array([-_FAR, -_NEAR, 0, _NEAR, _FAR])) / 2
_WEIGHTS = (np.array([322, 322, 512, 322, 322]) + 13 * 70**0.5 * np.array([-1, 1, 0, 1, -1])) / 1800

_PROBES = np.linspace(0, 1, 7)
# A cell must do this well at its probes, which leaves room for the error between them.
_MARGIN = 0.5
_MOST_ROUNDS = 60


class ArcLengthTable(NamedTuple):
    """Cells in order of travel. Each lies within one segment, so corners fall on cell edges."""

    cells: Segments
    """Position against fraction of length, in CELL_FORM."""
    length: float
    error: float
    """The largest distance found between the cells and the spline."""
    segment: Array
    """Each cell's segment."""
    u: Array
    """(cells, 2): the fractions of that segment at which each cell starts and ends."""


def lengths_between(derivative: Derivative, segment: Array, u: Array) -> Array:
    """The (n, m - 1) arc lengths between neighbouring fractions in each row of `u`."""
    widths = np.diff(u)
    nodes = u[:, :-1, None] + widths[..., None] * _NODES
    velocity = derivative(segment, nodes.reshape(len(u), -1), 1)
    lengths: Array = np.sqrt(dot(velocity, velocity)).reshape(nodes.shape) @ _WEIGHTS * widths
    return lengths


def build_table(derivative: Derivative, segment_count: int, tolerance: float) -> ArcLengthTable:
    """Split cells until each is within `tolerance` times the length of the true curve."""
    segment, u = np.arange(segment_count), np.tile([0.0, 1.0], (segment_count, 1))
    finished: list[tuple[Array, ...]] = []
    finished_length = 0.0
    for _ in range(_MOST_ROUNDS):
        lengths, coefficients, errors, drift = _fit(derivative, segment, u)
        total = finished_length + lengths.sum()
        # Coordinates are rounded, so a spline far from the origin has a floor on its error.
        rounding = 1e-14 * np.abs(coefficients).max()
        if total <= rounding:
            raise EngineError("the spline has no length: all its points coincide")
        allowed = max(_MARGIN * tolerance * total, rounding)
        # Errors in length add up along the curve, so each cell gets only its share.
        share = allowed * np.maximum(lengths / total, 1e-3 / segment_count)
        excess = np.maximum(errors / allowed, drift / np.maximum(share, rounding))
        good = excess <= 1
        finished.append((segment[good], u[good], lengths[good], coefficients[good], errors[good]))
        finished_length += lengths[good].sum()
        if good.all():
            return _in_order(*map(np.concatenate, zip(*finished, strict=True)))
        # A cubic's error falls with the fourth power of its width.
        pieces = np.clip(np.ceil(1.1 * excess[~good] ** 0.25), 2, 8).astype(np.intp)
        segment, u = _split(segment[~good], u[~good], pieces)
    raise EngineError(f"the spline cannot be measured to a tolerance of {tolerance:g}")


def _fit(derivative: Derivative, segment: Array, u: Array) -> tuple[Array, Array, Array, Array]:
    """Each cell's length and Hermite cubic, with the error of the cubic and of the length."""
    probes = u[:, :1] + np.diff(u) * _PROBES
    points = derivative(segment, probes, 0)
    distances = np.cumsum(lengths_between(derivative, segment, probes), axis=1)
    lengths = distances[:, -1:]
    drift = np.abs(lengths - lengths_between(derivative, segment, u))

    velocity = derivative(segment, u, 1)
    # Where the spline stops, as at a repeated point, its direction is that of the nearest chord.
    stopped = np.sqrt(dot(velocity, velocity)) * np.diff(u)[..., None] <= 1e-9 * lengths[..., None]
    if stopped.any():
        inside = derivative(segment, u + np.diff(u) * [1e-4, -1e-4], 1)
        velocity = np.where(stopped, inside, velocity)
    tangents = normalized(velocity) * lengths[..., None]
    coefficients = segments.hermite_coefficients(
        points[:, 0], points[:, -1], tangents[:, 0], tangents[:, 1]
    )

    fitted = np.empty((3, len(u), len(_PROBES) - 2))
    along = distances[:, :-1] / np.maximum(lengths, 1e-300)
    segments.evaluate(CELL_FORM, coefficients.T[..., None], along, fitted)
    misses = np.moveaxis(fitted, 0, -1) - points[:, 1:-1]
    errors = np.sqrt(dot(misses, misses).max(axis=(1, 2)))
    return lengths[:, 0], coefficients, errors, drift[:, 0]


def _split(segment: Array, u: Array, pieces: Array) -> tuple[Array, Array]:
    cell = np.repeat(np.arange(len(pieces)), pieces)
    piece = np.arange(len(cell)) - (np.cumsum(pieces) - pieces)[cell]
    fractions = (piece[:, None] + [0, 1]) / pieces[cell, None]
    return segment[cell], u[cell, :1] * (1 - fractions) + u[cell, 1:] * fractions


def _in_order(
    segment: Array, u: Array, lengths: Array, coefficients: Array, errors: Array
) -> ArcLengthTable:
    order = np.lexsort((u[:, 0], segment))
    # Segments between repeated points have only the length of their rounding errors.
    order = order[lengths[order] > 1e-13 * lengths.sum()]
    distances = np.concatenate([[0.0], np.cumsum(lengths[order])])
    edges = distances / distances[-1]
    end = np.zeros((1, CELL_FORM.size))
    end[0, :3] = coefficients[order[-1]].reshape(4, 3).sum(axis=0)
    cells = segments.lay_out(
        edges,
        np.append(np.diff(edges), 0.0),
        np.concatenate([coefficients[order], end]),
        np.array([len(edges)]),
    )
    return ArcLengthTable(
        cells, float(distances[-1]), float(errors.max()), segment[order], u[order]
    )


def locate(table: ArcLengthTable, derivative: Derivative, distances: Array) -> tuple[Array, Array]:
    """The segment and the fraction u of it at each distance along the spline."""
    edges = table.cells.starts[1:-1] * table.length
    cell = np.clip(np.searchsorted(edges, distances, side="right") - 1, 0, len(edges) - 2)
    segment, (start, end) = table.segment[cell], table.u[cell].T
    remaining, low, high = distances - edges[cell], start, end
    # Bisection, because Newton's method stalls where the spline stops.
    for _ in range(48):
        middle = (low + high) / 2
        reached = lengths_between(derivative, segment, np.stack([start, middle], axis=1))[:, 0]
        short = reached < remaining
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return segment, np.where(distances >= table.length, end, low)
