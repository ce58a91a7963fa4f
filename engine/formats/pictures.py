"""Writers of pictures, which are (height, width, 3) uint8 sRGB arrays with the top row first.

A fourth channel, if there is one, is straight alpha.
"""

import io
import os
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

from engine.errors import EngineError, warn
from engine.formats.output import whole_file
from engine.motion.arrays import Array, positive

# A GIF counts each delay in hundredths of a second, in 16 bits.
_TICKS_PER_SECOND = 100
_LONGEST_DELAY = 0xFFFF
_CLEAR_ENTRY = 255
_KEEP, _ERASE = 1, 2


def checked_frames(
    path: str | os.PathLike[str], pictures: Iterable[Array], longest_side: int
) -> Iterator[Array]:
    """The pictures of an animation, of which there must be some, all of one size."""
    shape = None
    for index, picture in enumerate(pictures):
        shape = shape or picture.shape
        if picture.shape != shape:
            raise EngineError(
                f"cannot write {path}: frame {index} has shape {picture.shape}, not {shape}"
            )
        if max(shape[:2]) > longest_side:
            raise EngineError(f"cannot write {path}: it holds at most {longest_side} pixels a side")
        yield picture
    if shape is None:
        raise EngineError(f"cannot write {path}: there are no frames")


def frame_delay(index: int, period: float) -> int:
    """In whole ticks. Rounding the times and not the delays keeps the error from adding up."""
    return int((index + 1) * period + 0.5) - int(index * period + 0.5)


def png_of(picture: Array) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "PNG")
    return buffer.getvalue()


def write_png(path: str | os.PathLike[str], picture: Array) -> None:
    with whole_file(path) as file:
        file.write(png_of(picture))


def write_gif(path: str | os.PathLike[str], pictures: Iterable[Array], fps: float) -> None:
    """Write a looping GIF with one frame per picture, each within 5 ms of its time.

    Frames are written as they come: Pillow's `save` would hold them all and merge equal ones.
    """
    delay = _TICKS_PER_SECOND / positive(fps, "the frame rate")
    if not 1 <= delay <= _LONGEST_DELAY:
        raise EngineError(f"a GIF holds from 0.002 to 100 frames a second, not {fps:g}")
    if delay < 2:
        warn(f"browsers slow down a GIF of {fps:g} frames a second; 50 is the most they keep to")
    with whole_file(path) as file:
        previous = None
        for index, picture in enumerate(checked_frames(path, pictures, 0xFFFF)):
            duration = 10 * frame_delay(index, delay)
            options = {"duration": duration, "disposal": _KEEP, "include_color_table": True}
            changed = (0, 0, picture.shape[1], picture.shape[0])
            if picture.shape[2] == 4:
                indexed = _with_clear_entry(picture)
                options |= {"disposal": _ERASE, "transparency": _CLEAR_ENTRY}
            else:
                indexed = _with_palette(picture, 256)
                shown = indexed.convert("RGB")
                if previous is not None:
                    changed = ImageChops.difference(shown, previous).getbbox() or (0, 0, 1, 1)
                previous = shown
            if index == 0:
                file.writelines(GifImagePlugin.getheader(indexed.copy(), info={"loop": 0})[0])
            file.writelines(GifImagePlugin.getdata(indexed.crop(changed), changed[:2], **options))
        file.write(b";")


def _with_clear_entry(picture: Array) -> Image.Image:
    """A GIF's pixel is either clear or solid."""
    solid = picture[..., 3] >= 128
    entries, palette = np.full(solid.shape, _CLEAR_ENTRY, np.uint8), b""
    if solid.any():
        colors = _with_palette(picture[solid][np.newaxis, :, :3], _CLEAR_ENTRY)
        entries[solid], palette = np.asarray(colors)[0], bytes(colors.getpalette() or ())
    indexed = Image.fromarray(entries)
    indexed.putpalette(palette.ljust(3 * 256, b"\0"))
    return indexed


def _with_palette(picture: Array, colors: int) -> Image.Image:
    image = Image.fromarray(picture)
    # The better method keeps smooth shading smooth, but slows with every distinct colour.
    few_colors = image.getcolors(20_000) is not None
    method = Image.Quantize.MAXCOVERAGE if few_colors else Image.Quantize.FASTOCTREE
    indexed = image.quantize(colors, method)
    # Each entry becomes the mean of its pixels, or flat areas would flicker between frames.
    entries = np.asarray(indexed, np.intp).ravel()
    sums = [np.bincount(entries, channel) for channel in picture.reshape(-1, 3).T]
    means = np.transpose(sums / np.maximum(np.bincount(entries), 1))
    indexed.putpalette(means.round().astype(np.uint8).tobytes())
    return indexed
