import gc
from dataclasses import replace

import numpy as np
import pytest

from engine import EngineWarning
from engine.geometry.primitives import unit_sphere
from engine.graphics.ordering import IMPOSTORS_FROM, order_instances
from tests.graphics.frames import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    batch,
    frame,
    geometry,
    near,
    placed,
    square,
    texture,
)

UVS = [(0, 0), (1, 0), (1, 1), (0, 1)]
QUARTERS = [[RED, GREEN], [BLUE, WHITE]]


def poster(picture, z=0, shape=None, **settings):
    return batch(shape or square(uvs=UVS), placed((0, 0, z), 5), texture=picture, **settings)


def test_a_texture_stands_upright(draw):
    assert draw(poster(texture(QUARTERS)))[25::50, 25::50] == near(np.array(QUARTERS))


def test_smooth_textures_blend_between_texels(draw):
    picture = draw(poster(texture([[BLACK, WHITE]], smooth=True)))
    assert picture[50, 25:75, 0] == near((np.arange(50) + 0.5) / 50)


@pytest.mark.parametrize(
    ("edge", "beyond"), [("repeat", [0, 1]), ("clamp", [1, 1]), ("mirror", [1, 0])]
)
def test_edges_say_what_lies_beyond_the_picture(draw, edge, beyond):
    shown = poster(texture([[BLACK, WHITE]], edges=(edge, "repeat")))
    shifted = replace(shown, uv_transform=np.array([(1, 0, 1), (0, 1, 0)]))
    assert draw(shifted)[50, 25::50, 0] == near(beyond)


def test_fine_stripes_average_to_grey(draw):
    stripes = texture([[BLACK, WHITE] * 512], smooth=True)
    assert draw(poster(stripes)) == near(np.full((100, 100, 3), 0.5))


def test_a_texture_too_large_for_the_driver_is_scaled_down(draw):
    wide = texture([np.repeat([RED, GREEN], 40_000, axis=0)])
    with pytest.warns(EngineWarning, match="80000x1"):
        assert draw(poster(wide))[50, 25::50] == near(np.array([RED, GREEN]))


def test_translucent_textures_blend_from_the_back_and_clear_texels_hide_nothing(draw):
    front = poster(texture([[(1, 0, 0, 0), (1, 0, 0, 0.5), (1, 0, 0, 1)]]), z=1)
    picture = draw(front, poster(None, color=BLUE))
    assert picture[50, 15::35] == near(np.array([BLUE, (0.5, 0, 0.5), RED]))


def test_clear_texels_lend_no_colour_to_their_neighbours(draw):
    picture = draw(poster(texture([[(0, 1, 0, 0), (1, 0, 0, 1)]], smooth=True)))
    assert picture[50, 50] == near((0.51, 0, 0))


def test_a_cut_out_hides_its_own_farther_parts(draw):
    corners = [(x, y, z) for z in (1, 0) for x, y in [(-1, -1), (1, -1), (0, 1)]]
    uvs = [(0.1, 0.5)] * 3 + [(0.5, 0.5)] * 3
    layers = geometry("triangles", corners, [(0, 1, 2), (3, 4, 5)], uvs=uvs)
    picture = texture([[(1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 0, 0)]])
    assert draw(poster(picture, shape=layers))[50, 50] == near(RED)


@pytest.mark.parametrize(
    ("classic", "grey", "expected"),
    [(True, False, (0.6, 0.6, 0.6)), (True, True, (0.6, 0.3, 0)), (False, False, (0.6, 0.29, 0))],
)
def test_only_coloured_classic_textures_replace_the_colour(draw, classic, grey, expected):
    shown = poster(texture([[(0.6, 0.6, 0.6)]], grey=grey), color=(1, 0.5, 0), classic=classic)
    assert draw(shown)[50, 50] == near(expected)


@pytest.mark.parametrize(("classic", "expected"), [(True, 0.6), (False, 0.3)])
def test_a_classic_textures_opacity_replaces_the_materials(draw, classic, expected):
    shown = poster(texture([[(1, 1, 1, 0.6)]]), opacity=0.5, classic=classic)
    assert draw(shown)[50, 50, 0] == near(expected)


def test_textured_spheres_stay_meshes():
    spheres = batch(unit_sphere(), [placed()] * IMPOSTORS_FROM, texture=texture(QUARTERS))
    assert [run.impostors for run in order_instances(frame(spheres))[1]] == [False]


def test_a_texture_is_kept_while_it_lives_and_then_freed(draw, target):
    from OpenGL import GL

    picture = texture(QUARTERS)
    draw(poster(picture))
    handle = target._renderer._painter.textures.of(picture)._handle
    draw()
    with target.current():
        assert GL.glIsTexture(handle)
    del picture
    gc.collect()
    draw()
    with target.current():
        assert not GL.glIsTexture(handle)
