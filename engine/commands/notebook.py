"""Scenes and rendered frames as videos, and curves and splines as plots, for Jupyter."""

import base64
import html
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from engine.commands.pixels import Pixels
from engine.commands.plot import plot
from engine.commands.render import render
from engine.errors import EngineError
from engine.formats.pictures import write_gif, write_png
from engine.formats.plots import png_of
from engine.formats.video import write_mp4, write_webm
from engine.scene import Scene

_SCENE_FPS = 25
# A notebook holds its pictures, so a longer scene is shown at a lower frame rate.
_MOST_FRAMES = 250
_FASTEST_GIF = 50
_PLOT_WIDTH = 640


def notebook_html(thing: Any) -> str:
    """A video or an image, or the reason why there can be none here."""
    try:
        if isinstance(thing, Pixels):
            return _pictures_html(thing, "rendered picture")
        if isinstance(thing, Scene):
            fps = min(_SCENE_FPS, (_MOST_FRAMES - 1) / (thing.duration or 1))
            return _pictures_html(render(thing, fps=fps), thing.caption or "scene")
        return _element("image/png", png_of(plot(thing)), _PLOT_WIDTH, repr(thing))
    except EngineError as error:
        return f"<pre>{html.escape(f'This {type(thing).__name__} cannot be shown: {error}')}</pre>"


def _pictures_html(pixels: Any, label: str) -> str:
    height, width = pixels.shape[-3:-1]
    frames, fps = np.asarray(pixels).reshape(-1, height, width, 4), pixels.fps
    opaque = frames[..., 3].min() == 255
    frames = frames[..., :3] if opaque else frames
    if len(frames) == 1:
        return _element("image/png", _written(write_png, frames[0]), width, label)
    # MP4 plays in more browsers, but holds neither alpha nor an odd side.
    mp4 = opaque and not (width % 2 or height % 2)
    try:
        video = _written(write_mp4 if mp4 else write_webm, frames, fps)
    except EngineError:
        step = math.ceil(fps / _FASTEST_GIF)
        return _element("image/gif", _written(write_gif, frames[::step], fps / step), width, label)
    return _element("video/mp4" if mp4 else "video/webm", video, width, label)


def _written(write: Callable[..., None], *arguments: object) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pictures")
        write(file, *arguments)
        return file.read_bytes()


def _element(media_type: str, data: bytes, width: int, label: str) -> str:
    source = f'src="data:{media_type};base64,{base64.b64encode(data).decode()}"'
    style, label = f'style="max-width: min(100%, {width}px)"', html.escape(label)
    if media_type.startswith("image/"):
        return f'<img {source} alt="{label}" {style}>'
    return (
        f'<video {source} title="{label}" {style} controls loop autoplay muted playsinline></video>'
    )
