import numpy as np
import pytest
from numpy.testing import assert_allclose

from engine import (
    Box,
    Camera,
    Curve,
    DirectionalLight,
    KeyframeTrack,
    Parent,
    PointLight,
    Scene,
    Transform,
)
from engine.components.environment import Backdrop, Fog, Headlight
from engine.components.grouping import Switch
from tests.systems.frames_of import batches_by_entity, frame_of


def test_a_scoped_light_reaches_only_its_own_group():
    scene = Scene()
    scene.spawn(PointLight())
    outer = scene.spawn(Box())
    inner = scene.spawn(Box(), Parent(outer))
    below, outside = scene.spawn(Box(), Parent(inner)), scene.spawn(Box())
    for parent in (outer, inner):
        scene.spawn(DirectionalLight(scoped=True), Parent(parent))
    lights = {entity: batch.lights for entity, batch in batches_by_entity(scene).items()}
    assert lights == {outside: (0,), outer: (0, 1), inner: (0, 1, 2), below: (0, 1, 2)}


def test_lights_that_are_off_or_hidden_leave_the_scene_dark():
    scene = Scene()
    scene.spawn(PointLight(), Parent(scene.spawn(Switch())))
    scene.spawn(PointLight(ambient=0.5), KeyframeTrack(on=Curve([0, 1], [1, 0], "step")))
    assert [light.ambient for light in frame_of(scene).lights] == [0.5]
    scene.seek(1)
    assert not frame_of(scene).lights


def test_a_headlight_looks_where_the_camera_does():
    scene, headlight = Scene(), Headlight()
    scene.spawn(Camera(), Transform(rotation=(0, 1, 0, 1)))
    scene.spawn(headlight)
    (light,) = frame_of(scene).lights
    assert_allclose(light.direction, (-1, 0, 0), atol=1e-6)
    headlight.on = False
    assert not frame_of(scene).lights


def test_fog_and_attenuation_are_in_the_units_of_their_entities():
    scene = Scene()
    scene.spawn(Fog("red", 5), Transform(scale=2))
    scene.spawn(Fog("blue", 1))
    scene.spawn(PointLight(range=3, attenuation=(1, 2, 4)), Transform(scale=2))
    frame = frame_of(scene)
    assert_allclose([*frame.fog.color, frame.fog.visibility], (1, 0, 0, 10))
    assert_allclose([*frame.lights[0].attenuation, frame.lights[0].range], (1, 1, 1, 6))


def test_a_backdrop_is_animated_and_takes_only_its_entity_s_rotation():
    scene = Scene()
    dawn = KeyframeTrack(sky_colors=Curve([0, 2], [[(0, 0, 0)], [(1, 1, 0)]]))
    scene.spawn(Backdrop(), Transform(rotation=(0, 1, 0, 0), scale=3), dawn)
    scene.seek(1)
    sky = frame_of(scene).sky
    assert_allclose(sky.sky_colors, [(0.5, 0.5, 0)])
    assert_allclose(sky.rotation, np.diag([-1, 1, -1]), atol=1e-6)


@pytest.mark.parametrize(("size", "tangent"), [((200, 100), 1), ((100, 200), 2)])
def test_a_camera_can_fit_the_smaller_side(size, tangent):
    scene = Scene()
    scene.spawn(Camera(90, fit="smaller"))
    assert np.tan(np.radians(frame_of(scene, size).view.fov_degrees / 2)) == pytest.approx(tangent)
