"""Pose logs as assets."""

import dataclasses
from pathlib import Path

import numpy as np

from engine.animation.asset import Asset
from engine.errors import EngineError, unknown, warn
from engine.formats.poses.log import Recording
from engine.formats.poses.poses import Poses, asset_of_bodies
from engine.formats.poses.reading import read_log


def read_poses(
    path: Path,
    columns: str | None = None,
    rate: float | None = None,
    time_unit: str | None = None,
    euler_order: str | None = None,
    axes: str | None = None,
    rotation: str | None = None,
    interpolation: str | None = None,
    angle_unit: str | None = None,
) -> Asset:
    if axes not in (None, "unity"):
        raise unknown("axes", axes, ["unity"])
    log = read_log(path, columns, rate, time_unit, angle_unit)
    try:
        # Whatever overflows is caught by the checks for finite numbers.
        with np.errstate(all="ignore"):
            bodies = {}
            for name, recorded in log.bodies.items():
                recording = _mirrored(recorded) if axes else recorded
                _warn_if_far_away(path, recording)
                bodies[name] = Poses(
                    *recording[:3],
                    euler_degrees=recording.euler_degrees,
                    euler_order=euler_order or log.euler_order or "zxy",
                    rotation=rotation,
                    interpolation=interpolation,
                )
            asset = asset_of_bodies(path.name, bodies, log.clock)
    except EngineError as error:
        raise type(error)(f"{path}: {error}") from None
    return dataclasses.replace(asset, skipped=log.skipped, pose_name=log.pose_name)


def _mirrored(recording: Recording) -> Recording:
    """From Unity's left-handed axes, by mirroring X."""
    signs = ((-1, 1, 1), (1, -1, -1, 1), (1, -1, -1))
    pairs = zip(recording[1:], signs, strict=True)
    return Recording(recording.times, *(None if each is None else each * s for each, s in pairs))


def _warn_if_far_away(path: Path, recording: Recording) -> None:
    if recording.positions is not None:
        step = float(np.spacing(np.float32(np.abs(recording.positions).max())))
        if 0 < np.ptp(recording.positions, axis=0).max() < 1e4 * step:
            warn(
                f"{path}: its positions are so far from the origin that a scene rounds them to "
                f"steps of {step:.2g}; its curves, and conversion to CSV or TUM, stay exact"
            )
