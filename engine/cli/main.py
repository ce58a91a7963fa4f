"""Parse the command line, and turn bad input into one message."""

import argparse
import errno
import importlib
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from engine.errors import EngineError, EngineWarning, printable
from engine.formats.messages import reporting_to
from engine.formats.scene_file import is_users, with_users_line
from engine.progress import above_progress, showing_progress
from engine.stopping import interruptible

COMMANDS = ("play", "plot", "render", "sample", "convert", "info", "check", "doctor")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One message, as for any other bad input, and not the whole usage before it."""
        _say(f"error: {message}; see {self.prog} --help")
        sys.exit(2)


def make_parser(commands: Sequence[str] = COMMANDS) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="keyframe",
        description="Play, render, inspect and convert animations.",
        allow_abbrev=False,
    )
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name in commands:
        module = importlib.import_module(f"engine.cli.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, allow_abbrev=False
        )
        # argparse takes "-1" for a value, but would take "-1,0,1", "-1e-3" and "-z" for flags.
        subparser._negative_number_matcher = re.compile(r"-\.?\d|-[xyz]$")  # noqa: SLF001
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    # Only the chosen command is imported, which keeps start-up short.
    parser = make_parser([name for name in COMMANDS if name in argv[:1]] or COMMANDS)
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes only the files that come before the first flag.
    if "more" in arguments and not any(each.startswith("-") for each in rest):
        arguments.more = [*arguments.more, *rest]
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    _prepare_output()
    try:
        with interruptible(), warnings.catch_warnings(), showing_progress(), reporting_to(_report):
            warnings.simplefilter("default", EngineWarning)
            warnings.showwarning = _show_warning
            status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if _is_broken_pipe(error):
            # The reader has gone, as with `| head`; Python must not try the pipe again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 0
        message = with_users_line(error)
        if message is None and not isinstance(error, EngineError | OSError):
            raise
        _say(f"error: {message or error}")
        return 2


def _prepare_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows writes to files and pipes in an old code page, which would change names.
        is_legacy = os.name == "nt" and "PYTHONIOENCODING" not in os.environ
        # A name from a file may still hold letters that a terminal's encoding lacks.
        sys.stdout.reconfigure(encoding="utf-8" if is_legacy else None, errors="backslashreplace")


def _is_broken_pipe(error: Exception) -> bool:
    if os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        # That is what Windows calls it, so tell it from other faults by trying the pipe again.
        try:
            print(" ", end="", flush=True)
        except OSError:
            return True
    return isinstance(error, BrokenPipeError)


def _show_warning(
    message: Any, category: Any, filename: str, lineno: int, file: Any = None, line: Any = None
) -> None:
    place = f"{filename}, line {lineno}: " if is_users(filename) else ""
    _say(f"warning: {place}{message}")


def _report(message: str) -> None:
    _say(printable(message))


def _say(message: str) -> None:
    with above_progress():
        print("keyframe:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
