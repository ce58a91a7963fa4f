"""One body's motion on another, against the directions and turns that rigs.py gives."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Asset, Blend, Clip, EngineError, Layer, Scene, Skeleton, Transform, export, read
from engine.animation.node import Node
from engine.components.skin import Skin
from tests.animation.rigs import (
    BACKWARDS,
    LIMBS,
    STYLES,
    Z_UP,
    Rig,
    degrees_between,
    numbered,
    played,
    written,
)

DATA = Path(__file__).parents[2] / "scenes" / "data"
PARTS = [(name, side) for limb in LIMBS for name in limb for side in (1, -1)]


def assert_follows(source, before, target, after):
    assert degrees_between(source.bones(before), target.bones(after)).max() < 0.5
    for part in PARTS:
        twist = source.turned(before, *part).inv() * target.turned(after, *part)
        assert np.degrees(twist.magnitude()).mean() < 3, part
    lengths = np.linalg.norm(target.bones(after), axis=-1).T
    assert np.allclose(lengths, np.repeat([0.28, 0.26, *[0.42 * target.legs] * 2], 2))
    toes = [target.positions(after, "toes", side)[:, 1] for side in (1, -1)]
    assert np.allclose(np.min(toes, axis=0), 0.01, atol=0.015)
    ours, theirs = (
        np.diff(rig.positions(frames, "thigh", 1)[[0, -1], ::2], axis=0) / rig.legs
        for rig, frames in ((target, after), (source, before))
    )
    assert np.allclose(ours, theirs, atol=0.03)


def other():
    """Short legs, an A pose, metres, facing -Z, and names that no rig shares."""
    return Rig("vrm", "A", legs=0.7, world=BACKWARDS, rolled=False, rename=lambda x, _: f"my{x}")


@pytest.mark.parametrize("rename", [None, numbered], ids=["named", "numbered"])
@pytest.mark.parametrize(("rest", "world"), [("T", None), ("A", Z_UP), ("line", None)])
@pytest.mark.parametrize("style", STYLES)
def test_any_rig_is_a_source(tmp_path, style, rest, world, rename):
    source, target = Rig(style, rest, unit=100, world=world, rename=rename), other()
    clip = read(written(source, tmp_path / "walk.npz")).clip(0)
    assert_follows(source, clip.frames(), target, clip.retargeted(target.skeleton).frames())


# With no names and no skin, nothing tells Rigify's controls from its bones.
@pytest.mark.parametrize(
    ("style", "rename"),
    [(s, r) for s in STYLES for r in (None, numbered) if (s, r) != ("rigify", numbered)],
)
@pytest.mark.parametrize(("rest", "world"), [("T", None), ("A", Z_UP)])
def test_any_rig_is_a_target(style, rest, world, rename):
    source, target = other(), Rig(style, rest, unit=100, world=world, rename=rename)
    clip = source.capture()
    assert_follows(source, clip.frames(), target, clip.retargeted(target.skeleton).frames())


def under_an_armature(rig):
    """As Blender exports Mixamo's characters: turned, and scaled by a hundredth."""
    skeleton, count = rig.skeleton, len(rig.skeleton)
    nodes = [Node("Armature", None, (Transform(rotation=Z_UP.as_quat(), scale=0.01),))]
    for name, parent, offset, rotation in zip(
        skeleton.names, skeleton.parents, skeleton.offsets, skeleton.rotations, strict=True
    ):
        back = Z_UP.inv() if parent < 0 else Rotation.identity()
        pose = Transform(back.apply(100 * offset), (back * Rotation.from_quat(rotation)).as_quat())
        nodes.append(Node(name, int(parent) + 1, (pose,)))
    scene = Scene()
    scene.place(Asset("", tuple(nodes)))
    binds = np.linalg.inv(scene.world_matrices([scene.find(name) for name in skeleton.names]))
    skin = Node("skin", None, (Transform(), Skin(tuple(range(1, count + 1)), binds)))
    return Asset("hero", (*nodes, skin))


def test_a_scene_plays_it_below_a_scaled_and_turned_armature():
    source, target = other(), Rig("mixamo")
    hero, clip = under_an_armature(target), source.capture()
    assert hero.skeleton.names == target.skeleton.names
    assert np.allclose(hero.skeleton.offsets, target.skeleton.offsets, atol=1e-6)
    frames = clip.retargeted(hero).frames()
    assert_follows(source, clip.frames(), target, frames)
    places = played(hero, clip, frames.times[::10], hero.skeleton.names)
    assert np.allclose(places, frames.world_positions[::10], atol=1e-4)


