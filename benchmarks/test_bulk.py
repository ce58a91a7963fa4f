"""Memory, start-up and structural change in large scenes, beside the first release."""

import json
import os
import statistics
import subprocess
import sys
from contextlib import contextmanager

import pytest

from benchmarks import release

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's peak memory")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    return release.unpack(tmp_path_factory.mktemp("release"))


@contextmanager
def measuring(tree, *case, kernels="auto"):
    """Gives a function that asks `bulk.py`, run on the engine in a tree, for its next figures."""
    command, pipe = [sys.executable, release.ROOT / "benchmarks/bulk.py", *case], subprocess.PIPE
    variables = os.environ | {"PYTHONPATH": str(tree), "KEYFRAME_KERNELS": kernels}
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=variables) as process:

        def ask():
            print(file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield ask


def once(tree, *case):
    with measuring(tree, *case) as ask:
        return ask()


@pytest.mark.parametrize("case", ["tracks", "trajectories", "trajectories catmull_rom"])
def test_memory(benchmark, report, case):
    found = benchmark.pedantic(once, (release.ROOT, *case.split()), rounds=1)
    title = f"{case} in bulk: added peak memory over the input"
    report(title, found["peak"], found["given"], "at most 3.5", "MB", 1e-6)


def test_the_first_tick(benchmark, report, released):
    def both():
        trees = [release.ROOT, released] * (1 if benchmark.disabled else 3)
        return [once(tree, "tracks")["seconds"] for tree in trees]

    seconds = benchmark.pedantic(both, rounds=1)
    medians = map(statistics.median, (seconds[::2], seconds[1::2]))
    report("100,000 tracks to their first tick, over the first release", *medians, "at most 0.5")


@pytest.mark.parametrize("kernels", ["numpy", "compiled"])
def test_spawning_and_despawning(benchmark, report, released, kernels):
    ticks = [], []
    with (
        measuring(release.ROOT, "churn", kernels=kernels) as ours,
        measuring(released, "churn") as theirs,
    ):

        def both():
            for own, ask in zip(ticks, (ours, theirs), strict=True):
                own.extend(ask())

        benchmark.pedantic(both, rounds=15)
    title = f"100 spawns and 100 despawns among 100,000, {kernels}, over the first release"
    report(title, *map(statistics.median, ticks), "at most 1")
