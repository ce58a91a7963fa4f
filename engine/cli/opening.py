"""The arguments of every command that opens a file."""

import argparse
import math
from typing import Any

import numpy as np

from engine.animation.asset import Asset
from engine.components.instance import Member
from engine.components.placement import Transform
from engine.components.playback import WRAPS, Playback
from engine.errors import EngineError, unknown
from engine.formats.loading import POSE_OPTIONS, is_scene_file, load, locate, read
from engine.motion import angles, tangents
from engine.scene import Scene

Z_UP_TO_Y_UP = np.array([-math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)])


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or the name of a shipped scene")
    add = parser.add_argument_group("opening FILE").add_argument
    add("--clip", metavar="INDEX_OR_NAME", help="which of its clips plays (default: 0)")
    add("--wrap", choices=WRAPS, help="what happens at the end, whatever FILE says")
    add("--press", metavar="KEY", action="append", default=[], help="press KEY before time 0")
    add("--trigger", action="store_true", help="start every VRML sensor that waits for a trigger")
    add("--limit", type=_limit, action="append", metavar="NAME=N", help="change a limit on sizes")
    add("--up", choices=("y", "z"), default="y", help="the data's upward axis")
    add("--with", dest="setting", metavar="FILE", help="put FILE inside this other scene")
    add("--ride", action="store_true", help="put the camera on the pose")
    add("--forward", choices=("x", "y", "z", "-x", "-y", "-z"), help="the axis that --ride faces")

    add = parser.add_argument_group("pose logs").add_argument
    add("--columns", metavar="LIST", help="such as t,x,y,z,qx,qy,qz,qw; _ skips one")
    add("--rate", type=float, metavar="HZ", help="rows or frames per second")
    add("--time-unit", choices=("s", "ms", "us", "ns", "ticks"))
    add("--angle-unit", choices=("degrees", "radians"), help="default: degrees")
    add("--euler-order", type=str.lower, choices=angles.ORDERS, help="default: zxy")
    add("--axes", choices=("unity",), help="convert from Unity's left-handed axes")
    add("--rotation", choices=("euler", "quaternion"), help="default: as recorded")
    add("--interpolation", choices=("linear", "step", *tangents.RULES), help="default: auto")

    add = parser.add_argument_group("glTF").add_argument
    add("--scene", type=int, metavar="INDEX", help="which of its scenes")
    add("--allow-outside", action="store_true", help="read buffers from outside FILE's folder")

    add = parser.add_argument_group("cleaning up").add_argument
    add("--smooth", action="store_true", help="remove jitter")
    add("--smooth-window", type=float, metavar="SECONDS", help="smooth over this long")
    add(
        "--reduce",
        type=_tolerance,
        nargs="?",
        const=(0.005, 1.0),
        metavar="METRES[,DEGREES]",
        help="drop keys within this tolerance (default: 0.005,1)",
    )
    add("--constant-speed", action="store_true", help="travel the same route at an even pace")
    add("--duration", type=float, metavar="SECONDS", help="stretch the clip to last this long")


def _limit(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name, float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a limit like entities=5e6") from None


def _tolerance(text: str) -> tuple[float, float]:
    try:
        metres, degrees = map(float, (text if "," in text else f"{text},1").split(","))
    except ValueError:
        metres = degrees = math.nan
    if not (0 < metres < math.inf and 0 < degrees < math.inf):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive tolerance like 0.005,1")
    return metres, degrees


def open_scene(arguments: argparse.Namespace) -> Scene:
    if is_scene_file(locate(arguments.file)):
        scene = _open_scene_file(arguments)
    else:
        scene = _open_data_file(arguments)
    for key in arguments.press:
        if not scene.press(key):
            raise unknown(f"key for {arguments.file}:", key, scene._key_handlers)
    if arguments.wrap:
        _override_wrap(scene, arguments.wrap)
    return scene


def _reader_options(arguments: argparse.Namespace) -> dict[str, Any]:
    given = {name: getattr(arguments, name) for name in POSE_OPTIONS}
    given["scene"] = arguments.scene
    given |= {name: getattr(arguments, name) or None for name in ("trigger", "allow_outside")}
    return {name: value for name, value in given.items() if value is not None}


def _cleans(arguments: argparse.Namespace) -> bool:
    values = (arguments.smooth_window, arguments.reduce, arguments.duration)
    return bool(arguments.smooth or arguments.constant_speed) or values != (None,) * 3


def _open_scene_file(arguments: argparse.Namespace) -> Scene:
    if arguments.ride or arguments.setting or arguments.up != "y":
        raise EngineError("--ride, --with and --up place a data file; FILE is a scene file")
    clip = 0 if arguments.clip in (None, "0") else arguments.clip
    scene = load(arguments.file, clip=clip, **_reader_options(arguments))
    if _cleans(arguments):
        from engine.cli.cleaning import clean_scene

        clean_scene(scene, arguments)
    return scene


def _open_data_file(arguments: argparse.Namespace) -> Scene:
    asset = read(arguments.file, **_reader_options(arguments))
    clip = _chosen_clip(asset, arguments.clip)
    if _cleans(arguments):
        from engine.cli.cleaning import cleaned_asset

        asset = cleaned_asset(asset, clip, arguments)
    scene = Scene() if arguments.setting is None else load(arguments.setting)
    upright = Transform(rotation=Z_UP_TO_Y_UP) if arguments.up == "z" else Transform()
    root = scene.place(asset, upright, clip=clip)
    if arguments.ride:
        from engine.cli.riding import ride

        forward = arguments.forward or ("z" if arguments.axes == "unity" else None)
        up = np.eye(3)["xyz".index(arguments.up)]
        ride(scene, root, up, forward and forward.rjust(2, "+"))
    elif arguments.forward:
        raise EngineError("--forward says which way --ride faces, so it needs --ride")
    return scene


def _chosen_clip(asset: Asset, text: str | None) -> int | str:
    if text is None or text == "0":
        return 0
    is_number = text.isascii() and text.isdecimal()
    return int(text) if is_number and int(text) < len(asset.clips) else text


def _override_wrap(scene: Scene, wrap: str) -> None:
    scene.seek(scene.time)
    clocks = scene._storage.clocks
    for record in list(scene._registry.records.values()):
        row = clocks.rows(record.handle)
        if row < 0 or Member in record.parts:
            continue
        # A clamped clock runs on under curves that wrap by themselves; one pass does not.
        once = wrap == "clamp" and np.isinf(clocks["limit"][row]) and clocks["duration"][row] > 0
        if Playback not in record.parts:
            scene.add(record.entity, Playback())
        playback = record.parts[Playback]
        playback.wrap, playback.repeats = ("loop", 1) if once else (wrap, None)
