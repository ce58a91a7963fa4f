import pytest

from engine import Box, Camera, Lines, Material, Mesh, Parent, Points, Scene, Transform
from engine.components.grouping import Switch
from engine.rendering.picking import pick
from tests.systems.frames_of import frame_of


def seen_from_ten(camera):
    scene = Scene()
    scene.spawn(camera, Transform((0, 0, 10)))
    return scene


@pytest.mark.parametrize("camera", [Camera(90), Camera(view_height=20)])
def test_a_point_of_the_picture_finds_what_is_drawn_there(camera):
    scene = seen_from_ten(camera)
    box = scene.spawn(Box(), Transform((10, 5, 0)))
    line = scene.spawn(Lines([(-10, -9, 0), (-10, 9, 0)]))
    dot = scene.spawn(Points([(0, -5, 0)]))
    frame = frame_of(scene, (400, 200))
    assert pick(frame, 0.75, 0.25) == box
    assert pick(frame, 0.255, 0.3) == line
    assert pick(frame, 0.5, 0.76) == dot
    assert pick(frame, 0.75, 0.75) is None
    assert pick(frame, 0.27, 0.3) is None


def test_the_nearest_wins_even_if_transparent_but_not_if_hidden_or_behind_the_eye():
    scene = seen_from_ten(Camera())
    scene.spawn(Box())
    clear = scene.spawn(Box(), Material(opacity=0), Transform((0, 0, 2)))
    scene.spawn(Box(), Parent(scene.spawn(Switch())), Transform((0, 0, 4)))
    scene.spawn(Box(), Transform((0, 0, 12)))
    assert pick(frame_of(scene), 0.5, 0.5) == clear


@pytest.mark.parametrize(
    ("transform", "hit"),
    [
        (Transform(), True),
        (Transform(scale=(-1, 1, 1)), True),
        (Transform(rotation=(0, 1, 0, 0)), False),
    ],
)
def test_a_side_that_is_not_drawn_is_not_picked(transform, hit):
    scene = seen_from_ten(Camera())
    face = Mesh([(-1, -1, 0), (1, -1, 0), (0, 1, 0)])
    entity = scene.spawn(face, Material(double_sided=False), transform)
    assert pick(frame_of(scene), 0.5, 0.5) == (entity if hit else None)
