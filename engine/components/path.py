"""Travel along a spline."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from numpy.typing import ArrayLike

from engine.components.animation_curve import AnimationCurve
from engine.components.base import Check, Component, optional
from engine.components.constraints import direction, forward_axis
from engine.errors import EngineError
from engine.motion import segments
from engine.motion.arrays import Array, finite, flag, positive
from engine.motion.curve import Curve
from engine.motion.frames import FRAME_FORM, FrameTable, frames_of
from engine.motion.quaternions import normalized
from engine.motion.spline import Spline, on_spline


def _spline(value: object, what: str) -> Spline:
    if not isinstance(value, Spline):
        raise EngineError(
            f"{what} must be a spline such as BSpline(points), not a {type(value).__name__}"
        )
    return value


def _distance(value: object, what: str) -> Curve:
    if isinstance(value, AnimationCurve):
        raise EngineError(f"{what} cannot be edited while it plays; pass curve.to_curve()")
    if not isinstance(value, Curve):
        raise EngineError(
            f"{what} must be a Curve of distance against time, not a {type(value).__name__}"
        )
    if value.values.ndim != 1:
        raise EngineError(
            f"{what} must have one number for each key, not shape {value.values.shape[1:]}"
        )
    return value


@dataclass(eq=False, init=False)
class SplinePath(Component):
    """A component that moves its entity along a spline.

    Give exactly one of a `duration` in seconds, a `speed` in units a second, and `distance`, a
    Curve of the distance travelled against time. The path wins over a track's `translation`.

    With `orient=True` the entity also faces along the path. `forward` is its axis that leads, such
    as "-z" or "+x". Its top twists as little as it can, or stays nearest the direction `up`.
    `banking` is the radius of a turn into which it leans by 45 degrees, and at 0 it does not lean.
    """

    spline: Spline
    duration: float
    orient: bool
    speed: float | None
    distance: Curve | None
    up: Any
    forward: str
    banking: float

    checks: ClassVar[dict[str, Check]] = {
        "spline": _spline,
        "duration": finite,
        "orient": flag,
        "speed": optional(positive),
        "distance": optional(_distance),
        "up": optional(direction),
        "forward": forward_axis,
        "banking": finite,
    }
    writable: ClassVar[bool] = False
    _frames: FrameTable | None = field(default=None, repr=False)

    def __init__(
        self,
        spline: Spline,
        duration: float | None = None,
        orient: bool = False,
        *,
        speed: float | None = None,
        distance: Curve | None = None,
        up: ArrayLike | None = None,
        forward: str = "-z",
        banking: float = 0.0,
    ) -> None:
        self.spline, self.orient, self.speed, self.distance = spline, orient, speed, distance
        self.up, self.forward, self.banking = up, forward, banking
        timings = {"duration": duration, "speed": speed, "distance": distance}
        given = [name for name, value in timings.items() if value is not None]
        if len(given) != 1:
            raise EngineError(
                "SplinePath takes exactly one of duration, speed and distance, "
                f"but was given {' and '.join(given) or 'none'}"
            )
        if distance is not None:
            self.duration = max(distance.duration, 0.0)
        elif self.speed is not None:
            self.duration = spline.length / self.speed
        else:
            self.duration = positive(duration, "SplinePath duration")
        if self.orient:
            self._frames = frames_of(spline, self.up, self.forward, self.banking)
        elif up is not None or forward != "-z" or self.banking:
            raise EngineError("SplinePath up, forward and banking need orient=True")

    @property
    def frames(self) -> FrameTable | None:
        """For the engine's use: the table of rotations along the spline; None without `orient`."""
        return self._frames

    def rotation_at(self, fraction_of_length: ArrayLike) -> Array:
        """Return a follower's rotation, as a quaternion, at a fraction of the spline's length.

        It takes one fraction or an array of them, and needs `orient=True`.
        """
        if self._frames is None:
            raise EngineError("SplinePath.rotation_at needs orient=True")
        fractions = on_spline(self.spline, fraction_of_length)
        rotations = segments.sample(FRAME_FORM, self._frames.cells, fractions.ravel())
        return normalized(rotations).reshape(*fractions.shape, 4)
