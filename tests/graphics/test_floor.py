import numpy as np
import pytest

import engine
from engine import (
    Box,
    Camera,
    DirectionalLight,
    EngineError,
    EngineWarning,
    Floor,
    LookAt,
    Material,
    Scene,
    Transform,
)
from engine.graphics.offscreen import Offscreen
from engine.motion.colors import to_linear_light
from engine.rendering.floor import floor_under
from tests.graphics.frames import RED, near, placed
from tests.systems.frames_of import frame_of

DOWN = (-(0.5**0.5), 0, 0, 0.5**0.5)


def from_above(floor, height=0.0, **lens):
    """Ten pixels to a unit. A plate's shadow covers x from 1 to 3, and z from -1 to 1."""
    scene = Scene()
    scene.background = "blue"
    scene.spawn(floor, Transform((0, height, 0)))
    scene.spawn(Box((2, 0.001, 2)), Transform((-2, height + 4, 0)), Material("red", unlit=False))
    scene.spawn(DirectionalLight(direction=(1, -1, 0), intensity=2**0.5, shadows=True))
    scene.spawn(Camera(view_height=10, **lens), Transform((0, height + 20, 0), DOWN))
    return frame_of(scene)


def pixels_of(target, frame):
    target.draw(frame)
    return target.pixels() / 255


@pytest.mark.parametrize(("height", "lens"), [(0, {}), (-7, {}), (0, {"near": 15, "far": 17})])
def test_the_floor_takes_a_shadow_and_is_otherwise_even(target, height, lens):
    pixels = pixels_of(target, from_above(Floor("white", 1000), height, **lens))
    assert pixels[42:58, 62:78].max() == near(0)
    assert pixels[5:38, 52:].min() == near(1)
    assert (1 - to_linear_light(pixels[45, 52:, 0])).sum() == near(20, 0.5)


def test_grid_lines_lie_a_spacing_apart(target):
    row = pixels_of(target, from_above(Floor("white", 2)))[20, :, 0]
    assert np.flatnonzero(row < 0.97).tolist() == [9, 10, 29, 30, 49, 50, 69, 70, 89, 90]


def test_a_transparent_picture_keeps_only_the_shadow_and_grid(target):
    with Offscreen(100, 100, transparent=True) as clear:
        alpha = pixels_of(clear, from_above(Floor("white", 2)))[..., 3]
    assert alpha[[45, 20], [65, 20]] == near([1, 0])
    assert 0.03 < alpha[20, 29] < 0.3


@pytest.mark.parametrize(("eye_height", "shows"), [(3, False), (-3, True)])
def test_the_floor_hides_things_only_from_above(target, eye_height, shows):
    scene = Scene()
    scene.spawn(Floor("white", 1000), Transform((7, 0, 7)))
    box = scene.spawn(Box(), Transform((0, -eye_height / 3, 0)), Material("red", unlit=True))
    scene.spawn(Camera(), Transform((0, eye_height, 3)), LookAt(box))
    assert (pixels_of(target, frame_of(scene))[50, 50] == near(RED)) == shows


def test_the_floor_fades_into_the_background(target):
    scene = Scene()
    scene.background = "blue"
    scene.spawn(Floor("red"))
    scene.spawn(Camera(40), Transform((0.3, 1, 5)))
    blue = pixels_of(target, frame_of(scene))[:, 20, 2]
    assert blue[:52] == near(1)
    assert blue[-1] < 0.1
    assert np.abs(np.diff(blue)).max() < 0.3


def test_a_floor_changes_neither_the_framing_nor_the_batches():
    scene = Scene()
    scene.spawn(Box())
    before = frame_of(scene)
    scene.spawn(Floor(), Transform((0, -50, 0)))
    after = frame_of(scene)
    np.testing.assert_array_equal(before.view.world, after.view.world)
    assert (len(after.batches), before.floor, after.floor.height) == (1, None, -50)


@pytest.mark.parametrize(("tall", "spacing"), [(1.7, 0.5), (170, 50), (0.03, 0.01)])
def test_the_grid_suits_the_scene_wherever_the_camera_is(tall, spacing):
    outline = np.array([(0, 0, 0), (8 * tall, tall, tall)])
    for eye in (placed((0, 1, 2)), placed((900, 50, 0))):
        assert floor_under(outline, eye, np.ones(3)).spacing == pytest.approx(spacing)


def test_what_cannot_be_done_is_said(tmp_path):
    with pytest.raises(EngineError, match="Floor spacing"):
        Floor(spacing=0)
    for kind in (engine.PointLight, engine.AmbientLight):
        with pytest.raises(EngineError, match=f"{kind.__name__} shadows cannot be True"):
            kind(shadows=True)
    scene = Scene()
    scene.spawn(Floor(), Transform(euler_degrees=(20, 0, 0)))
    scene.spawn(DirectionalLight(shadows=True))
    with pytest.warns(EngineWarning, match="stays level"):
        frame_of(scene)
    with pytest.warns(EngineWarning, match="(?=.*the floor)(?=.*shadows)"):
        engine.export(scene, tmp_path / "floor.glb")


def test_the_default_key_light_casts_and_stays_put():
    keys = []
    for place in ((0, 1, 5), (3, 1, -5)):
        scene = Scene()
        scene.spawn(Camera(), Transform(place), LookAt((0, 0, 0)))
        keys += [light.direction for light in frame_of(scene).lights if light.shadows]
    np.testing.assert_array_equal(*keys)
    assert np.sign(keys[0]).tolist() == [1, -1, -1]
