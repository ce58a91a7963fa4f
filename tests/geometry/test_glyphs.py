import string

import numpy as np
import pytest
from PIL import ImageFont

from engine.geometry.glyphs import glyph


def test_triangles_cover_as_much_as_the_font_inks():
    font = ImageFont.load_default(400)
    for character in string.ascii_letters + string.digits + string.punctuation:
        letter = glyph(character)
        corners = letter.points[letter.triangles]
        areas = np.linalg.det(corners[:, 1:] - corners[:, :1]) / 2
        ink = np.array(font.getmask(character)).sum() / 255 / 400**2
        assert areas.min() >= 0, character
        assert areas.sum() == pytest.approx(ink, rel=0.1), character


def test_a_character_outside_the_font_is_marked():
    assert [glyph(character).known for character in "a \u6f22"] == [True, True, False]


@pytest.mark.parametrize("character", "\u00e9\u00e8\u00fc\u00f1\u00ee\u0161")
def test_an_accent_faces_forwards_above_its_letter(character):
    letter = glyph(character)
    corners = letter.points[letter.triangles]
    assert letter.known
    assert np.linalg.det(corners[:, 1:] - corners[:, :1]).min() >= 0
    assert letter.points[:, 1].max() > glyph("x").points[:, 1].max() + 0.1
