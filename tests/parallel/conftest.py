import multiprocessing
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def pool(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.getbasetemp())
        pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        pool.submit(int).result()
    with pool:
        yield pool


@pytest.fixture
def elsewhere(pool):
    """An executor for which the folder `data` does not exist, as on another machine."""

    class Elsewhere(Executor):
        def submit(self, function, /, *arguments):
            Path("data").rename("hidden")
            try:
                future = Future()
                future.set_result(pool.submit(function, *arguments).result())
                return future
            finally:
                Path("hidden").rename("data")

    Path("data").mkdir()
    return Elsewhere()
