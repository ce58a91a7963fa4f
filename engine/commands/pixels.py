"""The array that `render` gives."""

import ctypes
import os
import sys
from collections.abc import Iterable
from typing import Any, SupportsIndex

import numpy as np

from engine.display import html_of
from engine.errors import EngineError
from engine.motion.arrays import Array


class Pixels(np.ndarray[Any, np.dtype[np.uint8]]):
    """An ndarray of RGBA pictures, which differs from a plain one only in showing in a notebook.

    A slice that is still pictures shows too. Any other, and any result of arithmetic, is plain.
    """

    fps: float

    def __array_finalize__(self, parent: object) -> None:
        self.fps = getattr(parent, "fps", 30.0)

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return np.asarray(item) if isinstance(item, Pixels) and not _are_pictures(item) else item

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        # A pickle should open without the engine.
        return np.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def _repr_html_(self) -> str | None:
        return html_of(self) if _are_pictures(self) else None


def gather_pixels(pictures: Iterable[Array], count: int | None, fps: float) -> Array:
    """(count, height, width, 4) from RGB or RGBA pictures; with no count, the only picture."""
    for number, picture in enumerate(pictures):
        if number == 0:
            stack = _opaque_stack(count or 1, *picture.shape[:2])
        stack[number, ..., : picture.shape[2]] = picture
    pixels = (stack[0] if count is None else stack).view(Pixels)
    pixels.fps = fps
    return pixels


def _are_pictures(array: Array) -> bool:
    return (
        array.ndim in (3, 4) and array.shape[-1] == 4 and array.dtype == np.uint8 and array.size > 0
    )


def _opaque_stack(count: int, height: int, width: int) -> Array:
    needed = count * height * width * 4
    too_large = EngineError(
        f"{count:,} frames of {width}x{height} need {needed / 2**30:.3g} GiB, which is too much "
        "memory; give a path to write them to, or choose fewer with `at`, `end` or `frames`"
    )
    # A system grants more than it has, and then swaps or ends the process when that is used.
    if needed > _physical_memory() / 2:
        raise too_large
    try:
        return np.full((count, height, width, 4), 255, np.uint8)
    except MemoryError:
        raise too_large from None


def _physical_memory() -> int:
    if sys.platform == "win32":
        # MEMORYSTATUSEX: eight words, of which the first holds its size and the second the total.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
