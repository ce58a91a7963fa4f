import itertools

import numpy as np
import pytest
import splines
from scipy import interpolate
from scipy.integrate import quad

from engine import NURBS, Bezier, BSpline, CatmullRom, EngineError, Hermite, Polyline

POINTS = np.random.default_rng(0).normal(size=(7, 3))
SQUARE = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0)])
CIRCLE_KNOTS = [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4]
FAMILIES = {
    "polyline": Polyline,
    "catmull-rom": CatmullRom,
    "uniform": lambda points, **options: CatmullRom(points, alpha=0, **options),
    "bezier": Bezier,
    "hermite": lambda points, **options: Hermite(points, points[::-1] - points, **options),
    "b-spline": BSpline,
    "quintic": lambda points, closed: BSpline(points, degree=5, clamped=not closed, closed=closed),
    "nurbs": lambda points, **options: NURBS(points, [1, 9, 0.2, 1, 30, 2, 1], **options),
}
LAYOUTS = {
    "random": lambda points: points,
    "collinear": lambda points: points[:, :1] * [1, 2, -1],
    "repeated": lambda points: points[[0, 0, 1, 1, 1, 2, 2]],
    "huge": lambda points: points * 1e30,
    "tiny": lambda points: points * 1e-30,
    "far": lambda points: points + 1e6,
}


def circle(radius):
    return NURBS(radius * SQUARE, [1, 0.5**0.5] * 4 + [1], CIRCLE_KNOTS, closed=True)


def assert_travels_like(spline, position, velocity, breaks):
    stops = np.unique(np.linspace(breaks[:-1], breaks[1:], 4))
    pairs = itertools.pairwise(stops)
    along = np.cumsum([0] + [quad(lambda t: np.linalg.norm(velocity(t)), *p)[0] for p in pairs])
    assert spline.length == pytest.approx(along[-1], rel=1e-7)
    misses = spline.point_at(along / along[-1]) - position(stops)
    assert np.linalg.norm(misses, axis=1).max() <= 1e-6 * along[-1]


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_catmull_rom_agrees_with_the_splines_package(alpha, closed):
    other = splines.CatmullRom(POINTS, alpha=alpha, endconditions="closed" if closed else "natural")
    spline = CatmullRom(POINTS, alpha=alpha, closed=closed)
    assert_travels_like(spline, other.evaluate, lambda t: other.evaluate(t, 1), other.grid)


def test_catmull_rom_is_centripetal_and_ignores_repeats():
    fractions = np.linspace(0, 1, 50)
    repeated = CatmullRom([*POINTS[[0, 0, 1, 2, 2, 2, 3, 4, 5, 6]], POINTS[0] + 1e-15], closed=True)
    plain = CatmullRom(POINTS, alpha=0.5, closed=True)
    np.testing.assert_allclose(repeated.point_at(fractions), plain.point_at(fractions), atol=2e-5)


def test_catmull_rom_through_two_points_is_a_line():
    np.testing.assert_allclose(CatmullRom([(0, 0), (4, 8)]).point_at(0.25), (1, 2, 0))


@pytest.mark.parametrize(("count", "closed"), [(7, False), (6, True)])
def test_bezier_agrees_with_scipy(count, closed):
    route = POINTS[np.arange(7) % count]
    other = interpolate.BPoly(np.stack([route[:4], route[3:]], axis=1), [0, 1, 2])
    assert_travels_like(Bezier(POINTS[:count], closed=closed), other, other.derivative(), other.x)


def test_a_closed_bezier_that_ends_on_a_point_returns_in_a_line():
    gap = np.linalg.norm(POINTS[-1] - POINTS[0])
    assert Bezier(POINTS, closed=True).length == pytest.approx(Bezier(POINTS).length + gap)


@pytest.mark.parametrize("closed", [False, True])
def test_hermite_agrees_with_scipy(closed):
    order = np.arange(7 + closed)
    other = interpolate.CubicHermiteSpline(order, POINTS[order % 7], POINTS[::-1][order % 7])
    spline = Hermite(POINTS, POINTS[::-1], closed=closed)
    assert_travels_like(spline, other, other.derivative(), order)


@pytest.mark.parametrize("degree", [1, 2, 3, 6])
@pytest.mark.parametrize("ends", ["open", "clamped", "closed"])
def test_b_splines_agree_with_scipy(degree, ends):
    points = POINTS[np.arange(7 + degree * (ends == "closed")) % 7]
    breaks = np.arange(len(points) - degree + 1)
    knots = np.pad(breaks, degree, "edge") if ends == "clamped" else range(-degree, len(points) + 1)
    other = interpolate.BSpline(knots, points, degree)
    spline = BSpline(POINTS, degree=degree, clamped=ends == "clamped", closed=ends == "closed")
    assert_travels_like(spline, other, other.derivative(), breaks)


