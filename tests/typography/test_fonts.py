import string

import numpy as np
import pytest
from PIL import ImageFont

from engine import EngineError
from engine.typography.fonts import default_font_path, font_at
from engine.typography.glyphs import triangles_of
from engine.typography.runs import formula, words
from tests.typography.fonts import ink_area, write_font


def areas(glyph):
    points, triangles = triangles_of(glyph)
    corners = points[triangles]
    return np.linalg.det(corners[:, 1:] - corners[:, :1]) / 2


def test_triangles_face_forwards_and_cover_the_outline():
    for character in string.ascii_letters + string.digits + string.punctuation + "éüñßθЖ©∞":
        covered = areas(font_at(None).glyph(character))
        assert covered.min() > -1e-12, character
        assert covered.sum() == pytest.approx(ink_area(character), rel=0.01), character


def test_the_default_font_has_latin_greek_cyrillic_and_mathematics():
    assert not words("café Größe łőșǎệ θπΩς ЖёЇ ±÷≤≥≠≈≡∞√∑∫∂∇∈∀→⇒⊥²₁°").missing
    assert words("a 漢").missing == {"漢"}


def test_an_accent_may_be_written_apart_from_its_letter():
    assert words("e\N{COMBINING ACUTE ACCENT}") == words("é")


@pytest.mark.parametrize("text", ["AVATAR", "To Wally, Type 1.5"])
def test_kerning_is_freetypes(text):
    font = ImageFont.truetype(default_font_path(), 2048)
    kerned, apart = font.getlength(text) / 2048, sum(map(font.getlength, text)) / 2048
    if font.layout_engine == ImageFont.Layout.BASIC:  # It drops all but 1/64 of the kerning.
        kerned = apart + 64 * (kerned - apart)
    assert words(text).width == pytest.approx(kerned, abs=0.01)
    assert kerned < apart - 0.2


@pytest.mark.parametrize(("suffix", "area"), [("ttf", 0.25), ("ttc", 0.25), ("otf", 0.31)])
def test_another_font_is_kerned_and_falls_back_on_the_default(tmp_path, suffix, area):
    run = words("漢字漢漢a", str(write_font(tmp_path / f"squares.{suffix}")))
    assert [each.x for each in run.glyphs] == pytest.approx([0, 0.9, 1.7, 2.7, 3.7])
    assert areas(run.glyphs[0].glyph).sum() == pytest.approx(area, rel=0.005)
    assert run.glyphs[-1].glyph is font_at(None).glyph("a")
    assert not run.missing


def test_a_damaged_font_is_named(tmp_path):
    path = write_font(tmp_path / "cut.ttf")
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(EngineError, match=r"cut\.ttf cannot be read as a font"):
        words("漢", str(path))


@pytest.mark.parametrize("source", [r"\frac{a}{b^2}", r"\sqrt{\sum_i x_i}", r"\int_0^t \vec v\,dt"])
def test_a_formula_lies_where_matplotlib_draws_it(source):
    textpath = pytest.importorskip("matplotlib.textpath")
    theirs = textpath.TextPath((0, 0), f"${source}$", size=1).get_extents().get_points()
    points = np.concatenate(
        [triangles_of(glyph)[0] * scale + (x, y) for glyph, x, y, scale in formula(source).glyphs]
    )
    np.testing.assert_allclose([points.min(axis=0), points.max(axis=0)], theirs, atol=0.03)


def test_a_bad_formula_is_quoted_and_a_missing_letter_is_named():
    pytest.importorskip("matplotlib")
    with pytest.raises(EngineError, match=r"formula \$\\nonesuch\$ cannot be read.*Unknown symbol"):
        formula(r"\nonesuch")
    assert formula("θ 漢").missing == {"漢"}
