"""Find faults in motion: pops, long turns, overshoot, jumps and excess speed."""

import argparse
import dataclasses
import json

from engine.checking.report import KINDS, LIMITS
from engine.cli.flags import add_file_arguments, opening_options
from engine.cli.info import counted
from engine.commands.check import check
from engine.errors import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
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
    findings = check(
        arguments.file, ignore=arguments.ignore, **limits, **opening_options(arguments)
    )
    if arguments.format == "json":
        facts = [dataclasses.asdict(finding) for finding in findings]
        print(json.dumps({"file": arguments.file, "findings": facts}, indent=2))
    else:
        total = counted(len(findings), "finding") if findings else "no findings"
        for line in [*map(str, findings), f"{arguments.file}: {total}"]:
            print(printable(line))
    return 1 if findings else 0
