"""Small fonts made on the spot, and what other libraries measure of the default one."""

from functools import cache

from fontTools.feaLib.builder import addOpenTypeFeaturesFromString
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.areaPen import AreaPen
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection, TTFont

from engine.typography.fonts import default_font_path


@cache
def default_font():
    return TTFont(default_font_path())


def ink_area(text):
    """In square ems."""
    font = default_font()
    pen = AreaPen(font.getGlyphSet())
    for character in text:
        font.getGlyphSet()[font.getBestCmap()[ord(character)]].draw(pen)
    return abs(pen.value) / font["head"].unitsPerEm ** 2


def write_font(path):
    """漢 and 字 are squares of half an em, and kern by -0.1 one way round and -0.2 the other.

    In an OTF file, the top of each is a cubic arch, which adds 0.06 to its area.
    """
    names, cubic = [".notdef", "han", "zi"], path.suffix == ".otf"
    builder, outlines = FontBuilder(1000, isTTF=not cubic), {}
    builder.setupGlyphOrder(names)
    builder.setupCharacterMap({ord("漢"): "han", ord("字"): "zi"})
    for name in names:
        pen = T2CharStringPen(1000, None) if cubic else TTGlyphPen(None)
        pen.moveTo((0, 0))
        pen.lineTo((0, 500))
        if cubic:
            pen.curveTo((0, 700), (500, 700), (500, 500))
        else:
            pen.lineTo((500, 500))
        pen.lineTo((500, 0))
        pen.closePath()
        outlines[name] = pen.getCharString() if cubic else pen.glyph()
    if cubic:
        builder.setupCFF("Squares", {}, outlines, {})
    else:
        builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(dict.fromkeys(names, (1000, 0)))
    builder.setupHorizontalHeader()
    builder.setupPost()
    pairs = "feature kern { pos han zi -100; pos [zi] [han zi] -200; } kern;"
    addOpenTypeFeaturesFromString(builder.font, pairs)
    file = builder.font
    if path.suffix == ".ttc":
        file = TTCollection()
        file.fonts = [builder.font]
    file.save(str(path))
    return path
