"""Describe a file: its duration, clips, entities and keys, and what was skipped."""

import argparse
import json
from collections.abc import Iterable, Iterator

from engine.cli.batches import print_outcomes
from engine.cli.flags import add_batch_arguments, add_file_arguments, opening_options, sources_of
from engine.commands.batch_items import is_many
from engine.commands.info import Json, info
from engine.errors import printable
from engine.formats.messages import counted
from engine.parallel.workers import checked_parallelism

_MOST_LISTED = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file_arguments(parser)
    add_batch_arguments(parser, writes=False)
    parser.add_argument("--format", choices=("text", "json"), default="text")


def run(arguments: argparse.Namespace) -> int:
    source, options = sources_of(arguments), opening_options(arguments)
    parallelism = checked_parallelism(arguments.jobs, arguments.scheduler)
    if is_many(source):
        from engine.commands.batch import Batch

        outcomes = Batch(info, source, None, options).outcomes(info, parallelism)
        status, _ = print_outcomes(
            outcomes, arguments.format, lambda _, facts: facts, lambda _, x: [*_lines(x), ""]
        )
        return status
    facts = info(source, **options)
    if arguments.format == "json":
        print(json.dumps(facts, indent=2))
    else:
        print("\n".join(map(printable, _lines(facts))))
    return 0


def _lines(facts: Json) -> Iterator[str]:
    names = list(dict.fromkeys(facts["names"]))
    listed = ", ".join(names[:_MOST_LISTED]) + (", ..." if len(names) > _MOST_LISTED else "")
    yield f"File:      {facts['file']}"
    yield f"Format:    {facts['format']}"
    yield f"Duration:  {_time(facts['duration'])}"
    if facts["first_stamp"] is not None:
        yield f"Clock:     the first stamp is {facts['first_stamp']} s"
    if facts["pose_name"] is not None:
        yield f"Pose:      the body named {facts['pose_name']}"
    yield f"Entities:  {facts['entities']:,}" + (f" ({listed})" if names else "")
    yield f"Animation: {_amount(facts)}"
    yield from _table([name, _amount(each)] for name, each in facts["attributes"].items())

    several = len(facts["assets"]) > 1
    sections = {
        "Assets": [
            [each["name"], each["format"], counted(each["placed"], "placement")]
            for each in facts["assets"]
            if several or facts["format"] == "scene"
        ],
        "Clips": [
            [
                f"{each['asset']} {each['index']}" if several else str(each["index"]),
                each["name"],
                _time(each["duration"]),
                each["wrap"],
                _amount(each),
                "playing" if each["playing"] else "",
            ]
            for each in facts["clips"]
        ],
        "Sensors": [
            [
                each["name"] or "(unnamed)",
                _time(each["cycle"]),
                "loops" if each["loops"] else "once",
                "waits for a trigger" if each["waits"] else "",
            ]
            for each in facts["sensors"]
        ],
        "Morph targets": [[name] for name in facts.get("morph_targets", ())],
        "Joints": list(_joints(facts)),
        "Skipped": [[line] for line in facts["skipped"]],
    }
    for title, rows in sections.items():
        if rows:
            yield f"{title}:"
            yield from _table(rows)


def _joints(facts: Json) -> Iterator[list[str]]:
    """The joint that was found for each part of the body; with --onto, on the character too."""
    bodies = [facts[key] for key in ("humanoid", "onto") if facts.get(key)]
    if facts.get("joint_map"):
        yield ["", "source", "target"]
    for key in ("up", "forward") if bodies else ():
        yield [key, *(body[key] for body in bodies)]
    for role in dict.fromkeys(role for body in bodies for role in body["joints"]):
        yield [role, *(body["joints"].get(role, "-") for body in bodies)]
    shown = {name for body in bodies[:1] for name in body["joints"].values()}
    for source, target in facts.get("joint_map", {}).items():
        if source not in shown:
            yield ["matched", source, target]


def _table(cells: Iterable[list[str]]) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def _amount(tally: Json) -> str:
    return f"{counted(tally['curves'], 'curve')}, {counted(tally['keys'], 'key')}"


def _time(seconds: float | None) -> str:
    return "endless" if seconds is None else f"{seconds:g} s"
