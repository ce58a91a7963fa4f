"""Print the values of every entity at chosen times."""

import argparse
import csv
import json
import sys
from collections.abc import Iterator
from contextlib import closing

from engine.cli.flags import add_file_arguments, add_time_arguments, opening_options, time_options
from engine.commands.sample import Json, sample_rows, samples
from engine.commands.times import Times
from engine.errors import EngineError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_time_arguments(parser)
    parser.add_argument("--format", choices=("json", "csv"), default="json")


def run(arguments: argparse.Namespace) -> int:
    take, show = (samples, _print_json) if arguments.format == "json" else (sample_rows, _print_csv)
    times = Times(**time_options(arguments))
    with closing(take(arguments.file, times, **opening_options(arguments))) as results:
        show(results)
    return 0


def _print_json(results: Iterator[Json]) -> None:
    for number, sample in enumerate(results):
        try:
            text = json.dumps(sample, allow_nan=False)
        except ValueError:
            time = sample["time"]
            raise EngineError(f"at time {time:g}, a value is too large for float32") from None
        print(",\n" if number else '{"samples": [\n', text, sep="", end="")
    print("\n]}")


def _print_csv(rows: Iterator[Json]) -> None:
    header = next(rows)
    writer = csv.DictWriter(sys.stdout, list(header), lineterminator="\n")
    writer.writerow(header)
    writer.writerows(rows)
