"""The point of view."""

from dataclasses import dataclass, field
from typing import ClassVar

from engine.components.base import Check, Component, in_range, one_of, optional
from engine.motion.arrays import flag, positive


@dataclass(eq=False)
class Camera(Component):
    """A component through which the scene is seen. It looks down its entity's -Z, with +Y up.

    - `fov_degrees` is the vertical field of view.
    - `near` and `far` are the distances between which things show. By default they fit the scene.
    - `view_height` makes the view orthographic, and is the height of the world that shows.
    - `fit="smaller"` measures the angle or that height along the picture's shorter side.
    - `orbit=False` stops dragging and the wheel from taking the view away in the viewer.

    A scene uses its first camera, unless you assign another to `scene.camera`.
    """

    fov_degrees: float = 45.0
    near: float | None = None
    far: float | None = None
    view_height: float | None = None
    fit: str = "height"
    orbit: bool = field(default=True, kw_only=True)

    checks: ClassVar[dict[str, Check]] = {
        "fov_degrees": in_range(0.01, 179.9),
        "near": optional(positive),
        "far": optional(positive),
        "view_height": optional(positive),
        "fit": one_of("height", "smaller"),
        "orbit": flag,
    }
