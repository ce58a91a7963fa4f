"""Describe the scene as a Frame, and hand it to a window or an offscreen target."""

import contextlib
from collections.abc import Iterator
from typing import Any

import esper
import numpy as np

from engine.components.lights import Light
from engine.graphics.frame import Batch, Frame, Lamp, Target, View
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.storage.records import Record
from engine.storage.store import Storage
from engine.systems import framing
from engine.systems.base import System
from engine.systems.batches import batches_of, rough_bounds
from engine.systems.hierarchy import Hierarchy


class Rendering(esper.Processor):
    """Runs after processors of esper's default priority, so that it shows what they did."""

    priority = -100

    def __init__(self, evaluation: System, target: Target) -> None:
        self._evaluation, self._storage, self._target = evaluation, evaluation.storage, target
        self._motion: Array | None = None

    def process(self, *args: Any, **kwargs: Any) -> None:
        storage = self._storage
        self._evaluation.catch_up()
        camera = storage.active_camera()
        if camera is None and self._motion is None:
            self._motion = framing.survey_motion(self._evaluation)
        batches = batches_of(storage)
        if camera is not None:
            view = _view_through(storage, storage.registry.records[camera], batches)
        else:
            view = self._framing_view(batches)
        lights = [storage.registry.records[entity] for entity in storage.registry.holders[Light]]
        lamps = [_lamp(storage, record) for record in lights] or _default_lamps(view)
        self._target.draw(Frame(view, batches, lamps, storage.background, storage.caption))

    def _framing_view(self, batches: list[Batch]) -> View:
        width, height = self._target.size
        points = np.zeros((1, 3)) if self._motion is None else self._motion
        world = framing.framing_matrix(points, max(width, 1) / max(height, 1))
        return View(world, framing.FOV_DEGREES, *_depth_range(world, batches))


@contextlib.contextmanager
def drawing(storage: Storage, target: Target) -> Iterator[None]:
    """Within the block, every tick of the scene ends by drawing to `target`."""
    with storage.world:
        evaluation = esper.get_processor(Hierarchy)
        assert isinstance(evaluation, System)
        esper.add_processor(Rendering(evaluation, target), Rendering.priority)
    try:
        yield
    finally:
        with storage.world:
            esper.remove_processor(Rendering)


def _world_matrix(storage: Storage, record: Record) -> Array:
    return storage.nodes["world"][..., storage.nodes.rows(record.handle)].astype(np.float64)


def _view_through(storage: Storage, camera: Record, batches: list[Batch]) -> View:
    world = _world_matrix(storage, camera)
    # A camera takes its place and direction from its parents, but not their scale.
    backward = normalized(world[:3, 2])
    right = normalized(np.cross(world[:3, 1], backward))
    axes = np.column_stack([right, np.cross(backward, right), backward])
    world[:3, :3] = axes if right.any() else np.eye(3)
    fov, near, far, height = (
        storage.value(camera, name) for name in ("fov_degrees", "near", "far", "view_height")
    )
    if near is None or far is None:
        fitted_near, fitted_far = _depth_range(world, batches)
        near, far = fitted_near if near is None else near, fitted_far if far is None else far
    # Curves can carry settings out of the range that the component would accept.
    near = max(near, 1e-9)
    height = None if height is None else max(height, 1e-9)
    return View(world, float(np.clip(fov, 0.01, 179.9)), near, max(far, near * 1.001), height)


def _depth_range(camera: Array, batches: list[Batch]) -> tuple[float, float]:
    bounds = rough_bounds(batches)
    if bounds is None:
        return 0.1, 100.0
    depths = (camera[:3, 3] - framing.corners_of(bounds)) @ camera[:3, 2]
    far = max(1.1 * float(depths.max()), 1e-6)
    return max(0.8 * float(depths.min()), far / 5000), far


def _lamp(storage: Storage, record: Record) -> Lamp:
    light, world = record.parts[Light], _world_matrix(storage, record)
    settings = {name: storage.value(record, name) for name in light._checks}
    direction = normalized(world[:3, :3] @ settings.pop("direction", (0.0, 0.0, -1.0)))
    return Lamp(light._kind, position=world[:3, 3], direction=direction, **settings)


def _default_lamps(view: View) -> list[Lamp]:
    """A key light over the viewer's left shoulder, a weaker fill from the right, and ambient."""
    white, turn = np.ones(3), view.world[:3, :3]
    key, fill = normalized(np.array([[0.45, -0.6, -0.66], [-0.7, 0.1, -0.5]])) @ turn.T
    return [
        Lamp("ambient", white, 0.25, np.zeros(3), key),
        Lamp("directional", white, 0.75, np.zeros(3), key),
        Lamp("directional", white, 0.18, np.zeros(3), fill),
    ]
