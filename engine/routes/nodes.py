"""VRML's sensors and interpolators, for wiring up in Python. Their fields keep VRML's names."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.motion.arrays import finite, finite_array, flag, positive
from engine.motion.immutable import Immutable
from engine.motion.keys import key_times, key_values
from engine.routes.graph import Node


class _Stop(Node, Immutable):
    __slots__ = ()
    _advice = "use scene.send to give a routed {} an input, or make a new one"


class TimeSensor(_Stop):
    """A timer for `scene.route`, which sends a fraction that runs from 0 to 1 in each cycle.

    A cycle lasts `cycleInterval` seconds, and `loop` repeats it. `startTime` and `stopTime` are
    scene times in seconds. It sends nothing while it is not `enabled`. It waits to be sent a
    `startTime` if `stopTime` is after `startTime`, or if it does not loop and a route leads to its
    `startTime`. Its other outputs are `isActive`, `cycleTime` and `time`.
    """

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


class TouchSensor(_Stop):
    """A component for `scene.route` that reports clicks on its entity, or on one below it.

    It sends `touchTime`, the time of each click, as well as `isActive` and `isOver`, unless it is
    not `enabled`.
    """

    __slots__ = ()

    def __init__(self, enabled: bool = True) -> None:
        super().__init__("TouchSensor", {"enabled": flag(enabled, "enabled")})


class _Interpolator(_Stop):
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
    """A stop for `scene.route` that turns a fraction into a number.

    `key` lists fractions in rising order, and `keyValue` has a number for each.
    """

    __slots__ = ()
    _shape = ()


class PositionInterpolator(_Interpolator):
    """A stop for `scene.route` that turns a fraction into a 3D vector, along straight lines.

    `key` lists fractions in rising order, and `keyValue` has an (x, y, z) for each.
    """

    __slots__ = ()


class OrientationInterpolator(_Interpolator):
    """A stop for `scene.route` that turns a fraction into a rotation, by the shortest arc.

    `key` lists fractions in rising order. For each, `keyValue` has an axis and an angle in radians,
    as (x, y, z, angle). That is VRML's form, and not a quaternion.
    """

    __slots__ = ()
    _shape = (4,)


class ColorInterpolator(_Interpolator):
    """A stop for `scene.route` that turns a fraction into a colour, blending in HSV.

    `key` lists fractions in rising order, and `keyValue` has a colour for each, as a name or as
    (r, g, b) from 0 to 1.
    """

    __slots__ = ()


class CoordinateInterpolator(_Interpolator):
    """A stop for `scene.route` that turns a fraction into a list of points, such as `vertices`.

    `key` lists fractions in rising order, and `keyValue` has the same number of 3D points for each.
    """

    __slots__ = ()
    _many = True


class NormalInterpolator(_Interpolator):
    """A stop for `scene.route` that turns a fraction into a list of unit vectors.

    `key` lists fractions in rising order, and `keyValue` has the same number of vectors for each.
    They move along great circles.
    """

    __slots__ = ()
    _many = True
