"""The arguments of every command that opens a file."""

import argparse

from engine.components.path import SplinePath
from engine.components.playback import WRAPS, Playback
from engine.components.track import KeyframeTrack
from engine.errors import unknown
from engine.formats.loading import load
from engine.scene import Scene


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or the name of a shipped scene")
    parser.add_argument("--wrap", choices=WRAPS, help="what happens at the end, whatever FILE says")
    parser.add_argument(
        "--press",
        metavar="KEY",
        action="append",
        default=[],
        help="act as if KEY were pressed before time 0; may be repeated",
    )


def open_scene(arguments: argparse.Namespace) -> Scene:
    scene = load(arguments.file)
    for key in arguments.press:
        if not scene.press(key):
            raise unknown(f"key for {arguments.file}:", key, scene._key_handlers)
    if arguments.wrap:
        _override_wrap(scene, arguments.wrap)
    return scene


def _override_wrap(scene: Scene, wrap: str) -> None:
    scene.seek(scene.time)
    for record in list(scene._registry.records.values()):
        if Playback in record.parts:
            record.parts[Playback].wrap = wrap
            record.parts[Playback].repeats = None
        elif KeyframeTrack in record.parts or SplinePath in record.parts:
            scene.add(record.entity, Playback(wrap=wrap))
