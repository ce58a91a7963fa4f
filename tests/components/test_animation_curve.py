import math

import numpy as np
import pytest

from engine import AnimationCurve, EngineError, EngineWarning, Keyframe, KeyframeTrack, Lines, Scene


def test_smoothing_takes_the_mean_of_the_secants():
    curve = AnimationCurve([Keyframe(0, 0), Keyframe(1, 1), Keyframe(4, 10)])
    for index in range(3):
        curve.smooth_tangents(index, 0)
    assert [(key.in_tangent, key.out_tangent) for key in curve.keys] == [(1, 1), (2, 2), (3, 3)]
    assert curve.evaluate(0.5) == 0.5 + (1 - 2) / 8
    curve.smooth_tangents(1, 1)
    assert curve[1].in_tangent == 1


def test_keys_stay_in_order_and_never_share_a_time():
    curve = AnimationCurve()
    assert curve.evaluate(3) == 0
    assert [curve.add_key(time, time) for time in (2, 0, 1, 1)] == [0, 0, 1, -1]
    assert curve.move_key(0, Keyframe(5, 7)) == 2
    with pytest.warns(EngineWarning, match="already at time 2"):
        assert curve.move_key(0, Keyframe(2, 9)) == 0
    curve.remove_key(1)
    assert [(key.time, key.value) for key in curve] == [(1, 9), (5, 7)]


def test_tangent_modes_follow_edits():
    middle = Keyframe(1, 2, in_mode="linear", out_mode="constant")
    curve = AnimationCurve(Keyframe(0, 0, out_mode="linear"), middle, Keyframe(2, 9))
    assert (curve[1].in_tangent, curve[1].out_tangent) == (2, math.inf)
    curve.move_key(0, Keyframe(0, 6, out_mode="linear"))
    assert curve.evaluate([0.25, 1.99, 2]).tolist() == [5, 2, 9]


def test_an_edit_shows_at_the_next_tick_without_restarting():
    curve, scene = AnimationCurve(Keyframe(0, 0), Keyframe(2, 4)), Scene()
    entities = [scene.spawn(KeyframeTrack(heat=curve)) for _ in range(2)]
    scene.tick(1)
    curve.move_key(1, Keyframe(4, 10))
    scene.tick(1)
    assert [scene.get(entity, "heat") for entity in entities] == [5, 5]
    scene.despawn(entities[0])
    curve.post_wrap_mode = "pingpong"
    scene.tick(4)
    assert scene.get(entities[1], "heat") == 5


def test_a_curve_can_be_drawn_as_its_graph():
    x, y, _ = Lines.along(AnimationCurve(Keyframe(0, 0), Keyframe(1, 1))).vertices.T
    np.testing.assert_allclose(y, 3 * x**2 - 2 * x**3, atol=1e-12)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda curve: curve.remove_key(4), "no key 4"),
        (lambda curve: curve.add_key(math.nan, 0), "nan"),
        (lambda curve: curve.add_key(1, (0, 0)), "shape"),
        (lambda curve: curve.add_key(Keyframe(1, 0, in_mode="smooth")), "clamped_auto"),
        (lambda curve: setattr(curve, "post_wrap_mode", "once"), "pingpong"),
    ],
)
def test_a_bad_edit_changes_nothing(edit, message):
    curve = AnimationCurve(Keyframe(0, 1))
    with pytest.raises(EngineError, match=message):
        edit(curve)
    assert curve.keys == (Keyframe(0, 1),)
