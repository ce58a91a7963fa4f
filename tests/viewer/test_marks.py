import math

import numpy as np
import pytest

from engine import (
    Blend,
    Box,
    BSpline,
    Curve,
    Easing,
    KeyframeTrack,
    Layer,
    Markers,
    Playback,
    RootMotion,
    Scene,
    SplinePath,
    StateMachine,
    Timeline,
    Transform,
    Transition,
    Tween,
    read,
)
from engine.components.instance import Instance
from engine.view import view_of
from engine.viewer.key_times import crossings
from engine.viewer.marks import key_times, marker_times
from tests.display import ROOT
from tests.viewer.sessions import slide


@pytest.mark.parametrize(
    ("component", "expected"),
    [
        (lambda: Playback(start=1, speed=2), [1, 1.25, 2]),
        (lambda: Playback(wrap="loop"), [0, 0.5, 2, 2.5, 4]),
        (lambda: Playback(wrap="pingpong"), [0, 0.5, 2, 3.5, 4]),
        (lambda: Easing("sinusoidal"), [0, 2 * math.acos(0.5) / math.pi, 2]),
    ],
)
def test_keys_are_marked_when_the_clock_reaches_them(component, expected):
    scene = Scene()
    record = view_of(scene).record(slide(scene, component()))
    scene.seek(0)
    assert key_times(view_of(scene), record, (0, 4)) == pytest.approx(expected, abs=1e-4)


def test_markers_repeat_with_their_loop():
    scene = Scene()
    slide(scene, Playback(wrap="loop"), Markers([(1.5, "step")]))
    scene.seek(0)
    assert marker_times(view_of(scene), (2, 6)) == [(3.5, "step"), (5.5, "step")]


def track(times=(0, 0.5, 2), **options):
    return KeyframeTrack(translation=Curve(times, [(time, 0, 0) for time in times], **options))


def keys(scene, entity, span=(0, 6)):
    view = view_of(scene)
    view.evaluate()
    return pytest.approx(key_times(view, entity and view.record(entity), span).tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("wrap", "span", "expected"),
    [
        ("loop", (0, 5), [1, 1.5, 3, 3.5, 5]),
        ("loop_offset", (100, 104), [101, 101.5, 103, 103.5]),
        ("pingpong", (0, 7), [1, 1.5, 3, 4.5, 5, 5.5, 7]),
        ("linear", (0, 7), [1, 1.5, 3]),
    ],
)
def test_a_curve_that_wraps_by_itself_has_keys_on_every_pass(wrap, span, expected):
    scene = Scene()
    assert keys(scene, scene.spawn(track((1, 1.5, 3), after=wrap)), span) == expected


def test_a_short_loop_has_keys_to_the_end_of_the_ruler():
    scene = Scene()
    box = scene.spawn(track((0, 0.01)), Playback("loop"))
    assert keys(scene, box) == np.linspace(0, 6, 601).tolist()


def test_a_pingpong_with_an_offset_a_speed_and_repeats():
    scene = Scene()
    box = scene.spawn(track(), Playback("pingpong", speed=2, offset=1, repeats=3))
    assert keys(scene, box) == [0.5, 1.25, 1.5, 1.75, 2.5]


@pytest.mark.parametrize("easing", ["back-out", "back-in", "bounce-out"])
def test_an_easing_leaves_the_first_and_last_keys_where_they_were_written(easing):
    scene = Scene()
    assert keys(scene, scene.spawn(track((0, 2)), Easing(easing))) == [0, 2]


def test_tweens_have_keys_at_their_ends_unless_they_are_taken_over():
    scene = Scene()
    box = scene.spawn(Box(), Transform())
    scene.tween(box, "translation", (1, 0, 0), 4, delay=0.5, easing="bounce-out")
    scene.tween(box, "scale", 2, 0, delay=5)
    scene.tick(1)
    scene.tween(box, "translation", (0, 1, 0), 2)
    assert keys(scene, box) == [0.5, 1, 3, 5]
    assert keys(scene, None) == [0.5, 1, 3, 5]


