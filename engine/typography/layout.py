"""Lay out many texts at once. Their words are set once, and their numbers as they change."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.geometry.polygons import starts_of
from engine.motion.arrays import Array
from engine.typography.glyphs import Glyph, triangles_of
from engine.typography.markup import Field, Formula, Lines
from engine.typography.numbers import characters_of
from engine.typography.runs import Run, font_for, formula, words

# A line is 1.2 ems high, with its capital letters in the middle.
ASCENT, DESCENT = 0.965, 0.235
_AROUND_FORMULAS = 0.1
_NO_VALUES = np.zeros(0)
_NOTHING = Glyph((), 0.0)


class Letters(NamedTuple):
    """The g glyphs of n texts, measured in ems from the anchor of each text."""

    glyphs: Sequence[Glyph]
    """The different ones."""
    indices: Array
    """(g,), among `glyphs`."""
    owners: Array
    """(g,): the text that each is part of."""
    places: Array
    """(g, 3): x, y and a scale."""
    ranks: Array
    """(g,): how many of its text's letters come before it."""
    counts: Array
    """(n,): how many letters each text has."""
    boxes: Array
    """(n, 2, 2): the bottom left and top right of each text's lines."""

    def triangles(self, chosen: Array) -> tuple[Array, Array]:
        """The (v, 2) points and (t, 3) triangles of some of the glyphs."""
        points, triangles, count = [np.zeros((0, 2))], [np.zeros((0, 3), np.intp)], 0
        for index, place in zip(self.indices[chosen], self.places[chosen], strict=True):
            outline, faces = triangles_of(self.glyphs[index])
            points.append(outline * place[2] + place[:2])
            triangles.append(faces + count)
            count += len(outline)
        return np.concatenate(points), np.concatenate(triangles)


class _Cells(NamedTuple):
    """Glyphs that are placed within their runs."""

    runs: Array
    indices: Array
    ranks: Array
    places: Array


class Typesetter:
    """Holds n texts as flat arrays of lines, of the runs on those lines, and of their glyphs."""

    def __init__(self, texts: Sequence[Lines], fonts: Sequence[str | None]) -> None:
        self.missing: set[str] = set()
        """The characters that no font had."""
        self._indices: dict[Glyph, int] = {}
        self._fields: dict[tuple[str, str | None], Array] = {}
        """By format and font: the numbers of the fields, and of their runs."""
        fields = defaultdict(list)
        cells: list[tuple[float, ...]] = []
        runs: list[tuple[int, int, float]] = []
        lines: list[tuple[int, float, float]] = []
        field_count = 0
        for number, (text, font) in enumerate(zip(texts, fonts, strict=True)):
            for line in text:
                ascent, descent = ASCENT, DESCENT
                for piece in line:
                    if isinstance(piece, Field):
                        fields[piece.format, font].append((field_count, len(runs)))
                        run, field_count = Run((), 0.0), field_count + 1
                    elif isinstance(piece, Formula):
                        run = formula(piece.source)
                        ascent = max(ascent, run.ascent + _AROUND_FORMULAS)
                        descent = max(descent, run.descent + _AROUND_FORMULAS)
                    else:
                        run = words(piece, font)
                    inked = [each for each in run.glyphs if each.glyph.contours]
                    cells += [
                        (len(runs), self._index(glyph), rank, *place)
                        for rank, (glyph, *place) in enumerate(inked)
                    ]
                    runs.append((len(lines), len(inked), run.width))
                    self.missing |= run.missing
                lines.append((number, ascent, descent))
        self._fields = {key: np.array(pairs).T for key, pairs in fields.items()}
        table = np.reshape(cells, (-1, 6))
        of_run, indices, ranks = table[:, :3].T.astype(np.intp)
        self._cells = _Cells(of_run, indices, ranks, table[:, 3:])
        table = np.reshape(runs, (-1, 3))
        (self._lines, self._counts), self._widths = table[:, :2].T.astype(np.intp), table[:, 2]
        owners, ascents, descents = np.reshape(lines, (-1, 3)).T
        self._owners = owners.astype(np.intp)
        self._heights = np.bincount(self._owners, ascents + descents)
        self._baselines = _before(ascents + descents, self._owners) + ascents
        """Below the top of their text."""

    def lay_out(self, anchors: Array, values: Array = _NO_VALUES) -> Letters:
        """`anchors` (n, 2) go from (0, 0) at a text's bottom left to (1, 1) at its top right.

        `values` has a number for each field, in order. Lines are aligned as their text is anchored.
        """
        widths, counts, parts = self._widths.copy(), self._counts.copy(), [self._cells]
        for (spec, font), (fields, runs) in self._fields.items():
            cells, widths[runs], counts[runs] = self._numbers(values[fields], spec, font)
            parts.append(cells._replace(runs=runs[cells.runs]))
        runs, indices, ranks, places = map(np.concatenate, zip(*parts, strict=True))

        lines, owners = self._lines, self._owners[self._lines]
        line_widths = np.bincount(lines, widths)
        places[:, 0] += (_before(widths, lines) - anchors[owners, 0] * line_widths[lines])[runs]
        tops = (1 - anchors[:, 1]) * self._heights
        places[:, 1] += (tops[owners] - self._baselines[lines])[runs]
        sizes = np.column_stack([np.zeros(len(anchors)), self._heights])
        np.maximum.at(sizes[:, 0], self._owners, line_widths)
        boxes = np.stack([-anchors * sizes, (1 - anchors) * sizes], axis=1)
        ranks += _before(counts, owners)[runs]
        totals = np.bincount(owners, counts)
        return Letters(tuple(self._indices), indices, owners[runs], places, ranks, totals, boxes)

    def _index(self, glyph: Glyph) -> int:
        return self._indices.setdefault(glyph, len(self._indices))

    def _numbers(self, values: Array, spec: str, font: str | None) -> tuple[_Cells, Array, Array]:
        """A run for each value: the glyphs, and each run's width and count of them."""
        codes = characters_of(values, spec)
        present = np.flatnonzero(np.bincount(codes.ravel()))
        glyphs = [font_for(c, font).glyph(c) if c != "\0" else _NOTHING for c in map(chr, present)]
        which = np.searchsorted(present, codes)
        advances = np.array([glyph.advance for glyph in glyphs])[which]
        inked = np.array([bool(glyph.contours) for glyph in glyphs])[which]
        indices = np.array([self._index(glyph) for glyph in glyphs])[which[inked]]
        x = (advances.cumsum(axis=1) - advances)[inked]
        places = np.column_stack([x, np.zeros_like(x), np.ones_like(x)])
        cells = _Cells(inked.nonzero()[0], indices, inked.cumsum(axis=1)[inked] - 1, places)
        return cells, advances.sum(axis=1), inked.sum(axis=1)


def _before(amounts: Array, groups: Array) -> Array:
    """The sum of the earlier amounts in each one's group. Groups ascend."""
    starts = starts_of(amounts)
    before: Array = starts - starts[np.searchsorted(groups, groups)]
    return before