@pytest.mark.parametrize("closed", [False, True])
def test_nurbs_with_uneven_knots_and_weights_agrees_with_scipy(closed):
    weights = np.array([1, 4, 0.5, 2, 1, 7, 1])
    given = [0, 1, 1.5, 1.5, 4, 5, 7, 8] if closed else [0, 0, 0, 0, 1, 1, 4, 8, 8, 8, 8]
    knots, order = [-4, -3, -1, *given, 9, 9.5, 9.5] if closed else given, np.arange(7 + 3 * closed)
    top = interpolate.BSpline(knots, (POINTS * weights[:, None])[order % 7], 3)
    bottom = interpolate.BSpline(knots, weights[order % 7, None], 3)
    assert_travels_like(
        NURBS(POINTS, weights, given, closed=closed),
        lambda t: top(t) / bottom(t),
        lambda t: (top(t, 1) * bottom(t) - top(t) * bottom(t, 1)) / bottom(t) ** 2,
        np.unique(given),
    )


def test_a_nurbs_circle_is_exact():
    spline, fractions = circle(2), np.linspace(-1, 2, 301)
    x, y, z = np.cos(2 * np.pi * fractions), np.sin(2 * np.pi * fractions), 0 * fractions
    assert spline.length == pytest.approx(4 * np.pi, rel=1e-12)
    np.testing.assert_allclose(spline.point_at(fractions).T, [2 * x, 2 * y, z], atol=4e-6 * np.pi)
    np.testing.assert_allclose(spline.tangent_at(fractions).T, [-y, x, z], atol=1e-9)
    np.testing.assert_allclose(spline.curvature_at(fractions), 0.5, rtol=1e-12)


@pytest.mark.parametrize("weight", [1e-6, 1e6])
def test_an_extreme_weight_draws_a_nurbs_to_its_chord_or_its_corner(weight):
    spline = NURBS([(0, 0), (3, 4), (6, 0)], [1, weight, 1])
    assert spline.length == pytest.approx(10 if weight > 1 else 6, rel=1e-5)
    np.testing.assert_allclose(spline.point_at(0.5), (3, 4 * weight / (1 + weight), 0), atol=1e-5)


def test_a_closed_polyline_at_a_quarter_of_its_length():
    spline = Polyline([(0, 0), (2, 0), (2, 5), (0, 5)], closed=True)
    np.testing.assert_allclose(spline.point_at(0.25), (2, 1.5, 0))
    np.testing.assert_allclose(spline.tangent_at([0.25, 0.5]), [(0, 1, 0), (-1, 0, 0)])
    assert spline.curvature_at(0.25) == 0


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_keeps_constant_speed(family, layout):
    random = np.random.default_rng(list((family + layout).encode()))
    for closed in (False, True):
        spline = FAMILIES[family](LAYOUTS[layout](random.normal(size=(7, 3))), closed=closed)
        # Distance by summing short chords, which shares nothing with the table's quadrature.
        count = spline.segment_count
        u = np.tile((1 - np.cos(np.linspace(0, np.pi, 10_001))) / 2, (count, 1))
        dense = spline.arc_length_table.derivative(np.arange(count), u, 0).reshape(-1, 3)
        along = np.append(0, np.linalg.norm(np.diff(dense, axis=0), axis=1).cumsum())
        assert spline.length == pytest.approx(along[-1], rel=1e-6, abs=0)
        misses = spline.point_at(along[::7] / along[-1]) - dense[::7]
        assert np.linalg.norm(misses, axis=1).max() <= 1e-6 * spline.length
        fractions = np.linspace(0, 1, 9)
        np.testing.assert_allclose(np.linalg.norm(spline.tangent_at(fractions), axis=1), 1)
        assert np.isfinite(spline.curvature_at(fractions)).all()


@pytest.mark.parametrize("centre", np.linspace(0.1, 0.9, 12))
def test_a_short_reversal_counts_towards_the_length(centre):
    # x' = (u - centre)² - 0.01², so it runs backwards by 4/3 of 0.01³.
    x = np.polynomial.Polynomial.fromroots([centre - 0.01, centre + 0.01]).integ()
    spline = Hermite([(x(0), 0), (x(1), 0)], [(x.deriv()(0), 0), (x.deriv()(1), 0)])
    assert spline.length == pytest.approx(x(1) - x(0) + 8 / 3 * 0.01**3, rel=1e-6)


