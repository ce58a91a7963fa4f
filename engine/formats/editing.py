"""Apply the editing options to an asset that has been read, or to the scene of a scene file."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Channel, Clip, all_channels, with_channels
from engine.animation.reduction import Reduction, reduced
from engine.animation.retargeting import target_roles
from engine.animation.retiming import at_constant_speed, first_travelling
from engine.animation.skeleton import Skeleton
from engine.components.instance import ClipPlayer, Instance
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, unknown
from engine.formats.messages import option, report
from engine.formats.options import EDITING_OPTIONS, Options
from engine.formats.poses.drawing import FORMAT, redrawn
from engine.formats.poses.thinning import drop_rows
from engine.motion.curve import is_rotation
from engine.scene import Scene
from engine.view import view_of

_FOR_SCENES = ("smooth", "smooth_window", "reduce")


def edited_asset(
    asset: Asset, numbers: Sequence[int], options: Options, read: Callable[..., Asset]
) -> tuple[Asset, list[int]]:
    """The asset with these clips edited, or the character that they go onto; and their numbers.

    `read` opens the other files that the options name.
    """
    if not asset.clips:
        hint = "; convert it to .glb first" if asset.wiring is not None else ""
        raise EngineError(f"{asset.name} has no clip to edit{hint}")
    if options.joints is not None and options.onto is None and not options.plant_feet:
        raise EngineError(f"{option('joints')} needs {option('onto')} or {option('plant_feet')}")
    character = options.onto
    if character is not None and not isinstance(character, Asset):
        character = read(character)
    next_clips = [_next_clip(each, asset, options, read) for each in options.then]
    by_rows = asset.format == FORMAT and not options.constant_speed
    clips = [asset.clips[number] for number in numbers]
    if options.trim is not None:
        clips = [clip.trimmed(*options.trim) for clip in clips]
    clips = [
        _finished(_reshaped(clip, next_clips, character, options), options, by_rows)
        for clip in clips
    ]
    if character is not None:
        first = len(character.clips)
        return character.with_clips(*clips), list(range(first, first + len(clips)))
    new = dict(zip(numbers, clips, strict=True))
    result = dataclasses.replace(
        asset, clips=tuple(new.get(number, clip) for number, clip in enumerate(asset.clips))
    )
    return redrawn(result) if asset.format == FORMAT else result, list(numbers)


def edit_scene(scene: Scene, options: Options) -> None:
    """Smooth and reduce every track and placed clip of a scene file."""
    if refused := options.given(name for name in EDITING_OPTIONS if name not in _FOR_SCENES):
        raise EngineError(f"{option(refused[0])} edits the clips of data files, not scene files")
    view = view_of(scene)
    view.evaluate()
    entities = [record.parts for record in view.records.values()]
    tracks = {parts[KeyframeTrack] for parts in entities if KeyframeTrack in parts}
    placed = [parts for parts in entities if Instance in parts and ClipPlayer in parts]
    clips = list({parts[ClipPlayer].clip: None for parts in placed})
    # The tracks' curves are edited as one more clip, which has no joints.
    own = {track[name]: Channel(0, name, track[name]) for track in tracks for name in track}
    loose = Clip("", own.values(), made_for=Skeleton([], [], np.empty((0, 3))))
    edited = [_smoothed(clip, options) for clip in (loose, *clips)]
    if options.reduce is not None:
        results = [reduced(clip, *options.reduce) for clip in edited]
        _report(edited, results)
        edited = [result.clip for result in results]
    # Swapped in place, since replacing a component would restart its clock.
    new = {old: channel.curve for old, channel in zip(own, edited[0].channels, strict=True)}
    for track in tracks:
        track.replace_curves(new)
    for clip, other in zip(clips, edited[1:], strict=True):
        clip.channels = other.channels
    view.rebind()


def _next_clip(given: Any, asset: Asset, options: Options, read: Callable[..., Asset]) -> Clip:
    """A clip, the name of one of the asset's own, or the first of another asset or file."""
    if isinstance(given, Clip):
        return given
    names = [clip.name for clip in asset.clips]
    if given in names:
        return asset.clip(given)
    if isinstance(given, str) and not Path(given).suffix and not Path(given).exists():
        raise unknown(f"clip or file for {option('then')}:", given, names)
    return (given if isinstance(given, Asset) else read(given, up=options.up)).clip(0)


def _reshaped(
    clip: Clip, next_clips: list[Clip], character: Asset | None, options: Options
) -> Clip:
    """Feet are planted on the character that is to walk, and while the clip still travels."""
    for following in next_clips:
        clip = clip.then(following)
    clip = _smoothed(clip, options)
    if options.reverse:
        clip = clip.reversed()
    if options.mirror:
        clip = clip.mirrored()
    if options.loop:
        clip = clip.looped()
    joints = options.joints
    if character is not None:
        joints = target_roles(clip, character, joints) if options.plant_feet else None
        clip = clip.retargeted(character, options.joints)
    if options.plant_feet:
        clip = clip.planted(joints)
    return clip.in_place() if options.in_place else clip


def _finished(clip: Clip, options: Options, by_rows: bool) -> Clip:
    if options.duration is not None:
        if not clip.duration:
            raise EngineError(
                f"{clip.name} lasts no time, so {option('duration')} cannot stretch it"
            )
        clip = clip.retimed(options.duration)
    if options.constant_speed:
        if (leader := first_travelling(clip)) is None:
            raise EngineError(
                f"nothing in {clip.name} travels, so {option('constant_speed')} has no path"
            )
        clip = at_constant_speed(clip, leader)
    if options.reduce is None:
        return clip
    result = (_with_fewer_rows if by_rows else reduced)(clip, *options.reduce)
    _report([clip], [result])
    return result.clip


def _smoothed(clip: Clip, options: Options) -> Clip:
    if options.smooth_window is not None:
        return clip.smoothed(options.smooth_window)
    return clip.smoothed() if options.smooth else clip


def _report(clips: Sequence[Clip], results: Sequence[Reduction]) -> None:
    before, after = (
        sum(len(channel.curve.times) for clip in each for channel in all_channels(clip))
        for each in (clips, [result.clip for result in results])
    )
    distance, degrees = max(r.distance for r in results), max(r.degrees for r in results)
    report(
        f"kept {after:,} of {before:,} keys; "
        f"the worst error is {distance:.3g} in the data's own units, and {degrees:.3g} degrees"
    )


def _with_fewer_rows(clip: Clip, tolerance: float, degrees: float) -> Reduction:
    """As `reduced`, but what is left can be written as a log again."""
    channels, worst = list(clip.channels), [0.0, 0.0]
    # The curves of a log share their rows, unless tracking of one body was lost for a while.
    groups: dict[bytes, list[int]] = {}
    for number, channel in enumerate(channels):
        groups.setdefault(channel.curve.times.tobytes(), []).append(number)
    for numbers in groups.values():
        group = [channels[number].curve for number in numbers]
        tolerances = [degrees if is_rotation(curve) else tolerance for curve in group]
        fewer, errors = drop_rows(group, tolerances)
        for number, curve, error in zip(numbers, fewer, errors.tolist(), strict=True):
            channels[number] = channels[number]._replace(curve=curve)
            worst[is_rotation(curve)] = max(worst[is_rotation(curve)], error)
    return Reduction(with_channels(clip, channels), *worst)
