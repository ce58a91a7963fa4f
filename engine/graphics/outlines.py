"""Glyphs' outlines in a texture buffer, laid out as shaders/text.frag.glsl reads them.

A glyph's box is cut into horizontal bands. Each band has a texel that says where its curves are
and how many, and each curve has two: its start and control point, and its end.
"""

from collections.abc import Sequence

import numpy as np
from OpenGL import GL

from engine.graphics.deformers import TexelBuffer
from engine.motion.arrays import Array
from engine.typography.glyphs import Glyph

BANDS = 8
_MOST_TEXELS = 1 << 18


class OutlineBuffer:
    """Gains each glyph when it is first drawn."""

    def __init__(self) -> None:
        self._buffer = TexelBuffer("outlines")
        self._rows: dict[Glyph, Array] = {}
        self._texels: list[Array] = []
        self._count, self._loaded = 0, True

    def trim(self) -> None:
        """Start again if it has grown large. What `locate` gave before is then out of date."""
        if self._count > _MOST_TEXELS:
            self._rows, self._texels, self._count = {}, [], 0

    def locate(self, glyphs: Sequence[Glyph]) -> Array:
        """(n, 5): each glyph's box, and the number of its first texel."""
        for glyph in glyphs:
            if glyph not in self._rows:
                self._rows[glyph] = np.append(glyph.box, self._count)
                self._texels.append(_texels_of(glyph))
                self._count, self._loaded = self._count + len(self._texels[-1]), False
        return np.reshape([self._rows[glyph] for glyph in glyphs], (-1, 5))

    def bind(self) -> None:
        if not self._loaded:
            self._buffer.load(np.concatenate(self._texels, dtype=np.float32), GL.GL_STATIC_DRAW)
            self._loaded = True
        self._buffer.bind()


def _texels_of(glyph: Glyph) -> Array:
    curves = _monotonic(np.concatenate(glyph.contours or [np.zeros((0, 3, 2))]))
    low, high = np.sort(curves[:, ::2, 1], axis=1).T
    edges = np.linspace(glyph.box[1], glyph.box[3], BANDS + 1)[:, None]
    # Level lines bound no area to their left.
    band, curve = np.nonzero((low < high) & (low < edges[1:]) & (high > edges[:-1]))
    counts = np.bincount(band, minlength=BANDS)
    bands = np.column_stack([BANDS + 2 * (counts.cumsum() - counts), counts, edges[:-1], edges[1:]])
    points = np.pad(curves[curve].reshape(-1, 6), ((0, 0), (0, 2)))
    return np.concatenate([bands, points.reshape(-1, 4)])


def _monotonic(curves: Array) -> Array:
    """The curves, split wherever they turn back in x or in y."""
    for axis in range(2):
        start, control, end = curves[..., axis].T
        turns = (control - start) * (end - control) < 0
        t = ((start - control)[turns] / (start - 2 * control + end)[turns])[:, None]
        a, b, c = curves[turns].transpose(1, 0, 2)
        first, second = a + t * (b - a), b + t * (c - b)
        middle = first + t * (second - first)
        halves = np.stack([a, first, middle], axis=1), np.stack([middle, second, c], axis=1)
        curves = np.concatenate([curves[~turns], *halves])
    return curves