def test_a_parabola_has_its_known_curvature():
    spline = BSpline([(-1, 1), (0, -1), (1, 1)], degree=2, clamped=True)
    fractions = np.linspace(0, 1, 12).reshape(3, 4)
    x = spline.point_at(fractions)[..., 0]
    np.testing.assert_allclose(spline.curvature_at(fractions), 2 / (1 + 4 * x**2) ** 1.5, 1e-4)
    assert spline.tangent_at([]).shape == (0, 3)


@pytest.mark.parametrize(
    "spline", [BSpline(POINTS[[0, 0, 0, 1, 1, 1]]), Bezier(POINTS[[0, 0, 1, 1]])]
)
def test_a_line_that_starts_and_ends_at_rest_has_a_direction_and_no_curvature(spline):
    direction = (POINTS[1] - POINTS[0]) / np.linalg.norm(POINTS[1] - POINTS[0])
    np.testing.assert_allclose(spline.tangent_at([0, 0.4, 1]), [direction] * 3, atol=1e-6)
    np.testing.assert_allclose(spline.curvature_at([0, 0.4, 1]), 0, atol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_no_point_of_the_spline_is_nearer_than_the_closest(family):
    spline = FAMILIES[family](POINTS, closed=False)
    targets = np.random.default_rng(1).normal(size=(40, 3))
    points, fractions = spline.closest_point(targets)
    dense = spline.point_at(np.linspace(0, 1, 5000))
    nearest = np.linalg.norm(dense - targets[:, None], axis=2).min(axis=1)
    assert (np.linalg.norm(points - targets, axis=1) <= nearest + 1e-12).all()
    np.testing.assert_array_equal(points, spline.point_at(fractions))


def test_closest_points_on_a_line_and_a_circle():
    points, fractions = Polyline([(0, 0), (10, 0)]).closest_point([(3, 2), (-4, 1), (12, 0)])
    np.testing.assert_allclose(fractions, [0.3, 0, 1])
    np.testing.assert_allclose(points[:, 0], [3, 0, 10])
    assert circle(2).closest_point((-3, 3))[1] == pytest.approx(3 / 8, abs=1e-5)
    assert np.linalg.norm(circle(2).closest_point((0, 0))[0]) == pytest.approx(2, rel=1e-5)


@pytest.mark.parametrize("family", [Polyline, CatmullRom])
def test_a_helix_of_100_000_points_has_its_known_length(family):
    t = np.linspace(0, 100, 100_000)
    spline = family(np.column_stack([np.cos(t), np.sin(t), t]))
    assert spline.length == pytest.approx(100 * 2**0.5, rel=1e-7)
    assert spline.closest_point((2 * np.cos(30), 2 * np.sin(30), 30))[1] == pytest.approx(0.3, 1e-4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: CatmullRom([(0, 0)]), "at least 2 points, not 1"),
        (lambda: CatmullRom([(1, 1)] * 3), "no length"),
        (lambda: CatmullRom(POINTS, alpha=2), "alpha must be from 0 to 1"),
        (lambda: Polyline(POINTS, closed="no"), "closed must be True or False"),
        (lambda: Bezier(POINTS[:6]), r"3k \+ 1 points.*not 6"),
        (lambda: Hermite(POINTS, POINTS[:3]), "one tangent for each of its 7"),
        (lambda: BSpline(POINTS, degree=2.5), "whole number"),
        (lambda: BSpline(POINTS, clamped=True, closed=True), "no ends"),
        (lambda: NURBS(POINTS, [1, 2]), "one weight for each of its 7"),
        (lambda: NURBS(POINTS[:3], [1, 0, 1]), r"weights\[1\] must be greater than 0"),
        (lambda: NURBS(POINTS[:3], [1, 1e20, 1]), "within a factor"),
        (lambda: NURBS(POINTS, degree=7), "at least 8 points"),
        (lambda: NURBS(POINTS, knots=range(5)), "needs 11 knots, not 5"),
        (lambda: NURBS(POINTS, knots=[0, 2, 1]), r"knots\[2\] is 1 after 2"),
        (lambda: NURBS(POINTS, knots=[0] * 11), "no curve"),
        (lambda: NURBS(POINTS[:4], knots=[0, 0, 1, 1, 2, 2]), "break the curve"),
        (lambda: NURBS(POINTS, knots=range(11), closed=True), "apart"),
        (lambda: Polyline(POINTS).closest_point((0, np.nan)), "is nan"),
    ],
)
def test_bad_splines_are_named(make, message):
    with pytest.raises(EngineError, match=message):
        make()
