import numpy as np
import pytest

from engine import Easing, EngineError
from tests import reference

T = np.linspace(0, 1, 601)


@pytest.mark.parametrize(
    ("easing", "formula"),
    [
        (Easing("linear"), lambda t: t),
        (Easing("sinusoidal"), reference.sinusoidal),
        (Easing("sinusoidal", t1=0.5, t2=0.5), reference.sinusoidal),
        (Easing("parabolic"), reference.parabolic),
        (Easing("parabolic", t1=0.1, t2=0.6), lambda t: reference.parabolic(t, 0.1, 0.6)),
        (Easing("parabolic", t1=0, t2=1), lambda t: t),
        (Easing("parabolic", t1=1, t2=1), lambda t: t * t),
    ],
)
def test_easings_match_their_formulas(easing, formula):
    np.testing.assert_allclose(easing(T), [formula(t) for t in T], atol=1e-14)


def test_the_default_parabolic_middle_runs_at_six_fifths():
    assert np.diff(Easing("parabolic")([0.4, 0.5])) == pytest.approx(0.12)


@pytest.mark.parametrize("name", ["sinusoidal", "parabolic"])
def test_ramps_by_distance_hold_top_speed_between_those_distances(name):
    t = np.linspace(0, 1, 200_001)
    distance = Easing(name, s1=0.1, s2=0.7)(t)
    speed = np.diff(distance)
    cruising = distance[:-1][speed > speed.max() * (1 - 1e-8)]
    np.testing.assert_allclose([cruising[0], cruising[-1]], [0.1, 0.7], atol=1e-4)
    assert max(speed[0], speed[-1], np.abs(np.diff(speed)).max()) < 1e-4 * speed.max()


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("sinusoid", {}, "did you mean 'sinusoidal'"),
        ("parabolic", {"t3": 1}, "t1, t2, s1, s2"),
        ("parabolic", {"t1": 0.9, "t2": 0.2}, "0.9"),
        ("parabolic", {"t1": -1}, "from 0 to 1"),
        ("parabolic", {"t1": 0.1, "s2": 0.9}, "not both"),
    ],
)
def test_bad_parameters_are_named(name, parameters, message):
    with pytest.raises(EngineError, match=message):
        Easing(name, **parameters)
