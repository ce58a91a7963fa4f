"""Ratios within one run, printed after pytest-benchmark's own table."""

import statistics
import time

import pytest

_RATIOS = []


def pytest_addoption(parser):
    parser.addoption("--character", help="a file with clips, to make the living crowd of")


@pytest.fixture
def report(benchmark):
    """Note the ratio of two figures from this run."""

    def note(title, ours, theirs, target, unit="ms", scale=1e3, speedup=False):
        if not benchmark.disabled:
            ratio = benchmark.extra_info["ratio"] = theirs / ours if speedup else ours / theirs
            figures = f"{ours * scale:.3f} and {theirs * scale:.3f} {unit}"
            _RATIOS.append(f"{title}: {ratio:.2f} ({target}); {figures}")

    return note


@pytest.fixture
def race(benchmark, report):
    """Time `ours` and a rival in alternating bursts, and report the ratio of their medians.

    Alternating keeps a busy spell of the machine from landing on one side alone. Under
    --benchmark-disable each runs once, so that the checks on its result still hold.
    """

    def run(title, ours, rival, target, *, speedup=False, bursts=7, seconds=0.1):
        if benchmark.disabled:
            return benchmark(ours), rival()
        times, results = ([], []), [None, None]
        for _ in range(bursts):
            for side, function in enumerate((ours, rival)):
                until = time.perf_counter() + seconds
                while (began := time.perf_counter()) < until:
                    results[side] = function()
                    times[side].append(time.perf_counter() - began)
        report(title, *map(statistics.median, times), target, speedup=speedup)
        rounds = min(len(times[0]), 50) if bursts > 1 else 1
        return benchmark.pedantic(ours, rounds=rounds), results[1]

    return run


def pytest_terminal_summary(terminalreporter):
    if _RATIOS:
        terminalreporter.section("ratios of medians")
        for line in _RATIOS:
            terminalreporter.write_line(line)
