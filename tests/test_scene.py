import copy
import dataclasses
import gc
import subprocess
import sys

import esper
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from engine import (
    AnimationCurve,
    Blend,
    Box,
    BSpline,
    Camera,
    Curve,
    Easing,
    EngineError,
    EngineWarning,
    KeyframeTrack,
    Layer,
    Material,
    Mesh,
    Parent,
    Playback,
    PointLight,
    Scene,
    Sphere,
    SplinePath,
    StateMachine,
    TouchSensor,
    Transform,
)  # fmt: skip
from engine.animation.attributes import ATTRIBUTES
from engine.storage.channels import Channels
from engine.view import view_of

SLIDE = KeyframeTrack(translation=Curve([0, 1], [(0, 0, 0), (4, 0, 0)]))


@dataclasses.dataclass
class Health:
    points: float = 100.0


def test_esper_returns_the_same_list_until_something_changes():
    with Scene():
        probe = esper.get_component(Health)
        assert esper.get_component(Health) is probe
        entity = esper.create_entity(Box())
        assert esper.get_component(Health) is not probe
        assert list(esper._entities[entity]) == [Box]
        esper.delete_entity(entity)
        assert esper._dead_entities == {entity}


def test_scenes_leave_each_other_and_the_users_world_alone():
    world, before = esper.current_world, list(esper.get_entities())
    first, second = Scene(), Scene()
    a, b = first.spawn(SLIDE), second.spawn(SLIDE)
    with second:
        first.tick(0.5)
        assert esper.component_for_entity(b, KeyframeTrack) is SLIDE
    assert (first.get(a, "translation")[0], second.get(b, "translation")[0]) == (2, 0)
    assert (esper.current_world, list(esper.get_entities())) == (world, before)


def test_a_dropped_scene_frees_its_world():
    scene = Scene()
    scene.on_key("a", scene.spawn)
    world = scene._world.name
    assert world in esper.list_worlds()
    del scene
    gc.collect()
    assert world not in esper.list_worlds()


def test_plain_esper_calls_are_seen():
    with Scene() as scene:
        entity = esper.create_entity(Transform((1, 2, 3)))
        scene.tick(5)
        esper.add_component(entity, SLIDE)
        scene.spawn(Box())
        esper.process(0.25)
        assert scene.get(entity, "translation").tolist() == [1, 0, 0]
        esper.remove_component(entity, KeyframeTrack)
        assert scene.get(entity, "translation").tolist() == [1, 2, 3]
        esper.clear_database()
        assert scene.entities == []


def test_a_replaced_component_whose_equality_raises_is_still_seen():
    @dataclasses.dataclass
    class Velocity:
        value: np.ndarray

    with Scene() as scene:
        entity = scene.spawn(Velocity(np.zeros(3)))
        esper.add_component(entity, Velocity(np.ones(3)))
        esper.add_component(entity, Transform((1, 0, 0)))
        assert scene.world_matrices()[0, 0, 3] == 1


def test_a_processor_between_ours_sees_their_work_and_can_change_the_scene():
    scene, seen = Scene(), []
    leader, rest = scene.spawn(SLIDE), Transform()
    follower = scene.spawn(rest)

    class Follow(esper.Processor):
        def process(self, dt):
            seen.append(dt)
            rest.translation = scene.get(leader, "translation") + np.array([0, 1, 0])

    with scene:
        esper.add_processor(Follow(), priority=150)
    scene.tick(0.5)
    assert seen == [0.5]
    assert scene.world_matrices([follower])[0, :3, 3].tolist() == [2, 1, 0]
    scene.close()
    with pytest.raises(EngineError, match="closed"):
        scene.tick(1)


