"""The ground grid and motion trails, as batches that belong to no entity."""

import math

import numpy as np

from engine.geometry.axes import round_step
from engine.geometry.vertices import Geometry, Mode
from engine.graphics.frame import Batch
from engine.motion.arrays import Array
from engine.rendering.plain import plain_batch

_TRAIL = (1.0, 0.45, 0.1)
_SAMPLES_A_DOT = 3


def grid(points: Array, background: Array) -> list[Batch]:
    """Level lines at round coordinates, just under the points."""
    low, high = points.min(axis=0), points.max(axis=0)
    reach = 0.75 * float((high - low).max()) or 1.0
    step = round_step(reach / 10)
    count = math.ceil(reach / step)
    middle = np.round((low + high) / 2 / step) * step
    middle[1] = low[1] - reach / 1000
    ends = np.zeros((2, 2 * count + 1, 2, 3))
    ends[0, :, :, 0] = ends[1, :, :, 2] = np.arange(-count, count + 1)[:, None]
    ends[0, :, :, 2] = ends[1, :, :, 0] = (-count, count)
    positions = ends.reshape(-1, 3) * step + middle
    color = tuple(background[:3] + (0.2 if background[:3].mean() < 0.5 else -0.15))
    return [strokes("lines", positions, np.arange(len(positions)).reshape(-1, 2), color, 1)]


def trail(positions: Array) -> list[Batch]:
    """A line through positions at equal times, with dots that crowd where the motion is slow."""
    positions = positions[np.isfinite(positions).all(axis=1)]
    if not len(positions) or not np.ptp(positions, axis=0).any():
        return []
    numbers, dots = np.arange(len(positions)), positions[::_SAMPLES_A_DOT]
    return [
        strokes("lines", positions, np.column_stack([numbers[:-1], numbers[1:]]), _TRAIL, 1.5),
        strokes("points", dots, np.arange(len(dots))[:, None], _TRAIL, 7),
    ]


def strokes(
    mode: Mode, positions: Array, indices: Array, color: tuple[float, ...], pixels: float
) -> Batch:
    geometry = Geometry(mode, positions.astype(np.float32), indices.astype(np.uint32))
    return plain_batch(geometry, (*color, 1), pixels)
