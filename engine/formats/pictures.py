"""Writers of pictures, which are (height, width, 3) uint8 sRGB arrays with the top row first."""

import os
from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image, ImageChops

from engine.errors import EngineError, warn
from engine.formats.output import whole_file
from engine.motion.arrays import Array, positive

# A GIF counts each delay in hundredths of a second, in 16 bits.
_TICKS_PER_SECOND = 100
_LONGEST_DELAY = 0xFFFF


def write_png(path: str | os.PathLike[str], picture: Array) -> None:
    with whole_file(path) as file:
        Image.fromarray(picture).save(file, "PNG")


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
        for index, picture in enumerate(pictures):
            indexed = _with_palette(picture)
            shown = indexed.convert("RGB")
            if previous is None:
                file.writelines(GifImagePlugin.getheader(indexed.copy(), info={"loop": 0})[0])
                changed = (0, 0, *shown.size)
            else:
                changed = ImageChops.difference(shown, previous).getbbox() or (0, 0, 1, 1)
            # Rounding the times and not the delays keeps the error from adding up.
            ticks = int((index + 1) * delay + 0.5) - int(index * delay + 0.5)
            options = {"duration": 10 * ticks, "disposal": 1, "include_color_table": True}
            file.writelines(GifImagePlugin.getdata(indexed.crop(changed), changed[:2], **options))
            previous = shown
        if previous is None:
            raise EngineError(f"cannot write {path}: there are no frames")
        file.write(b";")


def _with_palette(picture: Array) -> Image.Image:
    image = Image.fromarray(picture)
    # The better method keeps smooth shading smooth, but slows with every distinct colour.
    few_colors = image.getcolors(20_000) is not None
    method = Image.Quantize.MAXCOVERAGE if few_colors else Image.Quantize.FASTOCTREE
    indexed = image.quantize(256, method)
    # Each entry becomes the mean of its pixels, or flat areas would flicker between frames.
    entries = np.asarray(indexed, np.intp).ravel()
    sums = [np.bincount(entries, channel) for channel in picture.reshape(-1, 3).T]
    means = np.transpose(sums / np.maximum(np.bincount(entries), 1))
    indexed.putpalette(means.round().astype(np.uint8).tobytes())
    return indexed
