"""A long rotation spline, which is baked from its curve and not by visiting the scene."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import LookAt, Playback, Poses, Scene, Transform, export, load
from engine.view import view_of

TIMES = np.arange(600) / 50
NOISE = np.random.default_rng(0).normal(0, 0.02, (len(TIMES), 3))
TURNS = Rotation.from_rotvec(np.outer(np.sin(TIMES), (1, 2, 0.5)) + NOISE).as_quat()


@pytest.mark.parametrize("aimed", [False, True])
def test_it_is_within_the_tolerance_and_the_scene_has_the_last_word(tmp_path, monkeypatch, aimed):
    scene, visits = Scene(), []
    track = Poses(TIMES, np.outer(TIMES, (0.1, 0, 0)), TURNS).track
    body = scene.spawn(track, Playback("pingpong", speed=2), name="body")
    if aimed:
        scene.add(body, LookAt(scene.spawn(Transform((0, 1, 3)))))
    view = view_of(scene)
    visit = view.visit
    monkeypatch.setattr(view, "visit", lambda time: (visits.append(time), visit(time))[1])
    export(scene, tmp_path / "out.glb", duration=9)
    assert (len(visits) > len(TIMES)) == aimed
    copy = load(tmp_path / "out.glb")
    for time in np.random.default_rng(1).uniform(0, 9, 1000):
        scene.seek(time)
        copy.seek(time)
        apart = copy.world_matrices([copy.find("body")]) - scene.world_matrices([body])
        assert np.linalg.norm(apart[0], axis=0).max() < 1e-3
