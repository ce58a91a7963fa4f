import dataclasses

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import (
    Box,
    Curve,
    EngineError,
    KeyframeTrack,
    Scene,
    Timeline,
    Transform,
    Tween,
    export,
    load,
)


def matrices(angles):
    return Rotation.from_euler("zxy", np.asarray(angles)[..., [2, 0, 1]], degrees=True).as_matrix()


def test_a_transform_takes_and_gives_degrees():
    scene, transform = Scene(), Transform(euler_degrees=(10, 400, 30))
    scene.spawn(transform)
    assert dataclasses.replace(transform, scale=2).rotation == pytest.approx(transform.rotation)
    assert transform.euler_degrees.tolist() == [10, 400, 30]
    transform.euler_degrees = (20, 90, -5)
    scene.spawn_many(1, euler_degrees=[(20, 90, -5)])
    scene.override(scene.spawn(Box()), "euler_degrees", (20, 90, -5))
    wanted = matrices([(20, 90, -5)] * 3)
    np.testing.assert_allclose(scene.world_matrices()[:, :3, :3], wanted, atol=1e-6)
    transform.rotation = (0, 0, 1, 1)
    assert transform.euler_degrees == pytest.approx((0, 0, 90))
    with pytest.raises(EngineError, match="not both"):
        Transform(rotation=(0, 0, 1, 1), euler_degrees=(0, 0, 0))


def two_tweens(scene, box):
    scene.tween(box, "euler_degrees", (0, 540, 0))
    scene.tween(box, "euler_degrees", (0, 1080, 0), delay=1)


def timeline(scene, box):
    scene.play(Timeline(*(Tween(box, "euler_degrees", (0, y, 0)) for y in (540, 1080))))


def track_then_tween(scene, box):
    scene.add(box, KeyframeTrack(euler_degrees=Curve([0, 1], [(0, 0, 0), (0, 540, 0)])))
    scene.tween(box, "euler_degrees", (0, 1080, 0), delay=1)


@pytest.mark.parametrize("begin", [two_tweens, timeline, track_then_tween])
def test_whole_turns_add_up_and_export(begin, tmp_path):
    scene, times = Scene(), np.linspace(0, 2, 14)
    begin(scene, scene.spawn(Box(), name="box"))
    angles = np.outer(times, (0, 540, 0))
    np.testing.assert_allclose(scene.sample(times, "euler_degrees")[:, 0], angles, atol=1e-3)
    export(scene, tmp_path / "turns.glb")
    for each in (scene, load(tmp_path / "turns.glb")):
        got = each.sample(times[:-1], entities=["box"])[:, 0, :3, :3]
        np.testing.assert_allclose(got, matrices(angles[:-1]), atol=5e-3)
