"""Find the entity at a point of a picture, and the ray under the pointer."""

import numpy as np

from engine.graphics.frame import Batch, Frame, View
from engine.input.pointer import Ray, ray_through
from engine.motion.arrays import Array
from engine.rendering.batches import vertices_of
from engine.rendering.frames import FrameBuilder
from engine.rendering.texts import text_bounds
from engine.view import SceneView

_CORNERS_AT_ONCE = 1 << 19
_SLACK_PIXELS = 2.0
_SLACK_FACTOR = 1.001
_SIZE_WITH_NO_WINDOW = (1280, 720)


def pointer_ray(scene: SceneView) -> Ray | None:
    """Through the picture that a window shows, or else the one that the scene would give now."""
    pointer, size = scene.pointer, _SIZE_WITH_NO_WINDOW
    if pointer.place is None:
        return None
    view, size = pointer.picture or (FrameBuilder(scene).frame(size).view, size)
    return ray_through(view, size, pointer.place)


def pick(frame: Frame, x: float, y: float) -> int | None:
    """The nearest entity at a point, from 0 to 1 from the top left, however transparent it is."""
    width, height = frame.size
    view = frame.view
    # The picture's height in the world is span[0] * depth + span[1].
    span = np.array([view.spread, 0.0] if view.height is None else [0.0, view.height])
    # Shear the view so that the line of sight is the third axis, and that coordinate is depth.
    shear = np.diag([1.0, 1.0, -1.0, 0.0])[:3]
    shear[:2, 2:] = np.outer([(x - 0.5) * width / height, 0.5 - y], span * [1, -1])
    sight = shear @ np.linalg.inv(view.world)
    batches = [*frame.batches, *text_bounds(frame.texts)]
    hits = [hit for batch in batches for hit in _hits(batch, sight, view, span / height)]
    return min(hits)[1] if hits else None


def _hits(batch: Batch, sight: Array, view: View, pixel: Array) -> list[tuple[float, int]]:
    """(depth, entity) for the instances on the line of sight."""
    vertices, indices = vertices_of(batch).astype(np.float64), batch.geometry.indices
    if batch.entities is None or not len(indices):
        return []
    solid = batch.geometry.mode == "triangles"
    reach = pixel * (0.0 if solid else batch.style.pixels / 2 + _SLACK_PIXELS)
    matrices = sight @ batch.world
    middle = (matrices[..., :3] @ batch.boxes[0][..., None])[..., 0] + matrices[..., 3]
    half = (np.abs(matrices[..., :3]) @ batch.boxes[1][..., None])[..., 0] * _SLACK_FACTOR
    margin = (middle[:, 2:] + half[:, 2:]) * reach[0] + reach[1]
    near = np.flatnonzero((np.abs(middle[:, :2]) <= half[:, :2] + margin).all(axis=1))
    if batch.is_deformed:
        return [hit for each in near for hit in _hits(batch.baked(int(each)), sight, view, pixel)]
    hits = []
    step = max(1, _CORNERS_AT_ONCE // indices.size)
    for begin in range(0, len(near), step):
        some = near[begin : begin + step]
        seen = vertices @ matrices[some, :, :3].transpose(0, 2, 1) + matrices[some, None, :, 3]
        corners = seen[:, indices]
        if solid:
            depths, areas = _through_triangles(corners)
            if not batch.style.double_sided:
                mirrored = np.linalg.det(batch.world[some, :3, :3]) < 0
                depths[(areas < 0) != mirrored[:, None]] = np.inf
        else:
            depths = _beside_segments(corners[:, :, 0], corners[:, :, -1], reach)
        depths = np.where((depths >= view.near) & (depths <= view.far), depths, np.inf).min(axis=1)
        if np.isfinite(depths.min()):
            hits.append((float(depths.min()), int(batch.entities[some[depths.argmin()]])))
    return hits


def _through_triangles(corners: Array) -> tuple[Array, Array]:
    """Where the third axis meets each triangle, or infinity, and twice its signed area."""
    following, last = np.roll(corners, -1, axis=2), np.roll(corners, -2, axis=2)
    weights = following[..., 0] * last[..., 1] - following[..., 1] * last[..., 0]
    areas = weights.sum(axis=2)
    inside = (areas != 0) & (weights * areas[..., None] >= 0).all(axis=2)
    depths = (weights * corners[..., 2]).sum(axis=2) / np.where(inside, areas, 1)
    return np.where(inside, depths, np.inf), areas


def _beside_segments(starts: Array, ends: Array, reach: Array) -> Array:
    """The depth at which each segment passes within reach of the third axis, or infinity."""
    along = ends - starts
    squares = (along[..., :2] ** 2).sum(axis=2)
    fractions = -(starts * along)[..., :2].sum(axis=2) / np.where(squares > 0, squares, 1)
    x, y, depth = np.moveaxis(starts + fractions.clip(0, 1)[..., None] * along, 2, 0)
    return np.where(np.hypot(x, y) <= depth * reach[0] + reach[1], depth, np.inf)
