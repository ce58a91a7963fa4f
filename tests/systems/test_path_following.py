import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import (
    BSpline,
    Curve,
    Easing,
    EngineError,
    KeyframeTrack,
    Playback,
    Polyline,
    Scene,
    SplinePath,
)
from scenes.spline_ball import POINTS

LINE = Polyline([(0, 0), (10, 0)])
BOX = Polyline([(0, 0), (2, 0), (2, 5), (0, 5)], closed=True)


def sample(path, attribute, times, *others):
    scene = Scene()
    entity = scene.spawn(path, *others)
    return np.array([scene.seek(time) or scene.get(entity, attribute) for time in times])


def test_a_closed_trefoil_has_no_seam():
    t = np.arange(64) * np.pi / 32
    points = [np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    path = SplinePath(BSpline(np.transpose(points), closed=True), 1, orient=True)
    first, last = Rotation.from_quat(sample(path, "rotation", [0, 1 - 1e-7]))
    assert np.degrees((first.inv() * last).magnitude()) < 0.01


@pytest.mark.parametrize("up", [None, (0, 1, 0)])
def test_falling_along_up_keeps_one_frame(up):
    path = SplinePath(Polyline([(0, 5, 0), (0, 0, 0)]), 1, orient=True, up=up)
    found = sample(path, "rotation", np.linspace(0, 1, 9))
    np.testing.assert_allclose(found, found[[0] * 9], atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(found, axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(
        Rotation.from_quat(found[0]).apply([0, 0, -1]), [0, -1, 0], atol=1e-6
    )


@pytest.mark.parametrize("repeats", [1, 3])
def test_the_end_keeps_the_orientation_from_just_before(repeats):
    spline = BSpline([(0, 0, 0), (1, 2, 0), (3, 1, 2), *[(4, 0, 1)] * repeats])
    found = sample(SplinePath(spline, 1, orient=True), "rotation", [1 - 1e-6, 1, 2])
    np.testing.assert_allclose(found, found[[0, 0, 0]], atol=1e-4)


def test_an_oriented_path_wins_over_a_track():
    spin = KeyframeTrack(rotation=Curve([0, 1], [(0, 0, 0, 1), (1, 0, 0, 0)]))
    found = sample(SplinePath(LINE, 1, True, forward="+x"), "rotation", [0.5], spin)
    np.testing.assert_allclose(np.abs(found), [(0, 0, 0, 1)], atol=1e-6)


def test_speed_sets_the_duration():
    path = SplinePath(LINE, speed=4)
    assert path.duration == pytest.approx(2.5)
    np.testing.assert_allclose(sample(path, "translation", [1, 9])[:, 0], [4, 10], atol=1e-5)


def test_distance_wraps_round_a_closed_spline_and_stops_on_an_open_one():
    distance = Curve([0, 1, 2], [-1, 17.5, 3])
    assert SplinePath(BOX, distance=distance).duration == 2
    found = sample(SplinePath(BOX, distance=distance), "translation", [0, 1, 2])
    np.testing.assert_allclose(found[:, :2], [(0, 1), (2, 1.5), (2, 1)], atol=1e-5)
    found = sample(SplinePath(LINE, distance=distance), "translation", [0, 1, 2], Easing("linear"))
    np.testing.assert_allclose(found[:, 0], [0, 10, 3], atol=1e-5)


def test_mixed_followers_survive_replacement_and_despawning():
    scene = Scene()
    paths = [SplinePath(LINE, distance=Curve([0], [i]), orient=i % 2) for i in range(6)]
    entities = [scene.spawn(path) for path in paths]
    scene.tick(0)
    scene.despawn(entities[0])
    scene.add(entities[1], SplinePath(LINE, speed=7))
    scene.add(entities[2], SplinePath(LINE, distance=Curve([0, 2], [0, 18]), orient=True))
    scene.remove(entities[3], SplinePath)
    scene.tick(1)
    matrices = scene.world_matrices([entities[i] for i in (1, 2, 4, 5)])
    np.testing.assert_allclose(matrices[:, 0, 3], [7, 9, 4, 5], atol=1e-5)
    np.testing.assert_allclose(matrices[:, 0, 2], [0, -1, 0, -1], atol=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one of duration, speed and distance"),
        ({"duration": 1, "speed": 1}, "given duration and speed"),
        ({"speed": 0}, "speed must be greater than 0"),
        ({"distance": 3}, "must be a Curve"),
        ({"distance": Curve([0], [(1, 2)])}, "one number for each key"),
        ({"duration": 1, "banking": 1}, "need orient=True"),
        ({"duration": 1, "orient": True, "forward": "z"}, r"choose from: \+x"),
        ({"duration": 1, "orient": True, "up": (0, 0, 0)}, "must be a direction"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(EngineError, match=message):
        SplinePath(LINE, **options)


@pytest.mark.parametrize("family", [BSpline, Polyline])
def test_a_great_many_followers_stay_within_the_tolerance(family):
    spline, scene = family(POINTS), Scene()
    few = scene.spawn(SplinePath(Polyline([(0, 0), (0, 4)]), 1), Playback(offset=0.5))
    phases = np.linspace(0, 1, 20_001)
    many = scene.spawn_many(len(phases), SplinePath(spline, 1), Easing("sinusoidal"), offset=phases)
    exact = family(POINTS, tolerance=1e-10).point_at((1 - np.cos(np.pi * phases)) / 2)
    misses = np.linalg.norm(scene.world_matrices(many)[:, :3, 3] - exact, axis=1)
    assert misses.max() <= spline.tolerance * spline.length
    assert scene.get(few, "translation").tolist() == [0, 2, 0]
