"""Animated WebP, written frame by frame.

Pillow's own writer holds every frame and merges equal ones. So it only compresses each picture
here, and the chunks around them follow the WebP container specification (RFC 9649).
"""

import io
import os
from collections.abc import Iterable

import numpy as np
from PIL import Image

from engine.errors import EngineError, warn
from engine.formats.output import whole_file
from engine.formats.pictures import checked_frames, frame_delay
from engine.motion.arrays import Array, positive

_LONGEST_SIDE = 16383
_LONGEST_DELAY = 0xFFFFFF
_MOST_BYTES = 2**32 - 2
_ANIMATED, _HAS_ALPHA = 0x02, 0x10
_NO_BLENDING = b"\x02"


def write_webp(path: str | os.PathLike[str], pictures: Iterable[Array], fps: float) -> None:
    """Write a lossless, looping WebP with one frame per picture."""
    delay = 1000 / positive(fps, "the frame rate")
    if not 1 <= delay <= _LONGEST_DELAY:
        raise EngineError(f"a WebP holds from 0.0001 to 1000 frames a second, not {fps:g}")
    if delay < 11:
        warn(f"browsers slow down a WebP of {fps:g} frames a second; 90 is the most they keep to")
    with whole_file(path) as file:
        if not file.seekable():
            raise EngineError(f"cannot write {path}: a WebP needs a file, not a pipe")
        previous, length = None, 0
        for index, picture in enumerate(checked_frames(path, pictures, _LONGEST_SIDE)):
            if previous is None:
                length += file.write(_header(picture))
            length += file.write(_frame(picture, previous, frame_delay(index, delay)))
            if length > _MOST_BYTES:
                raise EngineError(f"cannot write {path}: a WebP holds at most 4 GB")
            previous = picture.copy()
        file.seek(4)
        file.write((length - 8).to_bytes(4, "little"))


def _header(picture: Array) -> bytes:
    height, width, channels = picture.shape
    flags = _ANIMATED | (_HAS_ALPHA if channels == 4 else 0)
    canvas = _chunk(b"VP8X", flags.to_bytes(4, "little") + _triples(width - 1, height - 1))
    # Zeros stand for a clear background and endless looping.
    return b"RIFF\0\0\0\0WEBP" + canvas + _chunk(b"ANIM", bytes(6))


def _frame(picture: Array, previous: Array | None, milliseconds: int) -> bytes:
    """Only the rectangle that changed, which must begin on even pixels."""
    left = top = 0
    if previous is not None:
        changed = picture != previous
        rows = np.flatnonzero(changed.any(axis=(1, 2))).tolist() or [0]
        columns = np.flatnonzero(changed.any(axis=0).any(axis=1)).tolist() or [0]
        left, top = columns[0] // 2 * 2, rows[0] // 2 * 2
        picture = picture[top : rows[-1] + 1, left : columns[-1] + 1]
    height, width = picture.shape[:2]
    place = _triples(left // 2, top // 2, width - 1, height - 1, milliseconds)
    still = io.BytesIO()
    Image.fromarray(picture).save(still, "WEBP", lossless=True, quality=25, method=1)
    # With no metadata, a still is a 12-byte header and one chunk.
    return _chunk(b"ANMF", place + _NO_BLENDING + still.getvalue()[12:])


def _chunk(name: bytes, content: bytes) -> bytes:
    return name + len(content).to_bytes(4, "little") + content + bytes(len(content) % 2)


def _triples(*numbers: int) -> bytes:
    return b"".join(number.to_bytes(3, "little") for number in numbers)
