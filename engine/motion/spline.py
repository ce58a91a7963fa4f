"""A curve through space, travelled by distance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.display import Displayable
from engine.errors import EngineError
from engine.motion import arclength, closest, segments
from engine.motion.arclength import CELL_FORM, ArcLengthTable
from engine.motion.arrays import Array, finite_array, points_3d, restore_frozen, within
from engine.motion.immutable import Immutable
from engine.motion.quaternions import dot, normalized

DEFAULT_TOLERANCE = 1e-6


class Spline(Displayable, Immutable):
    """Polynomial segments and their arc-length table. Immutable; followers share the table.

    A family only chooses the coefficients: (segments, degree + 1, 3), lowest power first. If its
    segments are not polynomials, it also gives `derivative(coefficients, segment, u, order)`.
    """

    __slots__ = ("_closed", "_points", "_segment_count", "_table", "_tolerance")
    __setstate__ = restore_frozen

    def __init__(
        self,
        points: Array,
        coefficients: Array,
        closed: bool,
        tolerance: float,
        derivative: Callable[[Array, Array, Array, int], Array] | None = None,
    ) -> None:
        self._points, self._segment_count, self._closed = points, len(coefficients), bool(closed)
        self._tolerance = within(tolerance, 1e-12, 0.1, "tolerance")
        self._table = arclength.build_table(
            partial(derivative or _of_segments, coefficients), len(coefficients), self._tolerance
        )

    @property
    def arc_length_table(self) -> ArcLengthTable:
        """For the engine's use: the table that turns distances along the spline into points."""
        return self._table

    @property
    def points(self) -> Array:
        """The (n, 3) points that the spline was made from."""
        return self._points

    @property
    def closed(self) -> bool:
        """Whether the spline is a loop, whose end joins its start."""
        return self._closed

    @property
    def segment_count(self) -> int:
        """The number of pieces that the spline is made of."""
        return self._segment_count

    @property
    def length(self) -> float:
        """The distance along the whole spline, in the units of its points."""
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
        """Return the 3D point at a fraction of the length, or the points at an array of fractions.

        Equal steps cover equal distances. Beyond 0 and 1, an open spline stays at its end, and a
        closed one goes round again.
        """
        fractions = on_spline(self, fraction_of_length)
        points = segments.sample(CELL_FORM, self._table.cells, fractions.ravel())
        return points.reshape(*fractions.shape, 3)

    def tangent_at(self, fraction_of_length: ArrayLike) -> Array:
        """Return the unit direction of travel at a fraction of the length, or at an array of them.

        At a corner it is the way out, and at the end the way in.
        """
        fractions = on_spline(self, fraction_of_length)
        return self._bend(fractions.ravel())[0].reshape(*fractions.shape, 3)

    def curvature_at(self, fraction_of_length: ArrayLike) -> Any:
        """Return one over the radius of the turn at a fraction of the length, or at many.

        It is 0 where the spline is straight, and large but finite at a cusp.
        """
        fractions = on_spline(self, fraction_of_length)
        return self._bend(fractions.ravel())[1].reshape(fractions.shape)[()]

    def closest_point(self, point: ArrayLike) -> tuple[Array, Any]:
        """Return the spline's nearest point to `point`, and the fraction of the length there.

        Given an array of points, it returns two arrays.
        """
        targets = points_3d(point, "closest_point's point")
        fractions = closest.nearest_fractions(self._table.cells, targets.reshape(-1, 3))
        fractions = fractions.reshape(targets.shape[:-1])
        return self.point_at(fractions), fractions[()]

    def locate(self, distance: ArrayLike) -> tuple[Any, Any]:
        """Return the segment at a distance along the spline, and the parameter within it.

        Segments count from 0, and the parameter runs from 0 to 1 in each. Given an array of
        distances, it returns two arrays.
        """
        distances = on_spline(self, finite_array(distance, "distance") / self.length) * self.length
        segment, u = arclength.locate(self._table, distances.ravel())
        return segment.reshape(distances.shape)[()], u.reshape(distances.shape)[()]

    def _bend(self, fractions: Array) -> tuple[Array, Array]:
        """The unit tangent and the curvature at each fraction of length."""
        if not len(fractions):
            return np.empty((0, 3)), np.empty(0)
        segment, u = arclength.locate(self._table, fractions * self.length)
        u = u[:, None]
        inward = np.where(u < 1 - 1e-4, 1.0, -1.0)
        # Each place, one just beside it, and three that tell the segment's usual speed.
        places = np.hstack([u, u + 1e-4 * inward, np.tile([0.2, 0.5, 0.8], (len(u), 1))])
        velocities = self._table.derivative(segment, places, 1)
        accelerations = self._table.derivative(segment, places[:, :2], 2)
        speeds = np.sqrt(dot(velocities, velocities))
        usual = speeds[:, 2:].max(axis=1)

        stopped = speeds[:, 0] <= 1e-10 * usual
        velocity, acceleration, speed = (
            np.where(stopped, values[:, 1], values[:, 0])
            for values in (velocities, accelerations, speeds)
        )
        speed = np.maximum(speed, 1e-150)
        across = np.linalg.norm(np.cross(velocity / speed, acceleration), axis=1, keepdims=True)
        rounding = 1e-14 * (usual / speed) * np.sqrt(dot(acceleration, acceleration))
        curvature = np.where(across > rounding, across, 0.0) / speed**2

        # From rest, a spline leaves along its acceleration and arrives against it.
        push = accelerations[:, 0]
        pushed = stopped & (np.sqrt(dot(push, push)) > 1e-3 * usual)
        return normalized(np.where(pushed, push * inward, velocity)), curvature[:, 0]

    def __repr__(self) -> str:
        shape = "closed" if self._closed else "open"
        return f"<{type(self).__name__}, {shape}, {len(self._points)} points, {self.length:g} long>"


def polynomial_derivative(terms: Array, u: Array, order: int) -> Array:
    """The (n, m, width) derivatives of (n, degree + 1, width) polynomials at (n, m) fractions."""
    for _ in range(order):
        terms = terms[:, 1:] * np.arange(1, terms.shape[1])[:, None]
    rows = terms.transpose(1, 2, 0)[..., None]
    values = np.empty((terms.shape[2], *u.shape))
    values[:] = rows[-1] if len(rows) else 0.0
    for row in rows[-2::-1]:
        values *= u
        values += row
    return values.transpose(*range(1, values.ndim), 0)


def _of_segments(coefficients: Array, segment: Array, u: Array, order: int) -> Array:
    return polynomial_derivative(coefficients[segment], u, order)


def on_spline(spline: Spline, fraction: ArrayLike) -> Array:
    """Fractions of the length brought into 0..1: wrapped if it is closed, or else clamped."""
    fractions = finite_array(fraction, "fraction of length")
    clamped = np.clip(fractions, 0, 1)
    return np.where(spline.closed & (clamped != fractions), fractions % 1, clamped)


def control_points(points: ArrayLike, fewest: int, family: str) -> Array:
    """Checked (n, 3) points for a spline of the named family."""
    array = finite_array(points, f"{family} points")
    count = len(array) if array.ndim == 2 else min(array.size, 1)
    if array.ndim <= 2 and count < fewest:
        raise EngineError(f"{family} needs at least {fewest} points, not {count}")
    if array.ndim != 2:
        raise EngineError(f"{family} points must be a list of points, not of shape {array.shape}")
    return points_3d(array, f"{family} points")
