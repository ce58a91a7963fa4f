import gc
from dataclasses import replace

import numpy as np
import pytest

from engine import EngineWarning
from engine.geometry.primitives import unit_box, unit_sphere
from engine.graphics.ordering import IMPOSTORS_FROM
from tests.graphics.frames import (
    BLACK,
    BLUE,
    GREEN,
    PERSPECTIVE,
    RED,
    WHITE,
    batch,
    geometry,
    make_light,
    near,
    placed,
    polyline,
    square,
)


def srgb(linear):
    return 1.055 * linear ** (1 / 2.4) - 0.055


def test_an_empty_frame_is_its_background(draw):
    nothing = batch(square(), np.zeros((0, 4, 4)))
    np.testing.assert_allclose(draw(nothing, background=(0.2, 0.4, 0.6)) - (0.2, 0.4, 0.6), 0)


def test_instances_cover_exactly_their_pixels(draw):
    expected = np.zeros((100, 100, 3))
    expected[10:30, 60:80] = RED
    expected[65:75, 10:50] = GREEN
    world = [placed((2, 3, 0)), placed((-2, -2, 0), (2, 0.5, 1))]
    np.testing.assert_array_equal(draw(batch(square(), world, [RED, GREEN])), expected)


def test_perspective_halves_what_is_twice_as_far(draw):
    pixels = draw(batch(square(), placed((0, 0, -5))), view=PERSPECTIVE)
    assert pixels[..., 0].sum() == near(10 * 10, 0.5)


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_hides_the_farther(draw, order):
    batches = [batch(square(), placed((0, 0, 1)), RED), batch(square(), placed(scale=3), BLUE)]
    assert draw(*batches[::order])[50, [50, 70]].tolist() == [[*RED], [*BLUE]]


def test_an_edge_through_the_middle_of_pixels_half_covers_them(draw):
    assert draw(batch(square(), placed((0.05, 0, 0))))[50, 58:62, 0] == near([1, 1, 0.5, 0])


def test_translucent_instances_blend_from_the_back_across_batches(draw):
    outer = batch(square(), [placed((0, 0, 3)), placed((0, 0, 1))], [RED, BLUE], 0.5)
    between = batch(square(), placed((0, 0, 2)), GREEN, 0.5)
    assert draw(outer, between)[50, 50] == near([1 / 2, 1 / 4, 1 / 8])


def test_opacity_zero_hides_nothing(draw):
    pixels = draw(batch(square(), [placed((0, 0, 1)), placed()], [RED, GREEN], [0, 1]))
    assert pixels[50, 50] == near(GREEN)


def test_vertex_colours_tint_and_blend(draw):
    tinted = square(colors=[(1, 0, 1, 0.5)] * 4)
    assert draw(batch(tinted, color=(1, 1, 0)))[50, 50] == near([0.5, 0, 0])


@pytest.mark.parametrize(("double_sided", "expected"), [(False, 0.5), (True, 0.75)])
def test_a_translucent_box_shows_its_far_wall_if_double_sided(draw, double_sided, expected):
    pixels = draw(batch(unit_box(), opacity=0.5, double_sided=double_sided))
    assert pixels[52, 55, 0] == near(expected)


def test_a_matte_surface_lit_head_on_has_its_own_colour(draw):
    surface = batch(square(), color=(0.8, 0.4, 0), unlit=False)
    for light in (make_light(), make_light("ambient")):
        assert draw(surface, lights=[light])[50, 50] == near([0.8, 0.4, 0])


def test_light_follows_the_cosine_law_in_linear_units(draw):
    pixels = draw(batch(square(), unlit=False), lights=[make_light(direction=(3**0.5, 0, -1))])
    assert pixels[50, 50, 0] == near(srgb(0.5))


def test_emissive_colour_needs_no_light(draw):
    assert draw(batch(square(), unlit=False, emissive=(0, 0.5, 1)))[50, 50] == near([0, 0.5, 1])


def test_spot_lights_end_at_their_cone_and_point_lights_at_their_range(draw):
    floor = batch(square(), placed(scale=5), unlit=False)
    spot = make_light("spot", position=(0, 0, 3), inner_degrees=40, outer_degrees=45)
    assert draw(floor, lights=[spot])[50, [50, 72, 81], 0] == near([1, srgb(0.8), 0])
    row = draw(floor, lights=[make_light("point", position=(0, 0, 3), range=5)])[50, :, 0]
    assert row[50] > row[80] > row[90] == 0


def test_a_smooth_metal_shows_only_a_highlight(draw):
    ball = batch(unit_sphere(), placed(scale=4), RED, unlit=False, roughness=0.2, metallic=1)
    pixels = draw(ball, lights=[make_light()])
    assert pixels[50, 50] == near(RED)
    assert pixels[50, 78, 0] < 0.1


def test_too_many_lights_are_reported(draw):
    with pytest.warns(EngineWarning, match="250 of 300 lights"):
        pixels = draw(batch(square(), unlit=False), lights=[make_light(intensity=1 / 500)] * 300)
    assert pixels[50, 50, 0] == near(srgb(0.5))


@pytest.mark.parametrize("scale", [(1, 1, 1), (-1, 1, 1), (1, 1, -1), (1, 1, 0)])
def test_mirrored_and_flattened_boxes_show_their_lit_outside(draw, scale):
    box = batch(unit_box(), placed(scale=scale), unlit=False, double_sided=False)
    divider = batch(square(), placed((0, 0, -0.5)), RED)
    assert draw(box, divider, lights=[make_light()])[50, 50] == near(WHITE)


