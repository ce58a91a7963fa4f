"""Long and empty AnimationCurves, as a track offers them to a scene."""

import math

import numpy as np
import pytest
from scipy.interpolate import CubicHermiteSpline
from scipy.spatial.transform import Rotation

from engine import AnimationCurve, Curve, EngineError, Keyframe, KeyframeTrack, Scene
from engine.components.bulk import stacked_tracks
from engine.motion.keyframe import TANGENT_MODES

ALWAYS = (-math.inf, math.inf)


def random_key(random, time, width):
    modes = random.choice(TANGENT_MODES, 2).tolist()
    weights = np.where(random.random(2) < 0.01, 0.6, 1 / 3)
    slopes = random.normal(size=(2, width)) * (random.random() < 0.5)
    return Keyframe(time, random.normal(size=width), *slopes, *weights, *modes)


def streamed(times, values):
    curve = AnimationCurve()
    for time, value in zip(times, values, strict=True):
        curve.add_key(time, value)
    return curve


@pytest.mark.parametrize(("name", "width"), [("translation", 2), ("rotation", 4), ("heat", 4)])
@pytest.mark.parametrize("count", [1, 65, 66, 129, 300])
def test_a_run_equals_the_whole_curve_after_any_edits(name, width, count):
    random = np.random.default_rng(count)
    curve = AnimationCurve(random_key(random, time, width) for time in range(count))
    track = KeyframeTrack({name: curve})
    for _ in range(30):
        new, moved = (random_key(random, random.uniform(-5, count + 5), width) for _ in range(2))
        curve.add_key(new)
        curve.move_key(random.integers(count), moved)
        curve.remove_key(random.choice([0, -1, random.integers(count)]))
    afresh = AnimationCurve(curve.keys if name != "rotation" else curve._list.keys)
    whole = KeyframeTrack({name: afresh})[name]
    time = -100.0
    while time < math.inf:
        run, low, high = track.curve_near(name, time)
        assert low <= time < high
        assert len(run.times) <= 65
        inside = np.linspace(time, np.nextafter(min(high, count + 100), -np.inf), 500)
        np.testing.assert_array_equal(run(inside), whole(inside))
        assert track.curve_near(name, inside[-1]) == (run, low, high)
        time = high
    for time in random.uniform(-9, count + 9, 20):
        np.testing.assert_array_equal(curve.evaluate(time), afresh.to_curve()(time))


def test_streamed_keys_get_the_mean_of_their_secants():
    times, values = np.arange(200.0), np.random.default_rng(0).normal(size=200)
    curve, expected = (
        streamed(times, values),
        CubicHermiteSpline(times, values, np.gradient(values)),
    )
    for time in (0.5, 63.5, 64, 64.5, 191.9, 198.5):
        assert curve.evaluate(time) == pytest.approx(expected(time), abs=1e-12)


def test_streaming_builds_only_short_curves(monkeypatch):
    curve = streamed(range(500), np.ones((500, 4)))
    track, lengths, build = KeyframeTrack(rotation=curve), [], Curve.__init__

    def counted(self, times, *arguments, **options):
        lengths.append(len(times))
        build(self, times, *arguments, **options)

    monkeypatch.setattr(Curve, "__init__", counted)
    curve.add_key(500, (0, 0, 0, -1))
    curve.evaluate(499.5)
    track.curve_near("rotation", 499.5)
    assert (track.duration, track.endless, track.shapes()) == (500, False, {"rotation": (4,)})
    assert list(track) == ["rotation"]
    assert max(lengths) <= 65


def test_plain_and_wrapping_curves_are_given_whole():
    curve, plain = streamed(range(100), range(100)), Curve([0, 200], [0, 1])
    track = KeyframeTrack(heat=curve, opacity=plain)
    curve.post_wrap_mode = "loop"
    assert track.curve_near("opacity", 3) == (plain, *ALWAYS)
    assert track.curve_near("heat", 3) == (track["heat"], *ALWAYS)
    assert (track.duration, track.endless) == (200, True)


