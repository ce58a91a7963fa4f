"""Cubic curves against scipy, the splines package and Unity's formulas."""

import numpy as np
import pytest
import splines
from scipy import interpolate
from scipy.optimize import brentq

from engine import Curve, EngineError

SMOOTH = ["auto", "clamped_auto", "catmull_rom", "monotone", "natural", "kochanek_bartels"]


def random_keys(seed, count=9):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.uniform(0.05, 1.5, count))
    return times, random.normal(size=(count, 2)), np.linspace(times[0], times[-1], 157)


@pytest.mark.parametrize("count", [2, 3, 9, 200])
@pytest.mark.parametrize("mode", ["hermite", "monotone", "natural"])
def test_values_and_derivatives_match_scipy(mode, count):
    times, values, at = random_keys(count, count)
    slopes = values[::-1] if mode == "hermite" else None
    expected = {
        "hermite": lambda: interpolate.CubicHermiteSpline(times, values, slopes),
        "monotone": lambda: interpolate.PchipInterpolator(times, values),
        "natural": lambda: interpolate.CubicSpline(times, values, bc_type="natural"),
    }[mode]()
    curve = Curve(times, values, mode, slopes=slopes)
    for order, ours in enumerate([curve, curve.velocity, curve.acceleration]):
        np.testing.assert_allclose(ours(at), expected(at, order), atol=1e-9)


def test_catmull_rom_and_kochanek_bartels_match_the_splines_package():
    times, values, at = random_keys(1)
    expected = splines.CatmullRom(values, times).evaluate(at)
    np.testing.assert_allclose(Curve(times, values, "catmull_rom")(at), expected, atol=1e-12)
    expected = splines.KochanekBartels(values, times, tcb=(0.3, -0.5, 0.6)).evaluate(at)
    curve = Curve(times, values, "kochanek_bartels", tension=0.3, continuity=-0.5, bias=0.6)
    np.testing.assert_allclose(curve(at), expected, atol=1e-12)


def test_auto_is_the_mean_of_the_secants_and_clamped_auto_flattens():
    times, values = [0, 1, 4, 5], [0, 1, 10, 2]
    np.testing.assert_allclose(Curve(times, values, "auto").velocity(times), [1, 2, -2.5, -8])
    expected = [0, 10 / 4 * 4 * 0.1, 0, 0]
    np.testing.assert_allclose(Curve(times, values, "clamped_auto").velocity(times), expected)


def test_monotone_never_overshoots():
    curve = Curve([0, 1, 2], [0, 0, 90], "monotone")
    assert not curve(np.linspace(0, 1, 50)).any()
    assert (np.diff(curve(np.linspace(1, 3, 200))) >= 0).all()
    assert curve(3) == 90


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("mode", SMOOTH)
def test_curves_pass_through_their_keys_with_the_continuity_they_claim(mode, seed):
    times, values, _ = random_keys(seed)
    curve, inner = Curve(times, values, mode), times[1:-1]
    np.testing.assert_allclose(curve(times), values, atol=1e-12)
    for function in [curve, curve.velocity, curve.acceleration][: 3 if mode == "natural" else 2]:
        np.testing.assert_allclose(function(inner - 1e-11), function(inner), atol=1e-5)


@pytest.mark.parametrize("mode", SMOOTH)
def test_the_two_sides_of_a_jump_are_smoothed_apart(mode):
    times, values, at = random_keys(3)
    joined = Curve(np.append(times - times[-1] + times[0], times), [*values + 9, *values], mode)
    np.testing.assert_allclose(joined(at), Curve(times, values, mode)(at), atol=1e-12)


@pytest.mark.parametrize("weights", [(0.1, 0.6), (1, 1), (0, 0), (1 / 3, 0.9)])
def test_weighted_tangents_follow_the_bezier_in_time_and_value(weights):
    w0, w1 = weights
    controls = [(1, 2), (1 + 2 * w0, 2 + 2 * w0 * 3), (3 - 2 * w1, 5 + 2 * w1), (3, 5)]
    bezier = interpolate.BPoly(np.array(controls)[:, None], [0, 1])
    curve = Curve([1, 3], [2, 5], "hermite", slopes=[3, -1], out_weights=w0, in_weights=w1)
    for time in (1.2, 1.7, 2.5, 2.99):
        s = brentq(lambda s, time=time: bezier(s)[0] - time, 0, 1, xtol=1e-14)
        assert curve(time) == pytest.approx(bezier(s)[1], abs=1e-8)
        assert curve.velocity(time) == pytest.approx(bezier(s, 1)[1] / bezier(s, 1)[0], 1e-4)


def test_each_key_chooses_its_interpolation_and_easing():
    curve = Curve(
        [0, 1, 2, 3, 4], [0, 4, 8, 0, 4], ["step", "linear", "linear", "hermite"],
        slopes=0, easing=[None, "quad-in", None, None],
    )  # fmt: skip
    assert curve([0.5, 1.5, 2.25, 3.25, 4]).tolist() == [0, 5, 6, 0.625, 4]
    assert (curve.velocity(1.5), curve.acceleration(1.5)) == pytest.approx((4, 8))


@pytest.mark.parametrize("mode", ["linear", "auto"])
@pytest.mark.parametrize(
    ("wrap", "values", "slopes"),
    [
        ("clamp", [2, 6, 6], [0, 0, 0]),
        ("loop", [5, 3, 3], [2, 2, 2]),
        ("pingpong", [3, 5, 3], [-2, -2, 2]),
        ("linear", [1, 7, 11], [2, 2, 2]),
        ("loop_offset", [1, 7, 11], [2, 2, 2]),
    ],
)
def test_wrapping_outside_the_keys(mode, wrap, values, slopes):
    at = [0.5, 3.5, 5.5]
    curve = Curve([1, 2, 3], [2, 4, 6], mode, before=wrap, after=wrap)
    assert (curve(at).tolist(), curve.velocity(at).tolist()) == (values, slopes)
    assert Curve([1, 3], [2, 6], mode, after=wrap)(at).tolist() == [2, *values[1:]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interpolation": "hermite"}, "needs `slopes`"),
        ({"slopes": 1}, "only with interpolation 'hermite'"),
        ({"interpolation": "hermite", "slopes": [1, 2, 3]}, r"shape \(2,\)"),
        ({"interpolation": "auto", "in_weights": [0, 2]}, r"in_weights\[1\] is 2"),
        ({"interpolation": ["step"] * 3}, "2 keys but 3 entries"),
        ({"tension": 1}, "kochanek_bartels"),
        ({"after": "cycle"}, "loop_offset"),
        ({"space": "lab"}, "oklab"),
        ({"space": "hsv"}, "triples"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(EngineError, match=message):
        Curve([0, 1], [0, 1], **options)
