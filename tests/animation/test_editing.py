"""Each edit of a clip, against what it must do to positions in the world."""

import re
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Asset, Clip, Curve, EngineError, Skeleton, Transform, read
from engine.animation.clip import Channel
from engine.animation.node import Node
from tests.animation.rigs import STYLES, Z_UP, Rig, numbered, written
from tests.display import ROOT

RIG = Rig("cmu")
EDITS = {
    "trimmed": (lambda clip: clip.trimmed(0.25, 1.5), 0.25),
    "retimed": (lambda clip: clip.retimed(6), 1.5),
    "reversed": (Clip.reversed, 1.5),
    "mirrored": (Clip.mirrored, 0.5),
    "looped": (Clip.looped, 0.5),
    "joined": (lambda clip: clip.then(RIG.capture()), 0.5),
    "in place": (Clip.in_place, 0.5),
    "smoothed": (Clip.smoothed, 0.5),
    "reduced": (Clip.reduced, 0.5),
    "planted": (Clip.planted, 0.5),
    "retargeted": (lambda clip: clip.retargeted(Rig("smpl").skeleton), 0.5),
}


def places(clip, fps=30):
    return clip.frames(fps).world_positions


def expressive():
    rotations, offsets = RIG.arrays()
    morphs = {"smile": np.linspace(0, 1, 61), "blinkLeft": np.full(61, 0.5)}
    extras = {"name": "walk", "morphs": morphs, "markers": [(0.5, "step")]}
    return Clip.from_frames(RIG.skeleton, rotations, offsets[:, 0], **extras)


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_keeps_markers_and_morphs_in_step_and_leaves_its_input(name):
    clip, (edit, time) = expressive(), EDITS[name]
    before, result = places(clip), edit(clip)
    assert (result.name, result.markers) == ("walk", ((time, "step"),))
    assert result.frames(4).morphs["smile"][round(4 * time)] == pytest.approx(0.25, abs=1e-3)
    assert np.array_equal(places(clip), before)


KEYS = [0, 0.3, 1.1, 2], [(0, 0, 0), (1, 2, 0), (3, -1, 2), (4, 0, 1)]


@pytest.mark.parametrize(
    "curve",
    [
        *(Curve(*KEYS, mode) for mode in ("linear", "step", "auto", "natural")),
        Curve(*KEYS, easing="bounce-out"),
        Curve([0, 0.7], KEYS[1][:2], after="loop"),
        Curve([0, 1, 1, 2], KEYS[1]),
    ],
)
def test_trimming_and_reversing_keep_any_kind_of_curve(curve):
    channels = [Channel(0, "translation", curve), Channel(0, "mine", curve)]
    clip = Asset("", (Node("a", None, (Transform(),)),), (Clip("", channels, 2),)).clip(0)
    times = np.random.default_rng(0).uniform(0, 1.5, 200)
    for result, own in ((clip.trimmed(0.2, 1.7), times + 0.2), (clip.reversed(), 2 - times)):
        assert len(result.channels) == 2
        for channel in result.channels:
            assert np.allclose(channel.curve(times), curve(own), atol=1e-4)


@pytest.mark.parametrize("span", [(1, 1), (-1, 1), (0, 3), (2, None)])
def test_a_trim_outside_the_clip_is_refused(span):
    with pytest.raises(EngineError, match="lasts 2 s"):
        RIG.capture().trimmed(*span)


@pytest.mark.parametrize("rename", [None, numbered])
@pytest.mark.parametrize("rest", ["A", "line"])
@pytest.mark.parametrize("style", STYLES)
def test_mirroring_reflects_each_joint_onto_its_partner(tmp_path, style, rest, rename):
    rig = Rig(style, rest, rename=rename)
    clip = read(written(rig, tmp_path / "walk.npz")).clip(0)
    before, after = clip.frames(), clip.mirrored().frames()
    for name, side in set(rig.parts):
        image = rig.positions(before, name, -side) * (-1, 1, 1)
        assert np.allclose(rig.positions(after, name, side), image, atol=0.005), name
    assert np.allclose(places(clip.mirrored().mirrored()), before.world_positions)


def test_mirroring_exchanges_sided_morph_targets():
    rotations, weights = RIG.arrays()[0][:2], {"blinkLeft": [0, 1], "blinkRight": [0.5, 0.5]}
    morphs = Clip.from_frames(RIG.skeleton, rotations, morphs=weights).mirrored().frames().morphs
    assert (morphs["blinkRight"].tolist(), morphs["blinkLeft"].tolist()) == ([0, 1], [0.5, 0.5])


def turning_speeds(clip):
    """(frames - 1, joints, 3), in radians a second."""
    turns = [Rotation.from_quat(pose) for pose in clip.frames(120).rotations]
    return 120 * np.array([(a.inv() * b).as_rotvec() for a, b in pairwise(turns)])


def test_a_loop_ends_in_the_pose_and_at_the_speed_that_it_began_with():
    clip = RIG.capture(fps=120).trimmed(0, 0.875)
    cycle = clip.looped()
    before, after, speeds = places(clip, 120), places(cycle, 120), turning_speeds(cycle)
    assert (cycle.duration, cycle.wrap) == (0.875, "loop")
    travel = after[-1] - after[0]
    assert np.allclose(travel, (before[-1, 0] - before[0, 0]) * (1, 0, 1), atol=1e-6)
    assert np.abs(speeds[0] - speeds[-1]).max() <= np.abs(np.diff(speeds, axis=0)).max()


