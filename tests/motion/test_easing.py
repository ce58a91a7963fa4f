import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from engine import Easing, EngineError
from engine.motion.easing import bezier_parameter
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
        ("cubic-bezier(2, 0, 1, 1)", {}, "x1 must be from 0 to 1"),
        ("cubic-bezier(0, 0, 1)", {}, "needs y2"),
        ("steps(1, jump-none)", {}, "from 2"),
        ("steps(2, middle)", {}, "jump-both"),
        ("steps(2)", {"count": 3}, "twice"),
        ("spring", {"damping": 0}, "never settles"),
        (np.log, {}, "-inf at progress 0"),
        (math.log, {}, "no number at progress 0"),
        (lambda t: math.nan if t > 0.5 else t, {}, "nan at progress 0.5"),
        ("parabolic", {"t1": 0.1, "s2": 0.9}, "not both"),
    ],
)
def test_bad_parameters_are_named(name, parameters, message):
    with pytest.raises(EngineError, match=message):
        Easing(name, **parameters)


def bounce_out(t):
    landing = np.searchsorted([4 / 11, 8 / 11, 10 / 11], t)
    return (2.75 * t - [0, 1.5, 2.25, 2.625][landing]) ** 2 + [0, 3 / 4, 15 / 16, 63 / 64][landing]


RISES = {
    "quad": lambda t: t**2,
    "cubic": lambda t: t**3,
    "quart": lambda t: t**4,
    "quint": lambda t: t**5,
    "sine": lambda t: 1 - math.cos(t * math.pi / 2),
    "expo": lambda t: 2 ** (10 * t - 10),
    "circ": lambda t: 1 - math.sqrt(1 - t * t),
    "back": lambda t, s=1.70158: (s + 1) * t**3 - s * t**2,
    "elastic": lambda t, p=0.3: -(2 ** (10 * t - 10)) * math.sin((t - 1 - p / 4) * math.tau / p),
    "bounce": lambda t: 1 - bounce_out(1 - t),
}
CONTINUOUS = [
    *(Easing(f"{family}-{way}") for family in RISES for way in ("in", "out", "in-out")),
    *map(Easing, ["ease", "ease-in", "ease-out", "ease-in-out", "smoothstep", "smootherstep"]),
    *(Easing("spring", damping=damping) for damping in (2, 20, 500)),
    Easing("parabolic"),
    Easing("sinusoidal", t1=0.2),
    Easing("elastic-out", amplitude=2),
    Easing(lambda t: 1 - math.cos(t * math.pi / 2)),
    Easing(lambda t: 1 - np.cos(t * np.pi / 2)),
]


@pytest.mark.parametrize("family", RISES)
def test_the_penner_set_matches_its_formulas(family):
    rise, extra = RISES[family], {"back": [1.70158 * 1.525], "elastic": [0.45]}.get(family, [])
    formulas = {
        "in": rise,
        "out": lambda t: 1 - rise(1 - t),
        "in-out": lambda t: rise(2 * t, *extra) / 2 if t < 0.5 else 1 - rise(2 - 2 * t, *extra) / 2,
    }
    tolerance = 1e-3 if family in ("expo", "elastic") else 1e-12
    for way, formula in formulas.items():
        expected = [formula(t) for t in T]
        np.testing.assert_allclose(Easing(f"{family}-{way}")(T), expected, atol=tolerance)


@pytest.mark.parametrize("easing", CONTINUOUS, ids=repr)
def test_continuous_easings_have_exact_ends_in_both_precisions(easing):
    assert easing([0, 1]).tolist() == [0, 1]
    np.testing.assert_allclose(easing([1e-12, 1 - 1e-12]), [0, 1], rtol=0, atol=1e-5)
    kernel, packed = easing.recipe
    u = T.astype(np.float32)
    u.setflags(write=False)
    for parameters in (packed, np.repeat(np.float32(packed)[:, None], len(u), axis=1)):
        eased = kernel(u, parameters)
        assert (eased.dtype, eased[0], eased[-1]) == (np.float32, 0, 1)
        np.testing.assert_allclose(eased, easing(u), atol=2e-5)


@pytest.mark.parametrize("name", ["back_out", "easeOutBack", "ease-out-back", "Back.easeOut"])
def test_the_usual_spellings_are_understood(name):
    assert Easing(name).name == "back-out"


def test_bezier_parameters_are_found_on_flat_slopes_too():
    random = np.random.default_rng(1)
    x1, x2 = np.clip(random.uniform(-0.5, 1.5, (2, 20_000)), 0, 1)
    u = random.random(20_000) ** random.choice([1, 10, 0.001], 20_000)
    s = bezier_parameter(u, (x1, x2))
    reached = 3 * s * (1 - s) * ((1 - s) * x1 + s * x2) + s**3
    np.testing.assert_allclose(reached, u, rtol=1e-12, atol=1e-39)
    assert bezier_parameter(np.array([0, 0.5, 1]), (1, 0)).tolist() == [0, 0.5, 1]


def test_css_text_gives_the_bezier_through_its_control_points():
    x, y = 3 * T * (1 - T) * (np.outer([0.3, -0.6], 1 - T) + np.outer([0.1, 1.4], T)) + T**3
    np.testing.assert_allclose(Easing("cubic-bezier(.3, -.6, .1,1.4)")(x), y, atol=1e-12)


@pytest.mark.parametrize(
    ("position", "expected"),
    [
        ("jump-end", [0, 0, 1 / 2, 1 / 2, 1]),
        ("jump-start", [1 / 2, 1 / 2, 1, 1, 1]),
        ("jump-none", [0, 0, 1, 1, 1]),
        ("jump-both", [1 / 3, 1 / 3, 2 / 3, 2 / 3, 1]),
    ],
)
def test_steps_jump_where_css_says(position, expected):
    assert Easing(f"steps(2, {position})")([0, 0.49, 0.5, 0.99, 1]).tolist() == expected


@pytest.mark.parametrize("damping", [12, 20 - 1e-9, 20, 20 + 1e-9, 26])
def test_a_spring_obeys_its_equation(damping):
    def force(t, state):
        return state[1], 100 * (1 - state[0]) - damping * state[1]

    solved = solve_ivp(force, (0, 4), (0, 3), t_eval=4 * T, rtol=1e-9, atol=1e-11).y[0]
    spring = Easing("spring", damping=damping, velocity=3, duration=4)
    np.testing.assert_allclose(spring(T), solved, atol=1e-7)


@pytest.mark.parametrize(
    "function",
    [math.sqrt, bounce_out, lambda t: math.floor(t * 7) / 7, lambda t: t if t > 0.3 else 0],
)
def test_scalar_functions_are_followed_through_kinks_and_jumps(function):
    u = [*np.random.default_rng(2).random(3000), 0, 1e-12, 0.3, math.nextafter(0.3, 1), 3 / 7, 1]
    np.testing.assert_allclose(Easing(function)(u), [function(t) for t in u], rtol=0, atol=2e-7)


@pytest.mark.parametrize("function", [lambda t, k: t**k, lambda t, k: math.pow(t, k)])
def test_one_function_has_one_kernel_for_all_parameters(function):
    (kernel, two), (other, three) = (Easing(function, k=k).recipe for k in (2, 3))
    assert kernel is other
    eased = kernel(np.array([0.3, 0.3]), np.array([two, three]).T)
    np.testing.assert_allclose(eased, [0.09, 0.027], atol=1e-7)
