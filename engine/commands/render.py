"""Draw a picture, a contact sheet or a video, into a file or an array."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from engine.commands.batch_items import is_many, is_template, is_up_to_date
from engine.commands.source import Source, SourceLike, checked_options, output_path
from engine.commands.times import Times
from engine.errors import EngineError
from engine.formats.messages import option, report
from engine.formats.options import FilePath
from engine.limits import limited
from engine.motion.arrays import Array, flag
from engine.parallel.workers import SERIAL, Workers, checked_parallelism
from engine.sources import noting_sources

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from engine.commands.render_job import RenderJob


def render(
    source: SourceLike | Iterable[SourceLike],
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
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
    skip_existing: bool = False,
    **options: Any,
) -> Any:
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

    `jobs` local processes, the Dask cluster at `scheduler`, or any `executor` can share the frames.
    A list, a folder or a pattern, with a path such as "out/{name}.mp4", is a batch: its files are
    shared instead, and the result is a list with each one's `source`, `output` and `error`.
    `skip_existing` leaves alone the outputs, or the numbered frames, that are there already.
    """
    from engine.commands.batch import Batch
    from engine.commands.render_job import RenderJob
    from engine.commands.staging import checked_staging

    parallelism = checked_parallelism(jobs, scheduler, executor)
    output = None if path is None else output_path(path)
    skip_existing = flag(skip_existing, option("skip_existing"))
    with limited(checked_options(options, render).limits):
        job = RenderJob(
            output,
            Times(at, fps, start, end),
            checked_staging(floor, follow, ghosts, reference_height),
            size=size,
            frames=frames,
            camera=camera,
            transparent=transparent,
            motion_blur=motion_blur,
            sheet=sheet,
            skip_existing=skip_existing,
        )
    if not (is_many(source) or is_template(path)):
        if skip_existing and output is not None and is_up_to_date(output, [source]):
            report(f"{output} is there already")
            return None
        with parallelism.workers() as workers:
            return _render_one(job, workers, source, output, **options)
    if output is None:
        raise EngineError("a batch needs a path to write to, such as 'out/{name}.mp4'")
    batch = Batch(render, source, output, options, skip_existing)
    if len(batch.items) > 1 and not job.is_numbered:
        each = partial(_render_one, job.writing_to(None), None)
        return list(batch.outcomes(each, parallelism, read_first=True))
    # It is the frames that are spread, so that no worker holds a whole folder of them.
    with parallelism.workers() as workers:
        return list(batch.outcomes(partial(_render_one, job, workers), SERIAL))


def _render_one(
    job: "RenderJob", workers: Workers | None, source: Any, path: Path | None, /, **options: Any
) -> Array | None:
    job = job.writing_to(path, source)
    with noting_sources():
        if workers is not None:
            from engine.commands.parallel_film import render_on

            return render_on(workers, job, source, options, render)
        with (
            Source(source, options, render, playing=True) as checked,
            checked.opened(overridden=True) as scene,
            job.target() as target,
        ):
            return job.run(scene, target, ticking=checked.given is None)
