"""The workers of a Dask cluster."""

import contextlib
import logging
from collections.abc import Iterator
from typing import Any

from engine.errors import EngineError
from engine.formats.messages import is_for_command, report
from engine.parallel.workers import Workers

_SECONDS_TO_CONNECT = 10


class ClusterWorkers(Workers):
    def __init__(self, client: Any, address: str, count: int | None) -> None:
        # Dask would otherwise take equal tasks for one, and hash all their files to find out.
        super().__init__(client.get_executor(pure=False), count)
        self._client, self._address, self._had_workers = client, address, True

    def count(self) -> int:
        """Workers come and go, so it is asked each time."""
        try:
            present = len(self._client.nthreads())
        except Exception as error:
            raise EngineError(f"the scheduler at {self._address} has gone: {error}") from None
        if self._had_workers and not present:
            report(f"the scheduler at {self._address} has no workers, so the work waits for one")
        self._had_workers = present > 0
        return self._count or max(1, present)


@contextlib.contextmanager
def cluster_workers(address: str, count: int | None) -> Iterator[ClusterWorkers]:
    try:
        from distributed import Client
    except ImportError:
        raise EngineError('a cluster needs Dask: pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EngineError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    # Closing the client makes the scheduler forget whatever tasks are left.
    with _without_dasks_log(), contextlib.closing(client):
        yield ClusterWorkers(client, address, count)


@contextlib.contextmanager
def _without_dasks_log() -> Iterator[None]:
    """It prints a traceback for a lost connection, of which the command has its own message."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL if is_for_command() else level)
    try:
        yield
    finally:
        logger.setLevel(level)