def test_a_timeline_shows_the_keys_that_were_written_and_not_those_that_it_baked():
    scene = Scene()
    eased, looped, follower = (scene.spawn(Box(), Transform()) for _ in range(3))
    path = SplinePath(BSpline([(0, 0, 0), (1, 2, 0), (2, 0, 1), (4, 1, 0)]), 1.25)
    looping = KeyframeTrack(
        scale=Curve([0, 1], [1, 2], after="loop"), translation=track((0, 2.5))["translation"]
    )
    items = Timeline(1, (eased, track(), Easing("sinusoidal"))), (looped, looping), (follower, path)
    timeline = scene.play(Timeline.parallel(*items))
    assert keys(scene, eased) == [1, 1 + 2 / 3, 3]
    assert keys(scene, looped) == [0, 1, 2, 2.5]
    assert keys(scene, follower) == [0, 1.25]
    assert keys(scene, timeline) == [0, 1, 1.25, 1 + 2 / 3, 2, 2.5, 3]


def test_a_timeline_that_goes_there_and_back_in_a_loop():
    scene = Scene()
    box = scene.spawn(Box(), Transform())
    there = Timeline(Tween(box, "scale", 2, 1, delay=0.5), 0.5, pingpong=True)
    scene.play(there, Playback("loop", speed=2))
    assert keys(scene, box, (0, 4)) == [0.25, 0.75, 1.25, 1.75, 2.25, 2.75, 3.25, 3.75]


def test_layers_have_keys_only_while_they_have_weight():
    scene = Scene()
    layers = Layer(track(), speed=2, offset=0.25, wrap="loop"), Layer(track((0, 0.3)), weight=0)
    blended = scene.spawn(Transform(), Blend(*layers))
    assert keys(scene, blended, (0, 2)) == [0.125, 0.875, 1.125, 1.875]
    faded = scene.spawn(track(), Playback("loop"))
    scene.tick(2.2)
    scene.cross_fade(faded, track((0, 1.5)), 0.5)
    scene.tick(3)
    assert keys(scene, faded) == [0, 0.5, 2, 2.2, 2.5, 3.7, 5.2]


def test_a_blend_space_plays_its_keys_at_the_blended_pace():
    scene = Scene()
    at = Curve([0, 10], [0.5, 0.5])
    box = scene.spawn(Transform(), Blend(Layer({0: track((0, 0.25, 1)), 1: track((0, 3))}, at=at)))
    assert keys(scene, box, (0, 4.2)) == [0, 0.5, 2, 2.5, 4]


def test_a_phase_that_turns_back_passes_its_keys_again():
    times, cycles = np.array([0.0, 1, 2]), np.array([0.1, 1.1, 0.1])
    found = crossings(times, cycles, np.array([0, 0.5, 1]))
    assert np.sort(found) == pytest.approx([0.4, 0.9, 1.1, 1.6])


def test_a_state_machine_shows_what_it_played_and_will_play():
    scene = Scene()
    states = {"idle": track(), "jump": track((0, 0.25, 1))}
    steps = Transition("idle", "jump", "go", fade=0), Transition("jump", "idle", "finish", fade=0)
    idler, jumper = (scene.spawn(Transform(), StateMachine(states, *steps)) for _ in range(2))
    scene.tick(1.2)
    scene.trigger(jumper, "go")
    assert keys(scene, jumper, (0, 5)) == [0, 0.5, 1.2, 1.45, 2.2, 2.7, 4.2, 4.7]
    assert keys(scene, idler, (0, 5)) == [0, 0.5, 2, 2.5, 4, 4.5]


def test_a_walk_that_a_path_drives_shows_its_keys_when_they_play():
    scene = Scene()
    line = SplinePath(BSpline([(0, 0, -z) for z in range(0, 40, 10)]), speed=2)
    walker = read(ROOT / "scenes" / "data" / "walker.glb")
    root = scene.place(walker, line, RootMotion(from_feet=True), clip="walk")
    view, thigh = view_of(scene), scene.find("thigh_left", under=root)
    view.evaluate()
    times = key_times(view, view.record(thigh), (0, 3))
    # At the times of its keys, a joint has their values.
    node = view.record(root).parts[Instance].entities.index(thigh)
    (curve,) = [c for n, name, c in walker.clip("walk").channels if (n, name) == (node, "rotation")]
    poses = scene.sample(times, "rotation", thigh)
    assert len(times) > 2 * len(curve.times)
    assert np.abs(poses - curve.values).max(axis=2).min(axis=1).max() < 1e-4
