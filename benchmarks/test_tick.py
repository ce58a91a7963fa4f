"""A whole tick, against the reference loop."""

import pytest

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
