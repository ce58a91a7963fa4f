"""The spline families. Each turns its points into polynomial segments."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError
from engine.motion import knots as knot_vectors
from engine.motion.arrays import Array, finite_array, flag, frozen, points_3d, within
from engine.motion.segments import hermite_coefficients, line_coefficients
from engine.motion.spline import (
    DEFAULT_TOLERANCE,
    Spline,
    control_points,
    polynomial_derivative,
)


class Polyline(Spline):
    """A path of straight lines through 2D or 3D points, for a SplinePath to follow.

    `closed` joins the last point to the first. `tolerance` is the error allowed in `point_at`, as a
    fraction of the length.
    """

    __slots__ = ()

    def __init__(
        self, points: ArrayLike, *, closed: bool = False, tolerance: float = DEFAULT_TOLERANCE
    ) -> None:
        controls = control_points(points, 2, "Polyline")
        route = _route(controls, closed)
        lines = line_coefficients(route[:-1], route[1:]).reshape(-1, 2, 3)
        super().__init__(controls, lines, closed, tolerance)


class Hermite(Spline):
    """A smooth path through 2D or 3D points with given tangents, for a SplinePath to follow.

    `tangents` has a velocity for each point, in distance per segment. `closed` joins the last point
    to the first. `tolerance` is the error allowed in `point_at`, as a fraction of the length.
    """

    __slots__ = ()

    def __init__(
        self,
        points: ArrayLike,
        tangents: ArrayLike,
        *,
        closed: bool = False,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        controls = control_points(points, 2, "Hermite")
        velocities = points_3d(tangents, "Hermite tangents")
        if velocities.shape != controls.shape:
            raise EngineError(
                f"Hermite needs one tangent for each of its {len(controls)} points, "
                f"not tangents of shape {np.shape(tangents)}"
            )
        velocities = _route(velocities, closed)
        cubics = _cubics(_route(controls, closed), velocities[:-1], velocities[1:])
        super().__init__(controls, cubics, closed, tolerance)


class CatmullRom(Spline):
    """A smooth path through every one of its 2D or 3D points, for a SplinePath to follow.

    `alpha` is 0 for the uniform kind, 0.5 for the centripetal, in which no segment loops, and 1 for
    the chordal. `closed` joins the last point to the first, and open ends have no curvature. A
    point given twice in a row leaves the shape as it was. `tolerance` is the error allowed in
    `point_at`, as a fraction of the length.
    """

    __slots__ = ()

    def __init__(
        self,
        points: ArrayLike,
        *,
        alpha: float = 0.5,
        closed: bool = False,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        controls = control_points(points, 2, "CatmullRom")
        alpha = within(alpha, 0, 1, "CatmullRom alpha")
        route = _route(controls, closed)
        chords = np.diff(route, axis=0)
        lengths = np.linalg.norm(chords, axis=1)
        # Points that differ only by rounding, as sin 0 and sin 2π do, give no direction.
        moving = lengths > 1e-12 * np.ptp(route, axis=0).max()
        leaving, arriving = chords.copy(), chords.copy()
        if moving.sum() > 1:
            spans = lengths[moving, None] ** alpha
            velocities = _catmull_rom_velocities(chords[moving] / spans, spans, closed)
            leaving[moving], arriving[moving] = velocities[:-1] * spans, velocities[1:] * spans
        super().__init__(controls, _cubics(route, leaving, arriving), closed, tolerance)


class Bezier(Spline):
    """A path of cubic Bezier pieces, for a SplinePath to follow.

    Its 2D or 3D `points` go point, handle, handle, point, and so on, which makes 4, 7, 10 or more.
    A `closed` one may end with the two handles that lead back to the start. If it ends on a point,
    a straight line closes any gap. `tolerance` is the error allowed in `point_at`, as a fraction of
    the length.
    """

    __slots__ = ()

    def __init__(
        self, points: ArrayLike, *, closed: bool = False, tolerance: float = DEFAULT_TOLERANCE
    ) -> None:
        route = controls = control_points(points, 3 if flag(closed, "closed") else 4, "Bezier")
        if closed and len(controls) % 3 == 0:
            route = _route(controls, closed)
        elif len(controls) % 3 != 1:
            raise EngineError(
                "Bezier needs 3k + 1 points (4, 7, 10...), or 3k if it is closed, "
                f"not {len(controls)}"
            )
        elif closed and (controls[0] != controls[-1]).any():
            route = np.concatenate([controls, np.linspace(controls[-1], controls[0], 4)[1:]])
        steps = 3 * np.diff(route, axis=0)
        super().__init__(controls, _cubics(route[::3], steps[::3], steps[2::3]), closed, tolerance)


class BSpline(Spline):
    """A very smooth path near its 2D or 3D points, but not through them, for a SplinePath.

    It is the uniform B-spline of this `degree`, from 1 to 15, and needs more points than that
    unless it is `closed` into a loop. A `clamped` one starts and ends on its end points.
    `tolerance` is the error allowed in `point_at`, as a fraction of the length.
    """

    __slots__ = ()

    def __init__(
        self,
        points: ArrayLike,
        *,
        degree: int = 3,
        clamped: bool = False,
        closed: bool = False,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        degree = knot_vectors.checked_degree(degree, "BSpline")
        clamped, closed = flag(clamped, "clamped"), flag(closed, "closed")
        if clamped and closed:
            raise EngineError("a closed BSpline has no ends to clamp; choose clamped or closed")
        controls = control_points(points, 3 if closed else degree + 1, "BSpline")
        knots = knot_vectors.uniform(len(controls) + degree * closed, degree, clamped)
        window = knot_vectors.windows(knots, degree)
        shaping = controls[window % len(controls)]
        coefficients = knot_vectors.span_polynomials(knots, window, shaping - shaping[:, :1])
        coefficients[:, 0] += shaping[:, 0]
        super().__init__(controls, coefficients, closed, tolerance)


class NURBS(Spline):
    """A B-spline path with any `knots` and positive `weights`, which can be an exact circle.

    It takes n points, in 2D or 3D, with a weight for each. They need n + degree + 1 knots, which by
    default are even and clamped. A `closed` one takes either those, if its ends meet, or the n + 1
    knots of one smooth lap. Unless it is given, the `degree` follows from the number of knots, or
    else is 3, or n - 1 if that is less. `tolerance` is the error allowed in `point_at`, as a
    fraction of the length.
    """

    __slots__ = ()

    def __init__(
        self,
        points: ArrayLike,
        weights: ArrayLike | None = None,
        knots: ArrayLike | None = None,
        degree: int | None = None,
        *,
        closed: bool = False,
        tolerance: float = DEFAULT_TOLERANCE,
    ) -> None:
        closed = flag(closed, "closed")
        controls = control_points(points, 2, "NURBS")
        count = len(controls)
        knots, degree = _nurbs_knots(knots, degree, count, closed)
        window = knot_vectors.windows(knots, degree)
        shaping, pulls = controls[window % count], _nurbs_weights(weights, count)[window % count]
        # Each segment is worked out about a point of its own, to keep its digits when far away.
        origins = shaping[np.arange(len(window)), pulls.argmax(axis=1), None]
        pulls = (pulls / pulls.max(axis=1, keepdims=True))[..., None]
        homogeneous = np.concatenate([(shaping - origins) * pulls, pulls], axis=-1)
        coefficients = knot_vectors.span_polynomials(knots, window, homogeneous)
        derivative = partial(_rational_derivative, origins)
        super().__init__(controls, coefficients, closed, tolerance, derivative)
        if closed:
            gap = float(np.linalg.norm(self.point_at(1) - self.point_at(0)))
            if gap > self.tolerance * self.length:
                raise EngineError(
                    f"the ends of this closed NURBS are {gap:g} apart; make them meet, "
                    f"or give the {count + 1} knots of one lap"
                )


def _rational_derivative(
    origins: Array, coefficients: Array, segment: Array, u: Array, order: int
) -> Array:
    terms = coefficients[segment]
    rows = [polynomial_derivative(terms, u, k) for k in range(order + 1)]
    weighted, weight = [row[..., :3] for row in rows], [row[..., 3:] for row in rows]
    # The product rule on weighted = weight * position, solved for each derivative in turn.
    result: Array = weighted[0] / weight[0]
    if order == 0:
        result += origins[segment]
        return result
    position, result = result, (weighted[1] - weight[1] * result) / weight[0]
    if order == 2:
        result = (weighted[2] - 2 * weight[1] * result - weight[2] * position) / weight[0]
    return np.asarray(result)


def _route(values: Array, closed: bool) -> Array:
    """The values in order of travel, ending with the first again if the spline is closed."""
    return np.concatenate([values, values[:1]]) if flag(closed, "closed") else values


def _cubics(route: Array, leaving: Array, arriving: Array) -> Array:
    return hermite_coefficients(route[:-1], route[1:], leaving, arriving).reshape(-1, 4, 3)


def _catmull_rom_velocities(secants: Array, spans: Array, closed: bool) -> Array:
    """At each point, the velocity of the parabola through it and its two neighbours."""
    before, span_before = np.roll(secants, 1, axis=0), np.roll(spans, 1, axis=0)
    velocities = _route((before * spans + secants * span_before) / (span_before + spans), True)
    if not closed:
        velocities[[0, -1]] = (3 * secants[[0, -1]] - velocities[[1, -2]]) / 2
    return velocities


def _nurbs_weights(weights: ArrayLike | None, count: int) -> Array:
    array = frozen(np.ones(count)) if weights is None else finite_array(weights, "NURBS weights")
    if array.shape != (count,):
        raise EngineError(
            f"NURBS needs one weight for each of its {count} points, "
            f"not weights of shape {array.shape}"
        )
    for i in np.flatnonzero(array <= 0)[:1]:
        raise EngineError(f"NURBS weights[{i}] must be greater than 0, not {array[i]:g}")
    if array.max() > 1e8 * array.min():
        raise EngineError(
            f"NURBS weights must be within a factor of 1e8, not {array.min():g} to {array.max():g}"
        )
    return array


def _nurbs_knots(
    knots: ArrayLike | None, degree: int | None, count: int, closed: bool
) -> tuple[Array, int]:
    """The whole knot vector and the degree, from whichever of them were given."""
    given = None if knots is None else knot_vectors.checked_knots(knots)
    if degree is None:
        implied = 0 if given is None else len(given) - count - 1
        degree = implied if 0 < implied < count else min(3, count - 1)
    degree = knot_vectors.checked_degree(degree, "NURBS")
    if closed and (given is None or len(given) == count + 1):
        whole = knot_vectors.periodic(np.arange(count + 1.0) if given is None else given, degree)
        seam = int((whole == whole[degree]).sum())
        if degree < seam < len(whole):
            raise EngineError(f"NURBS knots repeat more than {degree} times across the seam")
    elif count <= degree:
        raise EngineError(
            f"NURBS of degree {degree} needs at least {degree + 1} points, not {count}"
        )
    else:
        whole = knot_vectors.uniform(count, degree, True) if given is None else given
        if len(whole) != count + degree + 1:
            lap = f", or {count + 1} for one lap" if closed else ""
            raise EngineError(
                f"NURBS of degree {degree} on {count} points needs {count + degree + 1} "
                f"knots{lap}, not {len(whole)}"
            )
    knot_vectors.check_unbroken(whole, degree)
    return whole, degree
