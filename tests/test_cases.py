"""Small scenes that once came out wrong, each with its right result."""

import copy
import gc
import pickle
import threading

import esper
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import (
    Blend,
    Box,
    Curve,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    Layer,
    LookAt,
    Markers,
    Material,
    Parent,
    Playback,
    Scene,
    Timeline,
    Transform,
    Tween,
    read,
)
from engine.ecs.registry import Registry
from engine.routes.table import Routes
from engine.storage.channels import Channels
from tests.systems.test_blending import ASSET, layer_rows

RAMP = KeyframeTrack(x=Curve([0, 128], [0, 128]))


def channels(scene):
    return sum(bank.count for bank in scene._store[Channels].banks.values())


@pytest.mark.parametrize("interval", [0.25, pytest.param(1 / 60, marks=pytest.mark.slow)])
def test_interrupted_fades_keep_a_bounded_number_of_layers_and_never_jump(interval):
    scene, counts = Scene(), []
    root = scene.place(ASSET, Playback("loop"))
    for turn in range(240):
        scene.tick(interval)
        before = scene.world_matrices().copy()
        scene.cross_fade(root, ("run", "walk")[turn % 2], 0.3)
        np.testing.assert_allclose(scene.world_matrices(), before, atol=1e-5)
        counts.append(layer_rows(scene))
    assert max(counts[100:]) <= max(counts[:40]) <= 34
    with scene:
        assert len(esper.component_for_entity(root, Blend).layers) == 17


def test_finished_timelines_leave_the_tick_and_can_still_be_scrubbed():
    scene = Scene()
    box = scene.spawn(Box())
    for _ in range(400):
        scene.play(Timeline(Tween(box, "translation", by=(1, 0, 0), duration=0.5)))
        scene.tick(0.25)
        assert channels(scene) == 1
        scene.tick(0.75)
    assert (channels(scene), scene.get(box, "translation")[0]) == (0, 400)
    past = scene.sample([0, 0.25, 7.75, 200.25, 399.9], "translation", [box])[:, 0, 0]
    assert past.tolist() == [0, 0.5, 8, 200.5, 400]


def test_a_tween_straight_after_a_fade_starts_from_the_blend():
    scene, held = Scene(), KeyframeTrack(translation=Curve([0], [(0, 5, 0)]))
    entity = scene.spawn(held)
    scene.cross_fade(entity, held)
    scene.tween(entity, "translation", by=(1, 0, 0))
    scene.tick(2)
    assert scene.get(entity, "translation").tolist() == [1, 5, 0]


def roll(*degrees):
    times = np.linspace(0, 1, len(degrees))
    return KeyframeTrack(rotation=Curve.from_euler_degrees(times, [(0, 0, d) for d in degrees]))


def largest_step(rotations):
    turns = Rotation.from_quat(rotations)
    return np.degrees((turns[:-1].inv() * turns[1:]).magnitude()).max()


