"""The spline families. Each turns its points into polynomial segments."""

import numpy as np
from numpy.typing import ArrayLike

from engine.motion.spline import DEFAULT_TOLERANCE, Spline, control_points

_UNIFORM_B_SPLINE = np.array([[1, 4, 1, 0], [-3, 0, 3, 0], [3, -6, 3, 0], [-1, 3, -3, 1]]) / 6


class BSpline(Spline):
    """The uniform cubic B-spline: C2, and near its points but not through them.

    n points give n - 3 segments, or n if it is closed.
    """

    __slots__ = ()

    def __init__(
        self, points: ArrayLike, *, closed: bool = False, tolerance: float = DEFAULT_TOLERANCE
    ) -> None:
        controls = control_points(points, 3 if closed else 4, "BSpline")
        count = len(controls)
        windows = (np.arange(count if closed else count - 3)[:, None] + np.arange(4)) % count
        super().__init__(controls, _UNIFORM_B_SPLINE @ controls[windows], closed, tolerance)
