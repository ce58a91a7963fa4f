"""State machines and blend spaces, on tracks whose values say what is playing."""

import pickle

import numpy as np
import pytest
from scipy.spatial import Delaunay

from engine import (
    AnimationCurve,
    Blend,
    Curve,
    EngineError,
    EngineWarning,
    Keyframe,
    KeyframeTrack,
    Layer,
    Playback,
    RootMotion,
    Scene,
    StateMachine,
    Transform,
    Transition,
    export,
    read,
)
from engine.motion.blend_space import BlendSpace
from tests.systems.test_root_motion import DATA, circle, place_of, stick


def ramp(label, seconds):
    """Its x is its label, and its y is its own time."""
    return KeyframeTrack(translation=Curve([0, seconds], [(label, 0, 0), (label, seconds, 0)]))


MACHINE = StateMachine(
    {"idle": ramp(0, 4), "walk": ramp(10, 2), "jump": ramp(100, 1)},
    Transition("*", "jump", "jump", fade=0),
    Transition("idle", "walk", ("speed", ">", 0.1), fade=1),
    Transition("walk", "idle", ("speed", "<=", 0.1), fade=1),
    Transition("jump", "idle", "finish", fade=0.5),
    speed=0,
)


@pytest.fixture
def scene():
    scene = Scene()
    scene.spawn(Transform(), MACHINE, name="it")
    return scene


def shown(scene, name="it"):
    return pytest.approx(scene.get(scene.find(name), "translation")[:2].tolist(), abs=1e-4)


def test_a_test_begins_a_fade_and_states_loop(scene):
    it = scene.find("it")
    scene.tick(5)
    assert (scene.state_of(it), shown(scene)) == ("idle", [0, 1])
    scene.set_parameters(it, speed=1)
    assert scene.state_of(it) == "walk"
    scene.tick(0.25)
    assert shown(scene) == [2.5, 0.75 * 1.25 + 0.25 * 0.25]
    scene.tick(2.25)
    assert shown(scene) == [10, 0.5]


@pytest.mark.parametrize("steps", [0, 1, 3, 100])
def test_a_finish_happens_at_its_instant_by_any_steps_or_a_seek(scene, steps):
    scene.tick(0.5)
    scene.trigger(it := scene.find("it"), "jump")
    for _ in range(steps):
        scene.tick(1.25 / steps)
    if not steps:
        scene.seek(1.75)
    assert (scene.state_of(it), shown(scene)) == ("idle", [50, 0.5 + 0.125])
    scene.seek(1)
    assert (scene.state_of(it), shown(scene)) == ("jump", [100, 0.5])
    scene.seek(0.25)
    assert (scene.state_of(it), shown(scene)) == ("idle", [0, 0.25])


@pytest.mark.parametrize("every", [0.3, 1 / 60])
def test_the_way_back_interrupts_with_no_jump(scene, every):
    it, played = scene.find("it"), []
    for number in range(40):
        before = shown(scene)
        scene.set_parameters(it, speed=1 - number % 2)
        assert scene.get(it, "translation")[:2].tolist() == before
        scene.tick(every)
        played.append((scene.time, scene.get(it, "translation")))
    times, values = zip(*played, strict=True)
    assert np.allclose(scene.sample(times, "translation", [it])[:, 0], values, atol=1e-5)


def test_an_edit_after_scrubbing_back_replaces_what_was_to_come(scene):
    it = scene.find("it")
    scene.tick(2)
    scene.trigger(it, "jump")
    scene.seek(0.5)
    scene.set_parameters(it, speed=1)
    scene.seek(2.25)
    assert shown(scene) == [10, 1.75]


def test_each_of_many_has_its_own_state():
    scene = Scene()
    crowd = scene.spawn_many(6, Transform(), MACHINE)
    scene.set_parameters(crowd, speed=np.arange(6) % 2)
    scene.trigger(crowd[4:], "jump")
    scene.despawn(crowd.pop(0))
    scene.tick(0.5)
    assert [scene.get(each, "translation")[0] for each in crowd] == [5, 0, 5, 100, 100]
    scene.tick(0.6)
    assert list(map(scene.state_of, crowd)) == ["walk", "idle", "walk", "idle", "walk"]