@pytest.mark.parametrize("rename", [None, numbered])
def test_fingers_curl_where_both_have_them(rename):
    source, target = Rig("mixamo", "A", rename=rename), Rig("mixamo", rolled=False, legs=1.2)
    clip = source.capture()
    before, after = clip.frames(), clip.retargeted(target.skeleton).frames()
    for part in [(f"{name}3", side) for name in ("Thumb", "Index", "Pinky") for side in (1, -1)]:
        gap = source.turned(before, *part).inv() * target.turned(after, *part)
        assert np.degrees(gap.magnitude()).max() < 2, part


def test_a_twist_joint_takes_its_share_of_the_wrist():
    target = Rig("unreal")
    frames = other().capture().retargeted(target.skeleton).frames()
    back = target.turned(frames, "elbow", 1).inv()
    half, whole = ((back * target.turned(frames, name, 1)).as_rotvec() for name in ("cuff", "hand"))
    assert np.abs(whole).max() > 0.5
    assert np.allclose(half, whole / 2, atol=0.02)


@pytest.mark.parametrize("ours", ["mixamorig:", "mixamorig1", ""])
@pytest.mark.parametrize("theirs", ["mixamorig:", "mixamorig1:", ""])
def test_a_prefix_makes_no_difference(ours, theirs):
    source, target = (Rig("mixamo", rename=lambda x, _, p=p: p + x) for p in (ours, theirs))
    turns = Rotation.from_rotvec(np.random.default_rng(0).normal(0, 0.1, (len(source.names), 3)))
    rotations = [(Rotation.from_quat(pose) * turns).as_quat() for pose in source.arrays()[0]]
    after = Clip.from_frames(source.skeleton, rotations).retargeted(target.skeleton).frames()
    assert np.allclose(np.abs((after.rotations * rotations).sum(axis=-1)), 1)


def snake(names, length):
    return Skeleton(names, range(-1, len(names) - 1), [(length, 0, 0)] * len(names))


SLITHER = np.random.default_rng(1).normal(0, 0.4, (5, 4, 3))
ROUTE = np.outer(range(5), (1, 0, 2))


@pytest.mark.parametrize(
    ("names", "joints"), [("abcd", None), ("wxyz", dict(zip("abcd", "wxyz", strict=True)))]
)
def test_an_animal_shares_clips_with_its_kind_at_another_size(names, joints):
    clip = Clip.from_frames(snake(list("abcd"), 1), SLITHER, ROUTE)
    after = clip.retargeted(snake(list(names), 3), joints).frames()
    assert np.allclose(after.world_positions, 3 * clip.frames().world_positions)


def test_what_cannot_be_matched_says_which_joints_to_name():
    with pytest.raises(EngineError, match=r"the target .*left_upper_leg.*--joints.*are: a, b, c"):
        other().capture().retargeted(snake(list("abcd"), 1))


def test_joints_override_the_guess(tmp_path):
    source, target = other(), Rig("cmu")
    (tmp_path / "map.json").write_text(json.dumps({"myhead": "Neck1", "myleftLowerArm": None}))
    clip = source.capture()
    before, after = clip.frames(), clip.retargeted(target.skeleton, tmp_path / "map.json").frames()
    gap = source.turned(before, "head").inv() * target.turned(after, "neck")
    assert np.degrees(gap.magnitude()).max() < 1
    upper, _, lower = target.bones(after)[:3]
    assert degrees_between(upper, lower).max() < 0.01


@pytest.mark.parametrize(
    ("joints", "message"),
    [
        ({"myheda": "Head"}, "did you mean 'myhead'"),
        ({"myhead": "Haed"}, "joint of the target for 'myhead'"),
        ({"myhead": "Head", "myneck": "Head"}, "more than one part"),
        (["myhead"], "must be a mapping"),
        ("absent.json", "absent.json"),
    ],
)
def test_a_bad_joint_map_is_named(joints, message):
    with pytest.raises(EngineError, match=message):
        other().capture().retargeted(Rig("cmu").skeleton, joints)


