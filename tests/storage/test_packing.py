"""However features are mixed and edited, the arrays agree with what packing afresh would give."""

import contextlib

import esper
import numpy as np
import pytest

from engine import (
    Blend,
    Box,
    Curve,
    Easing,
    EngineError,
    KeyframeTrack,
    Layer,
    LookAt,
    Markers,
    Material,
    Parent,
    Playback,
    Polyline,
    Scene,
    Sphere,
    SplinePath,
    Timeline,
    Transform,
    Tween,
    read,
)  # fmt: skip
from engine.view import view_of
from tests.seeds import seeds
from tests.systems.test_blending import ASSET

WORLD = read("toy_world")
PATH = SplinePath(Polyline([(0, 0), (1, 2), (3, 0)]), 2, orient=True)
NAMES = {"translation": 3, "scale": 3, "color": 3, "heat": 2, "rotation": 4}
OWN_KINDS = [KeyframeTrack, SplinePath, Playback, Transform, Parent, Box, Blend, Markers, Material]


def edit(scene, random, known):
    def pick(choices):
        return choices[random.integers(len(choices))]

    def track():
        chosen = [name for name in NAMES if random.random() < 0.4]
        return KeyframeTrack(
            {n: Curve([0, 1.5], 0.2 + 0.8 * random.random((2, NAMES[n]))) for n in chosen}
        )

    def component():
        return pick(
            [
                track, Box, Sphere, Material, lambda: PATH, lambda: Transform(random.random(3)),
                lambda: Playback(pick(["clamp", "loop"])), lambda: Easing("back-out"),
                lambda: Parent(pick(known)), lambda: Markers([(0.5, "m")]),
                lambda: LookAt((5, 6, 7)),
                lambda: Blend(Layer(track(), 0.5), Layer(track(), additive=True)),
            ]
        )()  # fmt: skip

    def plainly():
        if esper.entity_exists(entity):
            esper.delete_entity(entity) if random.random() < 0.3 else esper.add_component(
                entity, track()
            )

    entity, name = pick(known), pick(list(NAMES))
    move = {
        "to": 0.2 + 0.8 * random.random(NAMES[name]),
        "from_": 0.2 + 0.8 * random.random(NAMES[name]),
    }
    pick(
        [
            lambda: known.append(scene.spawn(component())),
            lambda: known.append(scene.place(pick([ASSET, ASSET, WORLD]), Playback("loop"))),
            lambda: known.append(pick(scene.entities or known)),
            lambda: known.append(scene.play(Timeline(0.2, Tween(entity, name, **move)))),
            lambda: scene.tween(entity, name, duration=0.3, delay=pick([0, 0.4]), **move),
            lambda: scene.add(entity, component()),
            lambda: scene.add(entity, component()),
            lambda: scene.remove(entity, pick(OWN_KINDS)),
            lambda: scene.despawn(entity),
            lambda: scene.cross_fade(entity, pick(["run", "walk"])),
            lambda: setattr(scene.playback(entity), "speed", pick([-1, 0.5, 2])),
            lambda: scene.click(entity),
            plainly,
        ]
    )()


def everything(scene):
    worlds = dict(zip(scene.entities, scene.world_matrices().copy(), strict=True))
    view = view_of(scene)
    for entity, record in view.records.items():
        worlds |= {(entity, name): view.value(record, name) for name in view.animated(record)}
    return worlds


def assert_same(got, expected):
    assert got.keys() == expected.keys()
    for key, value in expected.items():
        np.testing.assert_allclose(got[key], value, 1e-4, 1e-4, err_msg=str(key))


@pytest.mark.parametrize("seed", seeds(20))
def test_random_edits_leave_nothing_stale(seed):
    random = np.random.default_rng(seed)
    with Scene() as scene:
        scene.on("marker", lambda event: None)
        known = [scene.spawn(Box())]
        for _ in range(40):
            for _ in range(random.integers(1, 5)):
                with contextlib.suppress(EngineError):
                    edit(scene, random, known)
            scene.tick(random.choice([0.1, 0.7, -0.2]))
            known[:] = [e for e in known if esper.entity_exists(e)] or [scene.spawn(Box())]
            expected, now = everything(scene), scene.time
            if random.random() < 0.5:
                scene.seek(random.uniform(-1, 2 * abs(now)))
                scene.seek(now)
            elif random.random() < 0.5:
                view_of(scene).rebind()
            assert_same(everything(scene), expected)
