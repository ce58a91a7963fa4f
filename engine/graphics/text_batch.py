"""Texts described as plain arrays, for a Frame."""

from dataclasses import dataclass

from engine.motion.arrays import Array
from engine.typography.layout import Letters


@dataclass(frozen=True)
class TextBatch:
    """n texts. Lengths in pixels are before the target's pixel ratio and the frame's scale."""

    mode: str
    """As a Text's: "world", "label" or "screen"."""
    letters: Letters
    origins: Array
    """(n, 3), in the world; on the screen, x and y are from 0 to 1 from its top left."""
    axes: Array
    """(n, 2, 3): one em across and one em up, in the world or else in pixels."""
    offsets: Array
    """(n, 2) pixels, to the right and up."""
    color: Array
    """(n, 3)."""
    opacity: Array
    """(n,)."""
    drawn: Array
    """(n,): the fraction of each one's letters that show."""
    entities: Array | None = None
    """(n,): whose each is."""
    halo: Array | bool = False
    """(n,): which have a rim of the background's colour, to part them from what lies behind."""
