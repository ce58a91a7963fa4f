"""A whole tick, against the reference loop."""

import numpy as np
import pytest
import splines

from benchmarks import workloads
from tests import reference


@pytest.mark.parametrize("workload", ["tracks", "paths"])
def test_tick_against_the_reference_loop(race, workload):
    make_references = getattr(workloads, f"reference_{workload}")
    scene, references = getattr(workloads, workload)(10_000), make_references(10_000)
    race(
        f"{workload}, 10,000: times as fast as the reference loop",
        lambda: workloads.tick(scene),
        lambda: reference.tick(references, workloads.DT),
        "at least 50",
        speedup=True,
    )
    workloads.assert_matches(scene, make_references(10_000))


def test_cubic_against_linear_tracks(race):
    cubic, linear = workloads.tracks(10_000, "catmull_rom"), workloads.tracks(10_000)
    race(
        "tracks, 10,000: cubic over linear",
        lambda: workloads.tick(cubic),
        lambda: workloads.tick(linear),
        "at most 2",
    )
    curves, phases = workloads.track_keys(10_000)
    times, values = (each[0] for each in curves["translation"])
    expected = splines.CatmullRom(values, times).evaluate((cubic.time + phases[0]) % 5)
    np.testing.assert_allclose(cubic.get(1, "translation"), expected, atol=1e-4)