def test_every_kind_of_attribute_animates():
    scene, health = Scene(), Health()
    triangle = np.eye(3)
    track = KeyframeTrack(
        {(Health, "points"): Curve([0, 1], [100, 0])},
        color=Curve([0, 1], ["black", "red"]),
        opacity=Curve([0, 1], [0, 1]),
        vertices=Curve([0, 1], [triangle, 3 * triangle]),
        stress=Curve([0, 1], [np.zeros((2, 2)), np.eye(2)]),
    )
    mesh = scene.spawn(Mesh(triangle), health, track)
    camera = scene.spawn(Camera(), KeyframeTrack(fov_degrees=Curve([0, 1], [40, 60])))
    light = scene.spawn(PointLight("blue"), KeyframeTrack(intensity=Curve([0, 1], [0, 3])))
    ball = scene.spawn(Sphere(), KeyframeTrack(radius=Curve([0, 1], [1, 2])))
    scene.tick(0.5)
    assert health.points == 50
    assert scene.get(mesh, "color").tolist() == [0.5, 0, 0]
    assert scene.get(mesh, "opacity") == 0.5
    assert (scene.get(mesh, "vertices") == 2 * triangle).all()
    assert (scene.get(mesh, "stress") == np.eye(2) / 2).all()
    assert (scene.get(camera, "fov_degrees"), scene.get(light, "intensity")) == (50, 1.5)
    assert scene.get(light, "color").tolist() == [0, 0, 1]
    assert scene.get(ball, "radius") == 1.5


def test_a_path_wins_over_a_tracks_translation():
    scene = Scene()
    line = BSpline([(0, y) for y in range(-1, 3)])
    entity = scene.spawn(SLIDE, SplinePath(line, 2))
    scene.tick(0.5)
    np.testing.assert_allclose(scene.get(entity, "translation"), (0, 0.25, 0), atol=1e-6)


def test_a_shared_writable_component_works_for_all_its_entities_in_all_scenes():
    material, scenes = Material("red"), [Scene(), Scene()]
    pairs = [(scene, scene.spawn(Box(), material)) for scene in scenes for _ in range(2)]
    for scene in scenes:
        scene.tick(0)
    copy.copy(material).color = "green"
    material.color = "blue"
    assert [scene.get(entity, "color").tolist() for scene, entity in pairs] == [[0, 0, 1]] * 4


def test_no_assignment_is_ignored():
    path = SplinePath(BSpline(np.eye(4)[:, :3]), 1)
    for component, field, value in [
        (Playback(), "sped", 2), (Playback(), "speed", np.nan), (path, "duration", 2),
        (Parent(1), "entity", 2), (Material(), "color", "blurple"),
    ]:  # fmt: skip
        with pytest.raises(EngineError, match=field):
            setattr(component, field, value)
    with pytest.raises(ValueError, match="read-only"):
        Transform().translation[0] = 1
    with pytest.raises(AttributeError):
        SLIDE.translation = None


@pytest.mark.parametrize("depth", [3, 300])
def test_a_chain_of_parents_multiplies_out(depth):
    scene, angle = Scene(), 0.1
    link = Transform((1, 0, 0), (0, 0, np.sin(angle / 2), np.cos(angle / 2)))
    entity = scene.spawn(link)
    for _ in range(depth - 1):
        entity = scene.spawn(link, Parent(entity))
    tip = np.exp(1j * angle * np.arange(depth)).sum()
    np.testing.assert_allclose(scene.world_matrices([entity])[0, :2, 3], (tip.real, tip.imag), 1e-3)


def test_a_parent_cycle_is_refused_and_the_scene_stays_as_it_was():
    scene = Scene()
    top = scene.spawn(Transform((1, 0, 0)), name="top")
    child = scene.spawn(Parent(top))
    with pytest.raises(EngineError, match=r"cycle.*'top'"):
        scene.add(top, Parent(child))
    with scene:
        esper.add_component(top, Parent(child))
        with pytest.raises(EngineError, match="cycle"):
            scene.tick(1)
        assert not esper.has_component(top, Parent)
    assert scene.time == 0
    assert scene.world_matrices()[:, 0, 3].tolist() == [1, 1]


def test_plain_esper_can_swap_a_parent_with_its_child():
    with Scene() as scene:
        a = scene.spawn(Transform((1, 0, 0)))
        b = scene.spawn(Transform((0, 1, 0)), Parent(a))
        esper.remove_component(b, Parent)
        esper.add_component(a, Parent(b))
        assert scene.world_matrices([a, b])[:, :2, 3].tolist() == [[1, 1], [0, 1]]


def test_find_looks_below_an_entity():
    scene = Scene()
    roots = [scene.spawn(name="robot") for _ in range(2)]
    hands = [scene.spawn(Parent(scene.spawn(Parent(root))), name="hand") for root in roots]
    assert [scene.find("hand"), scene.find("hand", under=roots[1])] == hands
    scene.despawn(roots[0])
    assert scene.find("hand") == hands[1]
    with pytest.raises(EngineError, match="did you mean 'hand'"):
        scene.find("hnd")


