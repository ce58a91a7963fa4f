from dataclasses import replace

import numpy as np
import pytest

from engine.geometry.primitives import unit_sphere
from engine.graphics.frame import WorldFog
from engine.graphics.ordering import IMPOSTORS_FROM
from tests.graphics.frames import (
    BLACK,
    BLUE,
    GREEN,
    RED,
    batch,
    geometry,
    make_light,
    near,
    placed,
    polyline,
    square,
)

DIFFUSE, SPECULAR, GLOW = np.array([(0.6, 0.3, 0.1), (0.1, 0.2, 0.5), (0, 0.1, 0.05)])


def classic(shape, count=1):
    shown = batch(
        shape, [placed(scale=4)] * count, DIFFUSE, unlit=False, classic=True, emissive=GLOW
    )
    finish = {"shininess": np.full(count, 0.05), "ambient": np.full(count, 0.4)}
    return replace(shown, specular=np.tile(SPECULAR, (count, 1)), **finish)


def matte(**settings):
    return batch(square(), placed(scale=5), unlit=False, **settings)


def middle(picture):
    return picture[49:51, 49:51].mean(axis=(0, 1))


@pytest.mark.parametrize(("shape", "count"), [(square(), 1), (unit_sphere(), IMPOSTORS_FROM)])
def test_classic_surfaces_follow_vrmls_equation(draw, shape, count):
    angle, tint = np.radians(50), np.array([1, 0.5, 0.8])
    light = make_light(direction=(np.sin(angle), 0, -np.cos(angle)), intensity=0.9, ambient=0.5)
    direct = DIFFUSE * np.cos(angle) + SPECULAR * np.cos(angle / 2) ** (128 * 0.05)
    picture = draw(classic(shape, count), lights=[replace(light, color=tint)])
    assert middle(picture) == near(GLOW + tint * (0.5 * 0.4 * DIFFUSE + 0.9 * direct))


def test_classic_vertex_colours_replace_the_diffuse_colour(draw):
    shown = classic(square(colors=[(0, 0, 1, 1)] * 4))
    assert middle(draw(shown, lights=[make_light(intensity=0, ambient=1)])) == near(
        GLOW + 0.4 * np.array(BLUE)
    )


@pytest.mark.parametrize(
    ("attenuation", "reach", "expected"),
    [((1, 0.25, 0.125), 4.1, 0.25), ((0, 0, 0), 4.1, 1), ((1, 0, 0), 3.9, 0)],
)
def test_attenuation_divides_and_the_range_cuts(draw, attenuation, reach, expected):
    bulb = make_light("point", position=(0, 0, 4), attenuation=attenuation, range=reach)
    assert middle(draw(matte(classic=True), lights=[bulb]))[0] == near(expected)


def test_a_classic_spot_fades_linearly_with_the_angle(draw):
    spot = make_light("spot", position=(0, 0, 4), inner_degrees=10, outer_degrees=40)
    angles = np.arctan((np.arange(50) + 0.5) / 40)
    expected = np.cos(angles) * np.interp(np.degrees(angles), (10, 40), (1, 0))
    assert draw(matte(classic=True), lights=[spot])[50, 50:, 0] == near(expected)


def test_a_lights_ambient_light_reaches_physical_surfaces_that_face_away(draw):
    behind = make_light(direction=(0, 0, 1), ambient=0.214)  # Which is 0.5 in sRGB.
    assert middle(draw(matte(), lights=[behind]))[0] == near(0.5)


def test_each_batch_is_lit_by_its_own_lights(draw):
    lights = [replace(make_light(), color=np.array(color)) for color in (RED, GREEN)]
    tiles = [
        replace(batch(square(), placed((x, 0, 0)), unlit=False), lights=numbers)
        for x, numbers in {-3: (1,), -1: None, 1: (), 3: (0,)}.items()
    ]
    assert draw(*tiles, lights=lights)[50, 20::20] == near(np.array([GREEN, (1, 1, 0), BLACK, RED]))


@pytest.mark.parametrize(
    ("visibility", "exponential", "clear"),
    [(25, False, 0.6), (25, True, np.exp(-10 / 15)), (8, False, 0), (8, True, 0), (0, False, 1)],
)
@pytest.mark.parametrize(
    "shown",
    [
        batch(square(), color=RED),
        batch(unit_sphere(), [placed((0, 0, -1))] * IMPOSTORS_FROM, RED),
        batch(polyline((-3, 0, 0), (3, 0, 0)), color=RED, pixels=6),
        batch(geometry("points", [(0, 0, 0)], [(0,)]), color=RED, pixels=6),
    ],
)
def test_fog_covers_everything_by_its_distance(draw, shown, visibility, exponential, clear):
    picture = draw(shown, fog=WorldFog(np.array(BLUE), visibility, exponential))
    assert middle(picture) == near((clear, 0, 1 - clear))
    assert picture[0, 0] == near(BLACK)
