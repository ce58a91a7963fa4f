"""The ground is the plane z = 0, seen from straight above unless a test says otherwise."""

from dataclasses import replace

import numpy as np
import pytest

from engine import EngineWarning
from engine.geometry.primitives import unit_box, unit_sphere
from engine.graphics.cascades import plan_shadows
from engine.graphics.frame import View
from engine.graphics.ordering import IMPOSTORS_FROM, order_instances
from engine.motion.colors import to_linear_light
from tests.graphics.frames import (
    BLACK,
    ORTHOGRAPHIC,
    PERSPECTIVE,
    batch,
    frame,
    make_light,
    near,
    placed,
    square,
    texture,
)

SLANT = make_light(direction=(1, 0, -1), intensity=2**0.5, shadows=True)
"""It lights the ground fully, and moves a shadow along x by its caster's height."""
X, Y = np.meshgrid((np.arange(100) - 49.5) / 10, (49.5 - np.arange(100)) / 10)


def about(x, y, area):
    """To within a texel, which on the ground is half a pixel by a third."""
    return near(x, 0.04), near(y, 0.04), near(area, 0.09 * area**0.5)


def lit(shape, world, **settings):
    return batch(shape, world, unlit=False, **settings)


def ground(size=20):
    return lit(square(), placed(scale=size))


def shadow_in(pixels, lit_level=1.0):
    """The middle and the area of the darkness in the right half of the picture."""
    dark = (1 - to_linear_light(pixels[..., 0]) / lit_level) * (X > 0)
    return (dark * X).sum() / dark.sum(), (dark * Y).sum() / dark.sum(), dark.sum() / 100


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (0.001, 0), (1000, 0), (1, 1e7)])
def test_a_shadow_has_its_place_and_size_at_any_scale(draw, unit, origin):
    where = placed((origin, -origin, origin), unit)
    view = View(placed(where[:3] @ (0, 0, 10, 1)), 90, unit, 100 * unit, height=10 * unit)
    things = [lit(square(), where @ each) for each in (placed(scale=20), placed((-2, 1, 4)))]
    assert shadow_in(draw(*things, view=view, lights=[SLANT])) == about(2, 1, 4)


@pytest.mark.parametrize("size", [20, 20_000])
def test_a_huge_ground_leaves_a_near_shadow_sharp(draw, size):
    pixels = draw(ground(size), lit(square(), placed((-2, 0, 4))), view=PERSPECTIVE, lights=[SLANT])
    assert shadow_in(pixels) == about(2, 0, 4)
    assert pixels[50, [58, 61, 78, 81], 0] == near([1, 0, 0, 1], 0.02)


def test_a_spot_light_enlarges_a_shadow_by_similar_triangles(draw):
    cone = {"inner_degrees": 55, "outer_degrees": 60}
    spot = make_light("spot", (0.6, 0, -1), (-6, 0, 8), **cone)
    things = ground(), lit(square(), placed((-2, 0.5, 4), 0.5))
    plain, shadowed = (draw(*things, lights=[replace(spot, shadows=on)]) for on in (False, True))
    assert shadow_in(shadowed, to_linear_light(plain[..., 0])) == about(2, 1, 4)


@pytest.mark.parametrize("count", [1, IMPOSTORS_FROM])
def test_a_sphere_casts_an_ellipse(draw, count):
    balls = lit(unit_sphere(), [placed((-2, 0, 4))] * count)
    assert shadow_in(draw(ground(), balls, lights=[SLANT])) == about(2, 0, np.pi * 2**0.5)


def test_a_skin_casts_where_it_is_posed(draw):
    rigged = replace(square(), joints=np.zeros((4, 1), int), weights=np.ones((4, 1), np.float32))
    palettes = np.array([[placed((-2, y, 4), 0.5)[:3]] for y in (-30, 2)], np.float32)
    crowd = replace(lit(rigged, [placed()] * 2), palettes=palettes)
    assert shadow_in(draw(ground(), crowd, lights=[SLANT])) == about(2, 2, 1)


@pytest.mark.parametrize("cutoff", [0.5, None])
def test_a_cut_out_casts_only_what_is_left(draw, cutoff):
    sheet = square(uvs=[(0, 0), (1, 0), (1, 1), (0, 1)])
    half = texture([[(1, 1, 1, 0), (1, 1, 1, 1)]])
    leaf = lit(sheet, placed((-2, 0, 4)), texture=half, cutoff=cutoff)
    assert shadow_in(draw(ground(), leaf, lights=[SLANT])) == about(2.5, 0, 2)


