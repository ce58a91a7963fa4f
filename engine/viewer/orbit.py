"""A camera that turns about a point."""

import math
from dataclasses import replace

import numpy as np

from engine.graphics.frame import View
from engine.motion.arrays import Array

_STEEPEST = math.radians(89.5)


class Orbit:
    """Takes over from a view. Drags are measured in heights of the picture, right and down."""

    def __init__(self, view: View, points: Array, followed: Array | None = None) -> None:
        """It turns about the place straight ahead that is as deep as the middle of `points`.

        Given the present place of something `followed`, it goes on keeping up with that.
        """
        self.view, self._followed = view, followed
        depths = (view.world[:3, 3] - points) @ view.world[:3, 2]
        middle = (max(depths.min(), 0.0) + depths.max()) / 2
        self.distance = float(middle if middle > 0 else np.abs(depths).max() or 1.0)

    @property
    def pivot(self) -> Array:
        pivot: Array = self.view.world[:3, 3] - self.distance * self.view.world[:3, 2]
        return pivot

    def keep_up(self, followed: Array) -> None:
        if self._followed is not None:
            self._place(self.pivot + followed - self._followed, self.view.world[:3, :3])
            self._followed = followed

    def turn(self, right: float, down: float) -> None:
        across, _, backward = self.view.world[:3, :3].T
        steep = abs(backward[1]) > 0.999
        yaw = math.atan2(-across[2], across[0]) if steep else math.atan2(backward[0], backward[2])
        yaw -= math.pi * right
        pitch = math.asin(np.clip(backward[1], -1, 1)) + math.pi * down
        pitch = min(max(pitch, -_STEEPEST), _STEEPEST)
        level = math.cos(pitch)
        backward = np.array([math.sin(yaw) * level, math.sin(pitch), math.cos(yaw) * level])
        across = np.array([math.cos(yaw), 0.0, -math.sin(yaw)])
        self._place(self.pivot, np.column_stack([across, np.cross(backward, across), backward]))

    def pan(self, right: float, down: float) -> None:
        axes = self.view.world[:3, :3]
        height = self.view.height or self.view.spread * self.distance
        shift = axes @ np.array([-right, down, 0.0]) * height
        self._place(self.pivot + shift, axes)

    def zoom(self, notches: float) -> None:
        pivot, factor = self.pivot, 0.88**notches
        if self.view.height is None:
            self.distance = min(max(self.distance * factor, 1e-9), 1e12)
            self._place(pivot, self.view.world[:3, :3])
        else:
            self.view = replace(self.view, height=self.view.height * factor)

    def _place(self, pivot: Array, axes: Array) -> None:
        world = np.eye(4)
        world[:3, :3], world[:3, 3] = axes, pivot + self.distance * axes[:, 2]
        self.view = replace(self.view, world=world)


def project(view: View, aspect: float, point: Array) -> tuple[float, float] | None:
    """Where a point is in the picture, from (0, 0) at the top left; None if behind the eye."""
    (x, y), depth = project_many(view, aspect, point)
    return (float(x), float(y)) if depth > 0 else None


def project_many(view: View, aspect: float, points: Array) -> tuple[Array, Array]:
    """The same for (..., 3) points, with NaN for None; and how far ahead each is."""
    local = (points - view.world[:3, 3]) @ view.world[:3, :3]
    depths = -local[..., 2]
    heights = np.where(depths > 0, view.height or view.spread * depths, np.nan)
    return 0.5 + local[..., :2] / heights[..., None] * (1 / aspect, -1), depths
