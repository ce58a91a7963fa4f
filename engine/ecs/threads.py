"""A second thread for large batches. numpy lets go of the interpreter while it works."""

import functools
import os
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Job = TypeVar("Job")

# With fewer rows, handing the interpreter back and forth costs more than the second core gives.
_FEWEST_ROWS = 50_000


def share_work(work: Callable[[Job], object], jobs: Sequence[Job], rows: int) -> None:
    """Do jobs that touch different data, in any order; `rows` is the size of the whole batch."""
    worker = _worker() if rows >= _FEWEST_ROWS and len(jobs) > 1 else None
    waiting = iter(jobs)

    def drain() -> None:
        for job in waiting:
            work(job)

    if worker is None:
        drain()
        return
    helping = worker.submit(drain)
    try:
        drain()
    finally:
        if not helping.cancel():
            helping.result()


@functools.cache
def _worker() -> Any:
    from concurrent.futures import ThreadPoolExecutor

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return ThreadPoolExecutor(1, "engine") if cores and cores > 1 else None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_worker.cache_clear)
