"""Crowds whose characters fade, come and go play as each character would by itself."""

import esper
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import Asset, Blend, Curve, KeyframeTrack, Layer, Playback, Scene, Transform
from engine.animation.clip import Channel, Clip
from engine.animation.node import Node
from engine.storage import links
from engine.storage.blends import Blends
from tests.kernels.scenes import character
from tests.systems.test_blending import ASSET

JOINTS = 9


def pose_of(scene, root):
    return scene.world_matrices(range(root, root + JOINTS + 1))


def test_each_character_of_a_changing_crowd_plays_as_it_would_alone():
    random = np.random.default_rng(0)
    asset, scene, scripts = character(random, JOINTS), Scene(), {}

    def place():
        options = int(random.integers(2)), random.random()
        root = scene.place(asset, Playback("loop", offset=options[1]), clip=options[0])
        scripts[root] = [(scene.time, options)]

    for _ in range(600):
        place()
    for tick in range(150):
        for root in random.choice(list(scripts), 8, replace=False).tolist():
            scripts[root].append((scene.time, clip := int(random.integers(4))))
            scene.cross_fade(root, clip, 0.1)
        if tick % 3 == 0:
            scene.despawn(gone := int(random.choice(list(scripts))))
            del scripts[gone]
        if tick % 4 == 0:
            place()
        scene.tick(1 / 30)
    for root in list(scripts)[::-13]:
        (born, (clip, offset)), *fades = scripts[root]
        alone = Scene()
        alone.seek(born)
        own = alone.place(asset, Playback("loop", offset=offset), clip=clip)
        for time, clip in fades:
            alone.seek(time)
            alone.cross_fade(own, clip, 0.1)
        for time in (5.0, max(born, 2.0), 5.05):
            scene.seek(time)
            alone.seek(time)
            np.testing.assert_allclose(pose_of(scene, root), pose_of(alone, own), atol=1e-5)


def faded_often(speed=1):
    scene = Scene()
    root = scene.place(ASSET, Playback("loop", speed))
    for clip in ("run", "wave", "run", "wave", "run"):
        scene.tick(1.5 / speed)
        scene.cross_fade(root, clip, 0.2)
    scene.tick(1 / speed)
    return scene


def test_only_the_layers_that_show_are_bound_until_time_goes_back():
    scene = faded_often()
    (rig,) = scene._store[Blends].rigs.values()
    assert rig.layers.count == 3
    scene.sample([0.5])
    assert rig.layers.count == 7


def test_a_faded_out_layer_still_counts_towards_the_duration_and_clips_keep_their_names():
    with Scene() as scene:
        root = scene.place(ASSET, Blend(Layer("walk", Curve([0, 50], [1, 0]))))
        for _ in range(3):
            scene.tick(1)
            scene.cross_fade(root, "run", 0.1)
        assert scene.duration == 50
        assert esper.component_for_entity(root, Blend).layers[-1].clip == "run"


def spinning(turns, after="clamp"):
    """Clips that turn one joint so far that fades between them pass through opposite rotations."""
    times = np.linspace(0, 1, 9)
    spins = (Rotation.from_rotvec(np.outer(times * each, (0, 0, 1))).as_quat() for each in turns)
    clips = (Clip("", [Channel(0, "rotation", Curve(times, q, after=after))]) for q in spins)
    return Asset("top", (Node("joint", None, (Transform(),)),), tuple(clips))


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_corrected_fades_scrub_back_as_they_played_after_older_ones_are_merged(seed, paused):
    random, scene, played = np.random.default_rng(seed), Scene(), {}
    root = scene.place(spinning(2 * np.pi * np.array([1, -1, 2])), Playback("loop"))
    for fade in range(21):
        scene.playback(root).paused = paused and fade == 20
        scene.cross_fade(root, int(random.integers(3)), 0.3)
        for _ in range(0 if fade == 20 else 12 if fade in (16, 18) else 2):
            scene.tick(0.05)
            played[scene.time] = scene.world_matrices([root + 1])
    scene.playback(root).paused = False
    for time in list(played)[14:]:
        scene.seek(time)
        np.testing.assert_allclose(scene.world_matrices([root + 1]), played[time], atol=0.02)


def test_a_fade_between_clips_that_go_on_beyond_their_keys_does_not_snap():
    scene = Scene()
    root = scene.place(spinning([2.8, -0.01], after="linear"), Playback())
    scene.tick(0.8)
    scene.cross_fade(root, 1, 0.6)
    matrices = scene.sample(np.linspace(0.8, 1.5, 400), entities=[root + 1])
    assert np.abs(np.diff(matrices, axis=0)).max() < 0.1


@pytest.mark.parametrize("speed", [1, 3])
def test_one_long_tick_backwards_fires_the_markers_of_clips_that_had_been_faded_out(speed):
    scene, heard = faded_often(speed), []
    scene.on("marker", heard.append)
    scene.tick(-8 / speed)
    assert [(each.name, round(each.time * speed, 6)) for each in heard] == [("step", 1)]


def test_links_that_check_only_moved_rows_follow_every_change(monkeypatch):
    monkeypatch.setattr(links, "_LONG", 0)
    random, scene, heights = np.random.default_rng(0), Scene(), {}
    for tick in range(300):
        for _ in range(20 if tick == 0 else random.integers(3)):
            height = random.random()
            rise = Curve([0], [(0, height, 0)])
            track = KeyframeTrack(**{"translation" if random.random() < 0.97 else "scale": rise})
            heights[scene.spawn(track)] = height * ("translation" in track)
        for _ in range(random.integers(3) if len(heights) > 10 else 0):
            scene.despawn(gone := int(random.choice(list(heights))))
            del heights[gone]
        scene.tick(0.1)
        np.testing.assert_allclose(scene.world_matrices(heights)[:, 1, 3], list(heights.values()))


def test_fades_on_a_clock_that_runs_backwards_finish_scrub_and_never_jump():
    def hold(value):
        return KeyframeTrack(heat=Curve([0, 1], [value, value]))

    scene = Scene()
    entity = scene.spawn(hold(0), Playback("loop", speed=-1))
    for wait, value in ((1, 1), (1, 3)):
        scene.tick(wait)
        scene.cross_fade(entity, hold(value), 0.4)
    heats = scene.sample([0.5, 1, 1.1, 1.5, 2, 2.3, 9], "heat", [entity])
    np.testing.assert_allclose(heats.ravel(), [0, 0, 0.25, 1, 1, 2.5, 3], atol=1e-6)
    scene.tick(0.2)
    scene.cross_fade(entity, hold(10), 0.4)
    heats = scene.sample([2.2, 2.4, 2.6, 9], "heat", [entity])
    np.testing.assert_allclose(heats.ravel(), [2, 6, 10, 10], atol=1e-5)
