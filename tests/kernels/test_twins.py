"""The compiled kernels give what the numpy ones do, and keys read in place what packed ones do."""

import os

import numpy as np
import pytest

from engine import Curve, KeyframeTrack, Playback, Scene
from engine.components.shapes import Shape
from engine.storage import channels
from engine.view import view_of
from tests import test_promises
from tests.kernels import scenes
from tests.seeds import seeds

SEEDS = seeds(int(os.environ.get("TWIN_SEEDS", "4")))
MONTH = 30 * 86_400


def values_of(scene):
    view, found = view_of(scene), [scene.world_matrices()[np.argsort(scene.entities)].ravel()]
    drawn = [record for record in view.records.values() if Shape in record.parts]
    for name in scenes.ATTRIBUTES:
        if records := [record for record in drawn if name in view.animated(record)]:
            found.append(view.values(records, name).ravel())
    return np.concatenate(found)


def play(build, seed, kernels):
    """The values after each of many ticks, seeks and reversals, as entities come and go."""
    random, scene = np.random.default_rng(seed), Scene(kernels=kernels)
    build(scene, random)
    rise = KeyframeTrack(
        translation=Curve([0, 1, 2], np.eye(3)), rotation=Curve([0, 1], np.eye(4)[2:])
    )
    for start in (0, -1, 2.5, MONTH, 0.3):
        scene.seek(start)
        yield values_of(scene)
        for dt in (1 / 60, 1 / 60, 0.3, -1 / 60, -0.7, 1.9):
            scene.tick(dt)
            yield values_of(scene)
        if entities := sorted(scene.entities):
            scene.despawn(entities[-1 - random.integers(min(len(entities), 40))])
            scene.spawn(rise, Playback("loop"))
    for entity in sorted(scene.entities, reverse=True):
        scene.despawn(entity)
    scene.tick(1)
    assert scene.kernels == kernels
    yield scene.world_matrices()


def assert_alike(ours, theirs):
    for step, (got, expected) in enumerate(zip(ours, theirs, strict=True)):
        assert np.isfinite(expected).all()
        np.testing.assert_allclose(got, expected, 1e-5, 1e-5, err_msg=f"at step {step}")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("build", scenes.BUILDERS)
def test_both_kinds_agree(build, seed):
    assert_alike(play(build, seed, "compiled"), play(build, seed, "numpy"))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kernels", ["numpy", "compiled"])
def test_keys_read_in_place_agree_with_packed_ones(kernels, seed, monkeypatch):
    packed = list(play(scenes.stacks, seed, "numpy"))
    monkeypatch.setattr(channels, "MOST_PACKED_KEYS", 0)
    assert_alike(play(scenes.stacks, seed, kernels), packed)


@pytest.mark.parametrize("seed", SEEDS)
def test_both_kinds_agree_through_a_script_of_edits(seed, monkeypatch):
    results = []
    for kernels in ("compiled", "numpy"):
        monkeypatch.setenv("KEYFRAME_KERNELS", kernels)
        poses, events = test_promises.perform(1000 + seed, looking=True, pieces=2)
        values = [np.hstack([[], *(np.ravel(x[k]) for k in sorted(x))]) for x in poses]
        results.append((values, events))
    assert_alike(results[0][0], results[1][0])
    assert results[0][1] == results[1][1]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "build",
    [
        scenes.stacks,
        scenes.paths,
        scenes.many_followers,
        scenes.crowd,
        scenes.machines,
        scenes.walkers,
    ],
)
def test_clocks_that_overflow_do_no_lasting_harm(build, monkeypatch):
    monkeypatch.setattr(channels, "MOST_PACKED_KEYS", 0)
    scene = Scene(kernels="compiled")
    build(scene, np.random.default_rng(1))
    for record in list(view_of(scene).records.values()):
        if Playback in record.parts:
            record.parts[Playback].speed = 1e300
    before = values_of(scene)
    for time in (1e30, -1e30, 1e-290, 1e30, 0):
        scene.seek(time)
    np.testing.assert_array_equal(values_of(scene), before)
