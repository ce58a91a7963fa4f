"""Find faults in motion: pops, long turns, overshoot, jumps and excess speed."""

import argparse
import dataclasses
import json
from typing import Any

from engine.checking.report import KINDS, LIMITS, Finding
from engine.cli.batches import print_outcomes
from engine.cli.flags import (
    add_batch_arguments,
    add_file_arguments,
    batch_options,
    opening_options,
    sources_of,
)
from engine.commands.batch_items import is_many
from engine.commands.check import check, check_each
from engine.errors import printable
from engine.formats.messages import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_batch_arguments(parser, writes=False)
    for kind, (attribute, order) in LIMITS.items():
        parser.add_argument(
            f"--max-{kind}",
            type=float,
            metavar="DEGREES" if attribute == "rotation" else "UNITS",
            help=f"the limit for {attribute}, per second" + " squared" * (order - 1),
        )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        choices=KINDS,
        metavar="KIND",
        help=f"one of {', '.join(KINDS)}; may be repeated",
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    limits = {name: value for name, value in vars(arguments).items() if name.startswith("max_")}
    source, options = sources_of(arguments), batch_options(arguments) | opening_options(arguments)
    if is_many(source):
        outcomes = check_each(source, limits, arguments.ignore, **options)
        failed, found = print_outcomes(outcomes, arguments.format, _facts, _lines_in_a_batch)
        return failed or int(found)
    results = check(source, ignore=arguments.ignore, **limits, **options)
    if arguments.format == "json":
        print(json.dumps(_facts(source, results), indent=2))
    else:
        print("\n".join(map(printable, _lines(source, results))))
    return 1 if results else 0


def _facts(file: str, findings: list[Finding]) -> dict[str, Any]:
    return {"file": file, "findings": [dataclasses.asdict(finding) for finding in findings]}


def _lines(file: str, findings: list[Finding]) -> list[str]:
    total = counted(len(findings), "finding") if findings else "no findings"
    return [*map(str, findings), f"{file}: {total}"]


def _lines_in_a_batch(file: str, findings: list[Finding]) -> list[str]:
    *found, total = _lines(file, findings)
    return [total, *(f"  {line}" for line in found)]
