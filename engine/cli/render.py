"""Draw a picture, a contact sheet or a video, with no display needed."""

import argparse
import re
from pathlib import Path

from engine.cli.batches import status_of
from engine.cli.flags import (
    add_batch_arguments,
    add_file_arguments,
    add_staging_arguments,
    add_time_arguments,
    batch_options,
    opening_options,
    parse_pair,
    parse_size,
    sources_of,
    staging_options,
    time_options,
)
from engine.commands.render import render
from engine.commands.render_job import DEFAULTS
from engine.errors import EngineError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_batch_arguments(parser, writes=True)
    add = parser.add_argument
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help=f"a file ending in {', '.join(DEFAULTS)}, or numbered PNGs: frames/%%04d.png; "
        "for a batch, a path such as out/{name}.mp4",
    )
    add_time_arguments(parser)
    add("--frames", metavar="A:B", help="only frames A to B-1 of the full render, counted from 0")
    add(
        "--size",
        metavar="WxH",
        help="in pixels (default: 1280x720; GIF and WebP 640x360; a sheet's cells 320x180)",
    )
    add("--camera", metavar="NAME", help="look through this camera; a number counts from 0")
    add("--transparent", action="store_true", help="leave out the background (not for MP4)")
    add("--motion-blur", type=int, default=1, metavar="N", help="average N instants in each frame")
    add("--sheet", metavar="COLSxROWS", help="a contact sheet with times, as one PNG")
    add_staging_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    outcomes = render(
        sources_of(arguments),
        arguments.output,
        size=parse_size(arguments.size),
        frames=_parse_frames(arguments.frames),
        camera=arguments.camera,
        transparent=arguments.transparent,
        motion_blur=arguments.motion_blur,
        sheet=parse_pair(arguments.sheet, "--sheet must be columns and rows such as 4x3"),
        **time_options(arguments),
        **staging_options(arguments),
        **opening_options(arguments),
        **batch_options(arguments),
    )
    return status_of(outcomes)


def _parse_frames(text: str | None) -> tuple[int, int | None] | None:
    if text is None:
        return None
    match = re.fullmatch(r"(\d{0,18}):(\d{0,18})", text.strip())
    if match is None:
        raise EngineError(f"--frames must be a range such as 0:100, 100: or :50, not {text!r}")
    return int(match[1] or 0), int(match[2]) if match[2] else None
