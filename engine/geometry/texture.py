"""A picture to wrap on geometry."""

from dataclasses import dataclass
from typing import Literal

from engine.motion.arrays import Array

Edge = Literal["repeat", "clamp", "mirror"]


@dataclass(frozen=True, eq=False)
class Texture:
    pixels: Array
    """(height, width, 4) uint8 sRGB and opacity, top row first. uv (0, 0) is the bottom left."""
    edges: tuple[Edge, Edge] = ("repeat", "repeat")
    smooth: bool = True
    """False shows each texel as a square."""
    grey: bool = False
    """Under VRML's lighting a grey texture multiplies the colour, and any other replaces it."""
    translucent: bool = False
    """Whether any texel is less than opaque."""
