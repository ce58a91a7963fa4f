"""Followers that each have a spline of their own, against followers that share one."""

import numpy as np

from benchmarks import workloads
from engine import BSpline, Playback, Scene, SplinePath
from scenes.spline_ball import POINTS

COUNT, SECONDS = 10_000, 5.0


def followers(splines, phases):
    scene = Scene()
    for spline, phase in zip(splines, phases, strict=True):
        scene.spawn(SplinePath(spline, SECONDS), Playback("loop", offset=phase))
    scene.tick(0)
    return scene


def test_different_splines_against_one_shared(race):
    random, phases = np.random.default_rng(0), workloads.path_phases(COUNT)
    different = [BSpline(POINTS + random.normal(0, 0.3, np.shape(POINTS))) for _ in range(COUNT)]
    shared = [BSpline(POINTS)] * COUNT
    ours, rival = followers(different, phases), followers(shared, phases)
    race(
        "10,000 followers: cost of 10,000 splines over one",
        lambda: workloads.tick(ours),
        lambda: workloads.tick(rival),
        "at most 3",
    )
    for scene, splines in ((ours, different), (rival, shared)):
        fractions = (phases + scene.time) / SECONDS % 1
        expected = [splines[i].point_at(fractions[i]) for i in range(0, COUNT, 20)]
        points = scene.world_matrices(sorted(scene.entities)[::20])[:, :3, 3]
        np.testing.assert_allclose(points, expected, atol=2e-4)