@pytest.mark.parametrize("world", [None, Z_UP])
def test_the_second_clip_starts_where_and_facing_as_the_first_ends(world):
    rig = Rig("cmu", world=world)
    clip = rig.capture()
    whole = clip.then(clip).frames()
    assert len(whole) == 121
    hand, hips = (rig.positions(whole, *part) for part in (("hand", 1), ("hips", 0)))
    assert np.allclose(hand[:61], rig.positions(clip.frames(), "hand", 1))
    # The walk turns by 30 degrees.
    moved = Rotation.from_euler("y", 30, degrees=True).apply(hand[:61] - hips[0]) + hips[60]
    assert np.allclose(hand[70:], moved[10:], atol=1e-6)


def test_joining_different_poses_takes_the_fade_and_has_no_jump():
    first, second = RIG.capture().trimmed(0, 1.3), Rig("smpl").capture().trimmed(0.8)
    ordinary = np.abs(turning_speeds(first)).max()
    assert np.abs(turning_speeds(first.then(second, 0.4))).max() < 1.5 * ordinary
    assert np.abs(turning_speeds(first.then(second, 0))).max() > 10 * ordinary


@pytest.mark.parametrize("style", ["cmu", "unreal", "loose feet"])
@pytest.mark.parametrize("world", [None, Z_UP])
def test_in_place_takes_out_only_the_travel(tmp_path, style, world):
    rig = Rig(style, world=world)
    clip = read(written(rig, tmp_path / "walk.npz")).clip(0)
    before, after = clip.frames(), clip.in_place().frames()
    hips = rig.positions(before, "hips")
    for part in (("hips", 0), ("hand", 1), ("foot", -1)):
        wanted = rig.positions(before, *part) - (hips - hips[0]) * (1, 0, 1)
        assert np.allclose(rig.positions(after, *part), wanted)


@pytest.mark.parametrize("tolerance", [0.002, 0.02])
def test_reducing_holds_at_every_joint_and_reports_it(keyframe, tmp_path, tolerance):
    file = written(Rig("mixamo"), tmp_path / "walk.npz", fps=120)
    clip = read(file).clip(0)
    fewer = clip.reduced(tolerance)
    error = np.linalg.norm(places(fewer, 480) - places(clip, 480), axis=-1).max()
    assert tolerance / 4 < error <= tolerance
    assert sum(len(channel.curve.times) for channel in fewer.channels) < 241 * 67 / 4
    messages = keyframe("info", file, "--reduce", tolerance)[2]
    assert float(re.search(r"error is (\S+)", messages)[1]) == pytest.approx(error, rel=0.03)


def test_a_tolerance_holds_at_the_end_of_a_long_bone():
    pole = Skeleton(["base", "tip"], [-1, 0], [(0, 0, 0), (100, 0, 0)])
    turns = np.zeros((61, 2, 3))
    turns[:, 0, 1] = 0.005 * np.sin(np.arange(61) / 4)
    clip = Clip.from_frames(pole, turns)
    assert np.linalg.norm(places(clip.reduced(0.01)) - places(clip), axis=-1).max() <= 0.01


def test_the_flags_are_the_methods_in_their_order(keyframe, tmp_path):
    file, output = written(RIG, tmp_path / "walk.npz"), tmp_path / "out.npz"
    flags = ["--in-place", "--loop", "--mirror", "--duration", "1", "--reverse", "--trim", "0.5:"]
    assert keyframe("convert", file, *flags, "--then", file, "-o", output)[0] == 0
    clip = read(file).clip(0)
    wanted = clip.trimmed(0.5).then(clip).reversed().mirrored().looped().in_place().retimed(1)
    assert np.allclose(places(read(output).clip(0), 105), places(wanted, 105))
    assert len(read(output).clip(0).frames(None)) == 106


@pytest.mark.parametrize("edit", [Clip.looped, lambda clip: clip.reversed().looped().reversed()])
def test_a_first_frame_in_a_t_pose_does_not_spoil_a_loop(edit):
    rotations, offsets = RIG.arrays(1, 120)
    clean = Clip.from_frames(RIG.skeleton, rotations, offsets[:, 0], fps=120).looped()
    rotations[0] = RIG.skeleton.rotations
    cycle = edit(Clip.from_frames(RIG.skeleton, rotations, offsets[:, 0], fps=120))
    assert np.allclose(places(cycle), places(clean), atol=0.01)


@pytest.mark.parametrize("seconds", [1, 4])
def test_a_cycle_in_place_loses_the_turn_that_would_make_it_pop(seconds):
    stroll = read(ROOT / "scenes/data/stroll.bvh").clip(0).trimmed(0, seconds)
    cycle, once = places(stroll.looped().in_place()), places(stroll.in_place())
    assert np.abs(cycle[-1] - cycle[0]).max() < 0.01
    assert np.ptp(cycle[:, 0, ::2], axis=0).max() < 1e-6
    hip = stroll.skeleton.names.index("LeftUpLeg")
    assert np.ptp(cycle[:, hip, ::2], axis=0).max() < 1 < np.ptp(once[:, hip, ::2], axis=0).max()
