import numpy as np
import pytest

from engine import Box, Material, Scene
from engine.geometry.primitives import unit_sphere
from engine.graphics.ordering import IMPOSTORS_FROM
from tests.graphics.frames import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    WHITE,
    batch,
    make_light,
    near,
    placed,
    polyline,
    square,
    texture,
)
from tests.systems.frames_of import frame_of

SHEET = square(uvs=[(0, 0), (1, 0), (1, 1), (0, 1)])
LEFT, RIGHT = (50, 25), (50, 75)


@pytest.mark.parametrize(
    ("opacity", "cutoff", "left", "right"),
    [(1, 0.5, BLACK, GREEN), (0.7, 0.5, BLACK, BLACK), (0, 0, RED, GREEN)],
)
def test_a_cutoff_leaves_things_solid_or_gone(draw, opacity, cutoff, left, right):
    picture = texture([[(*RED, 0), (*GREEN, 0.6)]])
    pixels = draw(batch(SHEET, placed(scale=5), WHITE, opacity, texture=picture, cutoff=cutoff))
    assert pixels[LEFT] == near(left)
    assert pixels[RIGHT] == near(right)


@pytest.mark.parametrize("shape", [unit_sphere(), polyline((-1, 0, 0), (1, 0, 0))])
def test_a_cutoff_holds_for_lines_and_crowds_of_spheres(draw, shape):
    world = [placed((-2.5, 0, 0)), placed((2.5, 0, 0))] * IMPOSTORS_FROM
    pixels = draw(batch(shape, world, RED, [0.01, 0.02] * IMPOSTORS_FROM, cutoff=0.015, pixels=4))
    assert pixels[LEFT] == near(BLACK)
    assert pixels[RIGHT] == near(RED)


def test_an_emissive_texture_multiplies_emission_beside_a_picture(draw):
    glow = texture([[(1, 1, 0, 0), (0, 1, 0, 1)]])
    look = {"emissive": RED, "texture": texture([[BLUE]]), "emissive_texture": glow}
    pixels = draw(batch(SHEET, placed(scale=5), **look))
    assert pixels[LEFT] == near((1, 0, 1))
    assert pixels[RIGHT] == near(BLUE)


def test_a_roughness_texture_scales_roughness_by_green_and_metallic_by_blue(draw):
    def lit(**finish):
        sheet = batch(SHEET, placed(scale=5), RED, unlit=False, **finish)
        return draw(sheet, lights=[make_light(direction=(1, 0, -1))])

    mapped = lit(metallic=1, roughness_texture=texture([[(0, 0.4, 1), (0, 1, 0)]]))
    assert mapped[LEFT] == near(lit(roughness=0.4, metallic=1)[LEFT])
    assert mapped[RIGHT] == near(lit(roughness=1, metallic=0)[RIGHT])


def test_a_rough_white_metal_reflects_over_half_the_light(draw):
    assert draw(batch(SHEET, unlit=False, metallic=1), lights=[make_light()])[50, 50, 0] > 0.735


def test_each_new_look_is_a_batch_of_its_own():
    scene, white = Scene(), np.ones((1, 1))
    looks = [{}, {"opaque": True}, {"alpha_cutoff": 0.5}, {"emissive_texture": white}]
    for look in [*looks, {"roughness_texture": white}]:
        scene.spawn(Box(), Material(**look))
    batches = frame_of(scene).batches
    assert [each.style.cutoff for each in batches] == [None, 0, 0.5, None, None]
    assert [each.uv_transform is not None for each in batches] == [False] * 3 + [True] * 2
