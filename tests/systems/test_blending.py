import numpy as np
import pytest
from scipy.spatial.transform import Rotation, Slerp

from engine import (
    Asset,
    Blend,
    Curve,
    Easing,
    EngineError,
    KeyframeTrack,
    Layer,
    Playback,
    Scene,
    Transform,
)
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.storage.blends import Blends

JOINTS = 6


def turning(name, duration, axis, nodes, start=0.0, markers=()):
    def keys(node):
        return Rotation.from_rotvec(np.outer([start, 0.2 * node + 1], axis)).as_quat()

    channels = [Channel(node, "rotation", Curve([0, duration], keys(node))) for node in nodes]
    phase = Channel(0, "translation", Curve([0, duration], [(0, 0, 0), axis]))
    return Clip(name, [*channels, phase], markers=markers)


ASSET = Asset(
    "worm",
    tuple(Node(f"j{i}", i - 1 if i else None, (Transform((0, 1, 0)),)) for i in range(JOINTS)),
    (
        turning("walk", 2, (1, 0, 0), range(JOINTS), markers=[(1, "step")]),
        turning("run", 1, (0, 1, 0), range(JOINTS - 1)),
        turning("wave", 1, (0, 0, 1), range(JOINTS), start=0.3),
    ),
)


def layer_rows(scene):
    return sum(rig.layers.count for rig in scene._store[Blends].rigs.values())


def pose(clip, time, node):
    curves = [c.curve for c in ASSET.clip(clip).channels if c[:2] == (node, "rotation")]
    return Rotation.from_quat(curves[0](time)) if curves else Rotation.identity()


def slerp(a, b, share):
    return Slerp([0, 1], Rotation.concatenate([a, b]))(share)


def assert_pose(scene, root, expected):
    for node in range(JOINTS):
        got = Rotation.from_quat(scene.get(scene.find(f"j{node}", under=root), "rotation"))
        assert (got * expected(node).inv()).magnitude() < 2e-6


@pytest.mark.parametrize("crowd", [1, 20])
def test_a_cross_fade_keeps_each_characters_phase_and_can_be_scrubbed(crowd):
    scene = Scene()
    roots = [scene.place(ASSET, Playback("loop", offset=0.05 * i)) for i in range(crowd)]
    scene.tick(1)
    for root in roots:
        scene.cross_fade(root, "run", 2)
    for time, share in ((1, 0), (1.5, 0.25), (4.25, 1), (0.5, 0)):
        scene.seek(time)
        walked, ran = (time + 0.05 * (crowd - 1)) % 2, (time - 1) % 1
        assert_pose(
            scene,
            roots[-1],
            lambda n, w=walked, r=ran, s=share: slerp(pose("walk", w, n), pose("run", r, n), s),
        )


def test_interrupted_fades_never_jump_and_do_not_pile_up():
    scene = Scene()
    root = scene.place(ASSET, Playback("loop"))
    for turn in range(30):
        scene.tick(0.13)
        before = scene.world_matrices().copy()
        scene.cross_fade(root, turn % 3, 0.2 if turn % 2 else 0.1)
        np.testing.assert_allclose(scene.world_matrices(), before, atol=1e-5)
    assert layer_rows(scene) <= 2 + 16 + 3  # The rest pose, the base, and the fades.


def test_weights_are_normalised_above_one_and_filled_by_rest_below_it():
    scene, walk, run = Scene(), Layer("walk", 3), Layer("run", 1)
    root = scene.place(ASSET, Blend(walk, run))
    scene.tick(0.5)
    assert_pose(scene, root, lambda n: slerp(pose("walk", 0.5, n), pose("run", 0.5, n), 0.25))
    walk.weight, run.weight = 0.5, 0
    assert_pose(scene, root, lambda n: pose("walk", 0.25, n))
    scene.remove(root, Blend)
    assert_pose(scene, root, lambda n: pose("walk", 0.5, n))


def test_a_mask_covers_the_joints_below_and_an_additive_clip_adds_its_change():
    scene = Scene()
    masked = scene.place(ASSET, Blend(Layer("wave", mask="j3"), Layer("walk")))
    added = scene.place(ASSET, Blend(Layer("walk"), Layer("wave", additive=True)))
    scene.tick(0.5)
    assert_pose(scene, masked, lambda n: pose("wave" if n >= 3 else "walk", 0.5, n))
    assert_pose(
        scene,
        added,
        lambda n: pose("walk", 0.5, n) * pose("wave", 0, n).inv() * pose("wave", 0.5, n),
    )


