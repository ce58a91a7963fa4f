"""Ink is measured as the alpha of a transparent picture."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from engine import Box, Camera, EngineWarning, Material, Scene, Text, Transform, render
from engine.graphics.offscreen import Offscreen
from engine.rendering.frames import FrameBuilder
from engine.typography.fonts import default_font_path
from engine.view import view_of
from tests.display import require_opengl
from tests.typography.fonts import ink_area

SIZE = (320, 200)


@pytest.fixture(scope="module")
def clear():
    require_opengl()
    with Offscreen(*SIZE, transparent=True) as target:
        yield target


def staged(*entities):
    """One unit of the world is one pixel."""
    scene = Scene()
    scene.spawn(Camera(view_height=SIZE[1]), Transform(translation=(0, 0, 500)))
    for components in entities:
        scene.spawn(*components)
    return scene


def picture(target, scene, **changes):
    target.draw(replace(FrameBuilder(view_of(scene)).frame(SIZE), **changes))
    return target.pixels() / 255


def ink(target, *components, **changes):
    return picture(target, staged(components), **changes)[..., 3]


def extent(coverage):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(coverage > 0.05)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


@pytest.mark.parametrize("mode", ["world", "label", "screen"])
@pytest.mark.parametrize("size", [4, 9, 80])
def test_the_ink_has_the_area_of_the_outlines(clear, mode, size):
    covered = ink(clear, Text("Sg8&é", size, mode=mode)).sum()
    assert covered == pytest.approx(ink_area("Sg8&é") * size**2, rel=0.01)


def test_slanting_text_is_foreshortened_and_shows_from_behind(clear):
    for turn in (60, 120):
        covered = ink(clear, Text("Sg8", 40), Transform(euler_degrees=(turn, 0, 0))).sum()
        assert covered == pytest.approx(ink_area("Sg8") * 40**2 / 2, rel=0.01)
    turned = ink(clear, Text("Sg8", 40), Transform(euler_degrees=(0, 0, 33))).sum()
    assert turned == pytest.approx(ink_area("Sg8") * 40**2, rel=0.01)


@pytest.mark.parametrize(
    ("size", "left", "baseline"), [(9, 20, 30), (150, 20, 160), (1500, -300, 900)]
)
def test_every_pixel_is_as_freetype_covers_it(clear, size, left, baseline):
    fine = 16 if size < 1000 else 4
    font, large = (
        ImageFont.truetype(default_font_path(), size * fine),
        Image.new("L", (320 * fine, 200 * fine)),
    )
    ImageDraw.Draw(large).text((left * fine, baseline * fine), "@", 255, font, anchor="ls")
    expected = np.asarray(large.reduce(fine)) / 255
    place = {"screen_position": (0, 0), "pixel_offset": (left, -baseline - 0.235 * size)}
    found = ink(clear, Text("@", size, mode="screen", anchor="bottom left", **place))
    assert expected.sum() > 10
    # FreeType moves edges to its own finer pixels.
    assert np.abs(found - expected).max() < 1.5 / fine


def test_screen_text_keeps_a_margin_and_pixels_scale(clear):
    top_left = extent(ink(clear, Text("█", 20, mode="screen", anchor="top left")))
    assert top_left[:2] == pytest.approx([20, 20], abs=1)
    corner = Text("█", 20, mode="screen", anchor="bottom right")
    small, large = (extent(ink(clear, corner, pixel_scale=k)) - SIZE * 2 for k in (1, 3))
    assert small[2:] == pytest.approx([-20, -20], abs=1)
    assert large == pytest.approx(3 * small, abs=3)


def test_a_label_keeps_its_size_and_offset_at_any_distance_but_not_behind_the_eye(clear):
    extents = []
    for distance in (1, 300, -1):
        scene = Scene()
        scene.spawn(Camera())
        place = Transform(translation=(0, 0, -distance), euler_degrees=(0, 80, 0), scale=3)
        scene.spawn(Text("█", 20, mode="label", anchor="bottom left", pixel_offset=(10, 30)), place)
        coverage = picture(clear, scene)[..., 3]
        extents.append(extent(coverage) if coverage.any() else None)
    assert extents[0] == pytest.approx([170, 46, 185.4, 70], abs=1.1)
    assert (extents[1].tolist(), extents[2]) == (extents[0].tolist(), None)


@pytest.mark.parametrize(
    ("mode", "depth", "shows"), [("world", 0, False), ("world", 50, True), ("label", 0, True)]
)
def test_a_solid_hides_world_text_unless_it_lies_on_its_face(clear, mode, depth, shows):
    text = Text("█", 40, mode=mode), Material("red"), Transform(translation=(0, 0, depth))
    middle = picture(clear, staged([Box(100), Material("blue", unlit=True)], text))[100, 160]
    assert middle.tolist() == ([1, 0, 0, 1] if shows else [0, 0, 1, 1])


def test_a_halo_parts_a_label_from_a_dark_thing(clear):
    dark = [Box(100), Material("black", unlit=True)]
    row = picture(clear, staged(dark, [Text("l", 60, mode="label")]))[100, :, 1]
    assert row[[145, 156, 160, 164, 175]] == pytest.approx([0, 0.96, 0.11, 0.96, 0], abs=0.01)


def test_the_nearer_of_two_texts_is_on_top(clear):
    near = Text("█", 40), Material("red"), Transform(translation=(0, 0, 1))
    assert picture(clear, staged(near, [Text("█", 40), Material("blue")]))[100, 160, 0] == 1


def test_letters_are_revealed_in_order_and_in_place(clear):
    whole, half = (ink(clear, Text("Sg\n8&", 40, drawn=drawn)) for drawn in (1, 0.5))
    np.testing.assert_array_equal(half[:100], whole[:100])
    assert half.sum() == pytest.approx(ink_area("Sg") * 40**2, rel=0.01)
    assert not ink(clear, Text("Sg", 40, drawn=0)).any()


@pytest.mark.parametrize("background", [None, "black"])
def test_plain_text_is_framed_and_readable(background):
    require_opengl()
    scene = Scene()
    scene.background = background or scene.background
    scene.spawn(Text("readable"), Transform(translation=(40, 5, 0)))
    grey = render(scene, at=0, size=SIZE)[..., 1] / 255
    contrast = np.abs(grey - grey[0, 0])
    left, _, right, _ = extent(contrast)
    assert contrast.max() > 0.8
    assert 0 < left < 40
    assert 280 < right < 320


def test_a_caption_shows_accents_and_greek_and_warns_of_the_rest(clear):
    scene, caption = staged(), "café Größe θ \N{MULTIPLICATION SIGN} π"
    pixels = picture(clear, scene, caption=caption)
    # White over a plate whose green is 28, and whose opacity is 0.82.
    plate = 0.82 * 28 / 255
    white = ((pixels[..., 1] * pixels[..., 3] - plate) / (1 - plate))[pixels[..., 3] > 0.81]
    assert white.sum() == pytest.approx(ink_area(caption) * 12**2, rel=0.02)
    with pytest.warns(EngineWarning, match="in the caption, the font lacks '漢'"):
        picture(clear, scene, caption="漢")


@pytest.mark.parametrize("count", [10, 1000])
def test_any_number_of_changing_labels_take_two_draw_calls(clear, monkeypatch, count):
    from OpenGL import GL

    calls = []
    monkeypatch.setattr(GL, "glDrawArraysInstanced", lambda *given: calls.append(given[-1]))
    scene = staged(*([Text("t {time:.1f}", mode="label"), Transform()] for _ in range(count)))
    for time in (1, 10):
        scene.seek(time)
        picture(clear, scene)
    assert calls == [4 * count] * 2 + [5 * count] * 2
