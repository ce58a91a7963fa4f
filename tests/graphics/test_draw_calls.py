from dataclasses import replace

import numpy as np
import pytest

from engine.geometry.primitives import unit_box, unit_sphere
from engine.graphics import ordering
from tests.graphics.frames import ORTHOGRAPHIC, PERSPECTIVE, batch, near, placed, polyline, square

BENT = polyline((-1, -1, 0), (0, 1, 0), (1, -1, 0))


@pytest.fixture
def calls(target, monkeypatch):
    """The number of instances in each draw call."""
    from OpenGL import GL

    counts = []
    for name in ("glDrawArraysInstanced", "glDrawElementsInstanced"):
        real = getattr(GL, name)
        monkeypatch.setattr(GL, name, lambda *a, real=real: (counts.append(a[-1]), real(*a)))
    return counts


def scattered(shape, count, scale=0.05, seed=0, **settings):
    random = np.random.default_rng(seed)
    world = np.tile(placed(scale=scale), (count, 1, 1))
    world[:, :3, 3] = random.uniform(-4.8, 4.8, (count, 3))
    return batch(shape, world, random.random((count, 3)), **settings)


@pytest.mark.parametrize("count", [100, 5000])
def test_opaque_things_take_a_call_for_each_kind(draw, calls, count):
    draw(*(scattered(shape, count) for shape in (unit_box(), unit_sphere(), square(), BENT)))
    assert calls == [count] * 4


@pytest.mark.parametrize("count", [100, 5000])
def test_a_translucent_swarm_takes_one_call(draw, calls, count):
    draw(scattered(unit_sphere(), count, opacity=0.5, double_sided=False))
    assert calls == [count]


@pytest.mark.parametrize("count", [10, 2000])
def test_a_skinned_crowd_takes_one_call(draw, calls, count):
    rigged = replace(
        square(), joints=np.zeros((4, 1), np.uint16), weights=np.ones((4, 1), np.float32)
    )
    palettes = np.tile(placed((3, 0, 0))[:3], (count, 1, 1, 1)).astype(np.float32)
    picture = draw(replace(batch(rigged, [placed()] * count), palettes=palettes))
    assert calls == [count]
    assert picture[50, [50, 80], 0] == near([0, 1])


def test_translucent_things_that_do_not_meet_take_a_call_for_each_kind(draw, calls):
    depths = np.random.default_rng(0).random((9, 9))
    world = [placed((x - 4, y - 4, z), 0.1) for (x, y), z in np.ndenumerate(depths)]
    kinds = enumerate((unit_box(), square(), BENT))
    draw(*(batch(shape, world[i::3], opacity=0.5, double_sided=False) for i, shape in kinds))
    assert calls == [27] * 3


@pytest.mark.parametrize("view", [ORTHOGRAPHIC, PERSPECTIVE])
def test_merging_translucent_calls_changes_no_pixel(draw, calls, monkeypatch, view):
    kinds = enumerate((unit_box(), unit_sphere(), BENT))
    batches = [scattered(shape, 150, 0.2, seed, opacity=0.5) for seed, shape in kinds]
    merged, few = draw(*batches, view=view), len(calls)
    monkeypatch.setattr(ordering, "_FEW_CALLS", np.inf)
    np.testing.assert_array_equal(merged, draw(*batches, view=view))
    assert few < (len(calls) - few) / 2
