"""Many files in one command, and two jobs against one. Each command is a process of its own."""

import filecmp
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parents[1] / "scenes" / "data"
# Mesa counts the threads that it starts beside the one that calls it.
ONE_THREAD = {"LP_NUM_THREADS": "0", "KEYFRAME_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
ONCE = {"bursts": 1, "seconds": 1e-3}
MEASURED = """
import re, resource, sys
from engine.cli.main import main

assert main(sys.argv[1:]) == 0
# Its own ru_maxrss would start from pytest's, which is larger.
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture
def scaled(benchmark, tmp_path, monkeypatch):
    """When nothing is timed, a twentieth of the work checks the results as well."""
    monkeypatch.chdir(tmp_path)
    return lambda count: count // 20 if benchmark.disabled else count


def keyframe(*arguments, program=("-m", "engine")):
    command = [sys.executable, *program, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def captures(count):
    folder = Path(f"captures-{count}")
    folder.mkdir()
    for number in range(count):
        shutil.copy(DATA / "stroll.bvh", folder / f"{number}.bvh")
    return folder


def assert_same_files(first, second, count):
    names = os.listdir(first)
    assert len(filecmp.cmpfiles(first, second, names, shallow=False)[0]) == count


def film(output, frames, jobs):
    flags = ("--size", "320x180", "--frames", f":{frames}", "--end", 60, "--jobs", jobs)
    return "render", "walking_crowd", "-o", output, *flags


def test_a_batch_against_a_command_for_each_file(race, scaled):
    folder = captures(scaled(200))
    Path("alone").mkdir()
    race(
        "speed of 200 captures to GLB in one command, over 200 commands",
        lambda: keyframe("convert", folder, "-o", "batch/{name}.glb"),
        lambda: [keyframe("convert", x, "-o", f"alone/{x.stem}.glb") for x in folder.iterdir()],
        "at least 5",
        speedup=True,
        **ONCE,
    )
    assert_same_files("alone", "batch", scaled(200))


def test_two_jobs_against_one_on_a_batch(race, scaled):
    command = ("convert", captures(scaled(200)), "--onto", DATA / "walker.glb", "-o")
    race(
        "speed of two jobs over one: 200 captures onto a character",
        lambda: keyframe(*command, "two/{name}.glb", "--jobs", 2),
        lambda: keyframe(*command, "one/{name}.glb"),
        "at least 1.6",
        speedup=True,
        **ONCE,
    )
    assert_same_files("one", "two", scaled(200))


def test_two_jobs_against_one_on_a_film(race, scaled):
    race(
        "speed of two jobs over one: 150 frames of the walking crowd, on one thread each",
        lambda: keyframe(*film("two/%d.png", scaled(150), 2)),
        lambda: keyframe(*film("one/%d.png", scaled(150), 1)),
        "at least 1.6",
        speedup=True,
        bursts=3,
    )
    assert_same_files("one", "two", scaled(150))


@pytest.mark.skipif(sys.platform != "linux", reason="it reads Linux's peak memory")
@pytest.mark.parametrize("kind", ["files", "frames"])
def test_memory_for_ten_times_the_work(benchmark, report, scaled, kind):
    def peaks(count):
        if kind == "files":
            command = ("convert", captures(count), "-o", "out/{name}.glb")
        else:
            command = ("render", "spline_ball", "-o", "a.mp4", "--size", "320x180")
            command += ("--end", count / 10)
        return [int(x) for x in keyframe(*command, "--jobs", 2, program=("-c", MEASURED)).split()]

    few, many = peaks(scaled(60)), benchmark.pedantic(peaks, (scaled(600),), rounds=1)
    assert min(*few, *many) > 0
    for who, large, small in zip(("the command", "a worker"), many, few, strict=True):
        report(f"memory of {who} for ten times the {kind}", large, small, "about 1", "MB", 1e-3)