@pytest.mark.parametrize(
    ("components", "message"),
    [
        ((Box,), "is a class"),
        ((Box(), Box()), "only one Box"),
        ((Box(), Sphere()), "both a Box and a Sphere"),
        ((Parent(99),), "99"),
        ((Curve([0], [0]),), "KeyframeTrack"),
        ((KeyframeTrack({(Health, "points"): Curve([0], [0])}),), "no Health"),
        ((Health(), KeyframeTrack({(Health, "pints"): Curve([0], [0])})), "pints"),
        ((Mesh(np.eye(3)), KeyframeTrack(vertices=Curve([0], np.ones((1, 4, 3))))), r"\(4, 3\)"),
    ],
)
def test_a_bad_spawn_leaves_nothing_behind(components, message):
    with Scene() as scene:
        with pytest.raises(EngineError, match=message):
            scene.spawn(*components)
        assert list(esper.get_entities()) == scene.entities == []


@pytest.mark.parametrize("time", [np.nan, np.inf, "soon"])
def test_a_bad_time_is_refused(time):
    scene = Scene()
    for move in (scene.tick, scene.seek):
        with pytest.raises(EngineError, match=str(time)):
            move(time)
    assert scene.time == 0


@pytest.mark.parametrize(
    ("name", "meant"),
    [("translaton", "translation"), ("colour", "color"), ("position", "translation")],
)
def test_a_likely_misspelling_gets_a_warning_at_the_users_line(name, meant):
    with pytest.warns(EngineWarning, match=meant) as caught:
        KeyframeTrack(**{name: Curve([0], [(0, 0, 0)])})
    assert caught[0].filename == __file__


def test_storage_does_not_grow_while_entities_come_and_go():
    scene = Scene()
    keeper = scene.spawn(SLIDE, Playback("loop"))
    for turn in range(300):
        entity = scene.spawn(KeyframeTrack(translation=Curve([0, 1], [(turn, 0, 0)] * 2)))
        scene.tick(0.25)
        assert scene.get(entity, "translation")[0] == turn
        assert scene.get(keeper, "translation")[0] == (turn + 1) % 4
        scene.despawn(entity)
    assert max(len(bank.pool.starts) for bank in scene._store[Channels].banks.values()) < 50
    assert scene._registry.handles.limit < 5


