"""Text in the top left corner: white on a dark plate, so that it reads on any background."""

from functools import lru_cache

import numpy as np

from engine.errors import warn
from engine.graphics.text_batch import TextBatch
from engine.typography.glyphs import rectangle
from engine.typography.layout import Letters, Typesetter
from engine.typography.runs import lacking, words

_PLATE, _PLATE_OPACITY = np.array([24, 28, 36]) / 255, 0.82
# In ems.
_MARGIN, _PADDING, _ROUNDING = 2 / 3, np.array([0.5, 0.3]), 0.3
_TOP_LEFT = np.array([[0.0, 1.0]])


class Caption:
    """Describes a frame's caption as screen text, and warns once of each letter that is missing."""

    def __init__(self) -> None:
        self._reported: set[str] = set()

    def batches(self, text: str, size: tuple[int, int], pixel: float) -> list[TextBatch]:
        """A nominal pixel is `pixel` of the picture's."""
        if not text.strip():
            return []
        em = max(12.0, size[1] / pixel / 36)
        plate, letters, missing = _set(text, size[0] / pixel / em - 2 * (_MARGIN + _PADDING[0]))
        if missing := missing - self._reported:
            self._reported |= missing
            warn(f"in the caption, {lacking(missing)}")

        def batch(letters: Letters, color: object, opacity: float) -> TextBatch:
            corner = em * (_MARGIN + _PADDING[None]) * (1, -1)
            axes, origin = em * np.eye(2, 3)[None], np.zeros((1, 3))
            look = np.array([color]), np.array([opacity]), np.ones(1)
            return TextBatch("screen", letters, origin, axes, corner, *look)

        return [batch(plate, _PLATE, _PLATE_OPACITY), batch(letters, (1.0, 1.0, 1.0), 1.0)]


@lru_cache(maxsize=16)
def _set(text: str, most_width: float) -> tuple[Letters, Letters, set[str]]:
    """The plate, the letters wrapped to a width in ems, and the characters that the font lacks."""
    lines: list[str] = []
    for paragraph in text.splitlines():
        first, *rest = paragraph.split(" ")
        lines.append(first)
        for word in rest:
            if words(f"{lines[-1]} {word}").width <= most_width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
    typesetter = Typesetter([tuple((line,) for line in lines)], [None])
    letters = typesetter.lay_out(_TOP_LEFT)
    low, high = letters.boxes[0] + [-_PADDING, _PADDING]
    width, height = high - low
    glyph, zero = rectangle(width, height, _ROUNDING), np.zeros(1, np.intp)
    plate = Letters([glyph], zero, zero, np.array([[*low, 1.0]]), zero, zero + 1, letters.boxes)
    return plate, letters, typesetter.missing
