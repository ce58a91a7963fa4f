"""Find faults in motion: pops, long turns, overshoot, jumps and excess speed."""

import argparse
import json
from contextlib import closing
from typing import Any

from engine.checking.findings import KINDS, LIMITS, Finding, check_scene
from engine.cli.info import counted
from engine.cli.opening import add_file_arguments, open_scene
from engine.components.placement import Name
from engine.errors import printable
from engine.motion.arrays import positive
from engine.scene import Scene

_MESSAGES = {
    "seam": "pops by {size} as the loop starts again",
    "long-way": "turns {size}, the long way round",
    "overshoot": "goes {size} past its keys",
    "jump": "jumps by {size}",
    "velocity": "velocity jumps by {size} per second",
}
_EXCESSES = {1: "reaches {size} per second", 2: "reaches {size} per second squared"}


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
    given = {kind: getattr(arguments, f"max_{kind}".replace("-", "_")) for kind in LIMITS}
    limits = {
        kind: positive(limit, f"--max-{kind}") for kind, limit in given.items() if limit is not None
    }
    with closing(open_scene(arguments)) as scene:
        findings = [_facts(scene, each) for each in check_scene(scene, limits, arguments.ignore)]
    if arguments.format == "json":
        print(json.dumps({"file": arguments.file, "findings": findings}, indent=2))
    else:
        total = counted(len(findings), "finding") if findings else "no findings"
        for line in [*map(_line, findings), f"{arguments.file}: {total}"]:
            print(printable(line))
    return 1 if findings else 0


def _facts(scene: Scene, finding: Finding) -> dict[str, Any]:
    name = scene._registry.record(finding.entity).parts.get(Name)
    message = _MESSAGES.get(finding.kind) or _EXCESSES[LIMITS[finding.kind][1]]
    return {
        "kind": finding.kind,
        "entity": finding.entity,
        "name": None if name is None else name.text,
        "attribute": finding.attribute,
        "time": finding.time,
        "size": finding.size,
        "message": message.format(size=f"{finding.size:.4g}" + " degrees" * finding.angular),
        "count": len(finding.times),
        "times": finding.times,
        "shared_with": finding.others,
    }


def _line(facts: dict[str, Any]) -> str:
    who = facts["name"] or f"entity {facts['entity']}"
    line = f"{who}, {facts['attribute']}, {facts['time']:.6g} s: {facts['kind']}: "
    line += str(facts["message"])
    if facts["count"] > 1:
        line += f" (the worst of {facts['count']:,})"
    if facts["shared_with"]:
        line += f" (shared with {counted(len(facts['shared_with']), 'other')})"
    return line
