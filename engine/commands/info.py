"""Describe a file: its duration, clips, entities and keys, and what was skipped."""

import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from engine.animation.clip import Clip
from engine.commands.joints import joint_facts
from engine.commands.source import Source, SourceLike
from engine.components.blend import Blend, clips_of
from engine.components.instance import ClipPlayer, Instance, TimelinePlayer
from engine.components.path import SplinePath
from engine.components.placement import Name
from engine.components.track import KeyframeTrack
from engine.errors import printable, warn
from engine.routes.table import RoutePlayer
from engine.scene import Scene
from engine.view import view_of

Json = dict[str, Any]
Keyed = tuple[str, int]
"""A curve's attribute and its number of keys."""


def info(source: SourceLike, **options: Any) -> Json:
    """What `keyframe info --format json` prints."""
    with (
        Source(source, options, info) as checked,
        ExitStack() as stack,
        warnings.catch_warnings(record=True) as caught,
    ):
        facts = _facts(stack.enter_context(checked.opened()), checked)
    # What was skipped is part of the answer, so it is not said twice.
    skipped = tuple(facts["skipped"])
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        if not message.endswith(skipped):
            warn(printable(message))
    return facts


def _facts(scene: Scene, source: Source) -> Json:
    duration = scene.duration
    records = view_of(scene).records
    worlds = [
        record.parts[RoutePlayer] for record in records.values() if RoutePlayer in record.parts
    ]
    entities = [record.parts for record in records.values()]
    assets = Counter(parts[Instance].asset for parts in entities if Instance in parts)
    playing = {parts[ClipPlayer].clip for parts in entities if ClipPlayer in parts}
    # With `with_`, the setting's assets come before the source's.
    format = list(assets)[-1].format if source.is_data else "scene"
    stamp = list(assets)[-1].first_stamp if source.is_data else None
    return {
        "file": source.name,
        "format": format,
        "duration": _seconds(duration),
        # As text, since a JSON number would lose its last digits in most readers.
        "first_stamp": None if stamp is None else f"{stamp:f}",
        "pose_name": list(assets)[-1].pose_name if source.is_data else None,
        "entities": len(entities),
        "names": [parts[Name].text for parts in entities if Name in parts],
        **_tally(curve for parts in entities for curve in _curves(parts)),
        "assets": [
            {"name": each.name, "format": each.format, "nodes": len(each.nodes), "placed": count}
            for each, count in assets.items()
        ],
        "clips": [
            {
                "asset": asset.name,
                "index": index,
                "name": clip.name,
                "duration": _seconds(clip.duration),
                "wrap": clip.wrap,
                "playing": clip in playing,
                **_tally(_clip_curves(clip)),
            }
            for asset in assets
            for index, clip in enumerate(asset.clips)
        ],
        "sensors": [
            {"name": name, "cycle": _seconds(cycle), "loops": bool(loops), "waits": bool(waits)}
            for each in worlds
            for name, cycle, loops, waits in each.playback.network.sensors
        ],
        **(joint_facts(source, list(assets)[-1]) if source.is_data else {}),
        "skipped": list(dict.fromkeys(line for asset in assets for line in asset.skipped)),
    }


def _curves(parts: Any) -> Iterator[Keyed]:
    """The curves that one entity holds. A path's keys are its control points."""
    if KeyframeTrack in parts:
        track = parts[KeyframeTrack]
        yield from ((name, len(track[name].times)) for name in track)
    if SplinePath in parts:
        yield "path", len(parts[SplinePath].spline.points)
    if RoutePlayer in parts:
        yield from (
            (name, len(curve.times)) for name, curve in parts[RoutePlayer].playback.network.channels
        )
    if (player := parts.get(TimelinePlayer)) is not None:
        yield from ((key[1], len(c.times)) for key in player.pieces for c in player.curves(*key))
    if Blend in parts:
        tracks = (
            x
            for each in parts[Blend].layers
            for x in clips_of(each)
            if isinstance(x, KeyframeTrack)
        )
        yield from ((name, len(track[name].times)) for track in tracks for name in track)
    if ClipPlayer in parts:
        yield from _clip_curves(parts[ClipPlayer].clip)


def _clip_curves(clip: Clip) -> Iterator[Keyed]:
    return ((channel.attribute, len(channel.curve.times)) for channel in clip.channels)


def _tally(curves: Iterable[Keyed]) -> Json:
    counts: Counter[str] = Counter()
    keys: Counter[str] = Counter()
    for attribute, count in curves:
        counts[attribute] += 1
        keys[attribute] += count
    return {
        "curves": counts.total(),
        "keys": keys.total(),
        "attributes": {name: {"curves": counts[name], "keys": keys[name]} for name in counts},
    }


def _seconds(time: float) -> float | None:
    return float(time) if math.isfinite(time) else None
