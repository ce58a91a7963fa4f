"""The stages of a tick, and table building, each on its own."""

import esper
import numpy as np
import pytest

from benchmarks import workloads
from engine import BSpline, Easing
from engine.kernels.pools import search
from engine.storage.channels import Channels
from engine.systems.interpolation import Interpolation
from engine.systems.path_following import PathFollowing
from tests import reference

COUNT = 10_000
FRACTIONS = np.random.default_rng(0).random(COUNT)


def test_key_lookup(benchmark):
    bank = next(iter(workloads.tracks(COUNT)._store[Channels].banks.values()))
    found = benchmark(search, bank.pool.arrays(), bank["first"], bank["last"], 5 * FRACTIONS)
    times, _ = workloads.track_keys(COUNT)[0][bank.column]
    assert (found - bank["first"] == (times <= 5 * FRACTIONS[:, None]).sum(axis=1)).all()


@pytest.mark.parametrize(
    ("workload", "system"),
    [("tracks", Interpolation), ("paths", PathFollowing)],
    ids=["interpolation", "table lookup"],
)
def test_system(benchmark, workload, system):
    with getattr(workloads, workload)(COUNT) as scene:
        benchmark(esper.get_processor(system).run)
    scene.tick(0)
    workloads.assert_matches(scene, getattr(workloads, f"reference_{workload}")(COUNT))


@pytest.mark.parametrize("name", ["sinusoidal", "parabolic"])
def test_easing(benchmark, name):
    eased = benchmark(Easing(name), FRACTIONS)
    np.testing.assert_allclose(eased, list(map(getattr(reference, name), FRACTIONS)), atol=1e-12)


def test_table_building(benchmark):
    assert benchmark(BSpline, workloads.PATH_POINTS).length == pytest.approx(50.668195)
