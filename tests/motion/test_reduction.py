import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Curve, EngineError
from engine.motion.curve import is_rotation
from engine.motion.reduction import reduce_curve

COUNT = 120
MODES = ["linear", "auto", "natural", "monotone", "mixed", "hermite", "weighted", "eased"]


def random_curve(space, mode, seed):
    rng = np.random.default_rng(seed)
    spans = rng.uniform(0.02, 0.1, COUNT)
    spans[[40, 80]] = 0, 1.5
    times = np.cumsum(spans)
    values = 0.5 + 0.45 * np.sin(np.outer(times, rng.uniform(0.5, 2, 3)) + rng.uniform(0, 6, 3))
    values += rng.normal(0, 0.001, values.shape)
    values[40:] *= 0.9
    if space == "quaternion":
        values = Rotation.from_rotvec(2 * values).as_quat()
        if mode != "hermite":
            values *= rng.choice([-1, 1], (COUNT, 1))
    options = {}
    if mode == "mixed":
        mode = np.repeat(rng.choice(["linear", "step", "auto"], COUNT // 10), 10).tolist()
    elif mode == "hermite":
        options["slopes"] = rng.normal(0, 0.1, values.shape)
        options["slopes"][20, 0] = options["slopes"][60:65] = np.inf
    elif mode == "weighted":
        mode, options = "auto", {"in_weights": rng.random(COUNT), "out_weights": rng.random(COUNT)}
    elif mode == "eased":
        mode, options = "linear", {"easing": [None] * (COUNT - 5) + ["bounce-out"] * 5}
    if space == "euler":
        return Curve.from_euler_degrees(times, 120 * values, mode, **options)
    return Curve(times, values, mode, space=space, **options)


def distances(one, other, times):
    if is_rotation(one):
        turns = Rotation.from_quat(one(times)) * Rotation.from_quat(other(times)).inv()
        return np.degrees(turns.magnitude())
    return np.linalg.norm((one(times) - other(times)).reshape(len(times), -1), axis=1)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("space", [None, "quaternion", "euler", "direction", "oklab", "hsv"])
def test_the_tolerance_holds_between_the_keys(space, mode):
    curve = random_curve(space, mode, 0)
    tolerance = 2 if is_rotation(curve) else 0.02
    reduced, worst = reduce_curve(curve, tolerance)
    times = np.append(np.linspace(-1, curve.duration + 1, 10_000), curve.times)
    assert distances(curve, reduced, times).max() <= worst + 1e-9
    assert worst <= tolerance
    assert len(reduced.times) < 0.8 * COUNT


def test_a_line_keeps_its_ends_and_steps_keep_every_change():
    keys = [0, 1, 2, 3]
    assert Curve(keys, keys).reduced(0.01).times.tolist() == [0, 3]
    assert Curve(keys, keys, "step").reduced(10).times.tolist() == keys
    assert Curve(keys, [0, 0, 1, 1], "step").reduced(0).times.tolist() == [0, 2, 3]


def test_long_curves_keep_only_their_corners():
    times = np.arange(20_001.0)
    assert Curve(times, np.abs(times - 777)).reduced(1e-6).times.tolist() == [0, 777, 20_000]
    assert Curve(times, times >= 777, "step").reduced(0).times.tolist() == [0, 777, 20_000]


def test_a_cubic_needs_two_keys():
    times = np.linspace(0, 2, 50)
    assert len(Curve(times, times**3, "hermite", slopes=3 * times**2).reduced(1e-9).times) == 2


@pytest.mark.parametrize("wrap", ["loop", "pingpong", "linear", "loop_offset"])
def test_wraps_are_kept(wrap):
    times = np.linspace(0, 3, 100)
    curve = Curve(times, np.sin(times), "auto", before=wrap, after=wrap)
    assert distances(curve, curve.reduced(0.01), np.linspace(-50, 50, 999)).max() <= 0.01


def test_a_negative_tolerance_is_refused():
    with pytest.raises(EngineError, match="tolerance"):
        Curve([0, 1], [0, 1]).reduced(-1)
