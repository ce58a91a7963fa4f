"""The flags that clean up motion before a command uses it."""

import argparse
import dataclasses
import sys
from collections.abc import Iterable

import numpy as np

from engine.animation.asset import Asset, Channel, Clip
from engine.components.instance import ClipPlayer, Instance
from engine.components.track import KeyframeTrack
from engine.errors import EngineError
from engine.formats.poses.drawing import FORMAT, pose_asset
from engine.formats.poses.thinning import drop_rows
from engine.motion.arrays import positive
from engine.motion.curve import Curve, is_rotation
from engine.motion.reduction import reduce_curve
from engine.motion.retiming import constant_speed, scaled
from engine.scene import Scene


def cleaned_asset(asset: Asset, clip: int | str, arguments: argparse.Namespace) -> Asset:
    """The asset with the chosen clip smoothed, retimed and reduced, in that order."""
    if not asset.clips:
        raise EngineError(f"{asset.name} has no clip to clean up; convert it to .glb first")
    source = asset.clip(clip)
    channels, markers = _smoothed(source.channels, arguments), source.markers
    duration = source.duration
    if arguments.duration is not None:
        duration = positive(arguments.duration, "--duration")
        if not source.duration:
            raise EngineError(f"{asset.name} lasts no time, so --duration cannot stretch it")
        factor = duration / source.duration
        channels = _with_curves(channels, [scaled(c.curve, factor) for c in channels])
        markers = tuple((time * factor, name) for time, name in markers)
    if arguments.constant_speed:
        channels = _at_constant_speed(asset, channels, duration)
    if arguments.reduce is not None:
        by_rows = asset.format == FORMAT and not arguments.constant_speed
        channels = _reduced(channels, arguments.reduce, by_rows)

    result = Clip(source.name, channels, duration, source.wrap, markers)
    if asset.format == FORMAT:
        return dataclasses.replace(pose_asset(asset.name, result), skipped=asset.skipped)
    clips = tuple(result if each is source else each for each in asset.clips)
    return dataclasses.replace(asset, clips=clips)


def clean_scene(scene: Scene, arguments: argparse.Namespace) -> None:
    """Smooth and reduce every track and placed clip of a scene file."""
    if arguments.constant_speed or arguments.duration is not None:
        raise EngineError("--constant-speed and --duration retime data files, not scene files")
    scene.seek(scene.time)
    records = list(scene._registry.records.values())
    tracks = {record.parts[KeyframeTrack] for record in records if KeyframeTrack in record.parts}
    placed = [r for r in records if Instance in r.parts and ClipPlayer in r.parts]
    clips = {record.parts[ClipPlayer].clip for record in placed}
    channels = {t[name]: Channel(0, name, t[name]) for t in tracks for name in t}
    channels |= {channel.curve: channel for clip in clips for channel in clip.channels}
    cleaned = _smoothed(channels.values(), arguments)
    if arguments.reduce is not None:
        cleaned = _reduced(cleaned, arguments.reduce, by_rows=False)
    # Swapped in place, since replacing a component would restart its clock.
    new = {old: channel.curve for old, channel in zip(channels, cleaned, strict=True)}
    for track in tracks:
        track._names = track._curves = {name: new[old] for name, old in track._curves.items()}
        track._row = -1
    for clip in clips:
        clip.channels = tuple(c._replace(curve=new[c.curve]) for c in clip.channels)
    for record in records:
        record.recurved = True
        scene._registry.pending[record.entity] = record


def _with_curves(channels: Iterable[Channel], curves: Iterable[Curve]) -> list[Channel]:
    return [channel._replace(curve=curve) for channel, curve in zip(channels, curves, strict=True)]


def _smoothed(channels: Iterable[Channel], arguments: argparse.Namespace) -> list[Channel]:
    if not arguments.smooth and arguments.smooth_window is None:
        return list(channels)
    given = arguments.smooth_window
    window = () if given is None else (positive(given, "--smooth-window"),)
    return [channel._replace(curve=channel.curve.smoothed(*window)) for channel in channels]


def _at_constant_speed(asset: Asset, channels: list[Channel], duration: float) -> list[Channel]:
    """The first node that travels sets the pace for everything."""
    travelling = [
        channel
        for channel in channels
        if channel.attribute == "translation" and np.ptp(channel.curve.values, axis=0).any()
    ]
    if not travelling:
        raise EngineError(f"nothing in {asset.name} travels, so --constant-speed has no path")
    leader = min(travelling, key=lambda channel: channel.node)
    others = [channel for channel in channels if channel is not leader]
    curves = constant_speed(leader.curve, [c.curve for c in others], duration)
    return _with_curves([leader, *others], curves)


def _reduced(
    channels: list[Channel], tolerance: tuple[float, float], by_rows: bool
) -> list[Channel]:
    curves = [channel.curve for channel in channels]
    limits = [tolerance[is_rotation(curve)] for curve in curves]
    # The curves of a log share their rows, unless tracking of one body was lost for a while.
    groups: dict[object, list[int]] = {}
    for number, curve in enumerate(curves):
        groups.setdefault(curve.times.tobytes() if by_rows else number, []).append(number)
    reduced, worst = list(curves), [0.0, 0.0]
    for numbers in groups.values():
        if by_rows:
            fewer, errors = drop_rows([curves[n] for n in numbers], [limits[n] for n in numbers])
            results = list(zip(fewer, errors.tolist(), strict=True))
        else:
            results = [reduce_curve(curves[n], limits[n]) for n in numbers]
        for number, (curve, error) in zip(numbers, results, strict=True):
            reduced[number] = curve
            worst[is_rotation(curve)] = max(worst[is_rotation(curve)], error)
    before, after = (sum(len(curve.times) for curve in each) for each in (curves, reduced))
    print(
        f"keyframe: kept {after:,} of {before:,} keys; "
        f"the worst error is {worst[0]:.3g} m and {worst[1]:.3g} degrees",
        file=sys.stderr,
    )
    return _with_curves(channels, reduced)
