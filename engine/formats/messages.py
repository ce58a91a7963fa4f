"""Messages that depend on whether the caller is the command or a Python program."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar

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


def option(keyword: str) -> str:
    """An option's name as the caller wrote it: --smooth-window, or `smooth_window`."""
    if _reporter.get() is None:
        return f"`{keyword}`"
    return "--" + keyword.rstrip("_").replace("_", "-")
