"""How the cost of a tick holds up: at any size, and under seeks, loops and structural change."""

import statistics
import subprocess
import sys
import time
import tracemalloc
from functools import partial

import esper
import numpy as np
import pytest

from benchmarks import workloads
from engine import Curve, KeyframeTrack, Playback, Scene
from tests import reference

LARGE = 100_000
SOME = slice(None, None, 997)


@pytest.fixture(scope="module")
def large():
    return workloads.tracks(LARGE)


def ticking(scene):
    return partial(workloads.tick, scene)


def check(scene, count, **shape):
    workloads.assert_matches(scene, workloads.reference_tracks(count, SOME, **shape), SOME)


def test_a_million_tracks(race):
    million = workloads.tracks(10 * LARGE, kernels="compiled")
    source = np.ones(21_000_000)
    copying = partial(np.copyto, np.zeros_like(source), source)
    title = "1,000,000 tracks, over numpy's copy of 168 MB into a ready array"
    race(title, ticking(million), copying, "at most 1.5", seconds=0.3)
    check(million, 10 * LARGE)


def test_ten_tracks(race):
    scene, loop = (
        workloads.tracks(10),
        partial(reference.tick, workloads.reference_tracks(10), workloads.DT),
    )
    race("tracks, 10: over the reference loop", ticking(scene), loop, "at most 3")
    workloads.assert_matches(scene, workloads.reference_tracks(10))


def test_a_random_seek(race, large):
    random = np.random.default_rng(0)

    def seek():
        large.seek(random.uniform(0, 1000))
        return large.world_matrices()

    race("a random seek of 100,000 tracks, in ticks", seek, ticking(large), "at most 15")
    check(large, LARGE)


def test_a_plain_esper_call(race):
    class Unrelated:
        pass

    scene, quiet, queried = (workloads.tracks(10_000) for _ in range(3))
    bystander = scene.spawn()

    def with_a_plain_call():
        with scene:
            esper.add_component(bystander, Unrelated())
        return workloads.tick(scene)

    def requery_and_two_ticks():
        with queried:
            esper.clear_cache()
            esper.get_component(KeyframeTrack)
        return workloads.tick(quiet), workloads.tick(quiet)

    title = "a tick with a plain esper call, over esper's re-query and 2 ticks"
    race(title, with_a_plain_call, requery_and_two_ticks, "at most 1")
    check(scene, 10_000)


def test_everything_looping_at_once(benchmark, report):
    curves, phases = workloads.track_keys(LARGE)
    scene, durations = workloads.spawn_in_bulk(Scene(), curves, 0 * phases), []

    def timed_tick():
        began = time.perf_counter()
        workloads.tick(scene)
        durations.append(time.perf_counter() - began)

    benchmark.pedantic(timed_tick, rounds=1000)
    report(
        "the worst of 1,000 ticks in unison, in medians",
        max(durations),
        statistics.median(durations),
        "at most 8",
    )
    references = workloads.reference_tracks(LARGE, SOME)
    for each in references:
        each.clock = 0.0
    workloads.assert_matches(scene, references, SOME)


def test_ten_times_the_keys(race):
    long, short = workloads.tracks(10_000, keys=160, duration=50.0), workloads.tracks(10_000)
    race("tracks, 10,000: 160 keys over 16", ticking(long), ticking(short), "at most 1.5")
    check(long, 10_000, keys=160, duration=50.0)


def test_bulk_spawning(race):
    keys = workloads.track_keys(LARGE)
    scenes = race(
        "spawning 100,000: bulk, times as fast as one by one",
        lambda: workloads.spawn_in_bulk(Scene(), *keys),
        lambda: workloads.spawn_one_by_one(Scene(), *keys),
        "at least 5",
        speedup=True,
        bursts=1,
    )
    for scene in scenes:
        check(scene, LARGE)


def test_start_up(race):
    run = partial(subprocess.check_output, text=True)
    output, _ = race(
        "keyframe sample spline_ball --at 1, over importing numpy",
        partial(run, [sys.executable, "-m", "engine", "sample", "spline_ball", "--at", "1"]),
        partial(run, [sys.executable, "-c", "import numpy"]),
        "at most 4",
    )
    assert '"name": "ball"' in output


def test_memory_stays_flat_while_entities_come_and_go(benchmark, report):
    ticks = 2000 if benchmark.disabled else 100_000
    scene, sizes = workloads.tracks(200), []
    alive = scene.entities

    def churn():
        tracemalloc.start()
        for tick in range(ticks):
            if tick % 4 == 0:
                scene.despawn(alive.pop(0))
                rise = Curve([0, 1], [(0, 0, 0), (0, tick, 0)])
                alive.append(
                    scene.spawn(KeyframeTrack(translation=rise, heat=rise), Playback("loop"))
                )
            workloads.tick(scene)
            if tick % 50 == 0:
                sizes.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()

    benchmark.pedantic(churn, rounds=1)
    fifth = len(sizes) // 5
    late, early = max(sizes[-fifth:]), max(sizes[fifth : 2 * fifth])
    report(
        "memory: the last fifth of 100,000 ticks over the second",
        late,
        early,
        "about 1",
        "MB",
        1e-6,
    )
    assert len(scene.entities) == 200
