import esper
import numpy as np
import pytest

from engine import (
    Curve,
    EngineError,
    KeyframeTrack,
    Material,
    Parent,
    Playback,
    Scene,
    Sphere,
    Transform,
)
from engine.storage import channels

COUNT = 30
RANDOM = np.random.default_rng(0)
TIMES = np.sort(RANDOM.uniform(0, 3, (COUNT, 5)))
TRACK = {
    "translation": (TIMES, RANDOM.normal(size=(COUNT, 5, 2)), "monotone"),
    "rotation": (TIMES[0], RANDOM.normal(size=(COUNT, 5, 4))),
    "scale": (TIMES, RANDOM.uniform(1, 2, (COUNT, 5)), "step"),
}


@pytest.mark.parametrize("extra", [{}, {"heat": (TIMES, TIMES), "opacity": (TIMES, TIMES / 3)}])
def test_entities_spawned_in_bulk_equal_those_spawned_one_by_one(extra):
    scene, track = Scene(), TRACK | extra
    offsets, colors, radii = RANDOM.random(COUNT), RANDOM.random((COUNT, 3)), 1 + TIMES[:, 0]
    parent = Parent(scene.spawn(Transform((1, 2, 3))))
    many = scene.spawn_many(
        COUNT,
        Sphere(),
        parent,
        Playback("loop"),
        track=track,
        offset=offsets,
        color=colors,
        radius=radii,
    )
    single = []
    for i in range(COUNT):
        curves = {
            n: Curve(t[i] if t.ndim > 1 else t, v[i], *mode) for n, (t, v, *mode) in track.items()
        }
        look = Sphere(radii[i]), Material(colors[i])
        single.append(
            scene.spawn(*look, parent, Playback("loop", offset=offsets[i]), KeyframeTrack(curves))
        )
    for name in ("world", "color", "radius", *extra):
        got, expected = (scene.sample([0, 0.7, 4], name, each) for each in (many, single))
        np.testing.assert_allclose(got, expected, atol=1e-6)


def test_they_are_ordinary_entities_with_components_of_their_own():
    with Scene() as scene:
        routes = np.array([[(0, 0, 0), (4, i, 0)] for i in range(3)])
        a, b, c = scene.spawn_many(3, track={"translation": ([0, 4], routes)}, speed=np.ones(3))
        routes[:] = 9
        scene.tick(1)
        esper.component_for_entity(a, Playback).paused = True
        scene.despawn(b)
        scene.add(c, Sphere())
        scene.tick(1)
        assert scene.world_matrices([a, c])[:, :2, 3].tolist() == [[1, 0], [2, 1]]
        assert esper.component_for_entity(c, KeyframeTrack)["translation"](4).tolist() == [4, 2, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"offset": [0, 1]}, "each of the 3"),
        ({"opacity": np.array([0, 2, 1])}, "from 0 to 1, not 2"),
        ({"color": ["red", "blue", "nil"]}, r"color\[2\]"),
        ({"ofset": np.zeros(3)}, "did you mean 'offset'"),
        ({"track": {"x": ([[0, 1], [0, 1], [1, 0]], np.zeros((3, 2)))}}, r"times\[2\]\[1\]"),
        ({"track": {"x": ([0, 1], np.zeros((2, 3)))}}, r"shape \(3, keys"),
        (
            {"track": {"rotation": ([0], np.eye(4)[:3, None] * [[[1]], [[0]], [[1]]])}},
            "no rotation",
        ),
    ],
)
def test_bad_arrays_are_named_and_spawn_nothing(options, message):
    with Scene() as scene:
        with pytest.raises(EngineError, match=message):
            scene.spawn_many(3, **options)
        assert list(esper.get_entities()) == []


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_keys_that_are_read_in_place_are_a_copy_and_come_back_exactly(dtype, monkeypatch):
    monkeypatch.setattr(channels, "MOST_PACKED_KEYS", 0)
    routes = RANDOM.normal(size=(COUNT, 5, 3)).astype(dtype)
    with Scene() as scene:
        entities, given = (
            scene.spawn_many(COUNT, track={"translation": (TIMES, routes)}),
            routes + 0,
        )
        routes[:] = 0
        scene.seek(1.5)
        for entity, times, values in zip(entities, TIMES, given, strict=True):
            curve = esper.component_for_entity(entity, KeyframeTrack)["translation"]
            assert curve.values.dtype == np.float64
            assert (curve.values.tolist(), curve.times.tolist()) == (
                values.tolist(),
                times.tolist(),
            )
            expected = [np.interp(1.5, times, axis) for axis in values.T]
            np.testing.assert_allclose(scene.get(entity, "translation"), expected, atol=1e-6)
