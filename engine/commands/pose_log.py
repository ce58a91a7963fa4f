"""The rows of an exported pose log: from a log's own curves, or by sampling a scene."""

from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import first_stamp
from engine.commands.source import Source, find_entity
from engine.commands.times import Times
from engine.components.instance import ClipPlayer, Instance
from engine.components.placement import Transform
from engine.errors import EngineError, warn
from engine.formats.loading import locate
from engine.formats.messages import option
from engine.formats.poses.drawing import FORMAT, bodies_of
from engine.formats.poses.poses import poses_at
from engine.formats.poses.writing import is_tum, write_log
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.progress import progress
from engine.scene import Scene
from engine.view import view_of

Bodies = list[tuple[Array, Array]]
"""The positions, (n, 3), and quaternions, (n, 4), of a pose and any follow pose."""

_FPS = 60


class _Rows(NamedTuple):
    times: Array
    bodies: Bodies
    first_stamp: Decimal | None


def write_pose_log(
    source: Source, path: Path, times: Times, entity: str | int | None, stamps: str | None
) -> None:
    rows = _own_rows(source, path, times, entity) if source.is_log else None
    instants, bodies, first = rows or _sampled_rows(source, times, entity)
    if first is None and stamps == "keep":
        warn(f"{source.name} has no stamps to keep, or was retimed, so times count from 0")
    keep = is_tum(path) if stamps is None else stamps == "keep"
    write_log(path, instants, bodies, first if keep else None)


def _own_rows(source: Source, path: Path, times: Times, entity: str | int | None) -> _Rows | None:
    """A log is written alone, since another beside it would move its time 0."""
    if (other := source.options.with_) is not None and not isinstance(other, Asset):
        locate(other)
    with source.opened(with_=None) as scene:
        log = _last_log(scene)
        if log is None or not (nodes := _nodes_to_write(log[Instance].asset, entity, path)):
            return None
        return _Rows(*_from_curves(scene, log, nodes, times), first_stamp(log[ClipPlayer].clip))


def _sampled_rows(source: Source, times: Times, entity: str | int | None) -> _Rows:
    with source.opened() as scene:
        log = _last_log(scene)
        first = first_stamp(log[ClipPlayer].clip) if log and source.is_data else None
        subject = _only_mover(scene) if entity is None else find_entity(scene, entity)
        instants = times.frames(scene, _FPS)
        return _Rows(instants, _by_sampling(scene, subject, instants), first)


def _last_log(scene: Scene) -> dict[type, Any] | None:
    view = view_of(scene)
    view.evaluate()
    logs = [
        parts
        for parts in (record.parts for record in view.records.values())
        if Instance in parts and ClipPlayer in parts and parts[Instance].asset.format == FORMAT
    ]
    return logs[-1] if logs else None


def _nodes_to_write(log: Asset, entity: str | int | None, path: Path) -> list[int]:
    """There are none if `entity` is not one of the log's bodies."""
    names = bodies_of(log)
    if entity is not None:
        named = [node for node, name in enumerate(names) if name == entity]
        return [0] if entity == log.pose_name else named
    count = 2 if names[1:2] == ["follow"] and not is_tum(path) else 1
    if names[count:] == ["follow"]:
        warn(
            "TUM holds one pose, so the follow pose is left out; "
            f"write .csv or use {option('entity')} follow"
        )
    elif others := names[count:]:
        listed = ", ".join(others[:12]) + ", ..." * (len(others) > 12)
        first = "the first body" + (f", {log.pose_name}," if log.pose_name else "")
        warn(f"only {first} is written; {option('entity')} chooses one of {listed}")
    return list(range(count))


def _from_curves(
    scene: Scene, root: dict[type, Any], nodes: list[int], times: Times
) -> tuple[Array, Bodies]:
    """A log's own curves keep the float64 precision that a scene would round away."""
    channels = [channel for channel in root[ClipPlayer].clip.channels if channel.node in nodes]
    if times.at is None and times.fps is None:
        rows = np.unique(np.concatenate([channel.curve.times for channel in channels]))
        instants = rows[rows >= (times.start or 0)]
        instants = instants if times.end is None else instants[instants <= times.end]
        if not len(instants):
            first = first_stamp(root[ClipPlayer].clip)
            raise EngineError(
                f"no row lies between {option('start')} and {option('end')}: the rows run from "
                f"{rows[0]:g} to {rows[-1]:g} s, as times count from 0"
                + (f" at the stamp {first:f}" if first else "")
            )
    else:
        instants = times.frames(scene, _FPS)
    upright, bodies = root[Transform].rotation, []
    for node in nodes:
        curves = {c.attribute: c.curve for c in channels if c.node == node}
        positions, rotations = poses_at(curves, instants)
        turn = quaternions.to_matrix(upright).round(15)
        bodies.append((positions @ turn.T, quaternions.multiply(upright, rotations)))
    return instants, bodies


def _only_mover(scene: Scene) -> int:
    view = view_of(scene)
    moving: list[int] = [
        entity
        for entity, record in view.records.items()
        if {"translation", "rotation"} & set(view.animated(record))
    ]
    if len(moving) != 1:
        names = [name for name in map(view.name_of, moving) if name is not None]
        listed = f": {', '.join(names[:40])}" if names else ""
        raise EngineError(
            f"{len(moving)} entities move; choose one with {option('entity')}{listed}"
        )
    return moving[0]


def _by_sampling(scene: Scene, entity: int, times: Array) -> Bodies:
    worlds = np.empty((len(times), 4, 4))
    with view_of(scene).visiting() as visit, progress("sampling", len(times), "poses") as advance:
        for world, time in zip(worlds, times, strict=True):
            visit(time)
            world[:] = scene.world_matrices([entity])[0]
            advance(1)
    return [(worlds[:, :3, 3], quaternions.nearest_rotation(worlds[:, :3, :3]))]
