"""Set plain words or a formula along one baseline."""

import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

from engine.errors import EngineError
from engine.typography.fonts import Font, font_at
from engine.typography.glyphs import Glyph, rectangle

# Mathtext rounds some lengths to whole points, so formulas are set large.
_POINTS = 1000.0
_mathtext_lock = threading.Lock()


class Placed(NamedTuple):
    glyph: Glyph
    x: float
    y: float = 0.0
    scale: float = 1.0


class Run(NamedTuple):
    """Glyphs in reading order, measured in ems from the start of the baseline."""

    glyphs: tuple[Placed, ...]
    width: float
    missing: frozenset[str] = frozenset()
    """The characters that no font had."""
    ascent: float = 0.0
    descent: float = 0.0
    """How far a formula reaches above and below the baseline."""


def font_for(character: str, path: str | None) -> Font:
    """The font at `path` if it has the character, and otherwise the default one."""
    return font_at(path) if character in font_at(path) else font_at(None)


@lru_cache(maxsize=4096)
def words(text: str, path: str | None = None) -> Run:
    """Kerned, from left to right. Control characters take no room."""
    glyphs, missing, x = [], set(), 0.0
    previous: tuple[Font, str] | None = None
    for character in unicodedata.normalize("NFC", text.expandtabs(4)):
        if character.isspace() and character not in font_for(character, path):
            character = " "
        elif unicodedata.category(character) in ("Cc", "Cf"):
            continue
        font = font_for(character, path)
        if character not in font:
            missing.add(character)
        if previous is not None and previous[0] is font:
            x += font.kerning(previous[1], character)
        glyphs.append(Placed(font.glyph(character), x))
        x, previous = x + glyphs[-1].glyph.advance, (font, character)
    return Run(tuple(glyphs), x, frozenset(missing))


@lru_cache(maxsize=1024)
def formula(source: str) -> Run:
    """What stood between two dollar signs, set by matplotlib's mathtext."""
    try:
        parser, style = _mathtext()
    except ImportError:
        raise EngineError(
            f"the formula ${source}$ needs matplotlib: pip install 'keyframe-engine[plot]', "
            r"or write \$ for a dollar sign"
        ) from None
    try:
        with _mathtext_lock:
            width, height, depth, letters, bars = parser.parse(f"${source}$", 72, style)
    except (ValueError, RecursionError) as error:
        reason = str(error).strip().splitlines()[-1]
        raise EngineError(f"the formula ${source}$ cannot be read: {reason}") from None
    glyphs = [
        Placed(font_at(font.fname).glyph(chr(code)), x / _POINTS, y / _POINTS, size / _POINTS)
        for font, size, code, *_, x, y in letters
    ]
    for x, y, across, up in ([each / _POINTS for each in bar] for bar in bars):
        glyphs.append(Placed(rectangle(across, up), x, y))
    glyphs.sort(key=lambda each: each.x)
    # Mathtext puts a currency sign in the place of a character that it lacks.
    shown = {chr(code) for _, _, code, *_ in letters}
    missing = {each for each in source if "¤" in shown and not each.isascii()} - shown
    extent = (height - depth) / _POINTS, depth / _POINTS
    return Run(tuple(glyphs), width / _POINTS, frozenset(missing), *extent)


@cache
def _mathtext() -> tuple[Any, Any]:
    from matplotlib.font_manager import FontProperties
    from matplotlib.mathtext import MathTextParser

    style = FontProperties(family=["DejaVu Sans"], size=_POINTS, math_fontfamily="dejavusans")
    return MathTextParser("path"), style


def is_right_to_left(text: str) -> bool:
    """Whether any of it is in such a script, which would need shaping."""
    return not text.isascii() and any(unicodedata.bidirectional(c) in ("R", "AL") for c in text)


def lacking(characters: frozenset[str] | set[str]) -> str:
    """What to say of characters that no font has."""
    named = [f"{each!r} (U+{ord(each):04X})" for each in sorted(characters)]
    more = f" and {len(named) - 12} more" * (len(named) > 12)
    return f"the font lacks {', '.join(named[:12])}{more}; boxes stand in"
