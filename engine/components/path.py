"""Travel along a spline."""

from dataclasses import dataclass
from typing import ClassVar

from engine.components.base import Check, Component
from engine.errors import EngineError
from engine.motion.arrays import positive
from engine.motion.spline import Spline


def _spline(value: object, what: str) -> Spline:
    if not isinstance(value, Spline):
        raise EngineError(
            f"{what} must be a spline such as BSpline(points), not a {type(value).__name__}"
        )
    return value


@dataclass(eq=False)
class SplinePath(Component):
    """Travel the whole spline at constant speed. It wins over a track's `translation`."""

    spline: Spline
    duration: float

    _checks: ClassVar[dict[str, Check]] = {"spline": _spline, "duration": positive}
    _writable: ClassVar[bool] = False
