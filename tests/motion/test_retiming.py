import numpy as np
import pytest

from engine import Curve, EngineError
from engine.motion.retiming import constant_speed, scaled

TIMES = [0, 1, 1.5, 4]
POINTS = np.array([(0, 0, 0), (1, 2, 0), (3, 1, 1), (0, 1, 5)])


@pytest.mark.parametrize(
    "curve",
    [
        Curve(TIMES, POINTS, "natural", after="loop_offset"),
        Curve(TIMES, POINTS, "hermite", slopes=POINTS, in_weights=0.6, before="linear"),
        Curve(TIMES, POINTS, easing="bounce-out"),
        Curve(TIMES, np.c_[POINTS, np.ones(4)], "catmull_rom", space="quaternion"),
        Curve.from_euler_degrees(TIMES, 200 * POINTS, ["auto", "step", "linear"]),
    ],
)
def test_scaling_keeps_the_shape(curve):
    times = np.linspace(-1.01, 9.3, 200)
    assert np.allclose(scaled(curve, 2.5)(2.5 * times), curve(times))


def test_the_route_is_travelled_at_one_speed_and_the_others_keep_their_places():
    position = Curve(TIMES, POINTS, "catmull_rom")
    turn = Curve.from_euler_degrees([0, 4], [(0, 0, 0), (0, 720, 0)])
    route, clock, turned = constant_speed(position, [Curve([0, 4], [0, 4]), turn], 10)
    old = np.linspace(0, 4, 20_001)
    steps = np.linalg.norm(np.diff(position(old), axis=0), axis=1)
    new = np.append(0, steps.cumsum()) / steps.sum() * 10
    assert np.allclose(np.linalg.norm(route.velocity(new), axis=1), steps.sum() / 10, rtol=1e-3)
    assert np.abs(route(new) - position(old)).max() < 2e-3
    assert np.abs(clock(new) - old).max() < 4e-3
    assert np.abs((turned(new) * turn(old)).sum(axis=1)).min() > np.cos(np.radians(0.2) / 2)


def test_a_standstill_takes_no_time_and_a_jump_no_distance():
    position = Curve([0, 1, 5, 6, 6, 9], [0, 1, 1, 2, 50, 52])
    steps = Curve([0, 5.5, 7.5], [1, 2, 3], "step")
    route, clock, stepped = constant_speed(position, [Curve([0, 9], [0, 9]), steps], 4)
    assert np.allclose(route([0.5, 1.5, 2.5, 4]), [0.5, 1.5, 50.5, 52])
    assert np.allclose(clock([0.999, 1.001]), [0.999, 5.001])
    assert np.allclose(stepped.times, [0, 1.5, 3])


@pytest.mark.parametrize("position", [Curve([0], [1]), Curve([0, 1, 2], [3, 3, 3], "auto")])
def test_a_position_that_never_moves_is_refused(position):
    with pytest.raises(EngineError, match="never moves"):
        constant_speed(position, [], 1)
