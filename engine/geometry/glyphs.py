"""Letters as triangles, traced from the font that Pillow carries."""

import unicodedata
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from engine.geometry.polygons import fill
from engine.motion.arrays import Array

# Pixels to the em. Pillow gives no outlines, so letters are drawn large and traced.
_EM = 192
_TOLERANCE = 0.4
_BOLD = 4
_ABSENT = "\uffff"

# The font has few accented letters. Each accent borrows a sign: stretched, at these x offsets.
_ACCENTS: dict[str, tuple[str, tuple[float, float], tuple[float, ...]]] = {
    "\N{COMBINING GRAVE ACCENT}": ("`", (1, 1), (0,)),
    "\N{COMBINING ACUTE ACCENT}": ("`", (-1, 1), (0,)),
    "\N{COMBINING CIRCUMFLEX ACCENT}": ("^", (0.7, 0.4), (0,)),
    "\N{COMBINING CARON}": ("^", (0.7, -0.4), (0,)),
    "\N{COMBINING TILDE}": ("~", (0.7, 0.8), (0,)),
    "\N{COMBINING DIAERESIS}": (".", (0.9, 0.9), (-0.09, 0.09)),
    "\N{COMBINING RING ABOVE}": ("o", (0.4, 0.35), (0,)),
    "\N{COMBINING CEDILLA}": (",", (1, 0.8), (0,)),
}


class Glyph(NamedTuple):
    """Measured in ems, from the start of the baseline."""

    points: Array
    triangles: Array
    advance: float
    known: bool
    """False if the font lacks the character, and this is its stand-in."""


@cache
def _font() -> Any:
    from PIL import ImageFont

    return ImageFont.load_default(_EM)


def glyph(character: str, bold: bool = False) -> Glyph:
    if character.isspace():
        return Glyph(np.zeros((0, 2)), np.zeros((0, 3), int), _font().getlength(" ") / _EM, True)
    if _in_font(character):
        return _traced(character, bold)
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if not _in_font(base) or base.isspace():
        return _traced(_ABSENT, bold)
    if len(marks) == 1 and marks[0] in _ACCENTS:
        return _accented(base, marks[0], bold)
    return _traced(base, bold)._replace(known=False)


@cache
def _accented(base: str, mark: str, bold: bool) -> Glyph:
    letter = _traced(base, bold)
    points, triangles = letter.points, letter.triangles
    if base in "ij":
        dotless = points[:, 1] < _traced("x", bold).points[:, 1].max() + 0.02
        triangles = (np.cumsum(dotless) - 1)[triangles[dotless[triangles].all(axis=1)]]
        points = points[dotless]
    sign, scale, shifts = _ACCENTS[mark]
    accent = _traced(sign, bold)
    shape = accent.points * scale
    centre = (points[:, 0].min() + points[:, 0].max() - shape[:, 0].min() - shape[:, 0].max()) / 2
    lift = -shape[:, 1].max() if sign == "," else points[:, 1].max() + 0.06 - shape[:, 1].min()
    faces = accent.triangles if scale[0] * scale[1] > 0 else accent.triangles[:, ::-1]
    for shift in shifts:
        triangles = np.concatenate([triangles, faces + len(points)])
        points = np.concatenate([points, np.add(shape, (centre + shift, lift))])
    return Glyph(points, triangles, letter.advance, True)


@lru_cache(maxsize=4096)
def _in_font(character: str) -> bool:
    return not np.array_equal(_drawn(character, 0)[0], _stand_in())


@cache
def _stand_in() -> Array:
    return _drawn(_ABSENT, 0)[0]


def _drawn(character: str, stroke: int) -> tuple[Array, int, int]:
    """Coverage with an empty border, and where its top left lies from the baseline's start."""
    from PIL import Image, ImageDraw

    style: dict[str, Any] = {"anchor": "ls", "stroke_width": stroke}
    left, top, right, bottom = map(int, _font().getbbox(character, **style))
    picture = Image.new("L", (right - left + 4, bottom - top + 4))
    ImageDraw.Draw(picture).text((2 - left, 2 - top), character, 255, _font(), **style)
    return np.pad(np.asarray(picture), 1), left - 3, top - 3


