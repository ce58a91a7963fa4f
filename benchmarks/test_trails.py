"""Trails on many entities take as many draw calls, and as many Python calls, as on few."""

import cProfile
import pstats

import numpy as np

from engine import Playback, Scene, Sphere, Trail
from engine.graphics.ordering import order_instances
from engine.rendering.frames import FrameBuilder
from engine.view import view_of


def trailing(count):
    """A function that ticks, and gives the Frame."""
    scene, routes = Scene(kernels="numpy"), np.random.default_rng(0).normal(size=(count, 6, 3))
    track = {"translation": (np.arange(6), routes)}
    scene.spawn_many(count, Sphere(0.01), Trail(0.25), Playback("pingpong"), track=track)
    frames = FrameBuilder(view_of(scene))
    scene.seek(1)

    def frame():
        scene.tick(1 / 60)
        return frames.frame((640, 360))

    frame()
    return frame


def test_trails_on_ten_thousand(race, report):
    many, few = trailing(10_000), trailing(1000)
    calls = []
    for function in (many, few):
        profile = cProfile.Profile()
        profile.runcall(function)
        calls.append(pstats.Stats(profile).total_calls)
    report("trails: Python calls for 10,000 over 1,000", *calls, "about 1", "calls", 1)
    assert calls[0] < calls[1] + 1000
    frames = race("trails: a frame's preparation, 10,000 over 1,000", many, few, "about 10")
    assert [len(order_instances(frame)[1]) for frame in frames] == [2, 2]
    assert len(frames[0].batches[1].geometry.indices) >= 15 * 10_000
