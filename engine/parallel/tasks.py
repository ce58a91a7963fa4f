"""Hand tasks to an executor a few at a time, and give their replies in order."""

import atexit
import threading
from collections import deque
from collections.abc import Generator, Iterable
from concurrent import futures
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from engine.errors import EngineError
from engine.parallel.replies import Reply, describe
from engine.parallel.workers import Workers
from engine.stopping import signals_postponed

PROCESS_LOCK = threading.RLock()
"""Held by a running task, since warning filters and the working folder belong to a process."""

kept: dict[str, Any] = {}
"""What a worker holds open between tasks, by token. Work with any other token closes it."""

# Ctrl-C is postponed during a wait, and on Windows it would not end one anyway.
_SECONDS_OF_WAITING = 0.1
_MOST_CRASHES = 2


class Work(Protocol):
    """What goes to a worker. It must pickle."""

    @property
    def token(self) -> str | None:
        """The name of what it may keep in the worker, for later work with the same token."""

    def run(self) -> Reply: ...


class Task(Protocol):
    """What stays here, to follow one piece of work."""

    def work(self) -> Work: ...

    def needs_resending(self, reply: Reply) -> bool:
        """Whether the worker lacked something, which the next `work` then includes."""


T = TypeVar("T", bound=Task)


@dataclass
class _Entry(Generic[T]):
    task: T
    future: futures.Future[Reply] | None = None
    reply: Reply | None = None
    crashes: int = 0
    """How often a worker has died while it was under way."""


def replies(
    workers: Workers, tasks: Iterable[T], ahead: int
) -> Generator[tuple[T, Reply], None, None]:
    """Each task with its reply. At most `ahead` for each worker are begun and not yet given."""
    waiting, entries = iter(tasks), deque[_Entry[T]]()
    try:
        while True:
            count = workers.count()
            while len(entries) < ahead * count and (task := next(waiting, None)) is not None:
                entries.append(_Entry(task))
            if not entries:
                return
            _submit(workers, [each for each in entries if each.reply is None], 2 * count)
            if (reply := entries[0].reply) is not None:
                yield entries.popleft().task, reply
            else:
                _collect(workers, [each for each in entries if each.future is not None])
    finally:
        with workers.guard():
            workers.cancel(entry.future for entry in entries if entry.future is not None)


def _submit(workers: Workers, unfinished: list[_Entry[T]], most: int) -> None:
    # After a crash, those that were under way run alone, so that the one to blame is found.
    suspects = [each for each in unfinished if each.crashes]
    for entry in suspects[:1] or unfinished[:most]:
        if entry.future is None:
            try:
                function = partial(_run, entry.task.work())
                with workers.guard():
                    entry.future = workers.submit(function)
            except Exception as error:
                entry.future = futures.Future()
                entry.future.set_exception(error)


def _collect(workers: Workers, running: list[_Entry[T]]) -> None:
    by_future = {each.future: each for each in running if each.future is not None}
    with signals_postponed():
        done, _ = futures.wait(by_future, _SECONDS_OF_WAITING, futures.FIRST_COMPLETED)
    broken = None
    for future in done:
        entry = by_future[future]
        try:
            reply = workers.result(future)
        except futures.BrokenExecutor as error:
            broken = error
            continue
        except futures.CancelledError:
            raise EngineError("the work was cancelled, or its scheduler has gone") from None
        except Exception as error:
            reply = Reply(error=f"a worker could not do this ({describe(error)})")
        entry.future, entry.reply = None, None if entry.task.needs_resending(reply) else reply
    if broken is not None:
        _recover(workers, [each for each in running if each.future is not None], broken)


def _recover(workers: Workers, lost: list[_Entry[T]], cause: object) -> None:
    workers.restart(cause)
    for entry in lost:
        entry.future, entry.crashes = None, entry.crashes + 1
        if entry.crashes > _MOST_CRASHES:
            entry.reply = Reply(error="its worker died each time, perhaps for lack of memory")


def _run(work: Work) -> Reply:
    with PROCESS_LOCK:
        release(*(kept.keys() - {work.token}))
        return work.run()


def release(*tokens: str | None) -> None:
    with PROCESS_LOCK:
        for token in kept.keys() & tokens:
            kept.pop(token).close()


atexit.register(lambda: release(*kept))
