"""The one form that every drawable thing takes."""

from dataclasses import dataclass
from typing import Literal

from engine.motion.arrays import Array, restore_frozen

Mode = Literal["triangles", "lines", "points"]


@dataclass(frozen=True, eq=False)
class Morphs:
    """Morph targets: offsets that are weighted and added to a geometry's vertices."""

    positions: Array
    """(t, v, 3) float32."""
    normals: Array | None = None
    """(t, v, 3) float32."""

    __setstate__ = restore_frozen


@dataclass(frozen=True, eq=False)
class Geometry:
    """Checked, immutable vertex data. Entities that share one are drawn together."""

    mode: Mode
    positions: Array
    """(v, 3) float32."""
    indices: Array
    """uint32, one row per primitive: (n, 3) counter-clockwise, (n, 2) or (n, 1)."""
    normals: Array | None = None
    """(v, 3) float32. Triangles without normals are shaded flat."""
    colors: Array | None = None
    """(v, 4) float32 sRGB and opacity, multiplied with the material's."""
    uvs: Array | None = None
    """(v, 2) float32, with (0, 0) at a texture's bottom left."""
    sources: Array | None = None
    """(v,): the point of the file that each vertex was made from, where creases split points."""
    joints: Array | None = None
    """(v, k) int32 numbers within a Skin's joints."""
    weights: Array | None = None
    """(v, k) float32; each row sums to 1."""
    morphs: Morphs | None = None
    second_uvs: Array | None = None
    """(v, 2) float32, for the textures that ask for them."""
    tangents: Array | None = None
    """(v, 4) float32: a normal map's right, and the sign that makes normal x tangent its up."""

    __setstate__ = restore_frozen
