"""Describe a file: its duration, clips, entities and keys, and what was skipped."""

import argparse
import json
import math
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from engine.animation.asset import Clip
from engine.cli.opening import add_file_arguments, open_scene
from engine.components.instance import ClipPlayer, Instance, RoutePlayer
from engine.components.path import SplinePath
from engine.components.placement import Name
from engine.components.track import KeyframeTrack
from engine.errors import printable, warn
from engine.formats.loading import is_scene_file, locate
from engine.scene import Scene

Json = dict[str, Any]
Keyed = tuple[str, int]
"""A curve's attribute and its number of keys."""

_MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    with warnings.catch_warnings(record=True) as caught:
        scene = open_scene(arguments)
    facts = _facts(scene, arguments.file)
    # What was skipped is part of the answer, so it is not said twice.
    skipped = tuple(facts["skipped"])
    for warning in caught:
        if not str(warning.message).endswith(skipped):
            warn(printable(str(warning.message)))
    if arguments.format == "json":
        print(json.dumps(facts, indent=2))
    else:
        print("\n".join(map(printable, _lines(facts))))
    return 0


def _facts(scene: Scene, file: str) -> Json:
    duration = scene.duration
    records = scene._registry.records
    wired = [
        record.parts[RoutePlayer] for record in records.values() if RoutePlayer in record.parts
    ]
    # Performers are the engine's own, and play curves that the wiring lists already.
    performers = {entity for each in wired for entity in each.performers.values()}
    entities = [record.parts for entity, record in records.items() if entity not in performers]
    assets = Counter(parts[Instance].asset for parts in entities if Instance in parts)
    playing = {parts[ClipPlayer].clip for parts in entities if ClipPlayer in parts}
    # With --with, the setting's assets come before FILE's.
    format = "scene" if is_scene_file(locate(file)) else list(assets)[-1].format
    return {
        "file": file,
        "format": format,
        "duration": _seconds(duration),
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
            for each in wired
            for name, cycle, loops, waits in each.show.wiring.sensors
        ],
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
            (name, len(curve.times)) for name, curve in parts[RoutePlayer].show.wiring.channels
        )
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


def _lines(facts: Json) -> Iterator[str]:
    names = list(dict.fromkeys(facts["names"]))
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    yield f"File:      {facts['file']}"
    yield f"Format:    {facts['format']}"
    yield f"Duration:  {_time(facts['duration'])}"
    yield f"Entities:  {facts['entities']:,}" + (f" ({listed})" if names else "")
    yield f"Animation: {_amount(facts)}"
    yield from _table([name, _amount(each)] for name, each in facts["attributes"].items())

    several = len(facts["assets"]) > 1
    sections = {
        "Assets": [
            [each["name"], each["format"], counted(each["placed"], "placement")]
            for each in facts["assets"]
            if several or facts["format"] == "scene"
        ],
        "Clips": [
            [
                f"{each['asset']} {each['index']}" if several else str(each["index"]),
                each["name"],
                _time(each["duration"]),
                each["wrap"],
                _amount(each),
                "playing" if each["playing"] else "",
            ]
            for each in facts["clips"]
        ],
        "Sensors": [
            [
                each["name"] or "(unnamed)",
                _time(each["cycle"]),
                "loops" if each["loops"] else "once",
                "waits for a trigger" if each["waits"] else "",
            ]
            for each in facts["sensors"]
        ],
        "Skipped": [[line] for line in facts["skipped"]],
    }
    for title, rows in sections.items():
        if rows:
            yield f"{title}:"
            yield from _table(rows)


def _table(cells: Iterable[list[str]]) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _amount(tally: Json) -> str:
    return f"{counted(tally['curves'], 'curve')}, {counted(tally['keys'], 'key')}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)


def _time(seconds: float | None) -> str:
    return "endless" if seconds is None else f"{seconds:g} s"