@pytest.mark.parametrize("by_weights", [False, True])
def test_a_fade_between_rolls_that_pass_opposite_does_not_snap(by_weights):
    scene, first, second = Scene(), roll(80, 100), roll(-80, -100)
    if by_weights:
        ramps = Curve([0, 1], [1, 0]), Curve([0, 1], [0, 1])
        scene.spawn(Blend(Layer(first, ramps[0]), Layer(second, ramps[1])))
    else:
        scene.cross_fade(scene.spawn(first), second, 1)
    rotations = scene.sample(np.arange(121) / 60, "rotation")[:, 0]
    assert largest_step(rotations) < 10
    # Until the two are opposite it is their plain slerp, and at the end the second alone.
    rolls = Rotation.from_quat(rotations[[0, 15, 60, 120]]).as_euler("xyz", degrees=True)[:, 2]
    np.testing.assert_allclose(rolls, [80, 42.5, -100, -100], atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_interrupted_fades_between_tumbling_things_do_not_snap(seed):
    random, scene, played = np.random.default_rng(seed), Scene(), []

    def tumbling():
        times = np.linspace(0, 8, 65)
        spin = Rotation.from_rotvec(np.outer(times, random.uniform(-2, 2, 3)))
        start = Rotation.random(None, random)
        return KeyframeTrack(rotation=Curve(times, (start * spin).as_quat()))

    entity = scene.spawn(tumbling())
    for frames in random.integers(10, 90, 5):
        scene.cross_fade(entity, tumbling(), 1)
        for _ in range(frames):
            scene.tick(1 / 60)
            played.append(scene.get(entity, "rotation"))
    assert largest_step(played) < 20
    scrubbed = scene.sample(np.arange(1, len(played) + 1) / 60, "rotation")[:, 0]
    np.testing.assert_allclose(np.abs((scrubbed * played).sum(axis=1)), 1, atol=1e-5)


def held(rotation):
    return KeyframeTrack(rotation=Curve([0], [rotation.as_quat()]))


def blended(rotations, weights, order):
    scene = Scene()
    layers = [Layer(held(rotations[int(i)]), weights[i]) for i in order]
    return scene.get(scene.spawn(Blend(*layers)), "rotation")


@pytest.mark.parametrize("order", ["012", "021", "102", "120", "201", "210"])
def test_three_quarter_turns_average_alike_in_any_order(order):
    got = blended(Rotation.from_rotvec(np.eye(3) * np.pi / 2), [1 / 3] * 3, map(int, order))
    np.testing.assert_allclose(got * np.sign(got[3]), np.array([1, 1, 1, 3]) / 12**0.5, atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_any_rotations_average_alike_in_any_order(seed):
    random = np.random.default_rng(seed)
    rotations, weights = Rotation.random(5, random), random.choice([0.1, 0.1, 0.4], 5)
    first, second = (blended(rotations, weights, random.permutation(5)) for _ in range(2))
    np.testing.assert_allclose(first * np.sign(first @ second), second, atol=1e-5)


def test_a_third_layer_of_next_to_no_weight_leaves_the_slerp_of_two():
    rotations = Rotation.from_euler("z", [[0], [150], [-100]], degrees=True)
    got = Rotation.from_quat(blended(rotations, [0.8, 0.2, 1e-5], range(3)))
    assert np.degrees(got.magnitude()) == pytest.approx(30, abs=0.01)


def test_events_at_one_instant_survive_a_handler_that_raises():
    scene, heard = Scene(), []
    scene.spawn(Markers([(0.5, name) for name in "abc"]))
    scene.on("marker", lambda event: 1 / (event.name != "a"))
    scene.on("marker", lambda event: heard.append((event.name, event.time)))
    with pytest.raises(ZeroDivisionError):
        scene.tick(1)
    scene.tick(1)
    assert heard == [(name, 0.5) for name in "abc"]


@pytest.mark.parametrize("start", [0, 1.3])
def test_a_tween_of_no_length_finishes_once(start):
    scene, heard = Scene(), []
    scene.on("finish", lambda event: heard.append((event.name, event.time)))
    scene.tick(start)
    scene.tween(scene.spawn(Box()), "opacity", 0, duration=0)
    for step in (0, 0.1, 0.1):
        scene.tick(step)
    assert heard == [("opacity", start)]


class Idle(esper.Processor):
    def process(self, dt):
        esper.delete_entity(esper.create_entity(), immediate=True)


@pytest.mark.parametrize("with_processor", [False, True])
def test_scenes_on_different_threads_keep_to_themselves(with_processor):
    results, shared, together = [], Playback(), threading.Barrier(3)

    def run():
        scene = Scene()
        entity = scene.spawn(RAMP, shared)
        if with_processor:
            with scene:
                esper.add_processor(Idle())
        together.wait()
        for _ in range(2000):
            scene.tick(0.01)
            scene.despawn(scene.spawn(shared))
        results.append(scene.get(entity, "x"))

    world, threads = esper.current_world, [threading.Thread(target=run) for _ in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert (results, esper.current_world) == ([20, 20, 20], world)


def test_a_scene_needs_no_turn_while_another_thread_is_inside_its_own():
    results = []

    def run():
        scene = Scene()
        entity = scene.spawn(RAMP)
        scene.tick(2)
        results.append(scene.get(entity, "x"))

    with Scene():
        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        thread.join(20)
        assert results == [2]


def test_a_handler_may_switch_worlds():
    with Scene():
        esper.switch_world("level")
        scene = Scene(world="level")
        runner = esper.create_entity(RAMP)
        esper.create_entity(KeyframeTrack(x=Curve([0, 1], [0, 1])))
        scene.on("finish", lambda event: esper.switch_world("menu"))
        esper.process(1.5)
        assert (esper.current_world, list(esper.get_entities())) == ("menu", [])
        esper.switch_world("level")
        esper.process(1)
        assert scene.get(runner, "x") == scene.time == 2.5
        scene.close()
    for name in ("level", "menu"):
        esper.delete_world(name)


@pytest.mark.filterwarnings("error")
def test_a_handler_whose_object_is_freed_elsewhere_is_not_called():
    class Listener:
        def hear(self, event):
            heard.append(event.name)

    scene, listener, heard = Scene(), Listener(), []
    scene.spawn(Markers([(0.5, "first"), (1.5, "second")]))
    with scene:
        esper.set_handler("marker", listener.hear)
    scene.tick(1)
    del listener
    gc.collect()
    scene.tick(1)
    assert heard == ["first"]


def test_an_entity_of_a_cleared_world_inherits_nothing():
    with Scene() as scene:
        shape = Box()
        old = scene.spawn(shape)
        scene.tween(old, "translation", (4, 0, 0))
        scene.tick(0.5)
        esper.clear_database()
        assert esper.create_entity(shape) == old
        scene.tick(0.25)
        assert scene.get(old, "translation").tolist() == [0, 0, 0]
        assert scene.spawn() == old + 1


@pytest.mark.parametrize("copier", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_scene_says_that_it_cannot_be_copied(copier):
    with pytest.raises(EngineError, match="cannot be copied"):
        copier(Scene())


def test_many_worlds_tick_without_being_visited(tmp_path, monkeypatch):
    (tmp_path / "slide.wrl").write_text(
        "#VRML V2.0 utf8\nDEF T Transform {} DEF C TimeSensor { cycleInterval 2 loop TRUE }\n"
        "DEF P PositionInterpolator { key [0 1] keyValue [0 0 0, 8 0 0] }\n"
        "ROUTE C.fraction_changed TO P.set_fraction ROUTE P.value_changed TO T.translation"
    )
    scene, world = Scene(), read(tmp_path / "slide.wrl")
    roots = [scene.place(world, Playback(offset=n / 1000)) for n in range(1000)]
    scene.tick(0)
    monkeypatch.setattr(Routes, "follow_events", pytest.fail)
    scene.tick(4.5)
    got = scene.world_matrices([scene.find("T", under=root) for root in roots])[:, 0, 3]
    np.testing.assert_allclose(got, 2 + np.arange(1000) / 250, atol=1e-5)


def test_adding_to_a_link_of_a_chain_does_not_walk_the_chain():
    class Counting(dict):
        def __getitem__(self, key):
            looks.append(key)
            return super().__getitem__(key)

    scene, looks = Scene(), []
    links = [scene.spawn(Box())]
    for _ in range(3999):
        links.append(scene.spawn(Box(), Parent(links[-1])))
    registry: Registry = scene._store.registry
    registry.records = Counting(registry.records)
    for link in links:
        scene.add(link, Material("red"))
    assert len(looks) < 10 * len(links)
    assert scene.get(links[-1], "color").tolist() == [1, 0, 0]


@pytest.mark.parametrize("scale", [(1, 1, -1), (1, -1, 1), (-2, 1, 1), (-1, -3, -1)])
@pytest.mark.parametrize(("forward", "axis"), [("-z", (0, 0, -1)), ("+x", (1, 0, 0))])
def test_a_mirrored_entity_faces_its_target_upright(scale, forward, axis):
    scene = Scene()
    scene.spawn(Transform(scale=scale), LookAt((5, 0, 0), forward=forward))
    axes = scene.world_matrices()[0, :3, :3] / np.abs(scale)
    np.testing.assert_allclose([axes @ axis, axes[:, 1]], [(1, 0, 0), (0, 1, 0)], atol=1e-6)


@pytest.mark.parametrize(
    "animate",
    [
        lambda scene, box: scene.tween(box, "opacity", 7),
        lambda scene, box: scene.tween(box, "opacity", by=6),
        lambda scene, box: scene.play(Tween(box, "opacity", 7)),
        lambda scene, box: scene.add(box, KeyframeTrack(opacity=Curve([0, 1], [0, 7]))),
        lambda scene, box: scene.override(box, "opacity", 7),
    ],
)
def test_a_value_out_of_range_gets_a_warning_that_names_the_range(animate):
    scene = Scene()
    with pytest.warns(EngineWarning, match="opacity goes to 7, but its range is from 0 to 1"):
        animate(scene, scene.spawn(Box()))
