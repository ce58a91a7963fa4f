"""Progress bars for long work. The command turns them on; a library call stays silent."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from time import monotonic
from typing import Any

from engine.stopping import raise_pending_signal

_shown = ContextVar("progress is shown", default=False)
PATIENCE = 1.0
"""Seconds before a bar appears, so that quick work prints nothing and imports nothing."""


@contextlib.contextmanager
def showing_progress(shown: bool = True) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def above_progress() -> contextlib.AbstractContextManager[object]:
    """What is printed within the block does not run into a bar."""
    if "tqdm" not in sys.modules:
        return contextlib.nullcontext()
    from tqdm import tqdm

    return tqdm.external_write_mode()


@contextlib.contextmanager
def progress(what: str, total: int, unit: str) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number of units just finished."""
    began, done = monotonic(), 0
    bar: Any = None

    def advance(units: int) -> None:
        nonlocal done, bar
        raise_pending_signal()
        done += units
        if bar is not None:
            bar.update(units)
        elif _shown.get() and monotonic() - began >= PATIENCE:
            from tqdm import tqdm

            pause = 0.1 if sys.stderr.isatty() else 5.0
            bar = tqdm(desc=what, total=total, initial=done, unit=f" {unit}", mininterval=pause)

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