def test_a_long_game_keeps_a_bounded_log():
    scene = Scene()
    crowd = scene.spawn_many(1000, Transform(), MACHINE)
    for number in range(200):
        scene.set_parameters(crowd, speed=number % 2)
        scene.tick(1.5)
    values = scene.sample(300 - 1.5 * np.arange(64) - 0.1, "translation", crowd[:1])[:, 0, 0]
    assert values.tolist() == [10, 0] * 32
    with pytest.warns(EngineWarning, match="earliest pose"):
        first, second = scene.sample([0.1, 2], "translation", crowd[:1])
    assert (first == second).all()


@pytest.mark.parametrize("dt", [0.07, 3])
def test_events_fire_in_order_at_their_times(dt):
    asset, scene, heard = stick(), Scene(), []
    asset.clip("lunge").markers = [(0, "off"), (0.5, "top")]
    states = {"idle": "idle", "lunge": Layer("lunge", speed=2), "walk": "walk"}
    rules = Transition("idle", "lunge", "go"), Transition("lunge", "walk", "finish", 0)
    root = scene.place(asset, StateMachine(states, *rules))
    for kind in ("enter", "marker", "loop", "finish"):
        scene.on(kind, lambda event: heard.append((event.kind, event.name, round(event.time, 6))))
    scene.tick(1)
    scene.trigger(root, "go")
    while scene.time < 2.6:
        scene.tick(min(dt, 2.7 - scene.time))
    assert heard == [
        *(
            ("enter", "idle", 0),
            ("enter", "lunge", 1),
            ("marker", "off", 1),
            ("marker", "top", 1.25),
        ),
        *(("finish", "lunge", 1.5), ("enter", "walk", 1.5), ("loop", "walk", 2.5)),
    ]


def test_a_handler_can_pull_a_trigger(scene):
    it, heard = scene.find("it"), []

    def again(event):
        heard.append((event.name, round(event.time, 6)))
        if event.name == "idle":
            scene.trigger(it, "jump")

    scene.on("enter", again)
    scene.tick(1.5)
    assert heard == [("idle", 0), ("jump", 0), ("idle", 1), ("jump", 1)]


def test_states_that_finish_go_round_for_ever_with_their_root_motion():
    rules = Transition("a", "b", "finish", 0), Transition("b", "a", "finish", 0)
    scene = Scene()
    root = scene.place(stick(), StateMachine({"a": "arc", "b": "arc"}, *rules), RootMotion())
    for time, state in ((1e7 + 1.5, "b"), (2.25, "a")):
        scene.seek(time)
        assert scene.state_of(root) == state
        assert np.allclose(place_of(scene), circle(np.array(np.pi / 2 * time)), atol=1e-3)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("time", "speed"), [(1e18, 1), (1e30, 1e300)])
def test_a_reading_too_large_to_add_a_clip_to_does_no_lasting_harm(scene, time, speed):
    machine = StateMachine(
        {"a": "lunge", "b": Layer("lunge", speed=1e10)},
        *(Transition(one, other, "finish", 0) for one, other in ("ab", "ba")),
    )
    root = scene.place(stick(), machine, RootMotion(), Playback(speed=speed))
    scene.seek(time)
    assert scene.state_of(root) in ("a", "b")
    scene.seek(0.5 / speed)
    assert np.allclose(place_of(scene), (0, 1, 0.75), atol=1e-4)


def test_the_first_test_from_any_state_that_holds_keeps_its_state():
    tests = Transition("*", "high", ("v", ">", 2)), Transition("*", "low", ("v", ">", 1))
    states = {name: KeyframeTrack(x=Curve([0, 9], [0, 9])) for name in ("rest", "low", "high")}
    scene, entered = Scene(), []
    entity = scene.spawn(Transform(), StateMachine(states, *tests, v=0))
    scene.on("enter", lambda event: entered.append(event.name))
    for value in (3, 4, 5, 1.5, 1.2, 3):
        scene.set_parameters(entity, v=value)
        scene.tick(0.5)
    assert entered == ["rest", "high", "low", "high"]


