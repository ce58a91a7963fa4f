"""Worker processes on this machine, which never outlive the work."""

import contextlib
import itertools
import multiprocessing
import os
import pickle
import signal
import sys
import tempfile
import threading
import types
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing.context import SpawnContext, SpawnProcess
from pathlib import Path
from typing import Any

from engine.kernels.threads import core_count
from engine.parallel.workers import Workers
from engine.stopping import unwinding_when_stopped

_MOST_ON_WINDOWS = 61


class _Process(SpawnProcess):
    def start(self) -> None:
        # A spawned process would run the caller's script again, which our tasks have no need of.
        script, sys.modules["__main__"] = sys.modules["__main__"], types.ModuleType("__main__")
        try:
            with _interrupts_deferred(), _one_hash_seed():
                super().start()
        finally:
            sys.modules["__main__"] = script


class _Context(SpawnContext):
    """Spawns, because a forked copy of OpenGL or of a thread pool does not work."""

    def __init__(self) -> None:
        self.processes: list[SpawnProcess] = []

    def Process(self, **keywords: Any) -> SpawnProcess:  # type: ignore[override]
        self.processes.append(_Process(**keywords))
        return self.processes[-1]


class LocalWorkers(Workers):
    """Tasks and results go through files in `folder`.

    A pool waits for ever if a process dies while a long message is in one of its pipes.
    """

    def __init__(self, count: int, folder: Path) -> None:
        self._context = _Context()
        self._files = (folder / str(number) for number in itertools.count())
        count = min(count, _MOST_ON_WINDOWS) if os.name == "nt" else count
        super().__init__(self._pool(count), count)

    def _pool(self, count: int) -> ProcessPoolExecutor:
        threads = max(1, core_count() // count)
        return ProcessPoolExecutor(count, self._context, _prepare_worker, (threads,))

    def submit(self, function: Callable[[], Any]) -> Future[Any]:
        file = next(self._files)
        file.write_bytes(pickle.dumps(function))
        try:
            return self.executor.submit(_run_from_file, file)
        except Exception:
            # A worker's death closes the pipes that a new one is being given. Asking again raises
            # BrokenExecutor if that was the cause, so that the task is not blamed.
            self.executor.submit(int)
            raise

    def result(self, future: Future[Any]) -> Any:
        return _take(future.result())

    def cancel(self, unfinished: Iterable[Future[Any]]) -> None:
        """Only killing stops a task that has begun, and a pool fails on cancelled futures then."""
        if list(unfinished):
            self.restart("its tasks were cancelled")

    def restart(self, cause: object) -> None:
        self.kill()
        self.executor = self._pool(self.count())

    def kill(self) -> None:
        """End the workers without waiting for their tasks."""
        started = [each for each in self._context.processes if each.pid is not None]
        self._context.processes = []
        for process in started:
            process.kill()
        self.executor.shutdown()
        for process in started:
            process.join()


@contextlib.contextmanager
def local_workers(count: int) -> Iterator[LocalWorkers]:
    with unwinding_when_stopped(), tempfile.TemporaryDirectory(prefix="keyframe-") as folder:
        workers = LocalWorkers(count, Path(folder))
        try:
            yield workers
        finally:
            workers.kill()


def _run_from_file(file: Path) -> Path:
    file.write_bytes(pickle.dumps(_take(file)(), pickle.HIGHEST_PROTOCOL))
    # What a scene has printed would be lost when this process is killed.
    print(end="", flush=True)
    return file


def _take(file: Path) -> Any:
    value = pickle.loads(file.read_bytes())
    file.unlink()
    return value


@contextlib.contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """A child inherits this, so that Ctrl-C cannot break into it while it is starting."""
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextlib.contextmanager
def _one_hash_seed() -> Iterator[None]:
    """So that a scene that goes through a set of strings is the same in every worker."""
    added = {} if os.environ.get("PYTHONHASHSEED") else {"PYTHONHASHSEED": "0"}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]


def _prepare_worker(threads: int) -> None:
    # Ctrl-C reaches every process of a terminal, and it is the parent that acts on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # The kernels and Mesa's software renderer would each take every core.
    for name in ("KEYFRAME_THREADS", "LP_NUM_THREADS"):
        os.environ.setdefault(name, str(threads))
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if (parent := multiprocessing.parent_process()) is not None:
        parent.join()
        os._exit(1)
