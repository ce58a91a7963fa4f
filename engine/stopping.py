"""Ctrl-C and the signals that end a process, told apart from errors.

A signal's handler raises wherever Python happens to be, and a library may put an error of its own
in the place of that exception, as numpy and ctypes do. So the handlers here remember the
signal.
"""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import NoReturn

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]


class Stopped(SystemExit):
    """The process was told to end."""


class _Handler:
    received: int | None = None
    """Not the exception, whose frames would then wait for the collector to clear them up."""

    def __call__(self, number: int, _: FrameType | None) -> NoReturn:
        self.received = number
        raise _exception_for(number)


def interruptible() -> AbstractContextManager[None]:
    """An error that leaves the block after Ctrl-C becomes the KeyboardInterrupt again."""
    return _handling([signal.SIGINT])


def unwinding_when_stopped() -> AbstractContextManager[None]:
    """Is `interruptible`, and raises `Stopped` for signals that would skip all clearing up."""
    return _handling([signal.SIGINT, *_ENDINGS])


def default_interrupts() -> AbstractContextManager[None]:
    """For a user's program, which may catch Ctrl-C on purpose or leave it to asyncio."""
    return _installed(signal.default_int_handler, [signal.SIGINT])


@contextmanager
def _handling(numbers: Sequence[int]) -> Iterator[None]:
    handler = _Handler()
    try:
        with _installed(handler, numbers):
            yield
    except Exception:
        if handler.received is None:
            raise
        raise _exception_for(handler.received) from None


@contextmanager
def _installed(
    handler: Callable[[int, FrameType | None], object], numbers: Sequence[int]
) -> Iterator[None]:
    """A signal that the program itself handles or ignores is left alone."""
    allowed = threading.current_thread() is threading.main_thread()
    before = {each: signal.getsignal(each) for each in numbers if allowed and _is_free(each)}
    try:
        for number in before:
            signal.signal(number, handler)
        yield
    finally:
        for number, previous in before.items():
            if signal.getsignal(number) is handler:
                signal.signal(number, previous)


def _exception_for(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else Stopped(128 + number)


def _is_free(number: int) -> bool:
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    handler = signal.getsignal(number)
    return handler == default or isinstance(handler, _Handler)
