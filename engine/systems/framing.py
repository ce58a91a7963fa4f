"""The camera for a scene that has none: one that keeps the whole motion in view."""

import itertools
import math

import numpy as np

from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.systems.base import System
from engine.systems.batches import batches_of, rough_bounds

FOV_DEGREES = 35.0
_MARGIN = 1.1


def corners_of(bounds: Array) -> Array:
    return np.array(list(itertools.product(*bounds.T)))


def survey_motion(evaluation: System) -> Array | None:
    """Points that enclose what the scene shows over its duration. Leaves the scene as it was."""
    storage = evaluation.storage
    evaluation.catch_up()
    now = storage.time
    duration = float(storage.clocks.spans()[0].max(initial=0.0))
    # A crowd fills its space at any instant, and is costly to visit many times.
    count = int(np.clip(500_000 // max(storage.nodes.count, 1), 6, 97)) if duration > 0 else 0
    points = []
    try:
        for time in [*np.linspace(0, duration * (1 - 1e-9), count), now]:
            storage.time, storage.settled = float(time), 0
            evaluation.catch_up()
            if (bounds := rough_bounds(batches_of(storage))) is not None:
                points.append(corners_of(bounds))
    finally:
        storage.time, storage.settled = now, 0
        evaluation.catch_up()
    return np.concatenate(points) if points else None


def framing_matrix(points: Array, aspect: float) -> Array:
    """The world matrix of a camera that sees all the points: head on if they are nearly flat."""
    low, high = points.min(axis=0), points.max(axis=0)
    width, height, depth = high - low
    flat = depth <= 0.15 * max(width, height)
    backward = normalized(np.array([0.0, 0.0, 1.0] if flat else [0.35, 0.4, 1.0]))
    right = normalized(np.cross([0.0, 1.0, 0.0], backward))
    axes = np.column_stack([right, np.cross(backward, right), backward])
    seen = points @ axes

    # Push each side of the view pyramid in until it touches a point.
    slopes = math.tan(math.radians(FOV_DEGREES) / 2) / _MARGIN * np.array([aspect, 1.0])
    upper = (seen[:, :2] + seen[:, 2:] * slopes).max(axis=0)
    lower = (seen[:, :2] - seen[:, 2:] * slopes).min(axis=0)
    distance = ((upper - lower) / (2 * slopes)).max()
    clearance = 0.05 * (float(np.linalg.norm(high - low)) or 20.0)
    eye = [*((upper + lower) / 2), max(distance, seen[:, 2].max() + clearance)]
    world = np.eye(4)
    world[:3, :3], world[:3, 3] = axes, axes @ eye
    return world
