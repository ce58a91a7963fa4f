"""Write FILE's motion in another format."""

import argparse
from pathlib import Path

from engine.cli.batches import status_of
from engine.cli.flags import (
    add_batch_arguments,
    add_file_arguments,
    add_time_arguments,
    batch_options,
    opening_options,
    sources_of,
    time_options,
)
from engine.commands.export import STAMPS, TOLERANCE, export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_batch_arguments(parser, writes=True)
    add_time_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a file; or for a batch, a path such as out/{name}.glb",
    )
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
    outcomes = export(
        sources_of(arguments),
        arguments.output,
        tolerance=arguments.tolerance,
        entity=arguments.entity,
        stamps=arguments.stamps,
        clip_duration=options.pop("duration", None),
        **time_options(arguments),
        **batch_options(arguments),
        **options,
    )
    return status_of(outcomes)
