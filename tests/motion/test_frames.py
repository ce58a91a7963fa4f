import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import BSpline, CatmullRom, Polyline, SplinePath

ALONG = np.linspace(0, 1, 801)


def frames(spline, along=ALONG, **options):
    return Rotation.from_quat(SplinePath(spline, 1, True, **options).rotation_at(along))


def circle(radius):
    angles = np.arange(64) * np.pi / 32
    return BSpline(
        radius * np.column_stack([np.cos(angles), 0 * angles, np.sin(angles)]), closed=True
    )


@pytest.mark.parametrize("options", [{}, {"up": (0, 1, 0)}, {"banking": 1.0}])
@pytest.mark.parametrize("seed", range(4))
def test_forward_is_the_tangent_on_random_splines(seed, options):
    points = np.random.default_rng(seed).normal(size=(8, 3))
    spline = (BSpline, CatmullRom)[seed % 2](points, closed=seed > 1)
    segment, u = spline.locate(ALONG * spline.length)
    tangents = spline.arc_length_table.derivative(segment, u[:, None], 1)[:, 0]
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    np.testing.assert_allclose(frames(spline, **options).apply([0, 0, -1]), tangents, atol=1e-3)


def test_a_helix_frame_falls_behind_the_frenet_frame_by_the_torsion():
    t = np.linspace(0, 12, 300)
    spline = BSpline(np.column_stack([np.cos(t), np.sin(t), t / 2]))
    found, inward = frames(spline), -spline.point_at(ALONG) * [1, 1, 0]
    seen = found.inv().apply(inward)
    roll = np.unwrap(np.arctan2(seen[:, 0], seen[:, 1]))
    np.testing.assert_allclose(roll - roll[0], 0.5 / 1.25 * spline.length * ALONG, atol=3e-3)


def test_a_corner_turns_at_once():
    found = frames(Polyline([(0, 0, 0), (1, 0, 0), (1, 0, 3)]), [0.25 - 1e-9, 0.25 + 1e-9])
    np.testing.assert_allclose(found.apply([0, 0, -1]), [(1, 0, 0), (0, 0, 1)], atol=1e-9)
    np.testing.assert_allclose(found.apply([0, 1, 0]), [(0, 1, 0)] * 2, atol=1e-9)


@pytest.mark.parametrize("up", [None, (0, 1, 0)])
def test_doubling_back_through_repeated_points_stays_upright(up):
    found = frames(BSpline([(0, 0)] * 3 + [(4, 0)] + [(1, 0)] * 3), up=up)
    np.testing.assert_allclose(found.apply([0, 1, 0])[:, 1], 1, atol=1e-6)
    np.testing.assert_allclose(found[[0, -1]].apply([0, 0, -1])[:, 0], [1, -1], atol=1e-6)


def test_a_fixed_up_keeps_the_side_axis_level_through_a_loop():
    loop = BSpline([(1, 0), (0, 1), (-1, 0), (0, -1)], closed=True)
    found = frames(loop, up=(0, 1, 0))
    np.testing.assert_allclose(found.apply([1, 0, 0])[:, 1], 0, atol=1e-4)
    assert found.apply([0, 1, 0])[:, 1].min() > -1e-4


def test_banking_leans_inwards_by_45_degrees_at_its_radius():
    spline = circle(5)
    expected = ([0, 1, 0] - spline.point_at(ALONG) / 5) / np.sqrt(2)
    np.testing.assert_allclose(frames(spline, banking=5).apply([0, 1, 0]), expected, atol=5e-3)


@pytest.mark.parametrize("forward", ["+x", "-x", "+y", "-y", "+z", "-z"])
def test_any_axis_can_lead(forward):
    axis = np.eye(3)["xyz".index(forward[1])] * int(forward[0] + "1")
    found = frames(Polyline([(0, 0, 0), (3, 0, 4)]), 0.5, forward=forward)
    top = (0, 0, 1) if "y" in forward else (0, 1, 0)
    np.testing.assert_allclose(found.apply([axis, top]), [(0.6, 0, 0.8), (0, 1, 0)], atol=1e-9)


def test_paths_with_the_same_options_share_a_table():
    spline = circle(1)
    first, second = SplinePath(spline, 1, True), SplinePath(spline, speed=2, orient=True)
    assert first.frames is second.frames
    assert first.frames is not SplinePath(spline, 1, True, banking=1).frames
