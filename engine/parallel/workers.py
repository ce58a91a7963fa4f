"""The options `jobs`, `scheduler` and `executor`, and the workers that they choose."""

import contextlib
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from numbers import Integral
from typing import Any, NamedTuple

from engine.errors import EngineError
from engine.formats.messages import option
from engine.kernels.threads import core_count
from engine.stopping import signals_postponed


class Workers:
    """An executor, with what is known about where its tasks run."""

    def __init__(self, executor: futures.Executor, count: int | None) -> None:
        self.executor, self._count = executor, count
        local = futures.ProcessPoolExecutor, futures.ThreadPoolExecutor
        self.share_files = isinstance(executor, local)
        self.guard = signals_postponed if type(executor) in local else contextlib.nullcontext
        """For submitting and cancelling. Other executors may block, and Ctrl-C must end that."""

    def count(self) -> int:
        """How many tasks can run at once."""
        return self._count or core_count()

    def submit(self, function: Callable[[], Any]) -> futures.Future[Any]:
        return self.executor.submit(function)

    def result(self, future: futures.Future[Any]) -> Any:
        return future.result()

    def cancel(self, unfinished: Iterable[futures.Future[Any]]) -> None:
        for future in unfinished:
            future.cancel()

    def restart(self, cause: object) -> None:
        """Mend the executor after one of its workers has died."""
        raise EngineError(f"the executor has stopped working: {cause}")


class Parallelism(NamedTuple):
    """Checked values of the three options."""

    jobs: int | None
    scheduler: str | None
    executor: futures.Executor | None

    @property
    def starts_processes(self) -> bool:
        return self.scheduler is None and self.executor is None and (self.jobs or 1) > 1

    @contextlib.contextmanager
    def workers(self) -> Iterator[Workers | None]:
        """None stands for this process. Workers that are started here end with the block."""
        if self.executor is not None:
            yield Workers(self.executor, self.jobs)
        elif self.scheduler is not None:
            from engine.parallel.cluster import cluster_workers

            with cluster_workers(self.scheduler, self.jobs) as cluster:
                yield cluster
        elif self.starts_processes:
            from engine.parallel.processes import local_workers

            with local_workers(self.jobs or 1) as processes:
                yield processes
        else:
            yield None


SERIAL = Parallelism(None, None, None)


def checked_parallelism(jobs: object, scheduler: object, executor: object = None) -> Parallelism:
    is_count = isinstance(jobs, Integral) and not isinstance(jobs, bool) and int(jobs) > 0
    if not (jobs is None or is_count):
        raise EngineError(f"{option('jobs')} must be a whole number above 0, not {jobs!r}")
    if not (scheduler is None or (isinstance(scheduler, str) and scheduler.strip())):
        raise EngineError(
            f"{option('scheduler')} must be an address such as tcp://HOST:8786, not {scheduler!r}"
        )
    if not (executor is None or isinstance(executor, futures.Executor)):
        raise EngineError(
            f"`executor` must be a concurrent.futures.Executor, not a {type(executor).__name__}; "
            "a Dask client gives one with get_executor()"
        )
    if scheduler is not None and executor is not None:
        raise EngineError("give `scheduler` or `executor`, not both")
    return Parallelism(int(jobs) if isinstance(jobs, Integral) else None, scheduler, executor)
