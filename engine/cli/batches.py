"""Print what a batch finds as it goes, and give its exit status."""

import contextlib
import json
import sys
import textwrap
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, Any

from engine.errors import printable
from engine.progress import above_progress

if TYPE_CHECKING:
    from engine.commands.batch import Outcome

_FAILED = 2


def status_of(outcomes: "Iterable[Outcome] | None") -> int:
    return _FAILED if any(each.error is not None for each in outcomes or ()) else 0


def print_outcomes(
    outcomes: "Generator[Outcome, None, None]",
    format: str,
    as_json: Callable[[str, Any], object],
    as_lines: Callable[[str, Any], Iterable[str]],
) -> tuple[int, bool]:
    """The two functions take a file's name and its value. JSON is one list, with failures too.

    Gives the exit status, and whether any value was not empty.
    """
    status, found = 0, False
    with contextlib.closing(outcomes):
        for number, outcome in enumerate(outcomes):
            file, _, value, error, _ = outcome
            status, found = status or status_of([outcome]), found or bool(value)
            with above_progress() if sys.stdout.isatty() else contextlib.nullcontext():
                if format == "json":
                    facts = {"file": file, "error": error} if error else as_json(file, value)
                    text = textwrap.indent(json.dumps(facts, indent=2), "  ")
                    print(",\n" if number else "[\n", text, sep="", end="", flush=True)
                elif error is None:
                    print("\n".join(map(printable, as_lines(file, value))), flush=True)
    if format == "json":
        print("\n]")
    return status, found
