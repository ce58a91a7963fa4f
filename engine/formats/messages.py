"""Messages that depend on whether the caller is the command or a Python program."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar

from engine.errors import warn

_MOST_WARNINGS = 20

Reporter = Callable[[str], None]

_reporter: ContextVar[Reporter | None] = ContextVar("the command's reporter", default=None)


@contextlib.contextmanager
def reporting_to(reporter: Reporter | None) -> Iterator[None]:
    """The command gives a function that prints. None stands for a Python caller."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def report(message: str) -> None:
    """Tell the command's user how the work went. A call from Python stays silent."""
    if (reporter := _reporter.get()) is not None:
        reporter(message)


def warn_of_skipped(file: object, skipped: Sequence[str]) -> None:
    for message in skipped[:_MOST_WARNINGS]:
        warn(f"{file}: {message}")
    if len(skipped) > _MOST_WARNINGS:
        warn(f"{file}: {len(skipped) - _MOST_WARNINGS} more things are skipped; see keyframe info")


def is_for_command() -> bool:
    return _reporter.get() is not None


def option(keyword: str) -> str:
    """An option's name as the caller wrote it: --smooth-window, or `smooth_window`."""
    if not is_for_command():
        return f"`{keyword}`"
    return "--" + keyword.rstrip("_").replace("_", "-")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
