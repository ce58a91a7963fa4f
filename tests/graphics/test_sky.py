from dataclasses import replace

import numpy as np
import pytest

from engine.graphics.frame import Sky, View
from tests.graphics.frames import (
    BLACK,
    BLUE,
    GREEN,
    PERSPECTIVE,
    RED,
    WHITE,
    batch,
    near,
    placed,
    square,
    texture,
)


def sky(colors=(BLUE,), angles=(), ground=(), ground_angles=(), faces=None):
    arrays = (np.array(values, float) for values in (colors, angles, ground, ground_angles))
    return Sky(np.eye(3), *arrays, faces)


def looking(forward, up):
    world = np.eye(4)
    world[:3, :3] = np.column_stack([np.cross(forward, up), up, np.negative(forward)])
    return View(world, 90, 0.1, 100)


def test_colours_blend_by_angle_and_the_ground_ends_at_its_last(draw):
    backdrop = sky([BLACK, BLUE], [1.4], [BLACK, RED], [1.2])
    heights = 1 - (np.arange(100) + 0.5) / 50
    from_nadir = np.pi / 2 + np.arctan(heights)
    ground = from_nadir < 1.2
    column = draw(view=PERSPECTIVE, sky=backdrop)[:, 50]
    assert column[:, 0] == near(ground * from_nadir / 1.2)
    assert column[:, 2] == near(~ground * np.minimum((np.pi - from_nadir) / 1.4, 1))


@pytest.mark.parametrize(
    ("face", "forward", "up"),
    [
        (0, (1, 0, 0), (0, 1, 0)),
        (1, (-1, 0, 0), (0, 1, 0)),
        (2, (0, 1, 0), (0, 0, 1)),
        (3, (0, -1, 0), (0, 0, -1)),
        (4, (0, 0, -1), (0, 1, 0)),
        (5, (0, 0, 1), (0, 1, 0)),
    ],
)
def test_each_face_stands_as_vrml_says_and_shows_the_sky_where_clear(draw, face, forward, up):
    faces = [texture([[BLACK]])] * 6
    faces[face] = texture([[(*RED, 1), (*GREEN, 1)], [(*RED, 0), (*WHITE, 1)]])
    picture = draw(view=looking(forward, up), sky=sky(faces=faces))
    assert picture[25::50, 25::50] == near(np.array([[RED, GREEN], [BLUE, WHITE]]))


def test_the_sky_turns_and_stays_behind_everything(draw):
    backdrop = sky(faces=(texture([[GREEN]]), *[None] * 5))
    right_to_front = np.array([(0, 0, 1), (0, 1, 0), (-1, 0, 0)])
    distant = batch(square(), placed((0, 0, -90), 10), RED)
    picture = draw(distant, view=PERSPECTIVE, sky=replace(backdrop, rotation=right_to_front))
    assert picture[50, [10, 50]] == near(np.array([GREEN, RED]))
