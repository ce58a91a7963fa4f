"""The arguments that choose which instants a command shows."""

import argparse
import math

import numpy as np

from engine.errors import EngineError
from engine.limits import check_limit
from engine.motion.arrays import Array, finite, positive
from engine.scene import Scene


def add_time_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--at", type=_time_list, metavar="T[,T...]", help="times in seconds")
    parser.add_argument("--fps", type=_rate, metavar="N", help="frames per second")
    parser.add_argument("--start", type=float, metavar="T", help="the first time (default: 0)")
    parser.add_argument("--end", type=float, metavar="T", help="default: the scene's duration")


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


def frame_times(scene: Scene, arguments: argparse.Namespace, default_fps: float) -> Array:
    """A loop stops short of its end, which is its start again; all else shows its last pose."""
    if arguments.at is not None:
        for flag in ("fps", "start", "end"):
            if getattr(arguments, flag) is not None:
                raise EngineError(f"--at names the times, so it cannot be combined with --{flag}")
        return np.array(arguments.at)
    fps = positive(default_fps if arguments.fps is None else arguments.fps, "--fps")
    start, end = _span(scene, arguments)
    what = f"the number of frames in {end - start:g} s at {fps:g} fps"
    check_limit("frames", (end - start) * fps, what)
    # 1.1 s at 50 fps comes to 55.00000000000001, and must be 55 frames.
    times = start + np.arange(math.ceil((end - start) * fps - 1e-6)) / fps
    return times if loops(scene) and len(times) else np.append(times, end)


def spread_times(scene: Scene, arguments: argparse.Namespace, count: int) -> Array:
    """So many times, evenly spaced, with the same rule for the end as `frame_times`."""
    return np.linspace(*_span(scene, arguments), count, endpoint=not loops(scene))


def loops(scene: Scene) -> bool:
    """Whether the scene starts again when its duration is over."""
    duration = scene.duration
    spans, endless = scene._storage.clocks.spans()
    return bool(endless.any() and spans[endless].max() >= duration)


def _span(scene: Scene, arguments: argparse.Namespace) -> tuple[float, float]:
    start = 0.0 if arguments.start is None else finite(arguments.start, "--start")
    end = scene.duration if arguments.end is None else finite(arguments.end, "--end")
    if end < start:
        source = "the scene's end" if arguments.end is None else "--end"
        raise EngineError(f"--start ({start:g}) is after {source} ({end:g})")
    return start, end
