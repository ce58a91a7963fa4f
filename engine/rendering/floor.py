"""The floor under a scene, sized to suit it."""

import math
from dataclasses import replace

import numpy as np

from engine.components.environment import Floor
from engine.components.material import Material
from engine.errors import warn
from engine.geometry.axes import round_step
from engine.graphics.frame import WorldFloor
from engine.motion.arrays import Array
from engine.rendering.layout import lay_out
from engine.view import SceneView

_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def floor_under(outline: Array, eye: Array, background: Array, height: float = 0.0) -> WorldFloor:
    """A floor for the (n, 3) outermost points of a whole motion, seen by a camera's matrix.

    Only its reach depends on the camera, so the grid never changes as time passes.
    """
    low, high = outline.min(axis=0), outline.max(axis=0)
    width, tallness, depth = high - low
    # Things are about as large as they are tall, however far they travel.
    size = float(max(tallness, max(width, depth) / 30)) or 3.0
    center = (low + high) / 2
    center[1] = height
    radius = (
        1.5 * math.hypot(width, depth) + size + 1.5 * float(np.linalg.norm(eye[:3, 3] - center))
    )
    return WorldFloor(height, round_step(size / 4.5), _color_on(background), center[::2], radius)


def floor_of(view: SceneView, eye: Array, outline: Array) -> WorldFloor | None:
    """That of the scene's first Floor that is not hidden."""
    layout = lay_out(view, None)
    for record in sorted(view.holding(Floor), key=lambda record: record.entity):
        row = view.nodes.rows(record.handle)
        if layout.hides(row):
            continue
        world = layout.world[..., row].astype(np.float64)
        if math.hypot(world[0, 1], world[2, 1]) > 1e-4 * abs(world[1, 1]):
            warn(f"the Floor of {view.describe(record.entity)} stays level: it cannot be tilted")
        x, y, z = world[:3, 3]
        floor = floor_under(outline, eye, view.background, y)
        color, spacing = (view.setting(record, Floor, name) for name in ("color", "spacing"))
        if color is None and Material in record.parts:
            color = record.parts[Material].color
        return replace(
            floor,
            origin=(x, z),
            color=floor.color if color is None else color,
            spacing=floor.spacing if spacing is None else max(float(spacing), 1e-12),
        )
    return None


def _color_on(background: Array) -> Array:
    """Nearly the background's colour; but on a dark one, light enough to show a shadow."""
    darkness = max(1 - float(background[:3] @ _LUMINANCE) / 0.5, 0)
    return np.asarray(0.98 * background[:3] + 0.2 * darkness).clip(0, 1)
