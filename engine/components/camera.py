"""The point of view."""

from dataclasses import dataclass, field
from typing import ClassVar

from engine.components.base import Check, Component, one_of, optional
from engine.motion.arrays import flag, positive, within


@dataclass(eq=False)
class Camera(Component):
    """Looks down the entity's -Z axis, with +Y up. A scene is seen through its first camera.

    `fov_degrees` is vertical. With `view_height` the view is orthographic, and shows that much of
    the world vertically. `near` and `far` fit the scene unless they are given. With
    `fit="smaller"`, the angle or the height spans whichever side of the picture is shorter.
    With `orbit=False`, dragging and the wheel do not take the view from it in the viewer.
    """

    fov_degrees: float = 45.0
    near: float | None = None
    far: float | None = None
    view_height: float | None = None
    fit: str = "height"
    orbit: bool = field(default=True, kw_only=True)

    checks: ClassVar[dict[str, Check]] = {
        "fov_degrees": lambda value, what: within(value, 0.01, 179.9, what),
        "near": optional(positive),
        "far": optional(positive),
        "view_height": optional(positive),
        "fit": one_of("height", "smaller"),
        "orbit": flag,
    }
