"""Play in a window, in real time; with no display, write a GIF instead."""

import argparse
import itertools
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

from engine.cli.opening import add_file_arguments, open_scene
from engine.cli.render import GIF_SIZE, PICTURE_SIZE, parse_size, render_gif
from engine.errors import EngineError
from engine.graphics.offscreen import Offscreen
from engine.scene import Scene
from engine.viewer.player import play
from engine.viewer.reloading import Reloader
from engine.viewer.session import Session
from engine.viewer.window import Window


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--size", metavar="WxH", help="of the window (default: 1280x720)")


def run(arguments: argparse.Namespace) -> int:
    size = parse_size(arguments.size, PICTURE_SIZE)
    name = Path(arguments.file).stem
    reloader = Reloader(partial(open_scene, arguments))
    try:
        try:
            window = Window(*size, title=name)
        except EngineError as error:
            gif_size = parse_size(arguments.size, GIF_SIZE)
            _play_into_gif(reloader.scene, name, gif_size, reason=str(error))
        else:
            with window:
                play(Session(reloader, arguments.file, partial(_open_other, arguments)), window)
    finally:
        reloader.scene.close()
    return 0


def _open_other(arguments: argparse.Namespace, file: str, clip: int | None) -> Scene:
    """The command's options belong to its own file, and not to one dropped on the window."""
    if file != arguments.file:
        parser = argparse.ArgumentParser()
        add_file_arguments(parser)
        arguments = parser.parse_args(["--", file])
    chosen = {} if clip is None else {"clip": str(clip)}
    return open_scene(argparse.Namespace(**vars(arguments) | chosen))


def _play_into_gif(scene: Scene, name: str, size: tuple[int, int], reason: str) -> None:
    with Offscreen(*size) as target:
        print(f"Rendering a GIF instead, as {reason}.", file=sys.stderr)
        path = _unused_path(name)
        render_gif(scene, target, path, argparse.Namespace(at=None, fps=None, start=None, end=None))
    print(f"Wrote {path}")


def _unused_path(name: str) -> Path:
    """Nobody asked for this file, so it must not take the place of one."""
    folder = Path.cwd() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp(prefix="keyframe-"))
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}.gif" for stem in names)
    return next(path for path in paths if not os.path.lexists(path))
