"""Draw a picture, a contact sheet or a video, into a file or an array."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from engine.commands.source import Source, SourceLike, output_path
from engine.commands.times import Times
from engine.formats.options import FilePath
from engine.motion.arrays import Array
from engine.sources import noting_sources


def render(
    source: SourceLike,
    path: FilePath | None = None,
    *,
    at: ArrayLike | None = None,
    size: Sequence[int] | None = None,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    frames: range | Sequence[int | None] | None = None,
    camera: str | int | None = None,
    transparent: bool = False,
    motion_blur: int = 1,
    sheet: Sequence[int] | None = None,
    floor: bool | None = None,
    follow: bool | str | int | None = None,
    ghosts: int = 0,
    reference_height: float | None = None,
    **options: Any,
) -> Array | None:
    """Write a .png, numbered PNGs, .gif, .webp, .mp4 or .webm; or with no path, give the pixels.

    Pixels are uint8 sRGB with straight alpha: (height, width, 4) if `at` is one number or there
    is a `sheet`, and otherwise (frames, height, width, 4). A notebook shows them.

    `size` is (width, height), `sheet` is (columns, rows), and `frames` is a range or (first, stop).
    `camera` is a name, or a number that counts the cameras from 0. `options` are those of `load`.

    `floor` and `follow` turn on or off the floor and the following camera that a capture gets, and
    `follow` may be an entity or its name. `ghosts` adds so many earlier poses. With
    `reference_height`, sizes in pixels are for a picture that high, and scale with `size`.

    A path or an Asset is played, so its handlers and processors run. A Scene is only evaluated at
    each time, and is left as it was. `press="w@0.5:2"` holds a key from 0.5 s to 2 s.
    """
    from engine.commands.render_job import RenderJob
    from engine.commands.staging import checked_staging

    with noting_sources(), Source(source, options, render, playing=True) as checked:
        job = RenderJob(
            None if path is None else output_path(path),
            Times(at, fps, start, end),
            checked_staging(floor, follow, ghosts, reference_height),
            size=size,
            frames=frames,
            camera=camera,
            transparent=transparent,
            motion_blur=motion_blur,
            sheet=sheet,
        )
        with checked.opened(overridden=True) as scene, job.target() as target:
            return job.run(scene, target, ticking=checked.given is None)
