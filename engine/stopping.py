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

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
_STATUS_BASE = 128
"""A process that a signal ends has this status plus the signal's number."""
_pending: set[int] = set()
"""Signals that are yet to be raised: they were postponed, or their exception was dropped."""


class Stopped(SystemExit):
    """The process was told to end."""


class _Handler:
    postponing = False
    received: int | None = None
    """Not the exception, whose frames would then wait for the collector to clear them up."""

    def __call__(self, number: int, _: FrameType | None) -> None:
        self.received = number
        _pending.add(number)
        raise_pending_signal()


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
    if _Handler.postponing or not _takes_signals():
        yield
        return
    with interruptible():
        try:
            _Handler.postponing = True
            yield
        finally:
            _Handler.postponing = False


def raise_pending_signal() -> None:
    """An `interruptible` block ends with this, and long work calls it between its steps."""
    if _pending and _takes_signals() and not _Handler.postponing:
        # A program may catch Ctrl-C and go on, so an order to end comes first.
        number = min(_pending - {signal.SIGINT}, default=signal.SIGINT)
        _pending.clear()
        raise _exception_for(number)


@contextmanager
def _handling(numbers: Sequence[int]) -> Iterator[None]:
    handler = _Handler()
    try:
        with _installed(handler, numbers), _noting_dropped_signals():
            yield
    except Exception:
        if handler.received is None:
            raise
        raise _exception_for(handler.received) from None
    finally:
        raise_pending_signal()


@contextmanager
def _noting_dropped_signals() -> Iterator[None]:
    previous = sys.unraisablehook

    def hook(dropped: "sys.UnraisableHookArgs") -> None:
        error = dropped.exc_value
        if _takes_signals() and isinstance(error, KeyboardInterrupt | Stopped):
            _pending.add(error.args[0] - _STATUS_BASE if type(error) is Stopped else signal.SIGINT)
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
    return KeyboardInterrupt() if number == signal.SIGINT else Stopped(_STATUS_BASE + number)


def _takes_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


def _is_free(number: int) -> bool:
    default = signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL
    handler = signal.getsignal(number)
    return _takes_signals() and (handler == default or isinstance(handler, _Handler))