def test_evaluating_a_scene_loads_no_graphics(monkeypatch):
    monkeypatch.delenv("KEYFRAME_KERNELS", raising=False)
    program = (
        "import sys, engine; engine.load('spline_ball').tick(1); "
        "print({'OpenGL', 'glfw', 'matplotlib', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_a_transform_scales_and_turns_about_its_centre():
    turn, axes = Rotation.from_rotvec([(0.3, 1, -0.5), (1, 0.2, 0.4)])
    center, scale = np.array([1.0, 2, 3]), [1, 2, 3]
    scene = Scene()
    scene.spawn(
        Transform((4, 5, 6), turn.as_quat(), scale, center=center, scale_orientation=axes.as_quat())
    )
    linear = turn.as_matrix() @ axes.as_matrix() @ np.diag(scale) @ axes.inv().as_matrix()
    expected = np.column_stack([linear, np.add((4, 5, 6), center) - linear @ center])
    np.testing.assert_allclose(scene.world_matrices()[0, :3], expected, atol=1e-5)


def test_sampling_leaves_the_scene_as_it_was():
    scene, health = Scene(), Health()
    entity = scene.spawn(health, KeyframeTrack({(Health, "points"): Curve([0, 4], [0, 4])}))
    scene.spawn(SLIDE)
    scene.on("finish", pytest.fail)
    scene.tick(0.5)
    assert scene.sample([0, 0.25, 9])[:, 0, 0, 3].tolist() == [0, 1, 4]
    assert scene.sample([[1], [3]], "Health.points", [entity]).tolist() == [[[1]], [[3]]]
    assert (scene.time, health.points, scene.world_matrices()[0, 0, 3]) == (0.5, 0.5, 2)


def test_a_scene_joins_a_world_and_leaves_it_whole():
    with Scene() as host:
        esper.switch_world("arcade")
        early = esper.create_entity(SLIDE)
        scene = Scene(world="arcade")
        esper.process(0.5, "an argument for the game's own processors")
        assert scene.get(early, "translation")[0] == 2
        with pytest.raises(EngineError, match="already has a scene"):
            Scene(world="arcade")
        scene.close()
        esper.process(0.5)
        assert list(esper.get_entities()) == [early]
    esper.delete_world("arcade")
    assert host.entities == []


def test_the_components_rest_where_the_schema_says():
    for component in (Transform(), Material()):
        for name in component.checks.keys() & ATTRIBUTES.keys():
            if ATTRIBUTES[name].rest is not None:
                np.testing.assert_array_equal(getattr(component, name), ATTRIBUTES[name].rest)


def test_the_view_cannot_be_written_through():
    scene = Scene()
    scene.spawn(SLIDE)
    scene.tick(0)
    with pytest.raises(ValueError, match="read-only"):
        view_of(scene).nodes["translation"][0] = 1
    with pytest.raises(AttributeError, match="discard"):
        view_of(scene).clocks.discard([0])


def test_the_scenes_own_edits_are_seen_by_plain_queries():
    with Scene() as scene:
        assert esper.get_components(Box, Health) == esper.get_component(Box) == []
        entity = scene.spawn(box := Box(), health := Health())
        assert esper.get_components(Box, Health) == [(entity, (box, health))]
        scene.remove(entity, Health)
        assert (esper.get_components(Box, Health), esper.get_component(Box)) == (
            [],
            [(entity, box)],
        )
        scene.despawn(entity)
        assert esper.get_component(Box) == []


def test_an_empty_curve_on_a_setting_takes_its_components_shape():
    scene, sizes = Scene(), AnimationCurve()
    box = scene.spawn(Box(2), KeyframeTrack(size=sizes))
    assert scene.get(box, "size").tolist() == [2, 2, 2]
    with pytest.raises(EngineError, match=r"shape \(3,\)"):
        sizes.add_key(0, 1)
    sizes.add_key(0, (1, 2, 3))
    assert scene.get(box, "size").tolist() == [1, 2, 3]


def test_a_long_editable_curve_plays_and_scrubs_as_the_whole_curve():
    random, curve, scene = np.random.default_rng(0), AnimationCurve(), Scene()
    entity = scene.spawn(KeyframeTrack(translation=curve), Playback("pingpong"))
    for key in range(300):
        curve.add_key(key / 10, random.normal(size=3))
        scene.tick(0.05)
    times = random.uniform(0, 29.9, 40)
    got = scene.sample(times, "translation", [entity])[:, 0]
    np.testing.assert_allclose(got, curve.to_curve()(times), atol=1e-5)


@pytest.mark.parametrize("key", ["color", (Material, "color")])
def test_a_color_with_an_opacity_may_be_given_in_a_mapping(key):
    scene, rgba = Scene(), Curve([0, 1], [(1, 0, 0, 0.5), (0, 0, 1, 1)])
    box = scene.spawn(Box(), KeyframeTrack({key: rgba}))
    assert (scene.get(box, "color").tolist(), scene.get(box, "opacity")) == ([1, 0, 0], 0.5)
    with pytest.raises(EngineError, match="another beside it"):
        KeyframeTrack({"opacity": Curve([0], [1])}, color=rgba)


def test_get_takes_a_name_for_any_attribute():
    scene = Scene()
    scene.spawn(Transform((1, 2, 3)), name="ball")
    assert scene.get("ball", "translation").tolist() == [1, 2, 3]
    with pytest.raises(EngineError, match="did you mean 'ball'"):
        scene.get("bal", "translation")


@pytest.mark.parametrize(
    ("thing", "name"),
    [
        (Easing("linear"), "name"),
        (SLIDE, "translation"),
        (Blend(Layer(SLIDE)), "layers"),
        (StateMachine({"a": SLIDE}), "states"),
        (StateMachine({"a": SLIDE}, speed=0), "speed"),
        (TouchSensor(), "enabled"),
        (BSpline(np.eye(4, 3)), "closed"),
    ],
)
def test_what_cannot_be_changed_says_what_to_do(thing, name):
    with pytest.raises(EngineError, match=f"{name} cannot be changed; .*make a new") as caught:
        setattr(thing, name, 1)
    assert isinstance(caught.value, AttributeError)