def test_a_blend_space_that_is_left_fades_from_the_pose_that_it_had():
    idle, walk, run = (KeyframeTrack(x=Curve([0, 1], [x, x])) for x in (0, 1, 3))
    states = {"move": Layer({1: walk, 3: run}, at="v"), "idle": idle}
    scene = Scene()
    entity = scene.spawn(StateMachine(states, Transition("move", "idle", ("v", "==", 0), 1), v=3))
    scene.tick(1)
    scene.set_parameters(entity, v=0)
    scene.tick(0.25)
    assert scene.get(entity, "x") == pytest.approx(3 * 0.75)


def test_tests_that_lead_in_a_circle_stop():
    rules = (Transition(a, b, ("x", ">", 0)) for a, b in ("ab", "ba"))
    scene = Scene()
    it = scene.spawn(StateMachine({"a": ramp(0, 1), "b": ramp(1, 1)}, *rules, x=1))
    scene.tick(1)
    assert scene.state_of(it) == "a"


def test_a_blend_space_follows_its_parameter_and_its_past_stays():
    scene, gaits = Scene(), Layer({1: "walk", 4: "run"}, at="speed")
    root = scene.place(stick(), RootMotion(), StateMachine({"move": gaits}, speed=1))
    scene.tick(2)
    scene.set_parameters(root, speed=2.5)
    assert np.allclose(scene.sample([1, 2, 5], "world", [root])[:, 0, 2, 3], [1, 2, 8])