def test_an_empty_curve_is_zero_or_leaves_its_attribute_at_rest():
    names = ("translation", "rotation", "color", "scale", "opacity", "heat")
    track = KeyframeTrack({name: AnimationCurve() for name in names})
    assert track.shapes() == {"scale": (3,), "opacity": (), "heat": ()}
    assert list(track) == ["scale", "opacity", "heat"]
    assert track.curve_near("rotation", 0) == (None, *ALWAYS)
    assert (track["scale"](1).tolist(), track["heat"](1), track.duration) == ([0, 0, 0], 0, 0)
    with pytest.raises(EngineError, match="no keys yet"):
        track["color"]
    dict(track.editable)["heat"].add_key(2, (1, 2))
    assert (track.shapes()["heat"], track.duration) == ((2,), 2)


def test_poses_stream_into_a_scene():
    position, scene = AnimationCurve(), Scene()
    entity = scene.spawn(KeyframeTrack(translation=position))
    scene.tick(0)
    assert scene.get(entity, "translation").tolist() == [0, 0, 0]
    for step in range(1, 150):
        position.add_key(step, (step, 0, 1))
        scene.seek(step)
        assert scene.get(entity, "translation").tolist() == [step, 0, 1]


@pytest.mark.parametrize(
    ("value", "message"), [((0, 0, 0, 0), "time 1.*rotation"), ((1, 2, 3), "time 1"), (1, "time 1")]
)
@pytest.mark.parametrize("count", [0, 1])
def test_a_key_that_does_not_suit_the_attribute_changes_nothing(value, message, count):
    curve = streamed([0][:count], [(0, 0, 0, 1)][:count])
    track, key = KeyframeTrack(rotation=curve), Keyframe(1, value)
    edits = [lambda: curve.add_key(key), lambda: setattr(curve, "keys", [key])]
    for edit in edits + [lambda: curve.move_key(0, key)] * count:
        with pytest.raises(EngineError, match=message):
            edit()
        assert len(curve) == count
    curve.add_key(5, (0, 1, 0, 0))
    assert track["rotation"](5).tolist() == [0, 1, 0, 0]


def test_a_rotation_refuses_a_wrap_that_it_cannot_play():
    curve = streamed([0], [(0, 0, 0, 1)])
    KeyframeTrack(rotation=curve)
    with pytest.raises(EngineError, match="loop_offset"):
        curve.post_wrap_mode = "loop_offset"
    assert curve.post_wrap_mode == "clamp"


def test_the_signs_of_streamed_quaternions_do_not_matter():
    times = np.arange(150.0)
    turns = Rotation.from_rotvec(np.outer(0.1 * times, (0, 1, 0))).as_quat()
    signs = np.random.default_rng(0).choice([-1, 1], (150, 1))
    track = KeyframeTrack(rotation=streamed(times, turns * signs))
    for time in times[:-1] + 0.5:
        turn = Rotation.from_quat(track.curve_near("rotation", time)[0](time))
        assert (turn.inv() * Rotation.from_rotvec((0, 0.1 * time, 0))).magnitude() < 1e-4


def test_given_tangents_keep_the_long_way_round():
    keys = Keyframe(0, (0, 0, 0, 1), out_mode="linear"), Keyframe(1, (0, 1, 0, -1), (0, 1, 0, -2))
    halfway = KeyframeTrack(rotation=AnimationCurve(keys))["rotation"](0.5)
    assert halfway.tolist() == [0, 1, 0, 0]


def test_curves_are_replaced_in_place():
    editable, new = streamed(range(100), range(100)), Curve([0, 7], [1, 2])
    stacked, other = stacked_tracks(2, {"heat": ([0, 1], [[0, 1], [2, 3]])})
    live = KeyframeTrack(heat=editable)
    for track in (stacked, live):
        track.replace_curves({track["heat"]: new})
        assert track.curve_near("heat", 0) == (new, *ALWAYS)
    assert (stacked.stack_row, stacked.duration, other["heat"](1)) == (-1, 7, 3)
    editable.remove_key(0)
    assert live["heat"](50) == 50
