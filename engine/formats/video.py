"""MP4 (H.264) and WebM (VP9), through PyAV."""

import itertools
import os
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from engine.errors import EngineError
from engine.formats.output import whole_file
from engine.formats.pictures import checked_frames
from engine.motion.arrays import Array, positive

_LONGEST_SIDE = 16384
# Numbered as in ITU-T H.273: BT.709's matrix and primaries, sRGB's curve, and limited range.
_COLOR_TAGS = {"colorspace": 1, "color_primaries": 1, "color_trc": 13, "color_range": 1}


class _Encoding(NamedTuple):
    container: str
    container_options: dict[str, str]
    codec: str
    options: dict[str, str]


_MP4 = _Encoding("mp4", {"movflags": "+faststart"}, "libx264", {"crf": "17", "preset": "fast"})
_WEBM = _Encoding("webm", {}, "libvpx-vp9", {"crf": "20", "b": "0", "cpu-used": "5", "row-mt": "1"})


def write_mp4(path: str | os.PathLike[str], pictures: Iterable[Array], fps: float) -> None:
    """Write one frame per picture. The pictures must be opaque, with even sides."""
    _write(path, pictures, fps, _MP4)


def write_webm(path: str | os.PathLike[str], pictures: Iterable[Array], fps: float) -> None:
    """Write one frame per picture, with their alpha if they have it."""
    _write(path, pictures, fps, _WEBM)


def check_mp4(path: str | os.PathLike[str], size: tuple[int, int], transparent: bool) -> None:
    width, height = size
    if transparent:
        raise EngineError(f"{path} cannot be transparent; .webm, .webp, .png and .gif can")
    if width % 2 or height % 2:
        raise EngineError(
            f"{path} needs an even width and height, not {width}x{height}: "
            f"use {width + width % 2}x{height + height % 2}, or .webm, which takes any size"
        )


def _write(
    path: str | os.PathLike[str], pictures: Iterable[Array], fps: float, encoding: _Encoding
) -> None:
    try:
        import av
    except ImportError:
        raise EngineError(f'writing {path} needs PyAV: pip install ".[video]"') from None
    if encoding.codec not in av.codecs_available:
        raise EngineError(f"cannot write {path}: this build of PyAV has no {encoding.codec}")
    rate = _exact_rate(fps)
    with whole_file(path) as file:
        frames = checked_frames(path, pictures, _LONGEST_SIDE)
        first = next(frames)
        height, width, channels = first.shape
        if encoding is _MP4:
            check_mp4(path, (width, height), channels == 4)
        # By name, as FFmpeg reopens an MP4 to put its index first. The prefix rules out URLs.
        name, options = f"file:{file.name}", dict(encoding.container_options)
        try:
            with av.open(name, "w", encoding.container, container_options=options) as container:
                stream: Any = container.add_stream(encoding.codec, rate, dict(encoding.options))
                stream.width, stream.height = width, height
                stream.pix_fmt = "yuva420p" if channels == 4 else "yuv420p"
                for tag, value in _COLOR_TAGS.items():
                    setattr(stream.codec_context, tag, value)
                for index, picture in enumerate(itertools.chain([first], frames)):
                    frame = _video_frame(picture, stream.pix_fmt)
                    frame.pts, frame.time_base = index, 1 / rate
                    container.mux(stream.encode(frame))
                container.mux(stream.encode(None))
        except av.FFmpegError as error:
            raise EngineError(f"cannot write {path}: {error.strerror}") from error


def _exact_rate(fps: float) -> Fraction:
    """29.97 and its kin are short for television's rates, such as 30000/1001."""
    if not 0.001 <= positive(fps, "the frame rate") <= 1000:
        raise EngineError(f"a video holds from 0.001 to 1000 frames a second, not {fps:g}")
    television = Fraction(1000 * round(fps * 1.001), 1001)
    if abs(television - fps) < 2e-6 * fps and fps != round(fps):
        return television
    return Fraction(fps).limit_denominator(10_000)


def _video_frame(picture: Array, layout: str) -> Any:
    from av import VideoFrame

    if picture.shape[2] == 4:
        frame = VideoFrame.from_ndarray(_bled(picture), "rgba")
    else:
        frame = VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
    return frame.reformat(format=layout, dst_colorspace="ITU709")


def _bled(picture: Array) -> Array:
    """Spread colour into the clear pixels at an edge: neighbours share their hue in a video."""
    bled = picture.copy()
    pixels, known = bled.view(np.uint32)[..., 0], picture[..., 3] > 0
    onward, back = slice(1, None), slice(None, -1)
    for _ in range(3):
        for colors, filled in ((pixels, known), (pixels.T, known.T)):
            for to, source in ((onward, back), (back, onward)):
                np.copyto(colors[to], colors[source], where=filled[source] & ~filled[to])
                filled[to] |= filled[source]
    bled[..., 3] = picture[..., 3]
    return bled