def yaw(degrees):
    return KeyframeTrack(rotation=Curve.from_euler_degrees([0], [(0, degrees, 0)]))


@pytest.mark.parametrize("as_rest", [False, True])
def test_an_additive_yaw_by_a_keyframed_weight(as_rest):
    scene, extra = Scene(), Layer(yaw(40), Curve([0, 1], [0, 1]), additive=True)
    if as_rest:
        scene.spawn(Transform(rotation=yaw(30)["rotation"](0)), Blend(extra))
    else:
        scene.spawn(Blend(Layer(yaw(30)), extra))
    turned = Rotation.from_quat(scene.sample([0, 0.5, 1], "rotation")[:, 0]).magnitude()
    np.testing.assert_allclose(np.degrees(turned), [30, 50, 70], atol=1e-4)


def test_a_one_dimensional_blend_keeps_its_clips_in_step_through_an_edit():
    scene, gait = Scene(), Layer({1: "walk", 5: "run"}, at=3)
    root = scene.place(ASSET, Blend(gait))
    scene.tick(0.75)
    assert_pose(scene, root, lambda n: slerp(pose("walk", 1, n), pose("run", 0.5, n), 0.5))
    gait.at = 9
    scene.tick(0.25)
    assert_pose(scene, root, lambda n: pose("run", 0.75, n))


def test_a_keyframed_blend_integrates_its_pace():
    scene = Scene()
    scene.place(ASSET, Blend(Layer({0: "walk", 1: "run"}, at=Curve([0, 1], [0, 1]))))
    at_half, later = scene.sample([0.5, 3.2], "translation", [scene.find("j0")])[:, 0]
    np.testing.assert_allclose(at_half, np.array([0.5, 0.5, 0]) * np.log(2 / 1.5), atol=1e-4)
    np.testing.assert_allclose(later, (0, (np.log(2) + 2.2) % 1, 0), atol=1e-4)


def test_only_clips_with_weight_fire_their_markers_and_as_the_root():
    scene, log = Scene(), []
    root = scene.place(ASSET, Playback("loop"))
    scene.on("marker", lambda event: log.append((event.entity, event.time)))
    scene.cross_fade(root, "run", 4)
    scene.tick(9)
    assert log == [(root, 1), (root, 3)]
    scene.despawn(root)
    assert (scene.entities, layer_rows(scene)) == ([], 0)


@pytest.mark.parametrize(
    ("layer", "message"), [(Layer("jog"), r"0 \(walk\)"), (Layer(0, mask="arm"), "j0, j1")]
)
def test_unknown_clips_and_joints_list_the_choices(layer, message):
    scene = Scene()
    with pytest.raises(EngineError, match=message):
        scene.place(ASSET, Blend(layer))
    assert scene.entities == []


def test_an_entity_fades_from_its_own_track_into_another():
    scene = Scene()
    entity = scene.spawn(KeyframeTrack(x=Curve([0, 4], [0, 4])))
    scene.tick(1)
    scene.cross_fade(entity, KeyframeTrack(x=Curve([0, 2], [10, 20])), 2)
    assert scene.sample([0.5, 2, 3], "x", [entity]).ravel().tolist() == [0.5, 8.5, 20]


@pytest.mark.parametrize("gaps", [(0.1,), (0.1, 0.07, 0.45, 0.2), (0.5,), (0.1,) * 9 + (0.4,)])
@pytest.mark.parametrize("eased", [False, True])
def test_the_last_sixteen_fades_scrub_back_as_they_played(gaps, eased):
    scene, seen = Scene(), []
    root = scene.place(ASSET, Playback("loop"), *[Easing("sinusoidal")] * eased)
    for turn in range(45):
        scene.cross_fade(root, turn % 3, 0.3)
        # On the samples of any recording, where not even a clip that jumps as it loops is blurred.
        for steps in (3, round(gaps[turn % len(gaps)] * 120) - 3):
            scene.tick(steps / 120)
            seen.append((scene.time, scene.world_matrices().copy()))
    for time, matrices in seen[-32:]:
        scene.seek(time)
        np.testing.assert_allclose(scene.world_matrices(), matrices, atol=1e-4)


def test_several_clips_need_their_positions():
    with pytest.raises(EngineError, match="Layer clip must be a Clip"):
        Layer(("walk", "run"), at=0)
    gaits = Layer({1: "walk", 3: "run"}, at=1)
    assert Layer(gaits.clip, at=2).clip == gaits.clip
