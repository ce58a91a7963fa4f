import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from engine import Curve, EngineError, KeyframeTrack


def test_the_simplest_case_is_one_line():
    alpha = Curve.between(0, 255, duration=5000, start=1000)
    assert alpha([0, 1000, 3500, 6000, np.inf]).tolist() == [0, 0, 127.5, 255, 255]


def test_linear_keys_match_numpy():
    random = np.random.default_rng(1)
    times, values = np.sort(random.uniform(0, 5, 20)), random.normal(size=20)
    at = np.append(random.uniform(-1, 6, 200), times)
    np.testing.assert_allclose(Curve(times, values)(at), np.interp(at, times, values), atol=1e-12)


def test_steps_hold_until_the_next_key():
    assert Curve([0, 1, 2], [5, 6, 7], "step")([-1, 0.99, 1, 2, 3]).tolist() == [5, 5, 6, 7, 7]


def test_the_shapes_of_time_and_value_combine():
    curve = Curve([0, 1], np.zeros((2, 4, 3)))
    assert (curve(0.5).shape, curve(np.zeros((5, 2))).shape) == ((4, 3), (5, 2, 4, 3))


def test_slerp_matches_scipy_whatever_the_signs_and_lengths():
    random = np.random.default_rng(2)
    times, keys = np.sort(random.uniform(0, 5, 12)), random.normal(size=(12, 4))
    keys[5] = -keys[4]
    at = np.linspace(times[0], times[-1], 300)
    expected = Slerp(times, Rotation.from_quat(keys))(at)
    for curve in (
        Curve(times, keys, "slerp"),
        KeyframeTrack(rotation=Curve(times, keys))["rotation"],
    ):
        assert (Rotation.from_quat(curve(at)) * expected.inv()).magnitude().max() < 1e-12


def test_a_curve_is_not_changed_by_its_inputs_or_outputs():
    values = np.array([0.0, 1.0])
    curve = Curve([0, 1], values)
    values[1] = 9
    assert curve(1) == 1
    with pytest.raises(ValueError, match="read-only"):
        curve.values[0] = 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([0, 2, 1], [0, 0, 0]), r"times\[2\] is 1.0 after 2.0"),
        (([0, np.nan], [0, 0]), r"times\[1\] is nan"),
        (([0, 1], [(0, 0), (0, np.inf)]), r"values\[1\]\[1\] is inf"),
        (([0, 1, 2], [0, 1]), "3 times but 2 values"),
        (([0, 1], [(0, 0), (1,)]), "equal length"),
        (([], []), "at least one"),
        (([0], [0], "liner"), "did you mean 'linear'"),
        (([0], [(0, 0, 0, 0)], "slerp"), "no rotation"),
    ],
)
def test_bad_keys_are_named(arguments, message):
    with pytest.raises(EngineError, match=message):
        Curve(*arguments)


@pytest.mark.parametrize("name", ["times", "values", "form", "space", "mode", "details"])
def test_a_curve_cannot_be_changed(name):
    with pytest.raises(AttributeError):
        setattr(Curve([0], [0]), name, None)
