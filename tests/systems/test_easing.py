import math

import numpy as np
import pytest

from engine import BSpline, Curve, Easing, KeyframeTrack, Scene, SplinePath

T = np.linspace(0, 1, 51)
BACK_OUT = 1 + 2.70158 * (T - 1) ** 3 + 1.70158 * (T - 1) ** 2
BACKS = pytest.mark.parametrize(
    ("name", "progress"), [("back-out", BACK_OUT), ("back-in", 1 - BACK_OUT[::-1])]
)


def played(attribute, *components):
    scene = Scene()
    entity = scene.spawn(*components)
    values = []
    for time in T:
        scene.seek(2 * time)
        values.append(scene.get(entity, attribute))
    return np.array(values)


def test_a_slide_with_back_out_passes_ten_and_settles_on_it():
    x = played("x", KeyframeTrack(x=Curve.between(0, 10, 2)), Easing("back-out"))
    np.testing.assert_allclose(x, 10 * BACK_OUT, atol=1e-5)
    assert (x.max(), x[-1]) == (pytest.approx(11, abs=0.01), 10)


@BACKS
def test_a_rotation_overshoots_along_its_arc(name, progress):
    turn = Curve.between((0, 0, 0, 1), (0, 0, math.sin(0.8), math.cos(0.8)), 2)
    q = played("rotation", KeyframeTrack(rotation=turn), Easing(name))
    np.testing.assert_allclose(
        q[:, 2:].T, [np.sin(0.8 * progress), np.cos(0.8 * progress)], atol=1e-6
    )


@BACKS
def test_a_follower_overshoots_along_the_end_tangent(name, progress):
    line = BSpline([(3 * i, 4 * i) for i in range(4)])
    points = played("translation", SplinePath(line, 2), Easing(name))
    np.testing.assert_allclose(points, (1 + progress[:, None]) * [3, 4, 0], atol=1e-4)


def test_mixed_easings_in_one_scene_each_apply_to_their_own_entity():
    def power(t, k):
        return math.pow(t, k)

    easings = []
    for k in (2, 3, 4):
        easings += [Easing(power, k=k), Easing("back-in-out", overshoot=k), Easing("linear")]
        easings += [Easing("steps", count=k), Easing("spring", damping=7 * k), Easing("bounce-in")]
        easings += [Easing("cubic-bezier", x1=1 / k, y1=-1, x2=0, y2=k), Easing(np.sqrt)]
    scene, track = Scene(), KeyframeTrack(x=Curve.between(0, 1, 1))
    entities = [scene.spawn(track, easing) for easing in easings]
    for time in np.random.default_rng(0).permutation(T):
        scene.seek(time)
        values = [scene.get(entity, "x") for entity in entities]
        np.testing.assert_allclose(values, [easing(time) for easing in easings], atol=1e-6)
