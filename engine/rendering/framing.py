"""The camera for a scene that has none: one that keeps the whole motion in view."""

import itertools
import math

import numpy as np

from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.rendering.arrows import arrow_ends
from engine.rendering.batches import batches_of, posed_vertices, rough_bounds, vertices_of
from engine.rendering.layout import lay_out
from engine.rendering.texts import text_bounds, texts_of
from engine.view import SceneView

FOV_DEGREES = 35.0
OBLIQUE = np.array([0.35, 0.4, 1.0])
_MARGIN, _LABELLED_MARGIN = 1.1, 1.3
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


def is_flat(points: Array) -> bool:
    """Whether the points lie nearly in a plane that faces +Z."""
    width, height, depth = np.ptp(points, axis=0)
    return bool(depth <= 0.15 * max(width, height))


def survey_times(view: SceneView) -> list[float]:
    """Evenly spaced over the scene's duration."""
    duration = float(view.spans()[0].max(initial=0.0))
    # A crowd fills its space at any instant, and is costly to visit many times.
    cost = view.nodes.count + 100 * len(view.drawables.groups())
    count = int(np.clip(500_000 // max(cost, 1), 6, 97)) if duration > 0 else 1
    return list(np.linspace(0, duration * (1 - 1e-9), count))


def survey(view: SceneView, times: list[float], tops: Array | None = None) -> list[Array]:
    """The outermost points that show at each time. Leaves the scene as it was.

    With `tops`, which are handles, only those entities and their descendants count.
    """
    found = []
    outlines: dict[Geometry, Array] = {}
    with view.visiting() as visit:
        for time in times:
            visit(time)
            points = [arrow_ends(view).reshape(-1, 3)] if tops is None else [np.zeros((0, 3))]
            layout = None if tops is None else lay_out(view, None).only(view, tops)
            batches = batches_of(view, layout) + text_bounds(texts_of(view, layout))
            points += [_reach(each, outlines) for each in batches if len(vertices_of(each))]
            seen = np.concatenate(points)
            seen = seen[np.isfinite(seen).all(axis=1)]
            found.append(_outline(seen) if len(seen) else seen)
    return found


def _reach(batch: Batch, outlines: dict[Geometry, Array]) -> Array:
    """The outermost vertices of each instance, or for a crowd the corners of its box."""
    if batch.is_deformed:
        if len(batch.world) * (len(batch.geometry.positions) + 1000) > _MOST_POSED_VERTICES:
            return _box_corners(batch)
        return np.concatenate(list(posed_vertices(batch)))
    if batch.transient or batch.positions is not None:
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


def framing_matrix(
    points: Array, aspect: float, backward: Array | None = None, labelled: bool = False
) -> Array:
    """The world matrix of a camera that sees all the points, from the direction `backward`.

    By default that is head on if they are nearly flat. If they are `labelled`, it leaves room.
    """
    low, high = points.min(axis=0), points.max(axis=0)
    if backward is None:
        backward = np.array([0.0, 0.0, 1.0]) if is_flat(points) else OBLIQUE
    backward = normalized(backward)
    right = normalized(np.cross([0.0, 1.0, 0.0], backward))
    axes = np.column_stack([right, np.cross(backward, right), backward])
    seen = points @ axes

    # Push each side of the view pyramid in until it touches a point.
    margin = _LABELLED_MARGIN if labelled else _MARGIN
    slopes = math.tan(math.radians(FOV_DEGREES) / 2) / margin * np.array([aspect, 1.0])
    upper = (seen[:, :2] + seen[:, 2:] * slopes).max(axis=0)
    lower = (seen[:, :2] - seen[:, 2:] * slopes).min(axis=0)
    distance = ((upper - lower) / (2 * slopes)).max()
    clearance = 0.05 * (float(np.linalg.norm(high - low)) or 20.0)
    eye = [*((upper + lower) / 2), max(distance, seen[:, 2].max() + clearance)]
    world = np.eye(4)
    world[:3, :3], world[:3, 3] = axes, axes @ eye
    return world
