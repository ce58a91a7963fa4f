"""Reading a long pose log, against numpy.loadtxt and against a tenth of the rows."""

import time
import tracemalloc

import numpy as np
import pytest

import engine
from engine.formats.poses.reading import read_log

ROWS = 1_000_000


def write(path, rows):
    t = np.arange(rows) / 100
    turn = [0 * t, np.sin(t / 4), 0 * t, np.cos(t / 4)]
    table = np.column_stack([1.7e9 + t, np.cos(t), np.sin(t), 1 + t / 1e3, *turn])
    np.savetxt(path, table, "%.6f", header="timestamp tx ty tz qx qy qz qw")
    return path


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    return write(tmp_path_factory.mktemp("logs") / "long.txt", ROWS)


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    return write(tmp_path_factory.mktemp("logs") / "short.txt", ROWS // 10)


def test_parsing_against_loadtxt(race, long):
    log, table = race(
        "million-row log: parsing over numpy.loadtxt",
        lambda: read_log(long),
        lambda: np.loadtxt(long),
        "at most 5",
        bursts=1,
    )
    np.testing.assert_array_equal(log.pose.positions, table[:, 1:4])
    np.testing.assert_allclose(log.pose.times, np.arange(ROWS) / 100, rtol=0, atol=1e-9)


def test_first_pose_against_loadtxt(race, long):
    def first_pose():
        scene = engine.load(long)
        return scene.get(scene.find("pose"), "translation")

    position, table = race(
        "million-row log: first pose over numpy.loadtxt",
        first_pose,
        lambda: np.loadtxt(long),
        "at most 30",
        bursts=1,
    )
    np.testing.assert_allclose(position, table[0, 1:4], atol=1e-6)


def test_time_of_ten_times_the_rows(race, long, short):
    many, few = race(
        "pose log: time for ten times the rows",
        lambda: read_log(long),
        lambda: read_log(short),
        "about 10",
        bursts=1,
    )
    assert len(many.pose.times) == 10 * len(few.pose.times)


def test_memory_of_ten_times_the_rows(long, short, record_property):
    def peak(path):
        tracemalloc.start()
        try:
            read_log(path)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    ratio = peak(long) / peak(short)
    record_property("ratio", ratio)
    print(f"pose log: memory for ten times the rows: {ratio:.2f} (about 10)")
    assert ratio < 12


def test_exporting_ten_times_the_rows_to_glb(benchmark, report, tmp_path):
    """Each side runs once; a mere check uses fewer rows."""
    rows, seconds = 20_000 if benchmark.disabled else 300_000, []

    def export(log):
        began = time.perf_counter()
        engine.export(log, tmp_path / "log.glb")
        seconds.append(time.perf_counter() - began)

    export(write(tmp_path / "few.txt", rows // 10))
    benchmark.pedantic(export, (write(tmp_path / "many.txt", rows),))
    report("pose log to GLB: time for 300,000 rows over 30,000", *seconds[::-1], "about 10")
    scene, late = engine.load(tmp_path / "log.glb"), rows / 100 - 1
    scene.seek(late)
    position = scene.get(scene.find("pose"), "translation")
    np.testing.assert_allclose(position, (np.cos(late), np.sin(late), 1 + late / 1e3), atol=1e-3)
