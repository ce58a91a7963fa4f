"""Graph value, speed and acceleration against time, into a .png or .svg."""

import argparse
from pathlib import Path

from engine.cli.flags import add_file_arguments, opening_options
from engine.commands.plot import plot


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="OUT", help="a .png or .svg file"
    )
    for flag, what in (("--entity", "a name or number"), ("--attribute", "such as translation")):
        parser.add_argument(
            flag, action="append", default=[], metavar="NAME", help=f"{what}; may be repeated"
        )
    parser.add_argument("--start", type=float, default=0.0, metavar="T", help="default: 0")
    parser.add_argument("--end", type=float, metavar="T", help="default: the scene's duration")
    parser.add_argument("--compare", metavar="KEY,KEY", help="overlay the scene after each key")


def run(arguments: argparse.Namespace) -> int:
    keys = () if arguments.compare is None else arguments.compare.split(",")
    plot(
        arguments.file,
        arguments.output,
        entity=arguments.entity,
        attribute=arguments.attribute,
        start=arguments.start,
        end=arguments.end,
        compare=[key.strip() for key in keys],
        **opening_options(arguments),
    )
    return 0
