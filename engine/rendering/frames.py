"""Describe a scene as a Frame."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager

import numpy as np

from engine.components.camera import Camera
from engine.ecs.records import Record
from engine.graphics.frame import Batch, Frame, Target, View
from engine.motion.arrays import Array
from engine.rendering import framing
from engine.rendering.batches import batches_of, rough_bounds
from engine.rendering.floor import floor_of
from engine.rendering.layout import camera_matrix, lay_out
from engine.rendering.lighting import fog_of, lights_of, sky_of
from engine.systems.rendering import Rendering
from engine.view import SceneView


class FrameBuilder:
    """Describes the scene as it is now."""

    def __init__(self, scene: SceneView, camera: int | None = None) -> None:
        """`camera` is an entity to look through in place of the scene's own choice."""
        self._scene, self._camera = scene, camera
        self._motion: Array | None = None

    def outline(self) -> Array:
        """The outermost points of the whole motion, surveyed once there is something to see."""
        if self._motion is None:
            self._motion = framing.survey_motion(self._scene)
        return np.zeros((1, 3)) if self._motion is None else self._motion

    def frame(
        self, size: tuple[int, int], view: View | None = None, guides: Sequence[Batch] = ()
    ) -> Frame:
        """A `view` stands in for the scene's camera. `guides` are drawn but never framed."""
        scene = self._scene
        scene.evaluate()
        width, height = (max(side, 1) for side in size)
        camera = scene.camera if self._camera is None else scene.record(self._camera)
        eye = camera_matrix(scene, camera) if view is None else view.world
        if eye is None:
            eye = framing.framing_matrix(self.outline(), width / height)
        layout = lay_out(scene, eye)
        lights, scopes = lights_of(scene, layout, eye)
        batches = [*batches_of(scene, layout, scopes), *guides]
        if view is not None:
            view = View(eye, view.fov_degrees, *_depth_range(eye, batches), view.height)
        elif camera is None:
            view = View(eye, framing.FOV_DEGREES, *_depth_range(eye, batches))
        else:
            view = _view_through(scene, camera, eye, batches, width / height)
        return Frame(
            view,
            batches,
            lights,
            scene.background,
            scene.caption,
            sky=sky_of(scene, layout),
            fog=fog_of(scene, layout),
            size=(width, height),
            floor=floor_of(scene, layout, eye, self.outline),
        )


def drawing(scene: SceneView, target: Target) -> AbstractContextManager[None]:
    """Within the block, every tick of the scene ends by drawing to `target`."""
    return scene.watched_by(Rendering(FrameBuilder(scene).frame, target))


def _view_through(
    scene: SceneView, camera: Record, world: Array, batches: list[Batch], aspect: float
) -> View:
    fov, near, far, height = (
        scene.value(camera, name) for name in ("fov_degrees", "near", "far", "view_height")
    )
    if near is None or far is None:
        fitted_near, fitted_far = _depth_range(world, batches)
        near, far = fitted_near if near is None else near, fitted_far if far is None else far
    # Curves can carry settings out of the range that the component would accept.
    near = max(near, 1e-9)
    height = None if height is None else max(height, 1e-9)
    fov = float(np.clip(fov, 0.01, 179.9))
    if camera.parts[Camera].fit == "smaller" and aspect < 1:
        fov = math.degrees(2 * math.atan(math.tan(math.radians(fov) / 2) / aspect))
        height = None if height is None else height / aspect
    return View(world, fov, near, max(far, near * 1.001), height)


def _depth_range(camera: Array, batches: list[Batch]) -> tuple[float, float]:
    bounds = rough_bounds(batches)
    if bounds is None:
        return 0.1, 100.0
    depths = (camera[:3, 3] - framing.corners_of(bounds)) @ camera[:3, 2]
    far = max(1.1 * float(depths.max()), 1e-6)
    return max(0.8 * float(depths.min()), far / 5000), far