@cache
def _traced(character: str, bold: bool) -> Glyph:
    stroke = _BOLD * bold
    coverage, left, top = _drawn(character, stroke)
    traced = [_simplified(ring) for ring in _contours(coverage - 127.5)]
    offset = np.array([left + stroke + 0.5, top + 0.5])
    rings = [(ring + offset) * (1 / _EM, -1 / _EM) for ring in traced if len(ring) > 2]
    around = [[other for other in rings if _encloses(other, ring)] for ring in rings]
    points, triangles = np.zeros((0, 2)), np.zeros((0, 3), int)
    for ring, outside in zip(rings, around, strict=True):
        if len(outside) % 2 == 0:
            holes = [
                hole
                for hole, outer in zip(rings, around, strict=True)
                if len(outer) == len(outside) + 1 and any(each is ring for each in outer)
            ]
            triangles = np.concatenate([triangles, fill([ring, *holes]) + len(points)])
            points = np.concatenate([points, ring, *holes])
    advance = (_font().getlength(character) + 2 * stroke) / _EM
    return Glyph(points, triangles, advance, character != _ABSENT)


def _contours(field: Array) -> list[Array]:
    """The closed (x, y) lines on which `field` is zero, by marching squares."""
    width = field.shape[1]
    inside = field > 0
    count = inside[:-1, :-1].astype(int) + inside[:-1, 1:] + inside[1:, 1:] + inside[1:, :-1]
    rows, columns = np.nonzero(count % 4)
    cells = (rows * width + columns)[:, None] + np.array([0, 1, width + 1, width])
    # A crossing is named by the pixel inside it and the pixel outside it.
    following = {}
    for cell, flags in zip(cells.tolist(), inside.ravel()[cells].tolist(), strict=True):
        for side in range(4):
            if flags[side - 1] and not flags[side]:
                back = side - 1
                while flags[back - 1]:
                    back -= 1
                following[cell[side - 1], cell[side]] = cell[back], cell[back - 1]
    rings = []
    while following:
        crossings = [next(iter(following))]
        while (crossing := following.pop(crossings[-1])) in following:
            crossings.append(crossing)
        pixels = np.array(crossings)
        levels = field.ravel()[pixels]
        ends = np.stack([pixels % width, pixels // width], axis=-1)
        share = levels[:, :1] / (levels[:, :1] - levels[:, 1:])
        rings.append(ends[:, 0] + share * (ends[:, 1] - ends[:, 0]))
    return rings


def _simplified(ring: Array) -> Array:
    """The points that keep a ring within the tolerance, by Douglas and Peucker's method."""
    first = int(np.linalg.norm(ring - ring.mean(axis=0), axis=1).argmax())
    ring = np.concatenate([ring[first:], ring[: first + 1]])
    far = int(np.linalg.norm(ring - ring[0], axis=1).argmax())
    kept, spans = [0, far], [(0, far), (far, len(ring) - 1)]
    while spans:
        start, end = spans.pop()
        dx, dy = ring[end] - ring[start]
        strays = np.abs((ring[start : end + 1] - ring[start]) @ (dy, -dx))
        if strays.max() > _TOLERANCE * np.hypot(dx, dy):
            worst = start + int(strays.argmax())
            kept.append(worst)
            spans += [(start, worst), (worst, end)]
    return ring[sorted(kept)]


def _encloses(ring: Array, other: Array) -> bool:
    if ring is other:
        return False
    x, y = (ring - other[0]).T
    next_x, next_y = np.roll(x, -1), np.roll(y, -1)
    crosses = ((y > 0) != (next_y > 0)) & ((x * next_y > y * next_x) == (next_y > y))
    return bool(crosses.sum() % 2)
