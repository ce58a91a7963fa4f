"""A crowd of 1,000 whose characters change their minds, against one that only plays, on numpy."""

import numpy as np
import pytest

from benchmarks import workloads
from engine import Blend, Layer, Playback, Scene, read

COUNT, EACH_TICK = 1000, 5
each_kind = pytest.mark.parametrize("kernels", ["numpy", "compiled"])


@pytest.fixture(scope="module")
def asset(request):
    path = request.config.getoption("--character")
    return read(path) if path else workloads.animal_asset()


class Crowd:
    def __init__(self, asset, kernels, make_parts=tuple):
        self.asset, self.scene, self.random = (
            asset,
            Scene(kernels=kernels),
            np.random.default_rng(0),
        )
        self.roots = [self.place(*make_parts()) for _ in range(COUNT)]
        self.scene.tick(0)

    def place(self, *parts):
        return self.scene.place(self.asset, Playback("loop", offset=self.random.random()), *parts)

    def tick(self):
        return workloads.tick(self.scene)

    def fade(self):
        for place in self.random.choice(COUNT, EACH_TICK, replace=False).tolist():
            self.last = self.roots[place], int(self.random.integers(len(self.asset.clips)))
            self.scene.cross_fade(*self.last, 0.3)
        return self.tick()

    def assert_plays(self, root, *parts, time, **options):
        """A character stands as one that is alone in its scene does at that time."""
        alone, nodes = Scene(kernels="numpy"), np.arange(len(self.asset.nodes) + 1)
        own = alone.place(self.asset, Playback("loop"), *parts, **options)
        alone.seek(time)
        expected = alone.world_matrices(own + nodes)
        got, size = self.scene.world_matrices(root + nodes), np.abs(expected).max()
        np.testing.assert_allclose(got, expected, atol=1e-5 * size)


@each_kind
@pytest.mark.parametrize("ticks", [0, 1200], ids=["at first", "after 20 s"])
def test_fades(race, benchmark, asset, kernels, ticks):
    living, quiet = Crowd(asset, kernels), Crowd(asset, "numpy")
    for _ in range(min(ticks, 100) if benchmark.disabled else ticks):
        living.fade()
    # At first, most of the fades are a character's first, which also moves it into a rig.
    title = f"a living crowd {'after 20 s' if ticks else 'at first'}, {kernels}, in quiet ticks"
    race(title, living.fade, quiet.tick, "at most 4", seconds=0.2 if ticks else 0.08)
    living.scene.tick(0.5)
    root, clip = living.last
    living.assert_plays(root, clip=clip, time=0.5 + workloads.DT)


@each_kind
def test_changes_of_weight(race, asset, kernels):
    blends = []

    def make_blend():
        blends.append(Blend(Layer(0, 0.5), Layer(1, 0.5)))
        return [blends[-1]]

    living, quiet = Crowd(asset, kernels, make_blend), Crowd(asset, kernels, make_blend)

    def change():
        for place in [0, *living.random.integers(COUNT, size=EACH_TICK - 1).tolist()]:
            first, second = blends[place].layers
            first.weight = living.random.random()
            second.weight = 1 - first.weight
        return living.tick()

    title = f"five changes of weight in a tick, {kernels}, over none"
    race(title, change, quiet.tick, "no target")
    root = living.roots[0]
    living.assert_plays(
        root, blends[0], time=living.scene.playback(root).offset + living.scene.time
    )


@each_kind
def test_spawns_and_despawns(race, asset, kernels):
    living, quiet = Crowd(asset, kernels), Crowd(asset, "numpy")

    def replace():
        living.scene.despawn(living.roots.pop(living.random.integers(COUNT)))
        living.roots.append(living.place())
        return living.tick()

    title = f"a character placed and one despawned in a tick, {kernels}, in quiet ticks"
    race(title, replace, quiet.tick, "no target")
    root = living.roots[-1]
    living.assert_plays(root, time=living.scene.playback(root).offset + workloads.DT)
