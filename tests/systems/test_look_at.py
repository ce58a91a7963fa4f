import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import (
    Curve,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    LookAt,
    Parent,
    Scene,
    Transform,
)

TILT = np.array([0.6, 0, 0, 0.8])


def assert_faces(scene, entity, target):
    own, other = scene.world_matrices([entity, target])
    sight, forward = other[:3, 3] - own[:3, 3], -own[:3, 2]
    unit = [vector / np.linalg.norm(vector) for vector in (sight, forward)]
    np.testing.assert_allclose(*unit, atol=1e-4)


def test_it_faces_a_point_and_follows_edits():
    scene, look = Scene(), LookAt((3, 0, 4), forward="+x")
    entity = scene.spawn(look)
    axes = Rotation.from_quat(scene.get(entity, "rotation")).apply(np.eye(3)[:2])
    np.testing.assert_allclose(axes, [(0.6, 0, 0.8), (0, 1, 0)], atol=1e-6)
    look.target = (0, 2, 0)
    np.testing.assert_allclose(scene.world_matrices([entity])[0, :3, 0], (0, 1, 0), atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_tangled_hierarchies_are_right_in_the_same_tick(seed):
    scene, rng, entities, pairs = Scene(), np.random.default_rng(seed), [], []
    for index in range(30):
        scale = rng.uniform(0.7, 1.4, 3)
        parts = [Transform(rotation=rng.normal(size=4), scale=scale)]
        parts.append(KeyframeTrack(translation=Curve([0, 1], rng.normal(size=(2, 3)))))
        if index % 4:
            parts.append(Parent(rng.choice(entities)))
        entity = scene.spawn(*parts)
        if index % 3:
            pairs.append((entity, rng.choice(entities)))
            scene.add(entity, LookAt(pairs[-1][1]))
        entities.append(entity)
    for _ in range(2):
        scene.tick(0.4)
        for pair in pairs:
            assert_faces(scene, *pair)


def test_two_can_face_each_other_under_a_mirror():
    scene = Scene()
    mirror = scene.spawn(Transform(rotation=TILT, scale=(-1, 1, 1)))
    first = scene.spawn(Transform((1, 2, 3)), Parent(mirror))
    second = scene.spawn(LookAt(first))
    scene.add(first, LookAt(second))
    assert_faces(scene, first, second)
    assert_faces(scene, second, first)
    assert scene.world_matrices([first])[0, 1, 0] == pytest.approx(0, abs=1e-6)


def test_a_circle_of_looks_depends_on_time_alone():
    scene = Scene()
    slide = KeyframeTrack(translation=Curve([0, 1], [(0, 0, 0), (1, 1, 0)]))
    pair = [scene.spawn(slide), scene.spawn(Transform((4, 0, 0)))]
    for entity, other in (pair, pair[::-1]):
        scene.add(entity, LookAt(scene.spawn(Parent(other), Transform((0, 1, 1)))))
    before = scene.world_matrices(pair)
    scene.tick(0.5)
    scene.seek(0)
    np.testing.assert_array_equal(scene.world_matrices(pair), before)


def test_it_rests_while_the_target_is_at_its_place_or_gone():
    scene = Scene()
    target = scene.spawn(KeyframeTrack(translation=Curve([0, 1], [(5, 0, 0), (0, 0, 0)])))
    entity = scene.spawn(Transform(rotation=TILT), LookAt(target))
    assert_faces(scene, entity, target)
    scene.seek(1)
    np.testing.assert_allclose(scene.get(entity, "rotation"), TILT, atol=1e-6)
    scene.seek(0)
    scene.despawn(target)
    np.testing.assert_allclose(scene.get(entity, "rotation"), TILT, atol=1e-6)
    scene.spawn(Transform((0, 0, 9)))
    np.testing.assert_allclose(scene.get(entity, "rotation"), TILT, atol=1e-6)


def test_an_unknown_target_is_reported():
    scene = Scene()
    scene.spawn(LookAt(99))
    with pytest.warns(EngineWarning, match="entity 99"):
        scene.tick(0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["ball"], "scene.find"),
        ([1.5], "x, y, z"),
        ([1, (0, 0, 0)], "must be a direction"),
        ([1, (0, 1, 0), "up"], r"choose from: \+x"),
    ],
)
def test_bad_parameters_are_named(arguments, message):
    with pytest.raises(EngineError, match=message):
        LookAt(*arguments)


@pytest.mark.parametrize(
    ("weight", "limit", "degrees"),
    [(0, None, 10), (0.25, None, 30), (1, 30, 40), (0.5, 30, 25), (1, 99, 90)],
)
def test_a_weight_and_a_limit_count_from_the_animated_rotation(weight, limit, degrees):
    scene, turned = Scene(), Transform(rotation=Rotation.from_euler("y", 10, True).as_quat())
    fixed = scene.spawn(turned, LookAt((-1, 0, 0), weight=weight, max_degrees=limit))
    keys = KeyframeTrack(
        weight=Curve([0], [weight]),
        target=Curve([0], [(-1, 0, 0)]),
        max_degrees=Curve([0], [limit or 180]),
    )
    keyed = scene.spawn(turned, LookAt((0, 0, 1)), keys)
    turns = Rotation.from_quat(scene.sample([0], "rotation", [fixed, keyed])[0])
    np.testing.assert_allclose(turns.as_rotvec(True), [(0, degrees, 0)] * 2, atol=1e-3)
