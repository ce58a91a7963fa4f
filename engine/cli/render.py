"""Draw a picture, a contact sheet or a video, with no display needed."""

import argparse
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import numpy as np

from engine.cli.filming import Shutter, film
from engine.cli.opening import add_file_arguments, open_scene
from engine.cli.times import add_time_arguments, frame_times, spread_times
from engine.components.camera import Camera
from engine.components.placement import Name
from engine.errors import EngineError, unknown, warn
from engine.formats.numbered import is_numbered, numbered_path, write_numbered
from engine.graphics.offscreen import Offscreen
from engine.limits import check_limit
from engine.motion.arrays import Array, finite, positive
from engine.scene import Scene

PICTURE_SIZE = (1280, 720)
GIF_SIZE = (640, 360)
GIF_FPS = 25.0
_CELL_SIZE = (320, 180)
_VIDEO_FPS = 30.0
_DEFAULTS = {
    ".png": (PICTURE_SIZE, _VIDEO_FPS),
    ".gif": (GIF_SIZE, GIF_FPS),
    ".webp": (GIF_SIZE, GIF_FPS),
    ".mp4": (PICTURE_SIZE, _VIDEO_FPS),
    ".webm": (PICTURE_SIZE, _VIDEO_FPS),
}
_LONGEST_SIDE = 16384
_MOST_SAMPLES = 1024
_OPEN_FRACTION = 0.5
"""How much of a frame's time the shutter is open for: a film camera's 180 degrees."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help=f"a file ending in {', '.join(_DEFAULTS)}, or numbered PNGs: frames/%%04d.png",
    )
    add_time_arguments(parser)
    add("--frames", metavar="A:B", help="only frames A to B-1 of the full render, counted from 0")
    add(
        "--size",
        metavar="WxH",
        help="in pixels (default: 1280x720; GIF and WebP 640x360; a sheet's cells 320x180)",
    )
    add("--camera", metavar="NAME", help="look through this camera; a number counts from 0")
    add("--transparent", action="store_true", help="leave out the background (not for MP4)")
    add("--motion-blur", type=int, default=1, metavar="N", help="average N instants in each frame")
    add("--sheet", metavar="COLSxROWS", help="a contact sheet with times, as one PNG")


def run(arguments: argparse.Namespace) -> int:
    path: Path = arguments.output
    if path.suffix.lower() not in _DEFAULTS:
        raise unknown(f"ending of {path}:", path.suffix.lower(), _DEFAULTS)
    size, fps = _DEFAULTS[path.suffix.lower()]
    size = parse_size(arguments.size, size if arguments.sheet is None else _CELL_SIZE)
    fps = positive(fps if arguments.fps is None else arguments.fps, "--fps")
    _check_output(arguments, size)
    grid = None if arguments.sheet is None else _grid(arguments, size)
    if not 1 <= arguments.motion_blur <= _MOST_SAMPLES:
        raise EngineError(
            f"--motion-blur is from 1 to {_MOST_SAMPLES}, not {arguments.motion_blur}"
        )
    shutter = Shutter(arguments.motion_blur, _OPEN_FRACTION / fps)

    with closing(open_scene(arguments)) as scene:
        if arguments.camera is not None:
            scene.camera = _camera_named(scene, arguments.camera)
        times = _times(scene, arguments, fps, grid)
        wanted = _frame_range(arguments.frames, len(times))
        if _is_one_png(path) and grid is None and len(wanted) != 1:
            source = "--at" if arguments.frames is None else "--frames"
            raise EngineError(
                f"{path} is one picture, but {source} gives {len(wanted)} times; "
                f"number the files, as in {path.stem}-%04d.png, or use --sheet"
            )
        with (
            Offscreen(*size, transparent=arguments.transparent) as target,
            closing(film(scene, target, times, wanted, shutter)) as pictures,
        ):
            if grid is not None:
                from engine.formats.sheets import contact_sheet

                _write(path, [contact_sheet(pictures, times.tolist(), grid[0])], fps)
            elif is_numbered(path):
                write_numbered(path, pictures, wanted.start)
                if (stale := numbered_path(path, len(times))).exists():
                    warn(f"{stale} is not from this render, which has {len(times)} frames")
            else:
                _write(path, pictures, fps)
    return 0


def parse_size(text: str | None, default: tuple[int, int]) -> tuple[int, int]:
    """The width and height that --size gives."""
    if text is None:
        return default
    size = _pair(text, "--size must be a width and a height such as 1280x720")
    _check_size(size, "a picture")
    return size


def render_gif(scene: Scene, target: Offscreen, path: Path, arguments: argparse.Namespace) -> None:
    """Write the frames that the time arguments ask for."""
    from engine.formats.pictures import write_gif

    times = frame_times(scene, arguments, GIF_FPS)
    with closing(film(scene, target, times, range(len(times)), Shutter())) as pictures:
        write_gif(path, pictures, GIF_FPS if arguments.fps is None else arguments.fps)


def _write(path: Path, pictures: Iterable[Array], fps: float) -> None:
    from engine.formats.pictures import write_gif, write_png
    from engine.formats.video import write_mp4, write_webm
    from engine.formats.webp import write_webp

    if _is_one_png(path):
        (picture,) = pictures
        write_png(path, picture)
    else:
        writers = {".gif": write_gif, ".webp": write_webp, ".mp4": write_mp4, ".webm": write_webm}
        writers[path.suffix.lower()](path, pictures, fps)


def _is_one_png(path: Path) -> bool:
    return path.suffix.lower() == ".png" and not is_numbered(path)


def _pair(text: str, rule: str) -> tuple[int, int]:
    match = re.fullmatch(r"0*([1-9]\d{0,8})[xX]0*([1-9]\d{0,8})", text.strip())
    if match is None:
        raise EngineError(f"{rule}, not {text!r}")
    return int(match[1]), int(match[2])


def _check_size(size: tuple[int, int], what: str) -> None:
    what = f"{what} of {size[0]}x{size[1]} is too large"
    if max(size) > _LONGEST_SIDE:
        raise EngineError(f"{what}: the most is {_LONGEST_SIDE} pixels a side")
    check_limit("output_pixels", size[0] * size[1], f"{what}: its number of pixels")


def _check_output(arguments: argparse.Namespace, size: tuple[int, int]) -> None:
    path = arguments.output
    if is_numbered(path) and path.suffix.lower() != ".png":
        raise EngineError(f"{path} has a place for a frame's number, so it must end in .png")
    if path.suffix.lower() == ".mp4":
        from engine.formats.video import check_mp4

        check_mp4(path, size, arguments.transparent)


def _grid(arguments: argparse.Namespace, cell: tuple[int, int]) -> tuple[int, int]:
    from engine.formats.sheets import sheet_size

    grid = _pair(arguments.sheet, "--sheet must be columns and rows such as 4x3")
    if not _is_one_png(arguments.output):
        raise EngineError(f"--sheet makes one .png, not {arguments.output}")
    if arguments.frames is not None:
        raise EngineError("--sheet takes its times from --start and --end or --at, not --frames")
    if arguments.at is not None and len(arguments.at) > grid[0] * grid[1]:
        raise EngineError(f"--sheet {arguments.sheet} has no room for {len(arguments.at)} times")
    _check_size(sheet_size(cell, *grid), "a sheet")
    return grid


def _times(
    scene: Scene, arguments: argparse.Namespace, fps: float, grid: tuple[int, int] | None
) -> Array:
    path = arguments.output
    if arguments.at is not None or arguments.frames is not None or not _is_one_png(path):
        return frame_times(scene, arguments, fps)
    if arguments.fps is not None and arguments.motion_blur == 1:
        warn(f"{path} is one picture, so --fps does not apply")
    if grid is not None:
        return spread_times(scene, arguments, grid[0] * grid[1])
    if arguments.end is not None:
        warn(f"{path} is one picture, so --end does not apply")
    return np.array([finite(arguments.start or 0, "--start")])


def _frame_range(text: str | None, count: int) -> range:
    if text is None:
        return range(count)
    match = re.fullmatch(r"(\d{0,18}):(\d{0,18})", text.strip())
    if match is None:
        raise EngineError(f"--frames must be a range such as 0:100, 100: or :50, not {text!r}")
    first, stop = int(match[1] or 0), int(match[2] or count)
    if first >= min(stop, count):
        raise EngineError(f"--frames {text} holds no frame; the full render is 0:{count}")
    if stop > count:
        warn(f"--frames {text} stops early, as the full render is 0:{count}")
    return range(first, min(stop, count))


def _camera_named(scene: Scene, text: str) -> int:
    scene._settle()
    registry = scene._registry
    cameras = sorted(registry.holders[Camera])
    labels = [registry.records[camera].parts.get(Name) for camera in cameras]
    names = [label.text if label else str(index) for index, label in enumerate(labels)]
    for choices in (names, [str(index) for index in range(len(cameras))]):
        if text in choices:
            return cameras[choices.index(text)]
    # A file may hang a camera below the node that bears the name.
    for holder in registry.named.get(text, ()):
        if below := set(registry.family(holder)).intersection(cameras):
            return min(below)
    raise unknown("camera", text, names)
