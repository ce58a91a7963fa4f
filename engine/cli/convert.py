"""Write FILE's motion in another format."""

import argparse
from pathlib import Path

import numpy as np

from engine.animation.asset import Clip
from engine.cli.opening import _cleans, add_file_arguments, open_scene
from engine.cli.times import add_time_arguments, frame_times
from engine.components.instance import ClipPlayer, Instance
from engine.components.placement import Name, Transform
from engine.errors import EngineError, unknown, warn
from engine.formats.gltf import writing as gltf
from engine.formats.loading import is_scene_file, locate
from engine.formats.poses import writing
from engine.formats.poses.drawing import FORMAT
from engine.formats.poses.poses import poses_at
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.progress import progress
from engine.scene import Scene
from engine.storage.records import Record

Bodies = list[tuple[Array, Array]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_time_arguments(parser)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT")
    parser.add_argument("--entity", metavar="NAME", help="whose poses to write as a log")
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="DISTANCE",
        help=f"how far baked motion in glTF may stray (default: {gltf.TOLERANCE:g})",
    )


def run(arguments: argparse.Namespace) -> int:
    suffix = arguments.output.suffix.lower()
    if suffix in gltf.SUFFIXES:
        _refuse(arguments, ("at", "fps", "start", "entity"), "a pose log")
        _write_gltf(open_scene(arguments), arguments)
    elif suffix in writing.SEPARATORS:
        _refuse(arguments, ("tolerance",), "glTF")
        _write_pose_log(open_scene(arguments), arguments)
    else:
        raise unknown("kind of output", suffix, [*gltf.SUFFIXES, *writing.SEPARATORS])
    return 0


def _refuse(arguments: argparse.Namespace, flags: tuple[str, ...], output: str) -> None:
    for flag in flags:
        if getattr(arguments, flag) is not None:
            raise EngineError(f"--{flag} applies only when writing {output}")


def _write_gltf(scene: Scene, arguments: argparse.Namespace) -> None:
    staged = arguments.setting or arguments.ride or arguments.wrap
    root, clips = None, []
    if not staged and not is_scene_file(locate(arguments.file)):
        record = next(each for each in scene._registry.records.values() if Instance in each.parts)
        root, clips = record.entity, _clips(record, arguments)
    tolerance = gltf.TOLERANCE if arguments.tolerance is None else arguments.tolerance
    gltf.export_clips(scene, root, clips, arguments.output, tolerance, arguments.end)


def _clips(root: Record, arguments: argparse.Namespace) -> list[Clip]:
    """The clip that was asked for or else all, each cleaned as opening cleaned the first."""
    asset = root.parts[Instance].asset
    if arguments.clip is not None:
        return [root.parts[ClipPlayer].clip]
    if _cleans(arguments):
        from engine.cli.cleaning import cleaned_asset

        for number in range(1, len(asset.clips)):
            asset = cleaned_asset(asset, number, arguments)
    return list(asset.clips)


def _write_pose_log(scene: Scene, arguments: argparse.Namespace) -> None:
    scene.seek(0)
    logs = [
        record
        for record in scene._registry.records.values()
        if Instance in record.parts and record.parts[Instance].asset.format == FORMAT
    ]
    if logs and arguments.entity is None and not is_scene_file(locate(arguments.file)):
        times, bodies = _from_curves(scene, logs[-1], arguments)
    else:
        times, bodies = _by_sampling(scene, _subject(scene, arguments.entity), arguments)
    if len(bodies) > 1 and writing.is_tum(arguments.output):
        warn(
            "TUM holds one pose, so the follow pose is left out; write .csv or use --entity follow"
        )
        bodies = bodies[:1]
    writing.write_log(arguments.output, times, bodies)


def _from_curves(scene: Scene, root: Record, arguments: argparse.Namespace) -> tuple[Array, Bodies]:
    """A log's own curves keep the float64 precision that a scene would round away."""
    channels = root.parts[ClipPlayer].clip.channels
    if arguments.at is None and arguments.fps is None:
        times = np.unique(np.concatenate([channel.curve.times for channel in channels]))
        times = times[times >= (arguments.start or 0)]
        times = times if arguments.end is None else times[times <= arguments.end]
        if not len(times):
            raise EngineError("no row lies between --start and --end")
    else:
        times = frame_times(scene, arguments, default_fps=60)
    upright, bodies = root.parts[Transform].rotation, []
    for node in sorted({channel.node for channel in channels}):
        curves = {c.attribute: c.curve for c in channels if c.node == node}
        positions, rotations = poses_at(curves, times)
        turn = quaternions.to_matrix(upright).round(15)
        bodies.append((positions @ turn.T, quaternions.multiply(upright, rotations)))
    return times, bodies


def _subject(scene: Scene, name: str | None) -> int:
    if name is not None:
        return scene.find(name)
    storage = scene._storage
    moving = [
        record
        for record in storage.registry.records.values()
        if {"translation", "rotation"} & set(storage.animated(record))
    ]
    if len(moving) != 1:
        names = [record.parts[Name].text for record in moving if Name in record.parts]
        listed = f": {', '.join(names[:40])}" if names else ""
        raise EngineError(f"{len(moving)} entities move; choose one with --entity{listed}")
    return moving[0].entity


def _by_sampling(scene: Scene, entity: int, arguments: argparse.Namespace) -> tuple[Array, Bodies]:
    times = frame_times(scene, arguments, default_fps=60)
    worlds = np.empty((len(times), 4, 4))
    with progress("sampling", len(times), "poses") as advance:
        for world, time in zip(worlds, times, strict=True):
            scene.seek(time)
            world[:] = scene.world_matrices([entity])[0]
            advance(1)
    return times, [(worlds[:, :3, 3], quaternions.nearest_rotation(worlds[:, :3, :3]))]
