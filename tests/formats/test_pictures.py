import numpy as np
import pytest
from PIL import Image, ImageSequence

from engine import EngineError, EngineWarning
from engine.formats.pictures import write_gif, write_png

BLANK = np.zeros((6, 8, 3), np.uint8)


def test_a_png_holds_the_picture(tmp_path):
    picture = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    write_png(tmp_path / "out.png", picture)
    with Image.open(tmp_path / "out.png") as image:
        np.testing.assert_array_equal(image, picture)


def test_a_gif_keeps_every_frame_even_equal_ones_and_does_not_drift(tmp_path):
    pictures = np.full((30, 6, 8, 3), 200, np.uint8)
    for index, picture in enumerate(pictures):
        picture[2:4, index // 4] = (index // 2 * 10, 0, 255)
    write_gif(tmp_path / "out.gif", pictures, 30)
    with Image.open(tmp_path / "out.gif") as gif:
        assert gif.info["loop"] == 0
        frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(gif)]
    np.testing.assert_array_equal(frames, pictures)
    ends = np.cumsum([frame.info["duration"] for frame in frames])
    np.testing.assert_allclose(ends, np.arange(1, 31) * 1000 / 30, atol=5)


def test_rates_that_a_gif_cannot_keep_are_reported(tmp_path):
    with pytest.raises(EngineError, match="not 120"):
        write_gif(tmp_path / "out.gif", [BLANK], 120)
    assert not list(tmp_path.iterdir())
    with pytest.warns(EngineWarning, match="browsers"):
        write_gif(tmp_path / "out.gif", [BLANK], 60)


def test_a_flat_background_keeps_its_colour_beside_thousands_of_others(tmp_path):
    pictures = np.full((3, 100, 100, 3), (245, 245, 247), np.uint8)
    pictures[:, :30] = np.random.default_rng(0).integers(150, 256, (3, 30, 100, 3))
    write_gif(tmp_path / "out.gif", pictures, 25)
    with Image.open(tmp_path / "out.gif") as gif:
        corners = [frame.convert("RGB").getpixel((0, 99)) for frame in ImageSequence.Iterator(gif)]
    assert corners == [(245, 245, 247)] * 3