def test_a_clip_serves_wherever_its_name_does():
    walker, clip = read(DATA / "walker.glb"), other().capture()
    frames = clip.retargeted(walker).frames()
    wanted = frames.world_positions[30, walker.skeleton.names.index("hand_left")]
    for start in (
        lambda scene: scene.place(walker, clip=clip),
        lambda scene: scene.place(walker.with_clips(clip), clip="walk 2"),
        lambda scene: scene.place(walker, Blend(Layer(clip))),
        lambda scene: scene.cross_fade(scene.place(walker), clip, 0.2),
    ):
        scene = Scene()
        start(scene)
        scene.tick(1)
        place = scene.world_matrices([scene.find("hand_left")])[0, :3, 3]
        assert np.allclose(place, wanted, atol=1e-4)


def test_the_command_merges_captures_and_info_shows_the_guess(keyframe, tmp_path):
    files = [written(Rig(style), tmp_path / f"{style}.npz") for style in ("smpl", "biped")]
    onto, output = ("--onto", DATA / "walker.glb"), tmp_path / "all.glb"
    assert keyframe("convert", *files, *onto, "--plant-feet", "-o", output)[0] == 0
    names = [clip.name for clip in read(output).clips]
    assert names == ["idle", "walk", "run", "wave", "smpl", "biped"]
    facts = json.loads(keyframe("info", files[0], *onto, "--format", "json")[1])
    assert facts["joint_map"]["left_elbow"] == "forearm_left"
    assert (facts["humanoid"]["forward"], facts["onto"]["forward"]) == ("+z", "-z")


def test_a_file_that_is_turned_upright_is_retargeted_and_written(keyframe, tmp_path):
    source, target = Rig("smpl", world=Z_UP), other()
    file = written(source, tmp_path / "walk.npz")
    before = read(file).clip(0).frames()
    assert_follows(
        source, before, target, read(file, up="z").clip(0).retargeted(target.skeleton).frames()
    )
    for name in ("up.bvh", "up.glb"):
        assert keyframe("convert", file, "--up", "z", "-o", tmp_path / name)[0] == 0
        clip = read(tmp_path / name).clip(0)
        head = clip.frames().world_positions[:, clip.skeleton.names.index("head")]
        assert np.allclose(head, source.positions(before, "head"), atol=1e-4)


@pytest.mark.parametrize(("pace", "up"), [(2, None), (0, "y")])
def test_a_swimmer_stays_level(pace, up):
    rig, target = Rig("smpl", rolled=False), other()
    rotations, _ = rig.arrays()
    rotations[:, 0] = Z_UP.as_quat()
    skeleton = Skeleton(rig.names, rig.parents, rig.skeleton.offsets, up=up)
    clip = Clip.from_frames(skeleton, rotations, np.outer(np.arange(61) / 30, (0, 0, pace)))
    after = clip.retargeted(target.skeleton).frames()
    torso = target.positions(after, "neck") - target.positions(after, "hips")
    assert degrees_between(torso, np.array([0, 0, 1])).max() < 10
    assert np.ptp(clip.in_place().frames().world_positions[:, 0], axis=0).max() < 1e-9


@pytest.mark.parametrize("rest", ["T", "A"])
def test_a_clip_comes_back_from_bvh_to_its_own_rig(tmp_path, rest):
    hero = under_an_armature(Rig("mixamo", rest))
    clip = other().capture().retargeted(hero)
    export(clip, tmp_path / "out.bvh")
    back = read(tmp_path / "out.bvh").clip(0).retargeted(hero).frames()
    assert np.allclose(back.world_positions, clip.frames().world_positions, atol=1e-4)


def test_long_feet_do_not_lift_a_character_off_the_other():
    stout = read(DATA / "stout.glb")
    rig = Rig("vrm", rolled=False)
    rotations = np.zeros((30, len(rig.names), 3))
    # The right knee is raised just enough to point a person's toes at the floor.
    for name, degrees in (("thigh", -40), ("knee", 80), ("foot", 20)):
        rotations[:, rig.joint(name, -1), 0] = np.radians(degrees)
    after = Clip.from_frames(rig.skeleton, rotations).retargeted(stout).frames()
    ankle = after.world_positions[:, stout.skeleton.names.index("foot_left"), 1]
    assert np.allclose(ankle, 0.08, atol=0.01)
