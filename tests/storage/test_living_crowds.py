"""Crowds whose characters fade, come and go play as each character would by itself."""

import numpy as np
import pytest

from engine import Curve, KeyframeTrack, Playback, Scene
from engine.storage import table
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
    (rig,), duration = scene._store[Blends].rigs.values(), scene.duration
    assert rig.layers.count == 3
    scene.sample([0.5])
    assert (rig.layers.count, scene.duration) == (7, duration)


@pytest.mark.parametrize("speed", [1, 3])
def test_one_long_tick_backwards_fires_the_markers_of_clips_that_had_been_faded_out(speed):
    scene, heard = faded_often(speed), []
    scene.on("marker", heard.append)
    scene.tick(-8 / speed)
    assert [(each.name, round(each.time * speed, 6)) for each in heard] == [("step", 1)]


def test_links_that_check_only_moved_rows_follow_every_change(monkeypatch):
    monkeypatch.setattr(table, "_LONG", 0)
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
