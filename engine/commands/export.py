"""Write motion as glTF, BVH, NPZ or a pose log."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from numpy.typing import ArrayLike

from engine.animation.asset import Asset
from engine.animation.clip import Clip, all_channels
from engine.commands.batch_items import inputs_of, is_many, is_template, is_up_to_date
from engine.commands.source import Source, SourceLike, output_path
from engine.commands.times import Times
from engine.components.base import one_of
from engine.errors import EngineError, unknown, warn
from engine.formats.messages import option, report
from engine.formats.options import EDITING_OPTIONS, FilePath, Options
from engine.formats.placing import place_asset
from engine.formats.up_axis import as_recorded
from engine.motion.arrays import flag, positive, within
from engine.parallel.workers import checked_parallelism
from engine.scene import Scene
from engine.sources import forget_source, noting_sources

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from engine.commands.batch import Outcome

TOLERANCE = 0.001
STAMPS = ("keep", "zero")
_CHANGES = (*EDITING_OPTIONS, "up", "scene")
_CLIP_SUFFIXES = (".bvh", ".npz")
_AS_A_BATCH = "for an output from each source, put {name} in the path"


def export(
    source: SourceLike | Iterable[SourceLike],
    path: FilePath,
    *,
    tolerance: float = TOLERANCE,
    duration: float | None = None,
    at: ArrayLike | None = None,
    fps: float | None = None,
    start: float | None = None,
    end: float | None = None,
    entity: str | int | None = None,
    clip_duration: float | None = None,
    stamps: str | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    executor: "Executor | None" = None,
    skip_existing: bool = False,
    **options: Any,
) -> "list[Outcome] | None":
    """Write glTF (.glb, .gltf), .bvh, .npz or a pose log (.csv, .tsv, .txt, .tum).

    In glTF a scene becomes one animation, and an asset or data file keeps its clips unless `clip`
    picks one. Motion that glTF cannot hold exactly stays within `tolerance`, a distance in the
    world. A pose log holds the world pose of `entity`, `at` given times or from `start` at `fps`.
    `stamps` is "keep" for a log's own stamps, as in TUM by default, or "zero" to count from 0.
    BVH and NPZ hold one clip, at its own rate or `fps`. A list of sources is merged `onto` one
    character. A Scene is left as it was. If `path` is one of the files that are read, and would
    lose something, it is first kept under another name.

    `duration` is how many seconds to write, which `end` can say instead. It never changes the pace:
    the `duration` of `load`, which stretches a clip, is `clip_duration` here. The other `options`
    are those of `load`.

    A list, a folder or a pattern, with a path such as "out/{name}.glb", is a batch. It gives a list
    with each input's `source`, `output` and `error`. `jobs` local processes, the Dask cluster at
    `scheduler`, or any `executor` can share it, and `skip_existing` leaves out what is done.
    """
    file, times = output_path(path), Times(at, fps, start, end)
    job = _ExportJob(tolerance, times, entity, clip_duration, stamps)
    if not is_template(file.suffix):
        job.check(file.suffix.lower())
    if duration is not None:
        if end is not None or at is not None:
            raise EngineError(
                "`duration` says how much to write, so it cannot go with `end` or `at`"
            )
        times.end = (times.start or 0) + within(duration, 0, 1e9, "the duration to export")
    parallelism = checked_parallelism(jobs, scheduler, executor)
    skip_existing = flag(skip_existing, option("skip_existing"))

    if is_template(file):
        from engine.commands.batch import Batch

        batch = Batch(export, source, file, options, skip_existing)
        return list(batch.outcomes(job.write, parallelism))
    sources = list(_listed(source, file)) if is_many(source) else None
    if skip_existing and is_up_to_date(file, sources or [source]):
        report(f"{file} is there already")
    elif sources is None:
        job.write(source, file, **options)
    else:
        job.merge(sources, file, options)
    return None


class _ExportJob(NamedTuple):
    """The keywords of `export` that say how to write."""

    tolerance: float
    times: Times
    entity: str | int | None
    clip_duration: float | None
    stamps: str | None

    def check(self, suffix: str) -> None:
        """Refuse the keywords that this kind of output has no use for."""
        from engine.formats.gltf.writing import SUFFIXES
        from engine.formats.poses.writing import SEPARATORS

        times = self.times
        if suffix in SUFFIXES:
            _refuse({"at": times.at}, "a pose log")
            others = {"fps": times.fps, "start": times.start, "entity": self.entity}
            _refuse(others, "a pose log, BVH or NPZ")
        elif suffix in (*SEPARATORS, *_CLIP_SUFFIXES):
            _refuse({"tolerance": None if self.tolerance == TOLERANCE else self.tolerance}, "glTF")
            _refuse({"at": times.at if suffix in _CLIP_SUFFIXES else None}, "a pose log")
        else:
            raise unknown("kind of output", suffix, [*SUFFIXES, *_CLIP_SUFFIXES, *SEPARATORS])
        if self.stamps is not None:
            _refuse({"stamps": None if suffix in SEPARATORS else self.stamps}, "a pose log")
            one_of(*STAMPS)(self.stamps, f"choice for {option('stamps')}:")

    def write(self, source: Any, file: Path, /, **options: Any) -> None:
        from engine.animation.losses import beyond_joints
        from engine.formats.gltf.writing import SUFFIXES

        suffix, times, one_clip = file.suffix.lower(), self.times, "clip" in options
        self.check(suffix)
        if isinstance(source, Clip) and (lost := beyond_joints(source, with_morphs=False)):
            warn(f"{file}: without its asset, a clip has no place for {', '.join(lost)}")
        with noting_sources(), _source(source, options, self.clip_duration) as checked:
            if suffix in SUFFIXES:
                _write_gltf(checked, file, self.tolerance, times.end, one_clip)
            elif suffix in _CLIP_SUFFIXES:
                from engine.commands.recording import clip_to_write
                from engine.formats.bvh_writing import write_bvh
                from engine.formats.npz import write_npz

                write = write_bvh if suffix == ".bvh" else write_npz
                write(clip_to_write(checked, times, self.entity, one_clip), file, times.fps)
            else:
                from engine.commands.pose_log import write_pose_log

                write_pose_log(checked, file, times, self.entity, self.stamps)

    def merge(self, sources: list[SourceLike], file: Path, options: dict[str, Any]) -> None:
        from engine.formats.gltf.writing import SUFFIXES

        if not sources:
            raise EngineError("the list of sources is empty")
        if (suffix := file.suffix.lower()) not in SUFFIXES:
            raise EngineError(
                f"several sources can be written only as glTF, and not as {suffix}; {_AS_A_BATCH}"
            )
        with noting_sources():
            character = _merged(sources, options, self.clip_duration)
            self._replace(clip_duration=None).write(character, file)


def _refuse(keywords: Mapping[str, object], output: str) -> None:
    for name, value in keywords.items():
        if value is not None:
            raise EngineError(f"{option(name)} applies only when writing {output}")


def _merged(sources: list[SourceLike], options: dict[str, Any], stretch: float | None) -> Asset:
    """The character of `onto`, with the clips of all these sources added."""
    if options.get("onto") is None:
        raise EngineError(
            f"several sources need {option('onto')}, the character to put them on; {_AS_A_BATCH}"
        )
    character: Asset = options["onto"]
    for each in sources:
        with _source(each, {**options, "onto": character}, stretch) as source:
            if not source.is_only_clips:
                raise EngineError(f"{source.name} is more than clips, so it cannot be merged")
            character, _ = source.asset(every_clip="clip" not in options)
    return character


def _listed(sources: Any, output: Path) -> Iterator[SourceLike]:
    """A folder or a pattern stands for its files, except for what an earlier run wrote there."""
    for given in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if not is_many(given):
            yield given
            continue
        for item in inputs_of(given):
            if item.error is not None:
                raise EngineError(f"{item.name}: {item.error}")
            if os.path.abspath(item.name) != os.path.abspath(output):
                yield item.source


def _source(source: Any, options: dict[str, Any], stretch: float | None) -> Source:
    checked = Source(source, options, export)
    if stretch is not None:
        checked.refuse_to_edit("clip_duration", "give load a `duration`")
        duration = positive(stretch, "the duration of the clip")
        checked.options = checked.options._replace(duration=duration)
    return checked


def _carry_whole(model: Asset) -> None:
    """If all of its glTF file goes into the output, writing over that loses nothing."""
    curves = {frozenset(channel.curve for channel in all_channels(clip)) for clip in model.clips}
    if curves.issuperset(model.original.animations):
        forget_source(Path(model.original.path))


def _write_gltf(
    source: Source, path: Path, tolerance: float, duration: float | None, one_clip: bool
) -> None:
    from engine.formats.gltf.export.passthrough import write_passed_through
    from engine.formats.gltf.writing import export_clips

    tolerance = positive(tolerance, "the tolerance")
    if duration is not None:
        duration = within(duration, 0, 1e9, "the duration to export")
    if not source.is_only_clips:
        with source.opened() as scene:
            if source.is_data:
                report("this writes what would play, as one animation, and not the file's clips")
            return export_clips(scene, None, [], path, tolerance, duration)
    options = source.options
    asset, numbers = source.asset(every_clip=not one_clip)
    if options.onto is not None:
        for number in numbers:
            report(f"added {asset.clips[number].name!r} to {asset.name}")
        numbers = list(range(len(asset.clips)))
    if asset.original is not None:
        only_reduced = options.given(EDITING_OPTIONS) == ["reduce"]
        with warnings.catch_warnings(action="ignore"):
            whole = source.asset(not one_clip, edited=False)[0] if only_reduced else None
        is_whole = options.onto is not None or not (one_clip or options.given(_CHANGES))
        if is_whole and duration is None:
            _carry_whole(asset)
        return write_passed_through(asset, numbers, path, duration, whole)
    with contextlib.closing(Scene()) as scene:
        root = place_asset(scene, asset, None if options.clip is None else 0, Options({}))
        placed = as_recorded(asset)[0].clips
        clips = [placed[n] for n in numbers if all_channels(placed[n]) or placed[n].markers]
        export_clips(scene, root, clips, path, tolerance, duration)
