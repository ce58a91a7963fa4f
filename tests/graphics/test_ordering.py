import numpy as np

from engine.geometry.primitives import unit_box, unit_sphere
from engine.graphics.ordering import order_instances
from tests.graphics.frames import PERSPECTIVE, batch, frame, placed


def test_only_the_sphere_beside_the_eye_stays_a_mesh():
    world = [placed((0, 0, -20))] * 99 + [placed((0, 0, 4))]
    _, runs = order_instances(frame(batch(unit_sphere(), world), view=PERSPECTIVE))
    assert [(run.count, run.impostors) for run in runs] == [(1, False), (99, True)]


def test_mingled_translucent_swarms_take_few_draw_calls_and_stay_nearly_sorted():
    world = np.tile(placed(), (20_000, 1, 1))
    world[:, 2, 3] = np.linspace(0, -1, len(world))
    swarms = [batch(unit_box(), world[start::2], opacity=0.5) for start in (0, 1)]
    records, runs = order_instances(frame(*swarms))
    assert len(runs) <= 2048
    np.testing.assert_allclose(records[:, 11], np.linspace(-11, -10, len(world)), atol=0.001)
