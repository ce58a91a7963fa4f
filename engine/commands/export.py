"""Write motion as glTF or as a pose log."""

from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from engine.animation.asset import Clip
from engine.commands.source import Source, SourceLike, output_path
from engine.commands.times import Times
from engine.components.instance import ClipPlayer, Instance
from engine.errors import EngineError, unknown
from engine.formats.messages import option
from engine.formats.options import CLEANING_OPTIONS, FilePath, Options
from engine.motion.arrays import positive, within
from engine.view import view_of

TOLERANCE = 0.001


def export(
    source: SourceLike,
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
    **options: Any,
) -> None:
    """Write glTF (.glb, .gltf) or a pose log (.csv, .tsv, .txt, .tum). A Scene is left as it was.

    In glTF a scene becomes one animation, and an asset or data file keeps its clips unless `clip`
    picks one. Motion that glTF cannot hold exactly stays within `tolerance`, a distance in the
    world. A pose log holds the world pose of `entity`, `at` given times or from `start` at `fps`.

    `duration` is how many seconds to write, which `end` can say instead. It never changes the pace:
    the `duration` of `load`, which stretches a clip, is `clip_duration` here. The other `options`
    are those of `load`.
    """
    from engine.formats.gltf.writing import SUFFIXES
    from engine.formats.poses.writing import SEPARATORS

    file = output_path(path)
    suffix = file.suffix.lower()
    if suffix in SUFFIXES:
        _refuse({"at": at, "fps": fps, "start": start, "entity": entity}, "a pose log")
    elif suffix in SEPARATORS:
        _refuse({"tolerance": None if tolerance == TOLERANCE else tolerance}, "glTF")
    else:
        raise unknown("kind of output", suffix, [*SUFFIXES, *SEPARATORS])
    times = Times(at, fps, start, end)
    if duration is not None:
        if end is not None or at is not None:
            raise EngineError(
                "`duration` says how much to write, so it cannot go with `end` or `at`"
            )
        times.end = (times.start or 0) + within(duration, 0, 1e9, "the duration to export")

    with Source(source, options, export) as checked:
        if clip_duration is not None:
            checked.refuse_to_edit("clip_duration", "give load a `duration`")
            stretch = positive(clip_duration, "the duration of the clip")
            checked.options = checked.options._replace(duration=stretch)
        if suffix in SUFFIXES:
            _write_gltf(checked, file, tolerance, times.end, one_clip="clip" in options)
        else:
            from engine.commands.pose_log import write_pose_log

            write_pose_log(checked, file, times, entity)


def _refuse(keywords: dict[str, object], output: str) -> None:
    for name, value in keywords.items():
        if value is not None:
            raise EngineError(f"{option(name)} applies only when writing {output}")


def _write_gltf(
    source: Source, path: Path, tolerance: float, duration: float | None, one_clip: bool
) -> None:
    from engine.formats.gltf.writing import export_clips

    with source.opened() as scene:
        root, clips = None, []
        # With these options, what would play is more than the file's own clips.
        if source.is_data and not source.options.given(("with_", "ride", "wrap")):
            view = view_of(scene)
            view.evaluate()
            record = next(each for each in view.records.values() if Instance in each.parts)
            root, clips = record.entity, _clips(record.parts, source.options, one_clip)
        export_clips(scene, root, clips, path, tolerance, duration)


def _clips(root: dict[type, Any], options: Options, one_clip: bool) -> list[Clip]:
    """The clip that was asked for or else all, each cleaned as opening cleaned the first."""
    if one_clip:
        return [root[ClipPlayer].clip] if ClipPlayer in root else []
    asset = root[Instance].asset
    if options.given(CLEANING_OPTIONS) and len(asset.clips) > 1:
        from engine.formats.cleaning import cleaned_asset

        asset = cleaned_asset(asset, range(1, len(asset.clips)), options)
    return list(asset.clips)
