"""Timelines and blends against the plain forms of the same work."""

import numpy as np

from benchmarks import workloads
from engine import Blend, Layer, Playback, Scene, Timeline, Transform, Tween
from tests import reference

COUNT = 10_000


def test_a_stagger_against_plain_tracks(race):
    scene, targets = Scene(), {"translation": (1, 2, 3), "rotation": (0, 1, 0, 1), "scale": 2}
    entities = [scene.spawn(Transform()) for _ in range(COUNT)]
    moves = [
        Timeline.parallel(
            *(Tween(e, name, to, 2.5, easing="quad-out") for name, to in targets.items())
        )
        for e in entities
    ]
    show = scene.play(Timeline.stagger(moves, 2.5 / COUNT), Playback("loop"))
    tracks = workloads.tracks(COUNT)
    race(
        "a stagger of three eased tweens over 10,000 entities, over plain tracks",
        lambda: workloads.tick(scene),
        lambda: workloads.tick(tracks),
        "at most 1.5",
    )
    u = np.clip(scene.time_of(show) / 2.5 - np.arange(COUNT) / COUNT, 0, 1)
    np.testing.assert_allclose(scene.world_matrices(entities)[:, 0, 3], u * (2 - u), atol=1e-5)


def test_a_crowd_blending_two_clips_against_one(race):
    blending, plain = (
        workloads.crowd(1000, Blend(Layer(0, 0.7), Layer(1, 0.3))),
        workloads.crowd(1000),
    )
    race(
        "crowd: blending two clips over playing one",
        lambda: workloads.tick(blending),
        lambda: workloads.tick(plain),
        "at most 3",
    )
    clips = [workloads.reference_character(workloads.crowd_phases(1)[0], seed) for seed in (0, 1)]
    for joints in clips:
        reference.tick(joints, blending.time)
    expected = reference.slerp(*(joints[40].values["rotation"] for joints in clips), 0.3)
    np.testing.assert_allclose(blending.get(blending.find("j40"), "rotation"), expected, atol=1e-5)
