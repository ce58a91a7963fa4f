import numpy as np
import pytest

from engine import (
    Box,
    Curve,
    EngineError,
    KeyframeTrack,
    Material,
    Polyline,
    Scene,
    SplinePath,
    Transform,
)
from engine.storage.channels import Channels


def test_a_newer_tween_takes_over_without_a_jump_and_the_past_stays():
    scene = Scene()
    box = scene.spawn(Transform((2, 0, 0)))
    scene.tick(1)
    scene.tween(box, "translation", (10, 0, 0), 2, easing="quad-in")
    scene.tick(1)
    scene.tween(box, "translation", by=(-4, 0, 0))
    seen = []
    for step in (0, 0.5, 5, 1):
        scene.tick(step)
        seen.append(scene.get(box, "translation")[0])
    assert seen == [4, 2, 0, 0]
    assert scene.sample([0, 1.5, 2, 2.5, 9], "translation")[:, 0, 0].tolist() == [2, 2.5, 4, 2, 0]


def test_a_finished_tween_leaves_the_tick_but_keeps_its_value():
    scene, material = Scene(), Material("black")
    box, other = scene.spawn(Box(), material), scene.spawn(Box(), material)
    scene.tween(box, "color", "white")
    scene.tween(box, "heat", 5, from_=1)
    scene.tick(2)
    assert not scene._store[Channels].banks
    material.opacity = 0.5
    scene.tick(1)
    assert (scene.get(box, "color")[0], scene.get(other, "color")[0]) == (1, 0)
    assert (scene.get(box, "heat"), scene._store[Channels].banks) == (5, {})
    material.color = "black"
    assert scene.get(box, "color")[0] == 0


def test_a_tween_of_no_length_is_a_jump_that_can_be_scrubbed():
    scene = Scene()
    entity = scene.spawn()
    scene.tween(entity, "x", 1, 0, from_=0, delay=2)
    scene.tick(3)
    assert scene.get(entity, "x") == 1
    scene.seek(1)
    assert scene.get(entity, "x") == 0


@pytest.mark.parametrize("name", ["opacity", "heat"])
def test_a_tween_takes_over_from_a_track_where_the_track_has_got_to(name):
    scene = Scene()
    box = scene.spawn(Box(), KeyframeTrack({name: Curve([0, 4], [0, 1])}))
    scene.tween(box, name, 0, delay=2)
    assert scene.sample([1, 2, 2.5, 9], name)[:, 0].tolist() == [0.25, 0.5, 0.25, 0]
    scene.tick(5)
    scene.add(box, KeyframeTrack({name: Curve([0], [0.75])}))
    assert scene.get(box, name) == 0.75


def test_from_goes_to_the_present_value_and_by_turns():
    scene, half = Scene(), np.sqrt(0.5)
    entity = scene.spawn(Transform(rotation=(0, half, 0, half), scale=3))
    scene.tween(entity, "scale", from_=1)
    scene.tween(entity, "rotation", by=(0, half, 0, half), duration=0.5)
    scene.tick(0.5)
    assert scene.get(entity, "scale").tolist() == [2, 2, 2]
    np.testing.assert_allclose(scene.get(entity, "rotation"), (0, 1, 0, 0), atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("opacity", 0, -1), {}, "duration must be at least 0"),
        (("opacity", 0), {"by": 1}, "one of `to` and `by`"),
        (("opacty", 0), {}, "did you mean 'opacity'"),
        (("color", 0.5), {}, "3 numbers"),
        (("translation", (1, 1, 1)), {}, "SplinePath"),
    ],
)
def test_bad_tweens_are_named(arguments, options, message):
    scene = Scene()
    box = scene.spawn(Box(), SplinePath(Polyline([(0, 0), (1, 0)]), 1))
    with pytest.raises(EngineError, match=message):
        scene.tween(box, *arguments, **options)
