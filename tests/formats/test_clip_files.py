"""Writing BVH, and writing and reading NPZ."""

from pathlib import Path

import numpy as np
import pytest

from engine import Clip, EngineError, EngineWarning, Scene, Skeleton, Transform, export, read
from tests.animation.rigs import Rig, played, written
from tests.animation.test_editing import expressive

DATA = Path(__file__).parents[2] / "scenes" / "data"
SEED = Path(__file__).parents[1] / "seeds" / "npz" / "version_1.npz"
each_format = pytest.mark.parametrize("suffix", [".bvh", ".npz"])


def by_name(clip, names, fps=30):
    return clip.frames(fps).world_positions[:, list(map(clip.skeleton.names.index, names))]


@each_format
@pytest.mark.parametrize("style", ["mixamo", "biped", "loose feet"])
def test_two_round_trips_keep_world_positions(tmp_path, style, suffix):
    source = written(Rig(style, "A", unit=100), tmp_path / "walk.npz")
    export(source, tmp_path / f"once{suffix}")
    export(tmp_path / f"once{suffix}", tmp_path / f"twice{suffix}")
    clip, copy = read(source).clip(0), read(tmp_path / f"twice{suffix}").clip(0)
    names = clip.skeleton.names
    assert copy.duration == pytest.approx(2)
    assert np.allclose(by_name(copy, names), by_name(clip, names), atol=1e-3)


def test_bvh_passes_through_gimbal_lock(tmp_path):
    skeleton = Rig("vrm", rolled=False).skeleton
    turns = np.zeros((9, len(skeleton), 3))
    turns[:, :, 0] = np.linspace(0, 2 * np.pi, 9)[:, None]
    turns[:, 1::2] = turns[:, 1::2, ::-1]
    clip = Clip.from_frames(skeleton, turns)
    export(clip, tmp_path / "roll.bvh")
    copy = read(tmp_path / "roll.bvh").clip(0)
    assert np.allclose(by_name(copy, skeleton.names), by_name(clip, skeleton.names), atol=1e-5)


@each_format
def test_a_scene_is_recorded_in_the_world(tmp_path, suffix):
    walker, scene = read(DATA / "walker.glb"), Scene()
    scene.place(walker, Transform((5, 0, 0), scale=2), clip="walk")
    export(scene, tmp_path / f"out{suffix}", fps=10)
    wanted = 2 * played(walker, "walk", np.arange(11) / 10, ["foot_left"]) + (5, 0, 0)
    copy = read(tmp_path / f"out{suffix}").clip(0)
    assert np.allclose(by_name(copy, ["foot_left"], 10), wanted, atol=1e-4)


def test_what_is_left_out_is_named(tmp_path):
    with pytest.warns(EngineWarning, match="BVH cannot carry markers, the morph target 'smile'"):
        export(expressive(), tmp_path / "out.bvh")
    with pytest.warns(EngineWarning, match="only the clip 'idle'"):
        export(DATA / "walker.glb", tmp_path / "out.npz")


def test_npz_keeps_the_name_wrap_markers_and_morphs(tmp_path):
    export(expressive().looped(), tmp_path / "out.npz")
    copy = read(tmp_path / "out.npz").clip(0)
    assert (copy.name, copy.wrap, copy.markers) == ("walk", "loop", ((0.5, "step"),))
    assert copy.frames().morphs["smile"][15] == pytest.approx(0.25)


def test_version_1_opens_whole():
    clip = read(SEED).clip(0)
    frames = clip.frames(2)
    assert (clip.name, clip.wrap, clip.markers) == ("bend", "loop", ((0.5, "half"),))
    assert clip.skeleton.names == ("base", "tip")
    # It rises by 1, doubles in size and turns a quarter about Z.
    side = 1.5 * 0.5**0.5
    assert np.allclose(frames.world_positions[:, 1], [(1, 0, 0), (side, 0.5 + side, 0), (0, 3, 0)])
    assert frames.morphs["smile"].tolist() == [0, 0.5, 1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"names": np.array(["base", {}], object)}, "pickles are never read"),
        ({"fps": None}, "lacks the arrays fps"),
        ({"translations": np.zeros((3, 2, 3))}, "translations must have shape"),
        ({"parents": [1, 0]}, "cycle"),
        ({"wrap": "bounce"}, "wrap"),
    ],
)
def test_a_bad_npz_is_named(tmp_path, changes, message):
    with np.load(SEED) as seed:
        arrays = {name: x for name, x in {**seed, **changes}.items() if x is not None}
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(EngineError, match=f"bad.npz: .*{message}"):
        read(tmp_path / "bad.npz")


def test_a_long_quick_clip_keeps_its_keys_in_gltf(tmp_path):
    pole = Skeleton(["base", "tip"], [-1, 0], [(0, 0, 0), (100, 0, 0)])
    turns = np.random.default_rng(0).normal(0, 0.1, (20_000, 2, 3))
    export(Clip.from_frames(pole, turns, fps=120), tmp_path / "out.glb")
    assert {len(c.curve.times) for c in read(tmp_path / "out.glb").clip(0).channels} == {20_000}
