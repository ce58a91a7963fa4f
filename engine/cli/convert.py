"""Write FILE's motion in another format."""

import argparse
from pathlib import Path

from engine.cli.flags import add_file_arguments, add_time_arguments, opening_options, time_options
from engine.commands.export import STAMPS, TOLERANCE, export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("more", nargs="*", metavar="FILE", help="more to put --onto the character")
    add_time_arguments(parser)
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT")
    parser.add_argument("--entity", metavar="NAME", help="whose poses to write from a scene")
    parser.add_argument(
        "--stamps",
        choices=STAMPS,
        help="a log's own stamps, or times from 0 (default: keep for TUM, zero for CSV and TSV)",
    )
    parser.add_argument(
        "--tolerance",
        type=float,
        default=TOLERANCE,
        metavar="DISTANCE",
        help=f"how far baked motion in glTF may stray (default: {TOLERANCE:g})",
    )


def run(arguments: argparse.Namespace) -> int:
    options = opening_options(arguments)
    export(
        [arguments.file, *arguments.more] if arguments.more else arguments.file,
        arguments.output,
        tolerance=arguments.tolerance,
        entity=arguments.entity,
        stamps=arguments.stamps,
        clip_duration=options.pop("duration", None),
        **time_options(arguments),
        **options,
    )
    return 0
