"""The flags that several commands share, and the keywords that they become."""

import argparse
import math
import re
from typing import Any

from engine.components.playback import WRAPS
from engine.errors import EngineError
from engine.formats.options import DEFAULT_REDUCTION, FORWARD_AXES, LOAD_OPTIONS, UP_AXES
from engine.motion import angles, tangents
from engine.motion.arrays import finite


def add_file_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a file, or the name of a shipped scene")
    add = parser.add_argument_group("opening FILE").add_argument
    add("--clip", type=_clip, metavar="INDEX_OR_NAME", help="which of its clips plays (default: 0)")
    add("--wrap", choices=WRAPS, help="what happens at the end, whatever FILE says")
    add(
        "--press",
        metavar="KEY[@A[:B]]",
        action="append",
        default=[],
        help="press KEY before time 0; or in render and play, at A seconds, and release it at B",
    )
    add("--trigger", action="store_true", help="start every VRML sensor that waits for a trigger")
    add("--limit", type=_limit, action="append", metavar="NAME=N", help="change a limit on sizes")
    add("--up", choices=UP_AXES, help="the data's upward axis")
    add("--with", dest="with_", metavar="FILE", help="put FILE inside this other scene")
    add("--ride", action="store_true", help="put the camera on the pose")
    add("--model", metavar="FILE", help="put this model on the pose, in place of the marker")
    add("--forward", choices=FORWARD_AXES, help="the axis that --ride or --model faces")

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

    add = parser.add_argument_group("editing, in this order").add_argument
    add("--trim", metavar="A:B", help="keep from A to B seconds; either may be left out")
    add("--then", metavar="FILE_OR_CLIP", action="append", help="go on with this other motion")
    add("--smooth", action="store_true", help="remove jitter")
    add("--smooth-window", type=float, metavar="SECONDS", help="smooth over this long")
    add("--reverse", action="store_true", help="play it backwards")
    add("--mirror", action="store_true", help="exchange left and right")
    add("--loop", action="store_true", help="make a seamless cycle of it")
    add("--onto", metavar="CHARACTER", help="put the motion on the character in this file")
    add("--joints", metavar="MAP", help="a JSON file that says which joint is which")
    add("--plant-feet", action="store_true", help="stop the feet from sliding on the ground")
    add("--in-place", action="store_true", help="take out its travel")
    add("--duration", type=float, metavar="SECONDS", help="stretch the clip to last this long")
    add("--constant-speed", action="store_true", help="travel the same route at an even pace")
    add(
        "--reduce",
        type=_tolerance,
        nargs="?",
        const=DEFAULT_REDUCTION,
        metavar="DISTANCE[,DEGREES]",
        help="drop keys within this tolerance, in the data's own units (default: 0.005,1)",
    )


def opening_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `load` for the flags of `add_file_arguments`."""
    flags = vars(arguments) | {"limits": dict(arguments.limit or ())}
    return {name: flags[name] for name in LOAD_OPTIONS if flags[name] is not None}


def add_batch_arguments(parser: argparse.ArgumentParser, writes: bool) -> None:
    parser.add_argument("more", nargs="*", metavar="FILE", help="more files, folders or patterns")
    add = parser.add_argument_group("many files, and parallel work").add_argument
    add("--jobs", type=int, metavar="N", help="share the work among N processes")
    add("--scheduler", metavar="ADDRESS", help="share the work among a Dask cluster's workers")
    if writes:
        add("--skip-existing", action="store_true", help="leave out what an earlier run has done")


def sources_of(arguments: argparse.Namespace) -> Any:
    return [arguments.file, *arguments.more] if arguments.more else arguments.file


def batch_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("jobs", "scheduler", "skip_existing")
    return {name: value for name, value in vars(arguments).items() if name in names}


def add_time_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", type=_time_list, metavar="T[,T...]", help="times in seconds")
    parser.add_argument("--fps", type=_rate, metavar="N", help="frames per second")
    parser.add_argument("--start", type=float, metavar="T", help="the first time (default: 0)")
    parser.add_argument("--end", type=float, metavar="T", help="default: the scene's duration")


def time_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in ("at", "fps", "start", "end")}


def parse_size(text: str | None) -> tuple[int, int] | None:
    return parse_pair(text, "--size must be a width and a height such as 1280x720")


def parse_pair(text: str | None, rule: str) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"0*([1-9]\d{0,8})[xX]0*([1-9]\d{0,8})", text.strip())
    if match is None:
        raise EngineError(f"{rule}, not {text!r}")
    return int(match[1]), int(match[2])


def _clip(text: str) -> int | str:
    return int(text) if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else text


def _limit(text: str) -> tuple[str, float]:
    name, _, number = text.partition("=")
    try:
        return name, float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a limit like entities=5e6") from None


def _tolerance(text: str) -> tuple[float, float]:
    try:
        distance, degrees = map(float, (text if "," in text else f"{text},1").split(","))
    except ValueError:
        distance = degrees = math.nan
    if not (0 < distance < math.inf and 0 < degrees < math.inf):
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive tolerance like 0.005,1")
    return distance, degrees


def _rate(text: str) -> float:
    frames, slash, seconds = text.partition("/")
    try:
        return float(frames) / (float(seconds) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate like 30 or 30000/1001") from None


def _time_list(text: str) -> list[float]:
    try:
        return [finite(float(part), "time") for part in text.split(",")]
    except (ValueError, EngineError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of times like 0,0.5,1") from None


def add_staging_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--floor",
        action=argparse.BooleanOptionalAction,
        help="put a floor under the scene (default: under a capture or a travelling character)",
    )
    add(
        "--follow",
        nargs="?",
        const=True,
        metavar="NAME",
        help="keep the camera on what moves, or on this entity (default: as for the floor)",
    )
    add("--no-follow", dest="follow", action="store_const", const=False, help="keep it still")
    add("--ghosts", type=int, default=0, metavar="N", help="also show N earlier poses, faded")
    add(
        "--reference-height",
        type=float,
        metavar="PIXELS",
        help="scale lines and text as if the picture were this high, as for a preview",
    )


def staging_options(arguments: argparse.Namespace) -> dict[str, Any]:
    names = ("floor", "follow", "ghosts", "reference_height")
    return {name: getattr(arguments, name) for name in names}
