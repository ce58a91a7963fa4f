import numpy as np
import pytest

from engine import (
    Box,
    Curve,
    EngineError,
    KeyframeTrack,
    LookAt,
    Material,
    Mesh,
    Parent,
    PointLight,
    Polyline,
    Scene,
    Sphere,
    SplinePath,
    Trail,
    Transform,
    export,
    load,
)
from engine.components.lights import Light
from engine.view import view_of
from tests.storage.test_placing import ASSET
from tests.systems.frames_of import frame_of
from tests.test_scene import SLIDE, Health


def test_it_wins_over_everything_until_time_moves():
    scene = Scene()
    things = [
        scene.spawn(SLIDE, LookAt((0, 9, 0))),
        scene.spawn(SplinePath(Polyline([(0, 0), (8, 0)]), 2)),
        scene.spawn(Transform((2, 0, 0))),
    ]
    child = scene.spawn(Parent(things[0]), Transform((0, 0, 1)))
    scene.tween(things[2], "translation", (2, 0, 0), 0.1)
    scene.tick(0.25)
    scene.override(things, "translation", [(x, 7) for x in range(3)])
    scene.override(things[0], "rotation", (0, 2, 0, 0))
    for wait in (lambda: scene.tick(0), lambda: scene.sample([1]), lambda: scene.spawn(Box())):
        wait()
        places = scene.world_matrices([*things, child])[:, :3, 3]
        assert places.tolist() == [[0, 7, 0], [1, 7, 0], [2, 7, 0], [0, 7, -1]]
    assert scene.sample([0.5], "translation", things)[0, :, 0] == pytest.approx([2, 2, 2])
    scene.tick(0.25)
    np.testing.assert_allclose(scene.world_matrices(things)[:, :2, 3], [(2, 0)] * 3, atol=1e-6)


@pytest.mark.parametrize(
    ("component", "name", "value", "rest"),
    [
        (Box(), "color", (1, 0, 0), (0.8, 0.8, 0.8)),
        (Sphere(2), "radius", 3, 2),
        (PointLight(), "intensity", 4, 1),
        (Mesh(np.eye(3)), "vertices", 2 * np.eye(3), np.eye(3)),
        (KeyframeTrack(heat=Curve([0], [5])), "heat", 6, 5),
        (Transform(), "scale", (2, 2, 2), (1, 1, 1)),
    ],
)
def test_any_attribute_goes_back_to_rest(component, name, value, rest):
    scene = Scene()
    entity, other = scene.spawn(component), scene.spawn(component)
    for _ in range(2):
        scene.override(entity, name, value)
        np.testing.assert_allclose(scene.sample(scene.time, name, [entity, other]), [value, rest])
        scene.seek(scene.time + 1)
        np.testing.assert_allclose(scene.get(entity, name), rest)


def test_it_is_drawn_and_a_tween_starts_from_it():
    scene = Scene()
    boxes = scene.spawn_many(2, Box())
    scene.override(boxes, "color", ["red", "blue"])
    assert frame_of(scene).batches[0].color.tolist() == [[1, 0, 0], [0, 0, 1]]
    scene.tween(boxes[0], "color", "black")
    scene.tick(0.5)
    assert scene.get(boxes[0], "color").tolist() == [0.5, 0, 0]


def test_a_new_entity_does_not_inherit_it():
    scene = Scene()
    scene.override(old := scene.spawn(Box()), "scale", 3)
    scene.despawn(old)
    scene.tick(0)
    assert scene.get(scene.spawn(Box()), "scale").tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("translation", np.zeros((3, 3)), r"\(3,\) or \(1, 3\)"),
        ("rotation", (0, 0, 0, 0), "rotation"),
        ("opacty", 1, "did you mean 'opacity'"),
        ("opacity", np.nan, "finite"),
        ("unlit", 1, "cannot be animated"),
        ("Health.points", 1, "assign to it"),
    ],
)
def test_bad_overrides_are_named(name, values, message):
    scene = Scene()
    track = KeyframeTrack({(Health, "points"): Curve([0], [1])})
    with pytest.raises(EngineError, match=message):
        scene.override(scene.spawn(Box(), Health(), track), name, values)


def test_names_and_families():
    scene = Scene()
    root = scene.place(ASSET, name="toy")
    body, gauge = scene.children_of(root)
    assert list(map(scene.name_of, (root, body, gauge, scene.spawn()))) == [
        *("toy", "body", "gauge", None)
    ]
    assert list(map(scene.parent_of, (root, body, gauge))) == [None, root, root]
    assert scene.children_of(body) == []
    assert scene.sample([1], "translation", ["body", root]).tolist() == [[[2, 0, 0], [0, 0, 0]]]
    with pytest.raises(EngineError, match="did you mean 'body'"):
        scene.sample([1], entities=["bdy"])


def test_an_override_that_has_expired_leaves_no_trace():
    scene = Scene()
    lamp = scene.spawn(Material("red"), PointLight("blue"))
    scene.override(lamp, "color", "green")
    scene.override(lamp, "on", 0)
    scene.tick(1)
    view = view_of(scene)
    assert view.setting(view.record(lamp), Light, "color").tolist() == [0, 0, 1]
    assert scene.get(lamp, "on") is True
    assert view.animated(view.record(lamp)) == []


def test_export_ignores_overrides_and_leaves_them_standing(tmp_path):
    scene = Scene()
    box = scene.spawn(Box(), Material("red"), name="box")
    scene.spawn(KeyframeTrack(translation=Curve([0, 2], [(0, 0, 0), (2, 0, 0)])))
    scene.override(box, "translation", (0, 9, 0))
    scene.override(box, "opacity", 0.25)
    export(scene, tmp_path / "box.glb")
    assert not load(tmp_path / "box.glb").sample([0, 1], "translation", ["box"]).any()
    assert (scene.get(box, "translation")[1], scene.get(box, "opacity")) == (9, 0.25)


@pytest.mark.parametrize("order", [1, -1])
def test_one_call_reaches_a_shape_and_a_placed_root_alike(order):
    scene = Scene()
    things = [scene.spawn(Box()), scene.place(ASSET)][::order]
    scene.override(things, "opacity", [0.25, 0.5])
    assert [scene.get(each, "opacity") for each in things] == [0.25, 0.5]


def test_the_width_of_a_trail_can_be_read_overridden_and_tweened():
    scene = Scene()
    ball = scene.spawn(Sphere(), Trail(width=4))
    assert scene.get(ball, "width") == 4
    scene.override(ball, "width", 9)
    assert scene.get(ball, "width") == view_of(scene).trails["width"][0] == 9
    scene.tick(1)
    assert view_of(scene).trails["width"][0] == 4
    scene.tween(ball, "width", 8, easing="linear")
    scene.tick(0.5)
    assert view_of(scene).trails["width"][0] == 6
