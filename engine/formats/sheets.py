"""Contact sheets: many pictures on one, each with its time below it."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from engine.motion.arrays import Array
from engine.typography.fonts import default_font_path

_GAP = 4
_PAPER, _INK = (24, 28, 36, 255), (235, 238, 242, 255)


def sheet_size(cell: tuple[int, int], columns: int, rows: int) -> tuple[int, int]:
    return _GAP + columns * (cell[0] + _GAP), _GAP + rows * (cell[1] + 2 * _font_size(cell))


def contact_sheet(pictures: Iterable[Array], times: Sequence[float], columns: int) -> Array:
    """The pictures in reading order, unscaled. There must be at least one."""
    sheet = None
    for index, (picture, time) in enumerate(zip(pictures, times, strict=True)):
        image = Image.fromarray(picture)
        font_size = _font_size(image.size)
        if sheet is None:
            size = sheet_size(image.size, columns, math.ceil(len(times) / columns))
            sheet = Image.new(image.mode, size, _PAPER)
        row, column = divmod(index, columns)
        left, top = sheet_size(image.size, column, row)
        sheet.paste(image, (left, top))
        middle = (left + image.width / 2, top + image.height + 0.9 * font_size)
        font = ImageFont.truetype(default_font_path(), font_size)
        ImageDraw.Draw(sheet).text(middle, f"{time:.3f} s", _INK, font, anchor="mm")
    return np.asarray(sheet)


def _font_size(cell: tuple[int, int]) -> int:
    return max(10, min(cell) // 14)
