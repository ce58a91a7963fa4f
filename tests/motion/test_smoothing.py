import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Curve, EngineError


def rms_degrees(quaternions, truth):
    return np.degrees(
        np.sqrt(np.mean((Rotation.from_quat(quaternions) * truth.inv()).magnitude() ** 2))
    )


@pytest.mark.parametrize("kind", ["linear", "catmull_rom", "euler"])
def test_a_noisy_turn_with_flips_and_a_gap_loses_over_half_its_error(kind):
    rng = np.random.default_rng(0)
    times = np.delete(np.arange(2000) / 100, np.s_[700:800])
    truth = Rotation.from_rotvec(np.outer(50 * times, [0.6, 0, 0.8]), degrees=True)
    noisy = truth * Rotation.from_rotvec(rng.normal(size=(len(times), 3)), degrees=True)
    if kind == "euler":
        angles = noisy.as_euler("xyz", degrees=True)
        curve = Curve.from_euler_degrees(times, angles, "auto", order="xyz", shortest=True)
    else:
        signs = rng.choice([-1, 1], (len(times), 1))
        curve = Curve(times, noisy.as_quat() * signs, kind, space="quaternion")
    smooth = curve.smoothed()
    assert np.array_equal(smooth.times, times)
    assert rms_degrees(smooth(times), truth) < 0.35 * rms_degrees(curve(times), truth)


def test_steady_motion_on_uneven_times_is_unchanged_to_its_ends():
    times = np.cumsum(np.random.default_rng(1).exponential(0.05, 500))
    fall = 1e6 + 3 * times - 4.9 * times**2
    assert np.abs(Curve(times, fall).smoothed().values - fall).max() < 1e-5
    spin = Rotation.from_rotvec(np.outer(5 * times, [0, 0.6, 0.8]))
    assert rms_degrees(Curve(times, spin.as_quat(), "slerp").smoothed()(times), spin) < 1e-6


@pytest.mark.parametrize("rate", [30, 100, 5000])
def test_a_sway_keeps_its_height_and_phase(rate):
    times = np.arange(5 * rate) / rate
    sway = np.sin(2 * np.pi * times)
    misses = np.abs(Curve(times, sway).smoothed().values - sway)
    assert misses[rate:-rate].max() < 0.005
    assert misses.max() < 0.06


def test_given_slopes_lose_their_jitter():
    times = np.arange(200) / 100
    slopes = np.random.default_rng(2).normal(2, 5, 200)
    smooth = Curve(times, 2 * times, "hermite", slopes=slopes).smoothed()
    assert np.allclose(smooth.velocity(times), 2)


def test_steps_jumps_and_short_curves_are_left_alone():
    times = np.arange(20) / 100
    jump = np.sort(np.append(times[:-1], times[9])), np.repeat([0, 1], 10)
    short = [Curve(times[:count], [0, 5, 1][:count]) for count in (1, 2, 3)]
    for curve in (Curve(times, np.arange(20) % 2, "step"), Curve(*jump), *short):
        assert np.allclose(curve.smoothed().values, curve.values)


def test_a_bad_window_and_missing_scipy_are_explained(monkeypatch):
    with pytest.raises(EngineError, match="window"):
        Curve([0], [0]).smoothed(0)
    monkeypatch.setitem(sys.modules, "scipy.linalg", None)
    with pytest.raises(EngineError, match=r"\[smooth\]"):
        Curve([0], [0]).smoothed()
