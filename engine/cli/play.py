"""Play in a window, in real time; with no display, write a GIF instead."""

import argparse

from engine.cli.flags import (
    add_file_arguments,
    add_staging_arguments,
    opening_options,
    parse_size,
    staging_options,
)
from engine.commands.play import play


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument("--size", metavar="WxH", help="of the window (default: 1280x720)")
    add_staging_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    play(
        arguments.file,
        size=parse_size(arguments.size),
        **staging_options(arguments),
        **opening_options(arguments),
    )
    return 0
