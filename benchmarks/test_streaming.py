"""Live poses arriving at a long curve, against the same at a short one."""

import numpy as np

from benchmarks import workloads
from benchmarks.workloads import DT
from engine import AnimationCurve, Keyframe, KeyframeTrack, Scene

LONG, SHORT = 100_000, 10


def key(frame):
    return Keyframe(frame * DT, (frame % 7, 0, 0), in_mode="auto", out_mode="auto")


def stream(count):
    """A step that appends a key and ticks, and gives the frame number and where the entity is."""
    curve, scene = AnimationCurve(map(key, range(count))), Scene()
    scene.spawn(KeyframeTrack(translation=curve))
    scene.seek((count - 2) * DT)

    def step():
        frame = round(scene.time / DT) + 1
        curve.add_key(key(frame + 1))
        curve.remove_key(0)  # Or the short curve would soon be a long one.
        return frame, workloads.tick(scene)[0, 0, 3]

    return step


def test_appending_to_a_long_curve_against_a_short_one(race):
    results = race(
        "append a key and tick: at 100,000 keys over at 10",
        stream(LONG),
        stream(SHORT),
        "at most 1.5",
    )
    for frame, x in results:
        np.testing.assert_allclose(x, frame % 7, atol=1e-3)
