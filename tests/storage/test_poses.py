"""Crowds: pose rows and sorted storage give what the plain loop gives."""

import numpy as np
import pytest

from engine import Asset, Curve, Easing, KeyframeTrack, Parent, Playback, Scene, Transform
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from tests import reference

PARENTS = [None, 0, 1, 1, 0, 4, 5, 5, 0, 8, 2, 3]
OFFSETS = np.random.default_rng(0).uniform(-1, 1, (len(PARENTS), 3)).tolist()


def random_keys(seed, shared_times):
    random, keys = np.random.default_rng(seed), []
    for node in range(len(PARENTS) - 2):
        times = np.linspace(0, 2, 9) if shared_times else np.sort([0, 2, *random.uniform(0, 2, 5)])
        turns = random.normal(size=(len(times), 4))
        keys.append((node, "rotation", times, turns / np.linalg.norm(turns, axis=1)[:, None]))
        keys.append((node, "scale", [0, 2], [(1, 1.1, 0.9)] * 2))
    return [*keys, (0, "translation", [0, 2], [(0, 0, 0), (3, 0, 0)])]


KEYS = [random_keys(1, True), random_keys(2, False)]
ASSET = Asset(
    "creature",
    tuple(Node(f"j{i}", parent, (Transform(OFFSETS[i]),)) for i, parent in enumerate(PARENTS)),
    tuple(Clip("", [Channel(n, name, Curve(t, v)) for n, name, t, v in keys]) for keys in KEYS),
)


def expected(clip, time, place):
    joints = []
    for node, parent in enumerate(PARENTS):
        attributes = {
            name: reference.Attribute(
                t, v, reference.slerp if name == "rotation" else reference.lerp
            )
            for n, name, t, v in KEYS[clip]
            if n == node
        }
        above = None if parent is None else joints[parent]
        joints.append(reference.Entity(attributes, parent=above, wrap="loop"))
        joints[-1].values["translation"] = OFFSETS[node]
    return np.array(reference.matrix(place, (0, 0, 0, 1), (1, 1, 1))) @ reference.tick(joints, time)


def check(scene, crowd):
    for root, (clip, phase, place) in list(crowd.items())[::37]:
        joints = [scene.find(f"j{i}", under=root) for i in range(len(PARENTS))]
        want = expected(clip, scene.time + phase, place)
        np.testing.assert_allclose(scene.world_matrices(joints), want, atol=2e-5)


@pytest.mark.parametrize("count", [1, 700])
def test_a_changing_crowd_with_two_clips(count):
    random, scene, crowd = np.random.default_rng(3), Scene(), {}
    for _ in range(3):
        for number in range(count):
            clip, phase, place = number % 2, random.uniform(0, 2), random.normal(size=3)
            carrier = Parent(scene.spawn(Transform(place)))
            root = scene.place(ASSET, carrier, Playback("loop", offset=phase, start=0), clip=clip)
            crowd[root] = clip, phase, place
        scene.tick(0.37)
        check(scene, crowd)
        for root in list(crowd)[5::300]:
            scene.despawn(root)
            del crowd[root]
        scene.tick(1.9)
        check(scene, crowd)


def test_a_character_that_loses_a_joint_plays_on():
    scene = Scene()
    roots = [scene.place(ASSET) for _ in range(2)]
    scene.tick(0.5)
    scene.despawn(scene.find("j4", under=roots[0]))
    bystander = scene.spawn(Transform())
    scene.tick(0.5)
    hands = scene.world_matrices([scene.find("j11", under=root) for root in roots])
    np.testing.assert_allclose(hands, [expected(0, 1, (0, 0, 0))[11]] * 2, atol=2e-5)
    assert (scene.world_matrices([bystander]) == np.eye(4)).all()


def test_an_overshooting_easing_extends_pose_rows_as_it_does_tracks():
    scene, easing = Scene(), Easing("back-in-out")
    joint = scene.find("j0", under=scene.place(ASSET, easing))
    twin = scene.spawn(KeyframeTrack(rotation=ASSET.clips[0].channels[0].curve), easing)
    for time in (0.3, 1.7):
        scene.seek(time)
        np.testing.assert_allclose(
            scene.get(joint, "rotation"), scene.get(twin, "rotation"), atol=1e-6
        )
