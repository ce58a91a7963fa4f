"""The pointer's place in the picture, and the ray under it."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array, finite, finite_array

if TYPE_CHECKING:
    from engine.graphics.frame import View


class Ray(NamedTuple):
    """A half-line in the world. `direction` has a length of 1."""

    origin: Array
    direction: Array

    def ground(self, height: float = 0.0) -> Array | None:
        """Where it meets the level plane at this height, or None if it never does."""
        rise, slope = finite(height, "height") - self.origin[1], self.direction[1]
        if abs(slope) < 1e-9 or rise * slope < 0:
            return None
        point: Array = self.origin + self.direction * (rise / slope)
        point[1] = height
        return point


class Pointer:
    def __init__(self) -> None:
        self.place: tuple[float, float] | None = None
        """From (0, 0) at the top left of the picture to (1, 1)."""
        self.picture: tuple[View, tuple[int, int]] | None = None
        """The view and the size of the picture on show, while a window shows one."""

    def move(self, place: Any) -> None:
        if place is None:
            self.place = None
        elif (pair := finite_array(place, "the pointer")).shape == (2,):
            self.place = float(pair[0]), float(pair[1])
        else:
            raise EngineError(f"the pointer must be (x, y) or None, not {place!r:.80}")


def ray_through(view: "View", size: tuple[int, int], place: tuple[float, float]) -> Ray:
    """The line of sight through a place in a picture of this size."""
    world = np.array(view.world, np.float64)
    offset = world[:3, :2] @ [(place[0] - 0.5) * size[0] / size[1], 0.5 - place[1]]
    eye, ahead = world[:3, 3], -world[:3, 2]
    if view.height is not None:
        return Ray(eye + offset * view.height, ahead)
    direction = ahead + offset * view.spread
    return Ray(eye, direction / np.linalg.norm(direction))
