from dataclasses import replace

import numpy as np
import pytest

from engine.geometry.primitives import unit_box, unit_sphere
from engine.graphics.ordering import IMPOSTORS_FROM
from tests.graphics.frames import BLUE, GREEN, RED, batch, near, placed, polyline, square


def faded(fade, *arguments, **settings):
    whole = batch(*arguments, **settings)
    return replace(whole, fade=np.broadcast_to(fade, len(whole.world)))


@pytest.mark.parametrize("cutoff", [None, 0, 0.5])
@pytest.mark.parametrize("fade", [0, 0.25, 1])
def test_only_the_nearest_faded_surface_shows(draw, cutoff, fade):
    front = faded(fade, unit_box(), placed((0, 0, 3)), RED, cutoff=cutoff)
    back = faded(fade, unit_sphere(), [placed()] * IMPOSTORS_FROM, GREEN, cutoff=cutoff)
    assert draw(back, front, background=BLUE)[50, 50] == near((fade, 0, 1 - fade))


def test_what_has_faded_away_hides_nothing(draw):
    pair = faded([0, 0.5], square(), [placed((0, 0, 1)), placed()], RED)
    assert draw(pair)[50, 50] == near((0.5, 0, 0))


@pytest.mark.parametrize(("depth", "color"), [(-2, (0.5, 0.25, 0)), (2, (0.25, 0.5, 0))])
def test_glass_shows_behind_a_ghost_and_before_it(draw, depth, color):
    glass = batch(square(), placed((0, 0, depth)), GREEN, 0.5)
    assert draw(glass, faded(0.5, square(), placed(), RED))[50, 50] == near(color)


def test_the_pixel_scale_multiplies_the_width_of_lines(draw):
    line = batch(polyline((-4, 0, 0), (4, 0, 0)), pixels=4)
    assert draw(line, pixel_scale=2.5)[:, 50, 0].sum() == near(10, 0.1)


@pytest.mark.parametrize(("groups", "color"), [((0, 1), (0.5, 0.25, 0)), ((3, 3), (0.5, 0, 0))])
def test_one_faded_group_shows_through_another(draw, groups, color):
    front = replace(faded(0.5, square(), placed((0, 0, 1)), RED), fade_group=np.array(groups[:1]))
    back = replace(faded(0.5, square(), placed(), GREEN), fade_group=np.array(groups[1:]))
    assert draw(front, back)[50, 50] == near(color)
