"""The camera for a scene that has none: one that keeps the whole motion in view."""

import itertools
import math

import numpy as np

from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.rendering.batches import batches_of, posed_vertices, rough_bounds, vertices_of
from engine.rendering.texts import text_bounds, texts_of
from engine.view import SceneView

FOV_DEGREES = 35.0
_MARGIN = 1.1
_MOST_POINTS_PER_BATCH = 20_000
_MOST_POSED_VERTICES = 20_000
_POINTS_AT_ONCE = 16_384
# One of each opposite pair. The outline that they find falls short by far less than the margin.
_DIRECTIONS = np.array(
    [d for d in itertools.product(range(-2, 3), repeat=3) if d > (0, 0, 0) and math.gcd(*d) == 1],
    np.float32,
)


def corners_of(bounds: Array) -> Array:
    return np.array(list(itertools.product(*bounds.T)))


def survey_motion(view: SceneView) -> Array | None:
    """The outermost points that the scene shows over its duration. Leaves the scene as it was."""
    duration = float(view.spans()[0].max(initial=0.0))
    # A crowd fills its space at any instant, and is costly to visit many times.
    cost = view.nodes.count + 100 * len(view.drawables.groups())
    count = int(np.clip(500_000 // max(cost, 1), 6, 97)) if duration > 0 else 0
    points = []
    outlines: dict[Geometry, Array] = {}
    with view.visiting() as visit:
        for time in [*np.linspace(0, duration * (1 - 1e-9), count), view.time]:
            visit(time)
            batches = [batch for batch in batches_of(view) if len(vertices_of(batch))]
            batches += text_bounds(texts_of(view))
            if batches:
                points.append(_outline(np.concatenate([_reach(b, outlines) for b in batches])))
    return np.concatenate(points) if points else None


def _reach(batch: Batch, outlines: dict[Geometry, Array]) -> Array:
    """The outermost vertices of each instance, or for a crowd the corners of its box."""
    if batch.is_deformed:
        if len(batch.world) * (len(batch.geometry.positions) + 1000) > _MOST_POSED_VERTICES:
            return _box_corners(batch)
        return np.concatenate(list(posed_vertices(batch)))
    if batch.fleeting or batch.positions is not None:
        local = _outline(vertices_of(batch))
    elif batch.geometry in outlines:
        local = outlines[batch.geometry]
    else:
        local = outlines[batch.geometry] = _outline(batch.geometry.positions)
    if len(local) * len(batch.world) > _MOST_POINTS_PER_BATCH:
        return _box_corners(batch)
    world = batch.world[:, :3].astype(np.float64)
    placed: Array = local @ world[..., :3].transpose(0, 2, 1) + world[:, None, :, 3]
    return placed.reshape(-1, 3)


def _box_corners(batch: Batch) -> Array:
    bounds = rough_bounds([batch])
    assert bounds is not None
    return corners_of(bounds)


def _outline(points: Array) -> Array:
    """The few of the points that lie farthest along some direction."""
    if len(points) > _POINTS_AT_ONCE:
        parts = np.array_split(points, len(points) // _POINTS_AT_ONCE + 1)
        points = np.concatenate([_outline(part) for part in parts])
    sides = np.ptp(points, axis=0)
    # Measured in a cube, so that long thin things get their share of directions.
    in_cube = (points - points[0]) / np.where(sides > 0, sides, 1)
    along = _DIRECTIONS @ in_cube.T.astype(np.float32)
    outermost: Array = points[np.union1d(along.argmin(axis=1), along.argmax(axis=1))]
    return outermost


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
