import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Curve, EngineError, Follow, KeyframeTrack, Parent, Playback, Scene, Transform

RUN = KeyframeTrack(translation=Curve([0, 10], [(0, 0, 0), (20, 0, 0)]))


def place(scene, entity):
    return scene.world_matrices([entity])[0, :3, 3]


def test_it_keeps_a_world_offset_under_any_parent():
    scene = Scene()
    parent = scene.spawn(Transform((1, 2, 3), (1, 2, 3, 4), (1, 2, -3)))
    target = scene.spawn(RUN, Transform(rotation=(0, 1, 0, 1), scale=5))
    follower = scene.spawn(Follow(target, (0, 1, 2)), Parent(parent))
    scene.tween(follower, "offset", (0, 3, 2), 2)
    scene.tick(1)
    np.testing.assert_allclose(place(scene, follower), (2, 2, 2), atol=1e-5)
    scene.despawn(target)
    np.testing.assert_allclose(place(scene, follower), (1, 2, 3), atol=1e-5)


def test_a_prop_turns_with_a_joint_and_keeps_its_own_size():
    scene, (turn, tilt) = Scene(), Rotation.from_rotvec([(0.3, 2, 1), (1, 0, 0.4)])
    armature = scene.spawn(Transform(rotation=turn.as_quat(), scale=0.01))
    hand = scene.spawn(Transform((100, 0, 0), scale=(1, 2, 3)), Parent(armature))
    grip = Follow(hand, (0, 0.5, 0), orient=True)
    (prop,) = scene.world_matrices([scene.spawn(grip, Transform(rotation=tilt.as_quat(), scale=2))])
    np.testing.assert_allclose(prop[:3, :3], 2 * (turn * tilt).as_matrix(), atol=1e-5)
    np.testing.assert_allclose(prop[:3, 3], turn.apply((1, 0.5, 0)), atol=1e-5)


def test_smoothing_trails_a_steady_motion_by_its_seconds_and_then_arrives():
    scene, delays = Scene(), np.array([0.013, 0.3, 0.4, 0.5, 1.7])
    target = scene.spawn(RUN)
    followers = [scene.spawn(Follow(target, smoothing=each)) for each in delays]
    followers.append(scene.spawn(Follow(followers[2], smoothing=0.25)))
    xs = scene.sample([0, 6.123, 14], "translation", followers)[..., 0]
    np.testing.assert_allclose(
        xs, [[0] * 6, 2 * (6.123 - np.r_[delays, 0.65]), [20] * 6], atol=1e-4
    )


def test_a_jump_becomes_a_smooth_move_without_overshoot():
    scene = Scene()
    target = scene.spawn(KeyframeTrack(translation=Curve([0, 1], [(0, 0, 0), (1, 0, 0)], "step")))
    follower = scene.spawn(Follow(target, smoothing=0.5))
    speeds = np.diff(scene.sample(np.arange(0.9, 2.1, 0.01), "translation", [follower])[:, 0, 0])
    assert speeds.sum() == pytest.approx(1, abs=1e-5)
    assert speeds.min() > -1e-6
    assert np.abs(np.diff(speeds)).max() < 0.1 * speeds.max()


def test_playing_reversing_and_seeking_agree_after_edits_and_overrides():
    results = []
    for steps in ([2.2], [0.01] * 220, [5, -0.05, -2.7, -0.05]):
        scene = Scene()
        target = scene.spawn(RUN, Playback("pingpong", speed=7))
        follower = scene.spawn(Follow(target, smoothing=0.6))
        scene.tick(1)
        scene.tween(target, "translation", (0, 5, 0), 0.3, delay=1)
        scene.tick(1)
        if len(steps) > 1:
            scene.override(target, "translation", (99, 99, 99))
            scene.sample([2.2])
        scene.tick(-2)
        for dt in steps:
            scene.tick(dt)
        results.append(place(scene, follower))
    np.testing.assert_allclose(results, [results[0]] * 3, atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["ball"], "scene.find"), ([(1, 2, 3)], "must be an entity"), ([1, (0, 0), -1], "smoothing")],
)
def test_bad_parameters_are_named(arguments, message):
    with pytest.raises(EngineError, match=message):
        Follow(*arguments)
