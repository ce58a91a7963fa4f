"""Words, formulas and live numbers: in the world, as a label, or fixed to the screen."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar

from engine.components.base import (
    Check,
    Component,
    fraction,
    one_of,
    optional,
    whole_number,
)
from engine.components.material import Material
from engine.errors import EngineError
from engine.motion.arrays import Array, positive, vector
from engine.sources import source_file
from engine.typography.markup import parse

DEFAULT_SIZES = {"world": 0.5, "label": 18.0, "screen": 24.0}
"""By mode."""
ANCHORS = {
    f"{row} {column}".strip() or "center": (x, y)
    for row, y in (("top", 1.0), ("", 0.5), ("bottom", 0.0))
    for column, x in (("left", 0.0), ("", 0.5), ("right", 1.0))
}
"""Each as fractions of a text's width and height, from its bottom left."""
_DARK_INK, _LIGHT_INK = Material((0.1, 0.11, 0.14)), Material((0.95, 0.96, 0.97))
_LUMA = (0.299, 0.587, 0.114)


def ink_on(background: Array) -> Material:
    """The material of a text that has no colour of its own."""
    return _DARK_INK if background[:3] @ _LUMA > 0.5 else _LIGHT_INK


def _string(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise EngineError(f"{what} must be a string, not {value!r}")
    try:
        parse(value)
    except EngineError as error:
        raise EngineError(f"{what}: {error}") from None
    return value


def _x_and_y(value: object, what: str) -> Array:
    return vector(value, 2, what)


def _font_file(value: Any, what: str) -> str:
    file = source_file(Path(value).expanduser()) if isinstance(value, str | os.PathLike) else None
    if file is None or not file.is_file():
        raise EngineError(f"{what} must be the path of a TTF, OTF or TTC file, not {value!r}")
    return str(file.resolve())


@dataclass(eq=False)
class Text(Component):
    """A component that shows words, formulas and live numbers.

    `text` may hold formulas between dollar signs, and live numbers such as "{speed:.1f}". Those
    read the attributes of the entity `source`, or else of the text's own entity. `mode` says where
    the text goes, and what the font's `size` means:

    - "world": in its entity's XY plane. The size is in world units, and 0.5 by default.
    - "label": at its entity's place, facing the camera. The size is in pixels, and 18 by default.
    - "screen": fixed to the picture. The size is in pixels, and 24 by default.

    `anchor` is the point of the text that lies at its place, such as "center" or "top left". Screen
    text lies in that part of the picture, or at `screen_position`, from (0, 0) at the top left to
    (1, 1). `pixel_offset` moves any text right and up. `font` is the path of a TTF, OTF or TTC
    file, and `drawn` is the fraction of the letters that show. The entity's Material gives the
    colour and the opacity.
    """

    text: str
    size: float | None = None
    _: KW_ONLY
    mode: str = "world"
    anchor: str = "center"
    pixel_offset: Any = (0.0, 0.0)
    screen_position: Any = None
    source: int | None = None
    font: Any = None
    drawn: float = 1.0

    checks: ClassVar[dict[str, Check]] = {
        "text": _string,
        "size": optional(positive),
        "mode": one_of(*DEFAULT_SIZES),
        "anchor": one_of(*ANCHORS),
        "pixel_offset": _x_and_y,
        "screen_position": optional(_x_and_y),
        "source": optional(whole_number(0)),
        "font": optional(_font_file),
        "drawn": fraction,
    }

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        # A size that was not given follows the mode, but is a number, so that tweens can start.
        if name == "size":
            vars(self)["_sized"] = value is not None
        if name in ("size", "mode") and not vars(self)["_sized"]:
            vars(self)["size"] = DEFAULT_SIZES[self.mode]
