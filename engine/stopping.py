"""Ctrl-C and the signals that end a process, told apart from errors.

A signal's handler raises wherever Python happens to be. A library may put an error of its own in
the place of that exception, as numpy and ctypes do, and in a finalizer Python drops it. So the
handlers here remember the signal.
"""

import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from types import FrameType
from typing import NoReturn

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
_SECONDS_BEFORE_RESENDING = 0.02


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
def signals_postponed() -> Iterator[None]:
    """For a short block that takes locks, which an exception could leave held."""
    received: list[int] = []
    try:
        with _installed(lambda number, _: received.append(number), [signal.SIGINT, *_ENDINGS]):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handling(numbers: Sequence[int]) -> Iterator[None]:
    handler = _Handler()
    try:
        with _installed(handler, numbers), _resending_if_dropped(handler):
            yield
    except Exception:
        if handler.received is None:
            raise
        raise _exception_for(handler.received) from None


@contextmanager
def _resending_if_dropped(handler: _Handler) -> Iterator[None]:
    previous = sys.unraisablehook

    def hook(dropped: "sys.UnraisableHookArgs") -> None:
        if handler.received and dropped.exc_type in (KeyboardInterrupt, Stopped):
            # Sent at once, it would be raised in this hook and dropped again.
            threading.Timer(
                _SECONDS_BEFORE_RESENDING, signal.raise_signal, [handler.received]
            ).start()
        else:
            previous(dropped)

    try:
        if _takes_signals():
            sys.unraisablehook = hook
        yield
    finally:
        if sys.unraisablehook is hook:
            sys.unraisablehook = previous


@contextmanager
def _installed(
    handler: Callable[[int, FrameType | None], object], numbers: Sequence[int]
) -> Iterator[None]:
    """A signal that the program itself handles or ignores is left alone."""
    before = {each: signal.getsignal(each) for each in numbers if _is_free(each)}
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


def _takes_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


def _is_free(number: int) -> bool:
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    handler = signal.getsignal(number)
    return _takes_signals() and (handler == default or isinstance(handler, _Handler))
