"""Large scenes, each measured in a process of its own: `bulk.py CASE`.

It uses only what the first release has, so that either engine can run it. For each line that it
reads, it prints a line of JSON with its figures.
"""

import itertools
import json
import re
import sys
import time
from pathlib import Path

import numpy as np
import splines

from benchmarks import workloads
from engine import Curve, KeyframeTrack, Playback, Scene

COUNT = 100_000


def resident(name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def expected_at(time, times, values, interpolation="linear"):
    if interpolation == "catmull_rom":
        return splines.CatmullRom(values, times).evaluate(time)
    return [np.interp(time, times, axis) for axis in values.T]


def first_tick(count, track, **fields):
    """Seconds until the first pose, and what that adds to peak memory. Linux only."""
    Path("/proc/self/clear_refs").write_text("5")
    scene, before, began = Scene(), resident("VmRSS"), time.perf_counter()
    last = scene.spawn_many(count, Playback("loop"), track=track, **fields)[-1]
    workloads.tick(scene)
    seconds, peak = time.perf_counter() - began, resident("VmHWM") - before
    times, values, *interpolation = track["translation"]
    keys = np.atleast_2d(times)[-1], values[-1].astype(float)
    expected = expected_at(scene.time_of(last), *keys, *interpolation)
    np.testing.assert_allclose(scene.get(last, "translation"), expected, atol=1e-4)
    given = sum(array.nbytes for keys in track.values() for array in keys[:2])
    yield {"seconds": seconds, "peak": peak, "given": given}


def tracks():
    curves, phases = workloads.track_keys(COUNT)
    track = {name: (times, values.astype(np.float32)) for name, (times, values) in curves.items()}
    return first_tick(COUNT, track, offset=phases)


def trajectories(interpolation="linear"):
    points = np.random.default_rng(0).random((COUNT // 2, 100, 3), np.float32)
    return first_tick(
        len(points), {"translation": (np.linspace(0, 10, 100), points, interpolation)}
    )


def churn():
    """The seconds of ten ticks, each with 100 spawns and 100 despawns."""
    scene, random = workloads.tracks(COUNT), np.random.default_rng(0)
    curves, _ = workloads.track_keys(5000)
    tracks = [
        KeyframeTrack({n: Curve(t[i], v[i]) for n, (t, v) in curves.items()}) for i in range(5000)
    ]
    alive = scene.entities
    for turn in itertools.count():
        ticks = []
        for begin in range(1000 * turn, 1000 * turn + 1000, 100):
            places, began = random.choice(COUNT, 100, replace=False).tolist(), time.perf_counter()
            for number, place in enumerate(places, begin):
                scene.despawn(alive[place])
                alive[place] = scene.spawn(tracks[number % 5000], Playback("loop"))
            workloads.tick(scene)
            ticks.append(time.perf_counter() - began)
        expected = expected_at(
            workloads.DT, *(each[number % 5000] for each in curves["translation"])
        )
        np.testing.assert_allclose(scene.get(alive[place], "translation"), expected, atol=1e-4)
        assert len(scene.entities) == COUNT
        yield ticks


if __name__ == "__main__":
    results = {"tracks": tracks, "trajectories": trajectories, "churn": churn}[sys.argv[1]]
    for _, result in zip(sys.stdin, results(*sys.argv[2:]), strict=False):
        print(json.dumps(result), flush=True)
