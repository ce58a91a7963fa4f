import numpy as np
import pytest

from engine import Curve, KeyframeTrack, Lines, Scene, Sphere
from tests.systems.frames_of import frame_of

DIAGONAL = np.linspace((0, 0, 0), (5, 5, -5), 50)


def on_screen(scene, points):
    view = frame_of(scene, (100, 100)).view
    seen = (points - view.world[:3, 3]) @ view.world[:3, :3]
    return seen[:, :2] / -seen[:, 2:] / np.tan(np.radians(view.fov_degrees / 2))


@pytest.mark.parametrize("moving", [False, True])
def test_a_diagonal_path_fills_the_picture(moving):
    scene = Scene()
    if moving:
        scene.spawn(Sphere(0.01), KeyframeTrack(translation=Curve(np.arange(50), DIAGONAL)))
    else:
        scene.spawn(Lines(DIAGONAL))
    ends = on_screen(scene, DIAGONAL[[0, -1]])
    assert np.abs(ends).max() < 1
    assert np.ptp(ends, axis=0).max() > 1.7


def test_every_point_of_a_large_cloud_is_in_view():
    cloud = np.random.default_rng(0).normal(size=(40_000, 3))
    cloud = cloud / np.linalg.norm(cloud, axis=1, keepdims=True) @ [(9, 5, 1), (0, 1, 2), (1, 0, 3)]
    scene = Scene()
    scene.spawn(Lines(cloud))
    assert 0.85 < np.abs(on_screen(scene, cloud)).max() < 1
