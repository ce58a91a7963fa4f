"""How a camera maps the world to pixels."""

import math
from typing import NamedTuple

import numpy as np

from engine.components.camera import Camera
from engine.ecs.records import Record
from engine.graphics.frame import Batch, View
from engine.motion.arrays import Array
from engine.rendering.batches import rough_bounds
from engine.rendering.framing import corners_of
from engine.view import SceneView


class Lens(NamedTuple):
    """A View before its depth range is known."""

    world: Array
    fov_degrees: float
    height: float | None = None
    near: float | None = None
    far: float | None = None

    def pixel_sizes(self, points: Array, rows: float) -> Array:
        """How long a pixel is in the world at (n, 3) points, in a picture so many pixels high."""
        if self.height is not None:
            return np.full(len(points), self.height / rows)
        depths = np.abs((self.world[:3, 3] - points) @ self.world[:3, 2])
        return np.asarray(depths * (2 * math.tan(math.radians(self.fov_degrees) / 2) / rows))

    def view(self, batches: list[Batch]) -> View:
        """With the near and far planes around these batches, unless they are given."""
        near, far = self.near, self.far
        if near is None or far is None:
            fitted_near, fitted_far = _depth_range(self.world, batches)
            near, far = fitted_near if near is None else near, fitted_far if far is None else far
        near = max(near, 1e-9)
        return View(self.world, self.fov_degrees, near, max(far, near * 1.001), self.height)


def lens_of(scene: SceneView, camera: Record, world: Array, aspect: float) -> Lens:
    fov, near, far, height = (
        scene.value(camera, name) for name in ("fov_degrees", "near", "far", "view_height")
    )
    # Curves can carry settings out of the range that the component would accept.
    height = None if height is None else max(height, 1e-9)
    fov = float(np.clip(fov, 0.01, 179.9))
    if camera.parts[Camera].fit == "smaller" and aspect < 1:
        fov = math.degrees(2 * math.atan(math.tan(math.radians(fov) / 2) / aspect))
        height = None if height is None else height / aspect
    return Lens(world, fov, height, near, far)


def _depth_range(camera: Array, batches: list[Batch]) -> tuple[float, float]:
    bounds = rough_bounds(batches)
    if bounds is None:
        return 0.1, 100.0
    depths = (camera[:3, 3] - corners_of(bounds)) @ camera[:3, 2]
    far = max(1.1 * float(depths.max()), 1e-6)
    return max(0.8 * float(depths.min()), far / 5000), far
