"""Drawing alone: nothing is evaluated while these are timed."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from engine import Scene
from engine.geometry.primitives import unit_sphere
from engine.graphics.instances import world_of
from engine.graphics.offscreen import Offscreen
from engine.graphics.ordering import order_instances
from engine.rendering.frames import FrameBuilder
from engine.systems.rendering import Rendering
from engine.view import view_of
from tests.display import require_opengl
from tests.graphics.frames import batch, frame, make_light, placed

SIZE = (640, 360)


class Keeper:
    size = SIZE

    def draw(self, frame):
        self.frame = frame


def describer(name):
    """A function that builds the Frame of an example scene, as it stands."""

    scene, keeper = Scene(), Keeper()
    runpy.run_path(str(Path(__file__).parents[1] / "scenes" / f"{name}.py"))["build"](scene)
    scene.seek(1)

    rendering = Rendering(FrameBuilder(view_of(scene)).frame, keeper)

    def describe(scene=scene):  # A view does not keep its scene alive.
        rendering.process()
        return keeper.frame

    describe()
    return describe


@pytest.fixture(scope="module")
def picture():
    require_opengl()
    with Offscreen(*SIZE) as target:

        def draw(frame):
            target.draw(frame)
            return target.pixels().astype(np.int16)

        yield draw


def one_by_one(whole):
    arrays = {name: each for name, each in vars(whole).items() if isinstance(each, np.ndarray)}
    arrays.pop("boxes", None)
    return [
        replace(whole, **{name: each[i : i + 1] for name, each in arrays.items()})
        for i in range(len(whole.world))
    ]


def test_impostors_against_meshes(race, picture):
    world = [placed((x / 5 - 5, y / 5 - 4, 0), 0.08) for x, y in np.ndindex(50, 40)]
    impostors, meshes = (
        frame(batch(shape, world, unlit=False), lights=[make_light()])
        for shape in (unit_sphere(), replace(unit_sphere()))
    )
    ours, theirs = race(
        "2,000 spheres: impostors against meshes",
        lambda: picture(impostors),
        lambda: picture(meshes),
        "at least 5",
        speedup=True,
        bursts=3,
    )
    covered = len(world) * np.pi * (0.08 * SIZE[1] / 10) ** 2
    assert np.count_nonzero(ours[..., 0] > 64) == pytest.approx(covered, rel=0.2)
    assert np.abs(ours - theirs).mean() < 5


def test_an_instanced_crowd_against_a_batch_for_each_character(race, picture):
    together = describer("walking_crowd")()
    parts = [one_by_one(each) if each.is_deformed else [each] for each in together.batches]
    apart = replace(together, batches=[each for part in parts for each in part])
    assert len(order_instances(together)[1]) <= 10 < 200 < len(apart.batches)
    ours, theirs = race(
        "crowd: instanced against a batch for each character",
        lambda: picture(together),
        lambda: picture(apart),
        "above 1",
        speedup=True,
        bursts=3,
    )
    np.testing.assert_array_equal(ours, theirs)
    scenery = replace(together, batches=[each for each in together.batches if not each.is_deformed])
    assert (ours != picture(scenery)).any(axis=2).mean() > 0.03


def test_the_crowd_with_shadows_against_without(race, picture):
    crowd = describer("walking_crowd")()
    shadowed, plain = (
        replace(
            crowd, lights=[replace(x, shadows=on and x.kind != "ambient") for x in crowd.lights]
        )
        for on in (True, False)
    )
    ours, theirs = race(
        "crowd: a frame with shadows over one without",
        lambda: picture(shadowed),
        lambda: picture(plain),
        "at most 2",
        bursts=3,
    )
    assert (ours <= theirs + 1).all()
    assert (ours < theirs - 20).any(axis=2).mean() > 0.03


def test_preparing_the_swarm_against_its_whole_frame(race, picture):
    describe = describer("swarm")
    (records, runs), pixels = race(
        "swarm: preparation over the whole frame",
        lambda: order_instances(describe()),
        lambda: picture(describe()),
        "at most 0.1",
        bursts=3,
    )
    assert [(run.count, run.impostors) for run in runs] == [(100_000, True)]
    view = describe().view
    x, y, z = (world_of(records.T)[:, 3].T @ view.world[:3, :3]).T
    focal = SIZE[1] / 2 / np.tan(np.radians(view.fov_degrees) / 2)
    rows, columns = SIZE[1] / 2 + focal * y / z, SIZE[0] / 2 - focal * x / z
    assert (pixels[rows.astype(int), columns.astype(int)] != pixels[0, 0]).any(axis=1).mean() > 0.95
