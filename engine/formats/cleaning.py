"""Apply the clean-up options to an asset that has been read, or to the scene of a scene file."""

import dataclasses
from collections.abc import Iterable, Sequence

from engine.animation import cleaning
from engine.animation.asset import Asset, Channel, Clip
from engine.components.instance import ClipPlayer, Instance
from engine.components.track import KeyframeTrack
from engine.errors import EngineError
from engine.formats.messages import option, report
from engine.formats.options import Options
from engine.formats.poses.drawing import FORMAT, pose_asset
from engine.formats.poses.thinning import drop_rows
from engine.motion.curve import is_rotation
from engine.scene import Scene
from engine.view import view_of


def cleaned_asset(asset: Asset, clips: Iterable[int | str], options: Options) -> Asset:
    """The asset with these clips smoothed, retimed and reduced, in that order."""
    if not asset.clips:
        raise EngineError(f"{asset.name} has no clip to clean up; convert it to .glb first")
    new = {clip: _cleaned_clip(asset, clip, options) for clip in map(asset.clip, clips)}
    result = tuple(new.get(clip, clip) for clip in asset.clips)
    if asset.format == FORMAT:
        # The drawn path and keys come from the curves.
        return dataclasses.replace(pose_asset(asset.name, result[0]), skipped=asset.skipped)
    return dataclasses.replace(asset, clips=result)


def clean_scene(scene: Scene, options: Options) -> None:
    """Smooth and reduce every track and placed clip of a scene file."""
    if options.constant_speed or options.duration is not None:
        raise EngineError(
            f"{option('constant_speed')} and {option('duration')} retime data files, "
            "not scene files"
        )
    view = view_of(scene)
    view.evaluate()
    entities = [record.parts for record in view.records.values()]
    tracks = {parts[KeyframeTrack] for parts in entities if KeyframeTrack in parts}
    placed = [parts for parts in entities if Instance in parts and ClipPlayer in parts]
    clips = {parts[ClipPlayer].clip for parts in placed}
    channels = {t[name]: Channel(0, name, t[name]) for t in tracks for name in t}
    channels |= {channel.curve: channel for clip in clips for channel in clip.channels}
    cleaned = _smoothed(list(channels.values()), options)
    if options.reduce is not None:
        cleaned = _reduced(cleaned, options.reduce, by_rows=False)
    # Swapped in place, since replacing a component would restart its clock.
    new = {old: channel.curve for old, channel in zip(channels, cleaned, strict=True)}
    for track in tracks:
        track.replace_curves(new)
    for clip in clips:
        clip.channels = tuple(c._replace(curve=new[c.curve]) for c in clip.channels)
    view.rebind()


def _cleaned_clip(asset: Asset, clip: Clip, options: Options) -> Clip:
    channels, markers, duration = _smoothed(clip.channels, options), clip.markers, clip.duration
    if options.duration is not None:
        if not clip.duration:
            raise EngineError(
                f"{asset.name} lasts no time, so {option('duration')} cannot stretch it"
            )
        duration, factor = options.duration, options.duration / clip.duration
        channels = cleaning.stretched(channels, factor)
        markers = tuple((time * factor, name) for time, name in markers)
    if options.constant_speed:
        if (leader := cleaning.first_travelling(channels)) is None:
            raise EngineError(
                f"nothing in {asset.name} travels, so {option('constant_speed')} has no path"
            )
        channels = cleaning.at_constant_speed(channels, leader, duration)
    if options.reduce is not None:
        by_rows = asset.format == FORMAT and not options.constant_speed
        channels = _reduced(channels, options.reduce, by_rows)
    return Clip(clip.name, channels, duration, clip.wrap, markers)


def _smoothed(channels: Sequence[Channel], options: Options) -> list[Channel]:
    if not options.smooth and options.smooth_window is None:
        return list(channels)
    return cleaning.smoothed(channels, options.smooth_window)


def _reduced(
    channels: list[Channel], tolerance: tuple[float, float], by_rows: bool
) -> list[Channel]:
    fewer, errors = (_with_fewer_rows if by_rows else cleaning.reduced)(channels, tolerance)
    worst = [0.0, 0.0]
    for channel, error in zip(fewer, errors, strict=True):
        angular = is_rotation(channel.curve)
        worst[angular] = max(worst[angular], error)
    before, after = (sum(len(c.curve.times) for c in each) for each in (channels, fewer))
    report(
        f"kept {after:,} of {before:,} keys; "
        f"the worst error is {worst[0]:.3g} m and {worst[1]:.3g} degrees"
    )
    return fewer


def _with_fewer_rows(
    channels: Sequence[Channel], tolerance: tuple[float, float]
) -> tuple[list[Channel], list[float]]:
    """As `cleaning.reduced`, but what is left can be written as a log again."""
    curves, errors = [channel.curve for channel in channels], [0.0] * len(channels)
    # The curves of a log share their rows, unless tracking of one body was lost for a while.
    groups: dict[bytes, list[int]] = {}
    for number, curve in enumerate(curves):
        groups.setdefault(curve.times.tobytes(), []).append(number)
    for numbers in groups.values():
        group = [curves[number] for number in numbers]
        fewer, worst = drop_rows(group, [tolerance[is_rotation(curve)] for curve in group])
        for number, curve, error in zip(numbers, fewer, worst.tolist(), strict=True):
            curves[number], errors[number] = curve, error
    return cleaning.with_curves(channels, curves), errors
