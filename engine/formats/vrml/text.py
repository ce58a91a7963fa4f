"""Text and FontStyle: strings laid out in the plane z = 0. Every family uses the one font."""

from typing import NamedTuple

import numpy as np

from engine.formats.vrml.meshes import Fields, Report, geometry, nothing
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.typography.glyphs import triangles_of
from engine.typography.runs import lacking, words

# How far a line reaches above its baseline, in ems. The rest of the em is for descenders.
_ASCENT = 0.8
_SLANT, _BOLD = 0.2, 0.02
_SHARES = {"FIRST": 0.0, "BEGIN": 0.0, "MIDDLE": 0.5, "END": 1.0}


class _Letter(NamedTuple):
    points: Array
    triangles: Array
    advance: float


def lay_out(fields: Fields, style: Fields, report: Report) -> Geometry:
    size, spacing = style.get("size", 1.0), style.get("spacing", 1.0)
    weight = style.get("style", "").upper()
    lines = _spelled(fields["string"], "BOLD" in weight, report)
    if size < 1e-18 or not any(len(letter.triangles) for line in lines for letter in line):
        return nothing({})
    major, minor = _justification(style.get("justify", ()), report)
    horizontal = style.get("horizontal", True)
    along, across = (0, 1) if horizontal else (1, 0)
    # The way that each axis runs, and where a letter's box begins on it.
    signs = np.array([1, -1]) * np.where(
        [style.get("leftToRight", True), style.get("topToBottom", True)], 1, -1
    )

    steps = [np.array([each.advance if horizontal else 1.0 for each in line]) for line in lines]
    natural = np.array([step.sum() for step in steps])
    asked = np.zeros(len(lines))
    given = np.ravel(fields.get("length", ()))[: len(lines)]
    asked[: len(given)] = given / size
    lengths = np.where(asked > 0, asked, natural)
    limit = fields.get("maxExtent", 0.0) / size
    if 0 < limit < lengths.max():
        lengths *= limit / lengths.max()

    depth = 1 + spacing * (len(lines) - 1)
    points: list[Array] = []
    triangles, count = [], 0
    for number, line in enumerate(lines):
        # Letters are placed by their centres, which works whichever way the text runs.
        centres = np.cumsum(steps[number]) - (steps[number] / 2 + _SHARES[major] * natural[number])
        row = signs[across] * (spacing * number + 0.5 - _SHARES[minor] * depth)
        if horizontal and minor == "FIRST":
            row = signs[across] * spacing * number + _ASCENT - 0.5
        for letter, centre in zip(line, centres, strict=True):
            placed = letter.points - (letter.advance / 2, _ASCENT - 0.5)
            if "ITALIC" in weight:
                placed[:, 0] += _SLANT * letter.points[:, 1]
            placed[:, along] += signs[along] * centre
            placed[:, along] *= lengths[number] / (natural[number] or 1.0)
            placed[:, across] += row
            points.append(placed)
            triangles.append(letter.triangles + count)
            count += len(placed)
    ems = np.clip(np.concatenate(points), -1e18, 1e18)
    positions = np.pad(ems * size, ((0, 0), (0, 1)))
    return geometry("triangles", positions, np.concatenate(triangles), ems)


def _spelled(strings: tuple[str, ...], bold: bool, report: Report) -> list[list[_Letter]]:
    runs, thickening, lines = [words(string) for string in strings], _BOLD * bold, []
    if missing := {character for run in runs for character in run.missing}:
        report(lacking(missing))
    for run in runs:
        advances = np.diff([*(each.x for each in run.glyphs), run.width]) + 2 * thickening
        shapes = (triangles_of(each.glyph, thickening) for each in run.glyphs)
        lines.append(
            [
                _Letter(points + np.array([thickening, 0]), triangles, advance)
                for (points, triangles), advance in zip(shapes, advances.tolist(), strict=True)
            ]
        )
    return lines


def _justification(given: tuple[str, ...], report: Report) -> list[str]:
    chosen = ["BEGIN", "FIRST"]
    for axis, word in enumerate(given[:2]):
        if word.upper() in _SHARES:
            chosen[axis] = word.upper()
        elif word:
            report(f"justify {word!r} is none of {', '.join(_SHARES)}; {chosen[axis]} is used")
    return chosen
