"""A tick after the tweens of many Python objects have finished."""

from types import SimpleNamespace

from benchmarks import workloads
from engine import Scene


def after_tweens(count):
    scene, things = Scene(), [SimpleNamespace(x=0.0) for _ in range(count)]
    for thing in things:
        scene.tween(thing, "x", 1)
    scene.tick(2)

    def tick():
        scene.tick(workloads.DT)
        return things

    return tick


def test_a_tick_after_many_objects_have_been_tweened(race):
    title = "a tick after 2,000 objects were tweened, over one after 20"
    things, _ = race(title, after_tweens(2000), after_tweens(20), "at most 1.5")
    assert {thing.x for thing in things} == {1}
