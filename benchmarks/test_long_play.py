"""A tick late in a long game, against one early in it."""

import numpy as np
import pytest

from benchmarks import workloads
from engine import Box, Playback, Scene, Timeline, Tween, read


def after_fades(count, interval):
    scene = Scene()
    root = scene.place(workloads.crowd_asset(), Playback("loop"))
    for turn in range(count):
        scene.tick(interval)
        scene.cross_fade(root, (turn + 1) % 2, 0.3)
    return scene


def staying(scene):
    """Ticks back and forth, so that the last fade never ends."""
    steps = [workloads.DT / 2, -workloads.DT / 2]

    def tick():
        steps.reverse()
        scene.tick(steps[1])
        return scene.world_matrices()

    scene.tick(workloads.DT)
    return tick


@pytest.mark.parametrize("interval", [0.25, workloads.DT], ids=["each 0.25 s", "each tick"])
def test_a_tick_after_many_interrupted_fades(race, interval):
    late, early = after_fades(1000, interval), after_fades(10, interval)
    title = f"a tick after 1,000 fades interrupted each {interval:.3g} s, over one after 10"
    race(title, staying(late), staying(early), "at most 1.5")
    began = 1000 * interval
    late.seek(began + 0.5)
    joints = workloads.reference_character(0)
    expected = workloads.reference.tick(joints, 0.5)
    np.testing.assert_allclose(late.world_matrices(sorted(late.entities)[1:]), expected, atol=1e-4)


def after_timelines(count):
    scene = Scene()
    box = scene.spawn(Box())
    for _ in range(count):
        scene.play(Timeline(Tween(box, "translation", by=(1, 0, 0), duration=0.1)))
        scene.tick(0.2)
    return scene


def test_a_tick_after_many_finished_timelines(race):
    late, early = after_timelines(1000), after_timelines(10)
    worlds, _ = race(
        "a tick after 1,000 finished timelines, over one after 10",
        lambda: workloads.tick(late),
        lambda: workloads.tick(early),
        "at most 1.5",
    )
    assert worlds[0, 0, 3] == 1000


def test_many_worlds_against_tracks(race, tmp_path):
    (tmp_path / "slide.wrl").write_text(
        "#VRML V2.0 utf8\nDEF T Transform {} DEF C TimeSensor { cycleInterval 2 loop TRUE }\n"
        "DEF P PositionInterpolator { key [0 1] keyValue [0 0 0, 8 0 0] }\n"
        "ROUTE C.fraction_changed TO P.set_fraction ROUTE P.value_changed TO T.translation"
    )
    scene, world, tracks = Scene(), read(tmp_path / "slide.wrl"), workloads.tracks(1000)
    for _ in range(1000):
        scene.place(world)
    race(
        "1,000 placed worlds with one route, over 1,000 tracks",
        lambda: workloads.tick(scene),
        lambda: workloads.tick(tracks),
        "about 1",
    )
    assert scene.get(scene.find("T"), "translation")[0] == pytest.approx(scene.time % 2 * 4, 1e-4)
