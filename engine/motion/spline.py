"""A curve through space, travelled by distance."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.motion import arclength, segments
from engine.motion.arclength import CELL_FORM, ArcLengthTable
from engine.motion.arrays import Array, finite_array, points_3d, within

DEFAULT_TOLERANCE = 1e-6


class Spline:
    """Polynomial segments and their arc-length table. Immutable; followers share the table.

    A family only chooses the coefficients: (segments, degree + 1, 3), lowest power first.
    """

    __slots__ = ("_closed", "_coefficients", "_points", "_table", "_tolerance")

    def __init__(self, points: Array, coefficients: Array, closed: bool, tolerance: float) -> None:
        self._points, self._coefficients, self._closed = points, coefficients, bool(closed)
        self._tolerance = within(tolerance, 1e-12, 0.1, "tolerance")
        self._table = arclength.build_table(self._derivative, len(coefficients), self._tolerance)

    @property
    def points(self) -> Array:
        """The (n, 3) points that it was made from."""
        return self._points

    @property
    def closed(self) -> bool:
        return self._closed

    @property
    def segment_count(self) -> int:
        return len(self._coefficients)

    @property
    def length(self) -> float:
        return self._table.length

    @property
    def tolerance(self) -> float:
        """The error allowed in `point_at`, as a fraction of the length."""
        return self._tolerance

    @property
    def error(self) -> float:
        """The largest error measured in `point_at`, as a fraction of the length."""
        return self._table.error / self.length

    def point_at(self, fraction_of_length: ArrayLike) -> Array:
        """Points at fractions of the length. An open spline clamps them; a closed one wraps."""
        fractions = self._on_spline(fraction_of_length)
        points = segments.sample(CELL_FORM, self._table.cells, fractions.ravel())
        return points.reshape(*fractions.shape, 3)

    def locate(self, distance: ArrayLike) -> tuple[Any, Any]:
        """The segment number, from 0, and the fraction u of that segment, at each distance."""
        distances = self._on_spline(finite_array(distance, "distance") / self.length) * self.length
        segment, u = arclength.locate(self._table, self._derivative, distances.ravel())
        return segment.reshape(distances.shape)[()], u.reshape(distances.shape)[()]

    def _on_spline(self, fraction: ArrayLike) -> Array:
        fractions = finite_array(fraction, "fraction of length")
        clamped = np.clip(fractions, 0, 1)
        return np.where(self._closed & (clamped != fractions), fractions % 1, clamped)

    def _derivative(self, segment: Array, u: Array, order: int) -> Array:
        terms = self._coefficients[segment]
        for _ in range(order):
            terms = terms[:, 1:] * np.arange(1, terms.shape[1])[:, None]
        values = np.zeros((3, *u.shape))
        for term in terms.T.swapaxes(0, 1)[::-1]:
            values *= u
            values += term[..., None]
        return np.moveaxis(values, 0, -1)

    def __repr__(self) -> str:
        shape = "closed" if self._closed else "open"
        return f"<{type(self).__name__}, {shape}, {len(self._points)} points, {self.length:g} long>"


def table_of(spline: Spline) -> ArcLengthTable:
    return spline._table


def control_points(points: ArrayLike, fewest: int, family: str) -> Array:
    """Checked (n, 3) points for a spline of the named family."""
    array = finite_array(points, f"{family} points")
    count = len(array) if array.ndim == 2 else min(array.size, 1)
    if array.ndim <= 2 and count < fewest:
        raise EngineError(f"{family} needs at least {fewest} points, not {count}")
    if array.ndim != 2:
        raise EngineError(f"{family} points must be a list of points, not of shape {array.shape}")
    return points_3d(array, f"{family} points")
