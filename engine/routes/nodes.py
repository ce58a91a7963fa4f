"""VRML's sensors and interpolators, for wiring up in Python. Their fields keep VRML's names."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.motion.arrays import finite, finite_array, flag, positive
from engine.motion.keys import key_times, key_values
from engine.routes.graph import Node


class TimeSensor(Node):
    """Sends a fraction that runs from 0 to 1 in each `cycleInterval`. Times are scene times."""

    __slots__ = ()

    def __init__(
        self,
        cycleInterval: float = 1.0,
        loop: bool = False,
        startTime: float = 0.0,
        stopTime: float = 0.0,
        enabled: bool = True,
    ) -> None:
        fields = {
            "cycleInterval": positive(cycleInterval, "cycleInterval"),
            "loop": flag(loop, "loop"),
            "startTime": finite(startTime, "startTime"),
            "stopTime": finite(stopTime, "stopTime"),
            "enabled": flag(enabled, "enabled"),
        }
        super().__init__("TimeSensor", fields)


class TouchSensor(Node):
    """A component. It sends `touchTime` when its entity, or one below it, is clicked."""

    __slots__ = ()

    def __init__(self, enabled: bool = True) -> None:
        super().__init__("TouchSensor", {"enabled": flag(enabled, "enabled")})


class _Interpolator(Node):
    __slots__ = ()
    _shape: tuple[int, ...] = (3,)
    _many = False

    def __init__(self, key: ArrayLike, keyValue: Any) -> None:
        kind = next(c.__name__ for c in type(self).__mro__ if _Interpolator in c.__bases__)
        try:
            keys = key_times(key)
            if self._many:
                values = finite_array(keyValue, "keyValue")
                values = values.reshape(-1, *values.shape[-1:])
                if len(values) % len(keys) or not len(values):
                    raise EngineError(f"{len(values)} vectors do not divide among {len(keys)} keys")
            else:
                values = key_values(keyValue, len(keys))
            if np.shape(values)[1:] != self._shape:
                raise EngineError(
                    f"its values must have shape {self._shape}, not {values.shape[1:]}"
                )
        except EngineError as error:
            raise EngineError(f"{kind}: {error}") from None
        super().__init__(kind, {"key": keys, "keyValue": values})


class ScalarInterpolator(_Interpolator):
    """Blends numbers."""

    __slots__ = ()
    _shape = ()


class PositionInterpolator(_Interpolator):
    """Blends vectors."""

    __slots__ = ()


class OrientationInterpolator(_Interpolator):
    """Turns by the shortest arc. Each value is an axis and an angle in radians, as in VRML."""

    __slots__ = ()
    _shape = (4,)


class ColorInterpolator(_Interpolator):
    """Blends colours in HSV."""

    __slots__ = ()


class CoordinateInterpolator(_Interpolator):
    """Blends the same number of points for each key."""

    __slots__ = ()
    _many = True


class NormalInterpolator(_Interpolator):
    """Moves the same number of unit vectors for each key along great circles."""

    __slots__ = ()
    _many = True
