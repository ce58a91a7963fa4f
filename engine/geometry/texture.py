"""A picture to wrap on geometry."""

import io
import os
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.limits import check_limit, limit
from engine.motion.arrays import Array, finite_array, frozen, restore_frozen

Edge = Literal["repeat", "clamp", "mirror"]
Reserve = Callable[[int], None] | None


class UvTransform(NamedTuple):
    """Coordinates are scaled, then rotated by radians, then offset."""

    offset: tuple[float, float]
    scale: tuple[float, float]
    rotation: float

    def matrix(self) -> Array:
        """(2, 3), to apply to (u, v, 1)."""
        cosine, sine = np.cos(self.rotation), np.sin(self.rotation)
        turn = np.array([[cosine, -sine], [sine, cosine]])
        return np.column_stack([turn * self.scale, self.offset])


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
    uv_set: int = 0
    """1 for a geometry's second coordinates."""
    transform: UvTransform | None = None
    """One of its own, in place of the material's."""

    __setstate__ = restore_frozen


def texture_from(
    source: str | os.PathLike[str] | bytes | Array,
    *,
    edges: tuple[Edge, Edge] = ("repeat", "repeat"),
    smooth: bool = True,
    reserve: Reserve = None,
) -> Texture:
    """A texture from an image file, its bytes, or an array with the top row first.

    An array is (height, width) or (height, width, 1 to 4): grey, grey and opacity, RGB or RGBA.
    Whole numbers run from 0 to 255, and others from 0 to 1. `reserve` is given the number of pixels
    before they are decoded, and may raise.
    """
    is_image = isinstance(source, str | os.PathLike | bytes)
    texels = _decoded(source, reserve) if is_image else _checked(source, reserve)
    channels = texels.shape[2]
    pixels = np.full((*texels.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = texels[..., : 1 if channels < 3 else 3]
    if channels % 2 == 0:
        pixels[..., 3] = texels[..., -1]
    return Texture(frozen(pixels), edges, smooth, channels < 3, bool(pixels[..., 3].min() < 255))


def _checked(source: Any, reserve: Reserve) -> Array:
    is_bytes = isinstance(source, np.ndarray) and source.dtype == np.uint8
    values = source if is_bytes else finite_array(source, "a texture")
    texels = values[..., None] if values.ndim == 2 else values
    if texels.ndim != 3 or not texels.size or texels.shape[2] > 4:
        raise EngineError(
            f"a texture must have shape (height, width, 1 to 4 channels), not {values.shape}"
        )
    _check_size(texels.shape[1], texels.shape[0], "the texture", reserve)
    if is_bytes:
        return np.asarray(texels)
    top = 255 if np.asarray(source).dtype.kind in "iu" else 1
    if texels.min() < 0 or texels.max() > top:
        raise EngineError(
            "a texture holds whole numbers from 0 to 255 or fractions from 0 to 1, "
            f"not numbers from {texels.min():g} to {texels.max():g}"
        )
    return np.rint(texels * (255 / top)).astype(np.uint8)


def _check_size(width: int, height: int, what: str, reserve: Reserve) -> None:
    check_limit("image_pixels", width * height, f"{what}, of {width} by {height} pixels,")
    if reserve is not None:
        reserve(width * height)


def _decoded(source: Any, reserve: Reserve) -> Array:
    from PIL import Image, UnidentifiedImageError

    embedded = isinstance(source, bytes)
    what = "the embedded image" if embedded else f"the image {os.fspath(source)}"
    if not embedded and os.path.exists(source):
        if not os.path.isfile(source):
            raise EngineError(f"cannot read {what}: it is not a regular file")
        if not os.path.getsize(source):
            raise EngineError(f"cannot read {what}: it is empty")
    Image.init()
    # Pillow hands PostScript, which is a program, to another program to run.
    formats = [name for name in Image.ID if name != "EPS"]
    # Pillow's own limit guards the decoders that unpack on opening, but must not undercut ours.
    theirs = Image.MAX_IMAGE_PIXELS
    Image.MAX_IMAGE_PIXELS = theirs and max(theirs, limit("image_pixels"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            opened = Image.open(io.BytesIO(source) if embedded else source, formats=formats)
        with opened as image:
            _check_size(*image.size, what, reserve)
            if image.mode.startswith("I"):
                # Pillow would clip sixteen bits to eight, and not scale them.
                return np.atleast_3d(np.asarray(np.asarray(image).clip(0, 65535) >> 8, np.uint8))
            mode = "L" if image.mode in ("1", "L", "LA", "F") else "RGB"
            mode += "A" if image.has_transparency_data else ""
            return np.atleast_3d(np.asarray(image.convert(mode), np.uint8))
    except EngineError:
        raise
    except Image.DecompressionBombError:
        check_limit("image_pixels", np.inf, f"the number of pixels in {what}")
        raise
    except UnidentifiedImageError:
        raise EngineError(f"cannot read {what}: it is in no known picture format") from None
    except Exception as error:
        # Each of Pillow's decoders has its own way to fail.
        reason = getattr(error, "strerror", None) or error
        raise EngineError(f"cannot read {what}: {reason}") from None
    finally:
        Image.MAX_IMAGE_PIXELS = theirs
