"""Share large batches among the cores. Kernels let go of the interpreter while they work."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import TypeVar

from engine.errors import EngineError
from engine.kernels.rows import blocks

Job = TypeVar("Job")

FEWEST_ROWS = 25_000
"""For each thread. With fewer, waking it costs more than its core gives."""
ALIGNMENT = 1024
"""Many rows are cut at multiples of this, so that no two threads write to one line of cache."""


def share_work(work: Callable[[Job], object], jobs: Sequence[Job], rows: int) -> None:
    """Do jobs that touch different data, in any order; `rows` is the size of the whole batch."""
    helpers = min(len(jobs), _threads_for(rows)) - 1
    if helpers < 1:
        for job in jobs:
            work(job)
        return
    waiting = iter(jobs)
    outcomes: SimpleQueue[BaseException | None] = SimpleQueue()

    def drain() -> None:
        for job in waiting:
            try:
                work(job)
                outcomes.put(None)
            except BaseException as error:
                outcomes.put(error)

    # The caller works too, so it never waits for a helper that is busy elsewhere.
    for _ in range(helpers):
        _requests().put(drain)
    drain()
    for error in [outcomes.get() for _ in jobs]:
        if error is not None:
            raise error


def share_rows(work: Callable[[int, int], object], count: int, weight: float = 1) -> None:
    """Call `work(begin, end)` to cover so many rows, each as dear as `weight` channels."""
    if (threads := _threads_for(rows := int(count * weight))) == 1:
        work(0, count)
    else:
        grain = ALIGNMENT if count > threads * ALIGNMENT else 1
        size = -(-count // (threads * grain)) * grain
        share_work(lambda some: work(some.start, some.stop), blocks(count, size), rows)


def _threads_for(rows: int) -> int:
    return 1 if rows < 2 * FEWEST_ROWS else min(rows // FEWEST_ROWS, thread_count())


@functools.cache
def thread_count() -> int:
    """KEYFRAME_THREADS, or else the number of cores that the process may use."""
    if given := os.environ.get("KEYFRAME_THREADS"):
        if not given.strip().isdecimal() or int(given) < 1:
            raise EngineError(f"KEYFRAME_THREADS must be a whole number above 0, not {given!r}")
        return int(given)
    return core_count()


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _requests() -> SimpleQueue[Callable[[], None]]:
    """Starts the helpers, and gives the queue that they serve."""
    requests: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            requests.get()()

    for _ in range(thread_count() - 1):
        threading.Thread(target=serve, name="engine", daemon=True).start()
    return requests


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_requests.cache_clear)
