"""Ctrl-C and the signals that end a process, made to unwind the work whatever it is doing.

A signal's handler raises wherever Python happens to be. Libraries may put another error in its
place, as numpy and ctypes do, and a finalizer drops it. So the signal is also remembered.
"""

import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NoReturn

_ENDINGS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP", "SIGBREAK")]
_received: set[int] = set()


class Stopped(SystemExit):
    """The process was told to end."""


def interruptible() -> AbstractContextManager[None]:
    """After Ctrl-C, the block ends in KeyboardInterrupt, and not in another error or none."""
    return _handling([signal.SIGINT])


def unwinding_when_stopped() -> AbstractContextManager[None]:
    """The same, and for the signals that would end Python on the spot with nothing cleared up."""
    return _handling([signal.SIGINT, *_ENDINGS])


def raise_if_stopped() -> None:
    """Raise again for a signal whose first exception was lost."""
    if _received and _is_main_thread():
        raise _exception_for(max(_received)) from None


def forget_interrupt() -> None:
    """For after a user's code, which may catch Ctrl-C on purpose."""
    if _is_main_thread():
        _received.discard(signal.SIGINT)


@contextmanager
def _handling(numbers: Sequence[int]) -> Iterator[None]:
    # A signal that the program handles or ignores, or that an outer block has, is left alone.
    taken = [n for n in numbers if _is_main_thread() and signal.getsignal(n) == _default(n)]
    try:
        for number in taken:
            signal.signal(number, _stop)
        yield
    except Exception:
        raise_if_stopped()
        raise
    else:
        raise_if_stopped()
    finally:
        for number in taken:
            if signal.getsignal(number) is _stop:
                signal.signal(number, _default(number))
        _received.difference_update(taken)


def _stop(number: int, _: object) -> NoReturn:
    _received.add(number)
    raise _exception_for(number)


def _exception_for(number: int) -> BaseException:
    return KeyboardInterrupt() if number == signal.SIGINT else Stopped(128 + number)


def _default(number: int) -> Any:
    return signal.default_int_handler if number == signal.SIGINT else signal.SIG_DFL


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