@pytest.mark.parametrize("double_sided", [False, True])
def test_a_back_face_shows_only_if_double_sided(draw, double_sided):
    turned = batch(square(), placed(scale=(-1, 1, -1)), unlit=False, double_sided=double_sided)
    assert draw(turned, lights=[make_light()])[50, 50, 0] == near(float(double_sided))


@pytest.mark.parametrize("count", [1, IMPOSTORS_FROM], ids=["mesh", "impostor"])
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_stretched_sphere_has_an_ellipsoids_outline_normals_and_depth(draw, count, mirror):
    world = [placed(scale=(4 * mirror, 2, 1))] + [placed((50, 0, 0))] * (count - 1)
    assert draw(batch(unit_sphere(), world))[..., 0].sum() == pytest.approx(np.pi * 800, rel=0.015)

    x, y = 2.05, 1.05
    normal = np.array([x / 16, y / 4, (1 - x**2 / 16 - y**2 / 4) ** 0.5])
    light = np.array([0, 0.8, -0.6])
    pixels = draw(batch(unit_sphere(), world, unlit=False), lights=[make_light(direction=light)])
    assert pixels[39, 70, 0] == near(srgb(-light @ normal / np.linalg.norm(normal)), 0.02)

    # The plane z = 0.6 cuts it at 0.8 of its width.
    cut = draw(batch(unit_sphere(), world), batch(square(), placed((0, 0, 0.6), 5), BLACK))
    assert cut[50, :, 0].sum() == near(64, 1)


def test_a_swarm_of_100000_spheres_fills_its_square(draw):
    world = np.tile(placed(scale=0.06).astype(np.float32), (100_000, 1, 1))
    world[:, :2, 3] = np.random.default_rng(1).uniform(-3, 3, (100_000, 2))
    pixels = draw(batch(unit_sphere(), world), view=PERSPECTIVE)[..., 0]
    assert pixels[21:79, 21:79].min() > 0.99
    pixels[18:82, 18:82] = 0
    assert not pixels.any()


def test_a_line_is_3_pixels_wide_in_a_forward_compatible_context(draw, target):
    from OpenGL import GL

    pixels = draw(batch(polyline((-4, 0.05, 0), (4, 0.05, 0)), pixels=3))
    assert pixels[47:52, 50, 0] == near([0, 1, 1, 1, 0])
    slanted = draw(batch(polyline((-4, -3, 0), (4, 3, 0)), pixels=3))
    assert slanted[:, 30:70, 0].sum() / 40 == near(3 / 0.8, 0.1)
    with target.current():
        flags = GL.glGetIntegerv(GL.GL_CONTEXT_FLAGS)
        assert flags & GL.GL_CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT
        assert GL.glGetError() == GL.GL_NO_ERROR


@pytest.mark.parametrize("opacity", [1, 0.5])
def test_a_joint_has_no_gap_and_is_painted_once(draw, opacity):
    corner = batch(polyline((-4, 0, 0), (0, 0, 0), (0, -4, 0)), opacity=opacity, pixels=12)
    pixels = draw(corner)[..., 0]
    assert pixels[46:54, 46:54] == near(np.full((8, 8), opacity))
    assert pixels[44, 55] == 0


def test_a_line_that_passes_behind_the_eye_is_cut(draw):
    pixels = draw(batch(polyline((0, -1, 0), (0, -1, 20)), pixels=4), view=PERSPECTIVE)[..., 0]
    assert pixels[61:].sum(axis=1) == near(np.full(39, 4), 0.1)
    assert not pixels[:57].any()


def test_a_point_is_round(draw):
    pixels = draw(batch(geometry("points", [(1, 2, 0)], [[0]]), pixels=20))[..., 0]
    assert pixels.sum() == pytest.approx(np.pi * 100, rel=0.03)
    assert (pixels[30, 60], pixels[21, 51]) == (1, 0)


def test_animated_vertices_move_and_turn_their_normals_for_their_batch_alone(draw):
    sheet = square(normals=[(0, 0, 1)] * 4)
    tilted = sheet.positions + (3, 0, 0) + sheet.positions[:, :1] * (0, 0, 3**0.5)
    batches = batch(sheet, positions=tilted, unlit=False), batch(sheet, unlit=False)
    assert draw(*batches, lights=[make_light()])[50, [50, 80], 0] == near([1, srgb(0.5)])


def test_a_scene_far_from_the_origin_stays_sharp(draw):
    view = replace(PERSPECTIVE, world=placed((1e9, 0, 5)))
    assert draw(batch(square(), placed((1e9 + 2, 0, 0))), view=view)[50, 60:80, 0].min() == 1


@pytest.mark.parametrize("background", [BLACK, WHITE])
def test_the_caption_is_light_on_dark_in_the_top_corner(draw, background):
    pixels = draw(background=background, caption="HHHH")[..., 1]
    assert pixels[11:26, 11:44].min() < 0.3
    assert pixels[11:26, 11:44].max() > 0.7
    assert (pixels[35:] == background[1]).all()


def test_buffers_are_kept_while_a_geometry_lives_and_then_freed(draw, target):
    from OpenGL import GL

    shape = square()
    draw(batch(shape))
    mesh = target._renderer._painter._meshes.mesh(shape)
    draw(batch(shape))
    assert target._renderer._painter._meshes.mesh(shape) is mesh
    del shape
    gc.collect()
    draw()
    with target.current():
        assert not GL.glIsBuffer(mesh._vertices)
