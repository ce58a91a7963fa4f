"""Rotations, directions and colours."""

import colorsys

import numpy as np
import pytest
from scipy.spatial import geometric_slerp
from scipy.spatial.transform import Rotation, RotationSpline

from engine import Curve, unwrap_degrees
from engine.motion import angles, colors


def degrees_apart(quaternions, expected):
    return np.degrees((Rotation.from_quat(quaternions) * expected.inv()).magnitude()).max()


def random_rotations(seed):
    random = np.random.default_rng(seed)
    return np.cumsum(random.uniform(0.3, 1.5, 8)), Rotation.random(8, random)


@pytest.mark.parametrize("seed", range(6))
def test_the_natural_rotation_spline_matches_scipy(seed):
    times, rotations = random_rotations(seed)
    curve = Curve(times, rotations.as_quat(), "natural", space="quaternion")
    expected, at = RotationSpline(times, rotations), np.linspace(times[0], times[-1], 99)
    assert degrees_apart(curve(at), expected(at)) < 1e-2
    for order, ours in ((1, curve.velocity), (2, curve.acceleration)):
        np.testing.assert_allclose(ours(at), expected(at).apply(expected(at, order)), atol=2e-2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("mode", ["auto", "catmull_rom", "monotone", "natural"])
def test_rotation_splines_are_unit_hit_their_keys_and_keep_angular_velocity(mode, seed):
    times, rotations = random_rotations(seed)
    times[3:] -= 0.29
    signs = np.random.default_rng(seed).choice([-2, 1], (8, 1))
    curve = Curve(times, rotations.as_quat() * signs, mode, space="quaternion")
    assert degrees_apart(curve(times), rotations) < 1e-10
    np.testing.assert_allclose(np.linalg.norm(curve(np.linspace(0, 9, 500)), axis=1), 1)
    inner = times[1:-1]
    np.testing.assert_allclose(curve.velocity(inner - 1e-11), curve.velocity(inner), atol=1e-5)


def test_cubic_quaternion_keys_are_normalised():
    keys = Rotation.from_euler("z", [[0], [120]], degrees=True).as_quat()
    curve = Curve([0, 1], keys, "hermite", slopes=0, space="quaternion")
    np.testing.assert_allclose(curve(0.5), (0, 0, 0.5, 0.866025), atol=1e-6)


@pytest.mark.parametrize("mode", ["linear", "auto"])
def test_a_rotation_extrapolates_at_its_end_rate(mode):
    keys = Rotation.from_euler("y", [[0], [40]], degrees=True).as_quat()
    curve = Curve([0, 2], keys, mode, space="quaternion", before="linear", after="linear")
    assert degrees_apart(curve([-1, 9]), Rotation.from_euler("y", [[-20], [180]], True)) < 1e-9


@pytest.mark.parametrize("order", angles.ORDERS)
def test_euler_angles_match_scipy_both_ways(order):
    degrees = np.random.default_rng(0).uniform(-400, 400, (30, 3))
    axes = ["xyz".index(letter) for letter in order]
    degrees[0, axes[1]] = 90
    expected = Rotation.from_euler(order, degrees[:, axes], degrees=True)
    curve = Curve.from_euler_degrees(np.arange(30), degrees, order=order)
    assert degrees_apart(curve(curve.times), expected) < 1e-10
    back = angles.to_euler_degrees(expected.as_quat(), order)
    assert degrees_apart(expected.as_quat(), Rotation.from_euler(order, back[:, axes], True)) < 1e-9


def test_euler_curves_go_literally_or_by_the_shortest_way():
    short = Curve.from_euler_degrees([0, 1], [(0, 359, 0), (0, 1, 0)], shortest=True)
    literal = Curve.from_euler_degrees([0, 1], [(0, 0, 0), (0, 720, 0)])
    np.testing.assert_allclose(np.abs(short(0.5)), (0, 0, 0, 1), atol=1e-12)
    np.testing.assert_allclose(literal(0.25), (0, 1, 0, 0), atol=1e-12)
    np.testing.assert_allclose(literal.velocity(0.1), (0, 4 * np.pi, 0), atol=1e-7)


def test_unwrapping_shifts_all_later_keys_on_each_axis():
    unwrapped = unwrap_degrees([(350, 10, 0), (10, 350, 180), (20, 340, 1085)])
    assert unwrapped.tolist() == [[350, 10, 0], [370, -10, 180], [380, -20, 5]]


def test_directions_follow_great_circles():
    first, second = np.array([(1, 0, 0), (0, 0.6, 0.8)]), np.array([(-0.6, 0.8, 0), (0, 0, 1)])
    at = np.linspace(0, 1, 9)
    blended = Curve([0, 1], [first, 3 * second], space="direction")(at)
    for i in range(2):
        np.testing.assert_allclose(
            blended[:, i], geometric_slerp(first[i], second[i], at), atol=1e-12
        )
    halfway = Curve([0, 1], [(0, 1, 0), (0, -1, 0)], space="direction")(0.5)
    assert (halfway[1], np.linalg.norm(halfway)) == pytest.approx((0, 1))


@pytest.mark.parametrize(
    ("space", "ends", "middle"),
    [
        ("rgb", ["red", "blue"], (0.5, 0, 0.5)),
        ("hsv", ["red", "blue"], (1, 0, 1)),
        ("hsv", ["white", "blue"], (0.5, 0.5, 1)),
        ("linear_light", ["black", "white"], [1.055 * 0.5 ** (1 / 2.4) - 0.055] * 3),
        ("oklab", ["black", "white"], [1.055 * 0.125 ** (1 / 2.4) - 0.055] * 3),
    ],
)
def test_colours_blend_in_their_space(space, ends, middle):
    np.testing.assert_allclose(Curve([0, 1], ends, space=space)(0.5), middle, atol=1e-7)


def test_colour_conversions_match_known_values_and_invert():
    srgb = np.random.default_rng(0).random((3, 100))
    np.testing.assert_allclose(colors.to_hsv(srgb).T, [colorsys.rgb_to_hsv(*c) for c in srgb.T])
    np.testing.assert_allclose(colors.from_hsv(colors.to_hsv(srgb)), srgb)
    np.testing.assert_allclose(colors.from_oklab(colors.to_oklab(srgb)), srgb)
    # Red in Oklab, as CSS Color 4 gives it.
    np.testing.assert_allclose(colors.to_oklab(np.eye(3)[0]), (0.628, 0.225, 0.126), atol=1e-3)
