import itertools

import numpy as np
import pytest
from scipy import interpolate
from scipy.integrate import quad
from scipy.optimize import brentq

from engine import BSpline, EngineError, Scene, SplinePath, load
from scenes.spline_ball import POINTS

EXACT = interpolate.BSpline(np.arange(-3, len(POINTS) + 1), POINTS, 3)
VELOCITY = EXACT.derivative()


def distance_to(parameter):
    edges = [*range(int(parameter) + 1), parameter]
    pairs = itertools.pairwise(edges)
    return sum(quad(lambda p: np.hypot(*VELOCITY(p)), a, b, epsabs=1e-12)[0] for a, b in pairs)


def test_the_balls_curve_has_its_known_length():
    spline = BSpline(POINTS)
    assert spline.segment_count == 8
    assert spline.length == pytest.approx(50.668195, abs=5e-7)


@pytest.mark.parametrize("tolerance", [1e-3, 1e-6, 1e-9])
def test_points_are_within_the_tolerance_and_the_reported_error_is_honest(tolerance):
    spline = BSpline(POINTS, tolerance=tolerance)
    parameters = np.linspace(0, 8, 161)
    fractions = np.array([distance_to(p) for p in parameters]) / distance_to(8)
    error = np.linalg.norm(spline.point_at(fractions)[:, :2] - EXACT(parameters), axis=1).max()
    assert error / spline.length <= 1.5 * spline.error <= tolerance


def test_locate_gives_the_segment_and_its_fraction():
    distances = [0, 3, 20, 50]
    segment, u = BSpline(POINTS).locate(distances)
    expected = [brentq(lambda p, d=d: distance_to(p) - d, 0, 8) for d in distances]
    np.testing.assert_allclose(segment + u, expected, atol=1e-7)
    assert BSpline(POINTS).locate(99) == (7, 1)


def test_each_frame_of_the_ball_covers_the_same_arc():
    scene = load("spline_ball")
    ball, dense = scene.find("ball"), np.linspace(0, 8, 40_001)
    curve = EXACT(dense)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1)))
    speed = np.linalg.norm(VELOCITY(dense), axis=1)
    distances = []
    for _ in range(300):
        point = scene.get(ball, "translation")[:2]
        nearest = np.square(curve - point).sum(axis=1).argmin()
        tangent = VELOCITY(dense[nearest]) / speed[nearest]
        distances.append(along[nearest] + (point - curve[nearest]) @ tangent)
        scene.tick(1 / 60)
    assert np.abs(np.diff(distances) / (along[-1] / 300) - 1).max() < 1e-3


def test_a_spline_that_doubles_back_keeps_constant_speed_through_the_cusp():
    spline = BSpline([(0, 0)] * 3 + [(3, 0)] + [(0, 0)] * 3)
    assert spline.length == pytest.approx(4)
    fractions = np.linspace(0, 1, 1001)
    expected = 2 - np.abs(4 * fractions - 2)
    np.testing.assert_allclose(spline.point_at(fractions)[:, 0], expected, atol=4e-6)


def test_followers_land_where_point_at_says_even_near_cusps():
    spline, scene = BSpline([(0, 0), (1, 1), (3, 0), (1, 1.001), (0, 0), (2, 5)]), Scene()
    durations = np.linspace(1, 9, 2000)
    followers = [scene.spawn(SplinePath(spline, duration)) for duration in durations]
    scene.tick(1)
    points = scene.world_matrices(followers)[:, :3, 3]
    np.testing.assert_allclose(points, spline.point_at(1 / durations), atol=1e-6)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: BSpline(POINTS[:3]), "at least 4 points, not 3"),
        (lambda: BSpline([]), "at least 4 points, not 0"),
        (lambda: BSpline([(1, 1)] * 5), "no length"),
        (lambda: BSpline([*POINTS, (0, np.nan)]), r"points\[11\]\[1\] is nan"),
        (lambda: BSpline(POINTS, tolerance=0), "tolerance"),
        (lambda: SplinePath(BSpline(POINTS), 0), "duration must be greater than 0"),
        (lambda: SplinePath(POINTS, 1), "must be a spline"),
    ],
)
def test_bad_paths_are_named(make, message):
    with pytest.raises(EngineError, match=message):
        make()
