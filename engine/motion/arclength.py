"""Refit a spline as cubic cells in arc length, so that a lookup is an index and one cubic."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.motion import segments
from engine.motion.arrays import Array
from engine.motion.forms import Form, evaluate
from engine.motion.quaternions import dot, normalized
from engine.motion.segments import Segments

Derivative = Callable[[Array, Array, int], Array]
"""(segment numbers (n,), fractions u (n, m), order) -> that derivative of position, (n, m, 3)."""

CELL_FORM = Form("cubic", 3)

# Five-point Gauss-Legendre quadrature on [0, 1].
_NEAR, _FAR = np.sqrt(5 + np.array([-2, 2]) * np.sqrt(10 / 7)) / 3
_NODES = (1 + np.array([-_FAR, -_NEAR, 0, _NEAR, _FAR])) / 2
_WEIGHTS = (np.array([322, 322, 512, 322, 322]) + 13 * 70**0.5 * np.array([-1, 1, 0, 1, -1])) / 1800

_STEPS = 6
_PROBES = np.linspace(0, 1, _STEPS + 1)
# Where a cell's velocity is read: its two ends, the nodes of the whole, and those of each step.
_READINGS = np.concatenate([[0, 1], _NODES, (_PROBES[:-1, None] + _NODES / _STEPS).ravel()])
# Turns the speeds there into the length of each step and, last, a coarse length of the whole.
_QUADRATURE = np.zeros((len(_READINGS), _STEPS + 1))
_QUADRATURE[2:7, -1] = _WEIGHTS
_QUADRATURE[7:, :-1] = np.kron(np.eye(_STEPS), _WEIGHTS[:, None]) / _STEPS

# A cell must do this well at its probes, which leaves room for the error between them.
_MARGIN = 0.5
_MOST_ROUNDS = 60
_MOST_SPLITS = 4_000_000
# Cells fitted at once: few enough to stay in the processor's cache.
_BATCH = 1024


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
    derivative: Derivative
    """Of the spline that was measured."""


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
        lengths, coefficients, errors, drift = _fit_in_batches(derivative, segment, u)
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
            return _in_order(derivative, *map(np.concatenate, zip(*finished, strict=True)))
        # A cubic's error falls with the fourth power of its width.
        pieces = np.clip(np.ceil(1.1 * excess[~good] ** 0.25), 2, 8).astype(np.intp)
        if pieces.sum() > _MOST_SPLITS + 16 * segment_count:
            break
        segment, u = split_cells(segment[~good], u[~good], pieces)
    raise EngineError(f"the spline cannot be measured to a tolerance of {tolerance:g}; raise it")


def _fit_in_batches(derivative: Derivative, segment: Array, u: Array) -> tuple[Array, ...]:
    if len(u) <= _BATCH:
        return _fit(derivative, segment, u)
    batches = [slice(first, first + _BATCH) for first in range(0, len(u), _BATCH)]
    fits = [_fit(derivative, segment[batch], u[batch]) for batch in batches]
    return tuple(map(np.concatenate, zip(*fits, strict=True)))


def _fit(derivative: Derivative, segment: Array, u: Array) -> tuple[Array, Array, Array, Array]:
    """Each cell's length and Hermite cubic, with the error of the cubic and of the length."""
    start, width = u[:, :1], u[:, 1:] - u[:, :1]
    points = derivative(segment, start + width * _PROBES, 0)
    velocity = derivative(segment, start + width * _READINGS, 1)
    speeds = np.sqrt(dot(velocity, velocity))[..., 0] * width
    measured = speeds @ _QUADRATURE
    distances = measured[:, :-1].cumsum(axis=1)
    lengths = distances[:, -1:]
    drift = np.abs(lengths - measured[:, -1:])
    # Where it almost stops, a short reversal can hide between the nodes of both quadratures.
    slow = speeds.min(axis=1, keepdims=True) < 0.05 * lengths
    drift = np.maximum(drift, 1e-3 * lengths * slow)

    velocity = velocity[:, :2]
    # Where the spline stops, as at a repeated point, its direction is that of the nearest chord.
    stopped = speeds[:, :2, None] <= 1e-9 * lengths[..., None]
    if stopped.any():
        inside = derivative(segment, u + width * [1e-4, -1e-4], 1)
        velocity = np.where(stopped, inside, velocity)
    tangents = normalized(velocity) * lengths[..., None]
    coefficients = segments.hermite_coefficients(
        points[:, 0], points[:, -1], tangents[:, 0], tangents[:, 1]
    )

    fitted = np.empty((3, len(u), len(_PROBES) - 2))
    along = distances[:, :-1] / np.maximum(lengths, 1e-300)
    evaluate(CELL_FORM, coefficients.T[..., None], along, fitted)
    misses = np.moveaxis(fitted, 0, -1) - points[:, 1:-1]
    errors = np.sqrt(dot(misses, misses).max(axis=(1, 2)))
    return lengths[:, 0], coefficients, errors, drift[:, 0]


def split_cells(segment: Array, u: Array, pieces: Array) -> tuple[Array, Array]:
    cell = np.repeat(np.arange(len(pieces)), pieces)
    piece = np.arange(len(cell)) - (np.cumsum(pieces) - pieces)[cell]
    fractions = (piece[:, None] + [0, 1]) / pieces[cell, None]
    return segment[cell], u[cell, :1] * (1 - fractions) + u[cell, 1:] * fractions


def _in_order(
    derivative: Derivative,
    segment: Array,
    u: Array,
    lengths: Array,
    coefficients: Array,
    errors: Array,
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
        cells, float(distances[-1]), float(errors.max()), segment[order], u[order], derivative
    )


def locate(table: ArcLengthTable, distances: Array) -> tuple[Array, Array]:
    """The segment and the fraction u of it at each distance along the spline."""
    edges = table.cells.starts[1:-1] * table.length
    cell = np.clip(np.searchsorted(edges, distances, side="right") - 1, 0, len(edges) - 2)
    segment, (start, end) = table.segment[cell], table.u[cell].T
    remaining, low, high = distances - edges[cell], start, end
    # Bisection, because Newton's method stalls where the spline stops.
    for _ in range(48):
        middle = (low + high) / 2
        ends = np.stack([start, middle], axis=1)
        reached = lengths_between(table.derivative, segment, ends)[:, 0]
        short = reached < remaining
        low, high = np.where(short, middle, low), np.where(short, high, middle)
    return segment, np.where(distances >= table.length, end, low)
