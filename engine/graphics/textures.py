"""Textures on the GPU."""

import numpy as np
from OpenGL import GL
from PIL import Image

from engine.errors import warn
from engine.geometry.texture import Edge, Texture
from engine.motion.arrays import Array

_WRAPS = {"repeat": GL.GL_REPEAT, "clamp": GL.GL_CLAMP_TO_EDGE, "mirror": GL.GL_MIRRORED_REPEAT}


class GpuTexture:
    """A Texture with its mipmaps. A `solid` one ignores opacity, and keeps every colour."""

    def __init__(self, texture: Texture, solid: bool = False) -> None:
        self._handle = GL.glGenTextures(1)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._handle)
        upload_texels(_texels(texture, solid, int(GL.glGetIntegerv(GL.GL_MAX_TEXTURE_SIZE))))
        GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
        shrunk = GL.GL_LINEAR_MIPMAP_LINEAR if texture.smooth else GL.GL_NEAREST_MIPMAP_LINEAR
        set_filters(shrunk, GL.GL_LINEAR if texture.smooth else GL.GL_NEAREST)

    def bind(self, edges: tuple[Edge, Edge], unit: int = 0) -> None:
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self._handle)
        set_edges(edges)
        GL.glActiveTexture(GL.GL_TEXTURE0)

    def delete(self) -> None:
        GL.glDeleteTextures(1, [self._handle])


def upload_texels(texels: Array) -> None:
    """Fill the bound texture with (height, width, 4) uint8, bottom row first."""
    height, width, _ = texels.shape
    rgba = (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, texels.tobytes())
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, width, height, 0, *rgba)


def bind_volume(values: Array, unit: int) -> None:
    """Leave a new, smooth texture of (depth, height, width) float32 bound to a unit."""
    GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
    GL.glBindTexture(GL.GL_TEXTURE_3D, GL.glGenTextures(1))
    depth, height, width = values.shape
    red, data = GL.GL_RED, values.tobytes()
    GL.glTexImage3D(
        GL.GL_TEXTURE_3D, 0, GL.GL_R32F, width, height, depth, 0, red, GL.GL_FLOAT, data
    )
    GL.glTexParameteri(GL.GL_TEXTURE_3D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR)
    for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T, GL.GL_TEXTURE_WRAP_R):
        GL.glTexParameteri(GL.GL_TEXTURE_3D, axis, GL.GL_CLAMP_TO_EDGE)
    GL.glActiveTexture(GL.GL_TEXTURE0)


def set_filters(shrunk: int, enlarged: int) -> None:
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, shrunk)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAG_FILTER, enlarged)


def set_edges(edges: tuple[Edge, Edge]) -> None:
    for axis, edge in zip((GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T), edges, strict=True):
        GL.glTexParameteri(GL.GL_TEXTURE_2D, axis, _WRAPS[edge])


def _texels(texture: Texture, solid: bool, largest: int) -> Array:
    """Colours times opacity, bottom row first, and at most `largest` a side."""
    pixels = texture.pixels | np.array([0, 0, 0, 255], np.uint8) if solid else texture.pixels
    image = Image.fromarray(pixels).convert("RGBa")
    width, height = min(image.width, largest), min(image.height, largest)
    if (width, height) != image.size:
        warn(
            f"a texture of {image.width}x{image.height} is drawn at {width}x{height}: "
            f"this OpenGL driver allows {largest} pixels a side"
        )
        image = image.resize((width, height), Image.Resampling.BOX)
    return np.asarray(image)[::-1]
