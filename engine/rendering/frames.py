"""Describe the scene as a Frame, and hand it to a window or an offscreen target."""

import contextlib
import math
from collections.abc import Iterator, Sequence
from typing import Any

import esper
import numpy as np

from engine.components.camera import Camera
from engine.graphics.frame import Batch, Frame, Target, View
from engine.motion.arrays import Array
from engine.rendering import framing
from engine.rendering.batches import batches_of, rough_bounds
from engine.rendering.layout import camera_matrix, lay_out
from engine.rendering.lighting import fog_of, lights_of, sky_of
from engine.storage.records import Record
from engine.storage.store import Storage
from engine.systems.base import System
from engine.systems.hierarchy import Hierarchy
from engine.view import SceneView


class FrameBuilder:
    """Describes the scene as it is now."""

    def __init__(self, evaluation: System) -> None:
        self._evaluation, self._storage = evaluation, evaluation.storage
        self._motion: Array | None = None

    def outline(self) -> Array:
        """The outermost points of the whole motion, surveyed once there is something to see."""
        if self._motion is None:
            self._motion = framing.survey_motion(self._evaluation)
        return np.zeros((1, 3)) if self._motion is None else self._motion

    def frame(
        self, size: tuple[int, int], view: View | None = None, guides: Sequence[Batch] = ()
    ) -> Frame:
        """A `view` stands in for the scene's camera. `guides` are drawn but never framed."""
        storage = self._storage
        self._evaluation.catch_up()
        width, height = (max(side, 1) for side in size)
        camera = storage.active_camera()
        eye = camera_matrix(storage) if view is None else view.world
        if eye is None:
            eye = framing.framing_matrix(self.outline(), width / height)
        layout = lay_out(storage, eye)
        lights, scopes = lights_of(storage, layout, eye)
        batches = [*batches_of(storage, layout, scopes), *guides]
        if view is not None:
            view = View(eye, view.fov_degrees, *_depth_range(eye, batches), view.height)
        elif camera is None:
            view = View(eye, framing.FOV_DEGREES, *_depth_range(eye, batches))
        else:
            record = storage.registry.records[camera]
            view = _view_through(storage, record, eye, batches, width / height)
        return Frame(
            view,
            batches,
            lights,
            storage.background,
            storage.caption,
            sky=sky_of(storage, layout),
            fog=fog_of(storage, layout),
            size=(width, height),
        )


class Rendering(esper.Processor):
    """Runs after processors of esper's default priority, so that it shows what they did."""

    priority = -100

    def __init__(self, evaluation: System, target: Target) -> None:
        self._frames, self._target = FrameBuilder(evaluation), target

    def process(self, *args: Any, **kwargs: Any) -> None:
        self._target.draw(self._frames.frame(self._target.size))


@contextlib.contextmanager
def drawing(view: SceneView, target: Target) -> Iterator[None]:
    """Within the block, every tick of the scene ends by drawing to `target`."""
    storage = view.storage
    with storage.world:
        evaluation = esper.get_processor(Hierarchy)
        assert isinstance(evaluation, System)
        esper.add_processor(Rendering(evaluation, target), Rendering.priority)
    try:
        yield
    finally:
        with storage.world:
            esper.remove_processor(Rendering)


def _view_through(
    storage: Storage, camera: Record, world: Array, batches: list[Batch], aspect: float
) -> View:
    fov, near, far, height = (
        storage.value(camera, name) for name in ("fov_degrees", "near", "far", "view_height")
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
