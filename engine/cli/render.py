"""Draw a picture (.png) or an animation (.gif), with no display needed."""

import argparse
import re
import sys
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from engine.cli.opening import add_file_arguments, open_scene
from engine.cli.times import add_time_arguments, frame_times
from engine.errors import EngineError, unknown, warn
from engine.graphics.offscreen import Offscreen
from engine.motion.arrays import Array, finite
from engine.scene import Scene
from engine.systems.rendering import drawing

PICTURE_SIZE = (1280, 720)
GIF_SIZE = (640, 360)
GIF_FPS = 25.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="OUT", help="a .png or .gif file"
    )
    add_time_arguments(parser)
    parser.add_argument(
        "--size", metavar="WxH", help="in pixels (default: 1280x720, or 640x360 for a GIF)"
    )


def run(arguments: argparse.Namespace) -> int:
    suffix = arguments.output.suffix.lower()
    if suffix not in _WRITERS:
        raise unknown(f"ending of {arguments.output}:", suffix, _WRITERS)
    write, default_size = _WRITERS[suffix]
    size = parse_size(arguments.size, default_size)
    with closing(open_scene(arguments)) as scene, Offscreen(*size) as target:
        write(scene, target, arguments.output, arguments)
    return 0


def parse_size(text: str | None, default: tuple[int, int]) -> tuple[int, int]:
    """The width and height that --size gives."""
    if text is None:
        return default
    match = re.fullmatch(r"0*([1-9]\d{0,8})[xX]0*([1-9]\d{0,8})", text.strip())
    if match is None:
        raise EngineError(f"--size must be a width and a height such as 1280x720, not {text!r}")
    return int(match[1]), int(match[2])


def render_gif(scene: Scene, target: Offscreen, path: Path, arguments: argparse.Namespace) -> None:
    """Write the frames that the time arguments ask for."""
    from engine.formats.pictures import write_gif

    times = frame_times(scene, arguments, GIF_FPS).tolist()
    fps = GIF_FPS if arguments.fps is None else arguments.fps
    with closing(_pictures(scene, target, times)) as pictures:
        write_gif(path, pictures, fps)


def _render_png(scene: Scene, target: Offscreen, path: Path, arguments: argparse.Namespace) -> None:
    from engine.formats.pictures import write_png

    if arguments.at is None:
        times = [finite(arguments.start or 0, "--start")]
        if arguments.fps is not None or arguments.end is not None:
            warn(f"{path} is one picture, so --fps and --end do not apply; a .gif is an animation")
    else:
        times = frame_times(scene, arguments, GIF_FPS).tolist()
    if len(times) != 1:
        raise EngineError(f"{path} is one picture, but --at gives {len(times)} times")
    (picture,) = _pictures(scene, target, times)
    write_png(path, picture)


def _pictures(scene: Scene, target: Offscreen, times: list[float]) -> Generator[Array, None, None]:
    """Ticks from each time to the next, so that the scene's own processors and handlers run."""
    counting = len(times) > 1 and sys.stderr.isatty()
    with drawing(scene._storage, target):
        for index, time in enumerate(times):
            if index == 0 or time < times[index - 1]:
                scene.seek(time)
            scene.tick(max(time - scene.time, 0))
            yield target.pixels()
            if counting:
                ending = "\n" if index + 1 == len(times) else "\r"
                print(f"frame {index + 1} of {len(times)}", end=ending, file=sys.stderr)


_WRITERS = {".png": (_render_png, PICTURE_SIZE), ".gif": (render_gif, GIF_SIZE)}
