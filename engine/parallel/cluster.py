"""The workers of a Dask cluster."""

import contextlib
from collections.abc import Iterator
from typing import Any

from engine.errors import EngineError, warn
from engine.parallel.workers import Workers

_SECONDS_TO_CONNECT = 10


class ClusterWorkers(Workers):
    def __init__(self, client: Any, count: int | None) -> None:
        # Dask would otherwise take equal tasks for one, and hash all their files to find out.
        super().__init__(client.get_executor(pure=False), count)
        self._client = client

    def count(self) -> int:
        """Workers come and go, so it is asked each time."""
        return self._count or max(1, len(self._client.nthreads()))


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
    with contextlib.closing(client):
        if not client.nthreads():
            warn(f"the scheduler at {address} has no workers yet, so the work waits for one")
        yield ClusterWorkers(client, count)