@pytest.mark.parametrize(("opacity", "fade"), [(0.3, 1), (1, 0.6), (0.5, 0.5), (1, 0)])
def test_translucent_and_faded_things_cast_in_proportion(draw, opacity, fade):
    box = replace(lit(unit_box(), placed((-2, 0, 4)), opacity=opacity), fade=np.array([fade]))
    pixels = draw(ground(), box, lights=[SLANT])
    assert to_linear_light(pixels[50, 70, 0]) == near(1 - opacity * fade)


def test_glass_casts_nothing_towards_the_light(draw):
    below = lit(square(), placed((3, 0, -1)), opacity=0.9)
    assert draw(ground(), below, lights=[SLANT]).min() == near(1)


@pytest.mark.parametrize("view", [ORTHOGRAPHIC, PERSPECTIVE])
@pytest.mark.parametrize("kind", ["directional", "spot"])
@pytest.mark.parametrize("direction", [(0, 0, -1), (1, 0.3, -1), (1, 1, -0.2)])
def test_nothing_convex_darkens_itself(draw, view, kind, direction):
    place = -20 * np.array(direction)
    light = make_light(kind, direction, place, inner_degrees=40, outer_degrees=45)
    # Copies of a shape are not known to be convex, so their maps are really drawn.
    for thing in (
        lit(replace(unit_box()), placed((0, 0, -1), (20, 20, 1))),
        lit(replace(unit_sphere()), placed(scale=3)),
    ):
        plain, shadowed = (
            draw(thing, view=view, lights=[replace(light, shadows=on)]) for on in (False, True)
        )
        assert np.abs(to_linear_light(plain) - to_linear_light(shadowed)).max() < 0.02


def test_a_shadow_begins_at_the_foot_of_a_wall(draw):
    wall = lit(unit_box(), placed((-0.5, 0, 1), (0.5, 3, 1)))
    assert draw(ground(), wall, lights=[SLANT])[50, 50] == near(BLACK, 0.05)


def test_shadows_hold_still_as_the_camera_moves(draw):
    light = make_light(direction=(0.83, 0.37, -1), shadows=True)
    things = ground(), lit(unit_sphere(), placed((-2, 0, 4)))
    still = draw(*things, lights=[light])
    for steps in (1, 3, 7):
        view = replace(ORTHOGRAPHIC, world=placed((steps / 10, 0, 10)))
        moved = draw(*things, view=view, lights=[light])
        assert np.abs(moved[:, 50 - steps : -steps] - still[:, 50:]).max() < 0.01


def test_a_frame_does_not_depend_on_the_one_before(draw):
    things = ground(), lit(unit_box(), placed((-2, 0, 4)))
    first = draw(*things, lights=[SLANT])
    spot = make_light("spot", position=(0, 0, 9), shadows=True)
    draw(ground(), lit(unit_box(), placed((0, 0, 3), 2), opacity=0.5), lights=[spot, SLANT])
    np.testing.assert_array_equal(first, draw(*things, lights=[SLANT]))


def test_each_of_four_lights_has_its_own_shadow_and_a_fifth_is_reported(draw):
    ways = [(1, 0, -1), (-1, 0, -1), (0, 1, -1), (0, -1, -1), (1, 1, -1)]
    lights = [make_light(direction=way, intensity=0.25, shadows=True) for way in ways]
    with pytest.warns(EngineWarning, match="first 4 of 5 lights with shadows=True"):
        pixels = draw(ground(), lit(square(), placed((0, 0, 3))), lights=lights)
    light = to_linear_light(pixels[..., 0])
    lost = light[95, 5] - light[[50, 50, 20, 80, 20], [80, 20, 50, 50, 80]]
    assert lost == near([0.25 / 2**0.5] * 4 + [0], 0.015)


@pytest.mark.parametrize("style", [{"unlit": True}, {"unlit": False, "classic": True}])
def test_no_map_is_drawn_where_nothing_can_take_a_shadow(style):
    things = frame(batch(unit_box(), [placed(), placed((-2, 0, 2))], **style), lights=[SLANT])
    assert plan_shadows(things, 1, *order_instances(things)) == []