@pytest.mark.parametrize("in_machine", [False, True])
def test_a_blend_space_in_a_plane(in_machine):
    def still(x, y):
        return KeyframeTrack(translation=Curve([0], [(x, y, 0)]))

    clips = {at: still(*at) for at in [(0, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]}
    scene, layer = Scene(), Layer(clips, at=("x", "y") if in_machine else (0, 0))
    it = scene.spawn(
        StateMachine({"a": layer}, x=0, y=0) if in_machine else Blend(layer), name="it"
    )
    for at, wanted in (((0.3, -0.6), [0.3, -0.6]), ((5, 0.2), [1, 0.2]), ((-3, 9), [-1, 1])):
        if in_machine:
            scene.set_parameters(it, x=at[0], y=at[1])
        else:
            layer.at = at
        assert shown(scene) == wanted


def test_weights_in_a_plane_are_those_of_its_delaunay_triangles():
    positions, points = np.split(np.random.default_rng(0).normal(size=(212, 2)), [12])
    mesh, weights = Delaunay(positions), BlendSpace(positions).weights(points)
    inside = mesh.find_simplex(points) >= 0
    corners = np.sort(mesh.simplices[mesh.find_simplex(points[inside])])
    assert np.array_equal(weights[inside].nonzero()[1].reshape(-1, 3), corners)
    assert np.allclose(weights[inside] @ positions, points[inside])
    assert np.allclose(weights.sum(axis=1), 1)


def test_a_character_shows_what_cross_fades_would_and_exports(tmp_path):
    walker, ours, theirs = read(DATA / "walker.glb"), Scene(), Scene()
    states = {"walk": "walk", "run": Layer("run", speed=1.5)}
    machine = pickle.loads(pickle.dumps(StateMachine(states, Transition("walk", "run", "go", 0.4))))
    roots = ours.place(walker, machine), theirs.place(walker, Playback(), clip="walk")
    for scene in (ours, theirs):
        scene.tick(0.3)
    ours.trigger(roots[0], "go")
    theirs.cross_fade(roots[1], "run", 0.4, wrap="loop", speed=1.5)
    export(ours, tmp_path / "out.glb", duration=3)
    baked, times = Scene(), [0.1, 0.4, 0.6, 2.9]
    baked.place(read(tmp_path / "out.glb"))
    wanted = theirs.sample(times, "world", ["foot_left", "hand_right"])
    assert np.allclose(ours.sample(times, "world", ["foot_left", "hand_right"]), wanted, atol=1e-4)
    assert np.allclose(baked.sample(times, "world", ["foot_left", "hand_right"]), wanted, atol=2e-3)


def test_a_machine_can_be_added_replaced_and_removed():
    scene = Scene()
    root = scene.place(stick(), RootMotion(), Playback("loop"), clip="walk")
    for component, speed in (
        (None, 1),
        (StateMachine({"a": "run"}), 4),
        (StateMachine({"a": "walk"}), 1),
    ):
        start = place_of(scene)[2]
        if component:
            scene.add(root, component)
        scene.tick(1.3)
        assert place_of(scene)[2] == pytest.approx(start + 1.3 * speed, abs=1e-4)
    scene.remove(root, StateMachine)
    scene.tick(1)
    assert place_of(scene)[2] == pytest.approx(8.8, abs=1e-4)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (
            lambda *_: StateMachine({"a": 0}, Transition("a", "b", "go")),
            "state 'b'.*choose from: a",
        ),
        (
            lambda *_: StateMachine({"a": 0}, Transition("a", "a", ("v", ">", 0)), u=0),
            "parameter 'v'",
        ),
        (lambda *_: StateMachine({"a": Layer({0: 0, 1: 1}, at="v")}), "parameter in state 'a'"),
        (lambda *_: Transition("a", "b", ("v", "=>", 0)), "comparison '=>'"),
        (lambda scene, _: scene.place(stick(), StateMachine({"a": "wlak"})), "'wlak'.*walk"),
        (lambda scene, it: scene.set_parameters(it, sped=1), "did you mean 'speed'"),
        (lambda scene, it: scene.set_parameters(it, speed=[1, 2]), "one for each of the 1"),
        (lambda scene, it: scene.trigger(it, "jupm"), "did you mean 'jump'"),
        (lambda scene, it: scene.cross_fade(it, ramp(0, 1)), "has a StateMachine"),
        (lambda scene, it: scene.add(it, Blend(Layer(ramp(0, 1)))), "both a Blend and"),
    ],
)
def test_mistakes_raise_at_once(scene, mistake, message):
    with pytest.raises(EngineError, match=message):
        mistake(scene, scene.find("it"))
    assert len(scene.entities) == 1


@pytest.mark.parametrize("more", [[], [RootMotion()]])
def test_an_edit_to_a_curve_in_a_state_shows_as_if_it_had_always_been_there(more):
    def played(curve):
        scene, states = Scene(), {"a": ramp(1, 1), "b": KeyframeTrack(level=curve)}
        edges = Transition("a", "b", "go", 0.5), Transition("b", "a", "finish", 0)
        machine = StateMachine(states, *edges, unused=0)
        entity = scene.place(read(DATA / "walker.glb"), machine, *more)
        for tick in range(40):
            scene.tick(0.025)
            scene.set_parameters(entity, unused=tick)
            if tick == 9:
                scene.trigger(entity, "go")
        return scene, entity

    curve = AnimationCurve(Keyframe(0, 0), Keyframe(2, 2))
    scene, entity = played(curve)
    curve.move_key(1, Keyframe(4, 20))
    fresh, other = played(curve.to_curve())
    assert scene.state_of(entity) == "b"
    assert scene.get(entity, "level") == pytest.approx(curve(0.75))
    times = np.arange(0, 5, 0.3)
    wanted = fresh.sample(times, "level", other)
    assert scene.sample(times, "level", entity) == pytest.approx(wanted, abs=1e-4)


def test_the_layer_of_a_state_refuses_edits():
    layer = Layer({0: ramp(0, 1), 1: ramp(1, 1)}, at=0)
    StateMachine({"a": layer})
    for name in ("at", "weight"):
        with pytest.raises(EngineError, match=f"{name} cannot be changed in a StateMachine"):
            setattr(layer, name, 0.5)
