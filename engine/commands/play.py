"""Play in a window, in real time; with no display, write a GIF instead."""

import itertools
import os
import re
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.commands.source import Source, SourceLike
from engine.commands.times import Times
from engine.errors import EngineError
from engine.formats.loading import load
from engine.scene import Scene
from engine.stopping import interruptible

if TYPE_CHECKING:
    from engine.rendering.staging import Staging


def play(
    source: SourceLike,
    *,
    size: Sequence[int] | None = None,
    floor: bool | None = None,
    follow: bool | str | int | None = None,
    ghosts: int = 0,
    reference_height: float | None = None,
    **options: Any,
) -> Path | None:
    """Open the viewer, of `size` (width, height), and return when its window is closed.

    With no display it writes a GIF in the working folder instead, and returns its path.
    The other keywords are as for `render`. A Scene plays on from its present time, and stays open.
    """
    from engine.commands.render_job import PICTURE_SIZE, picture_size
    from engine.commands.staging import checked_staging
    from engine.viewer import player
    from engine.viewer.reloading import Reloader
    from engine.viewer.session import Session
    from engine.viewer.window import Window

    with Source(source, options, play, playing=True) as checked:
        width, height = picture_size(size, PICTURE_SIZE)
        staging = checked_staging(floor, follow, ghosts, reference_height)
        # To the viewer a Scene is a program, which chooses its own clips.
        file = checked.name if checked.given is None else f"{checked.name}.py"
        reloader = Reloader(checked.open)
        try:
            try:
                window = Window(width, height, title=Path(file).stem)
            except EngineError as error:
                return _write_gif(checked, reloader.scene, size, staging, reason=str(error))
            with window, interruptible():
                player.play(Session(reloader, file, partial(_open_other, checked), staging), window)
            return None
        finally:
            if checked.given is None:
                reloader.scene.close()


def _open_other(source: Source, file: str, clip: int | None) -> Scene:
    """The options belong to the source, and not to a file that is dropped on the window."""
    if source.given is not None:
        raise EngineError("a file cannot take the place of the Scene that was passed to play")
    if file != source.name:
        return load(file, clip=clip or 0)
    return source.open() if clip is None else source.open(clip=clip)


def _write_gif(
    source: Source, scene: Scene, size: Sequence[int] | None, staging: "Staging", reason: str
) -> Path:
    from engine.commands.render_job import RenderJob

    # These signs would be taken for the place of a frame's number.
    path = _unused_path(re.sub(r"%(?=\d*d)|##+", "_", Path(source.name).stem))
    job = RenderJob(path, Times(), staging, size=size)
    with job.target() as target:
        # Any caller is told, since none asked for a file.
        print(f"Rendering a GIF instead, as {reason}.", file=sys.stderr)
        job.run(scene, target, ticking=source.given is None)
    print(f"Wrote {path}")
    return path


def _unused_path(name: str) -> Path:
    """Nobody asked for this file, so it must not take the place of one."""
    import tempfile

    folder = Path.cwd() if os.access(".", os.W_OK) else Path(tempfile.mkdtemp(prefix="keyframe-"))
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    paths = (folder / f"{stem}.gif" for stem in names)
    return next(path for path in paths if not os.path.lexists(path))
