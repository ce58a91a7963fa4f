"""TimeSensor's rules, and what routes do."""

import math

import numpy as np
import pytest

from engine import (
    Box,
    ColorInterpolator,
    CoordinateInterpolator,
    EngineError,
    NormalInterpolator,
    OrientationInterpolator,
    Parent,
    PositionInterpolator,
    ScalarInterpolator,
    Scene,
    TimeSensor,
    TouchSensor,
    Transform,
)  # fmt: skip

REST = -1


def watch(scene, *sensors):
    """A function of time: the fraction that the sensors last sent, or REST."""
    entity = scene.spawn(Transform((REST, 0, 0)))
    for sensor in sensors:
        scene.route(
            sensor, PositionInterpolator([0, 1], [(0, 0, 0), (1, 0, 0)]), (entity, "translation")
        )

    def at(*times):
        return [(scene.seek(t), round(scene.get(entity, "translation")[0], 5))[1] for t in times]

    return at


def send_at(scene, time, *event):
    scene.seek(time)
    scene.send(*event)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [0, 0.25, 1, 1, 1]),
        ({"loop": True}, [0, 0.25, 1, 0.5, 1]),
        ({"startTime": 2}, [REST, REST, 0, 0.5, 1]),
        ({"startTime": 1.4e9}, [0, 0.25, 1, 1, 1]),
        ({"loop": True, "startTime": 1}, [0.5, 0.75, 0.5, 1, 0.5]),
        ({"loop": True, "startTime": -0.5, "stopTime": -1}, [0.25, 0.5, 0.25, 0.75, 0.25]),
        ({"loop": True, "startTime": 1.4e9 + 1}, [0.5, 0.75, 0.5, 1, 0.5]),
        ({"loop": True, "stopTime": 1}, [REST] * 5),
        ({"enabled": False}, [REST] * 5),
    ],
)
def test_when_a_sensor_runs(fields, expected):
    at = watch(Scene(), TimeSensor(2, **fields))
    assert at(0, 0.5, 2, 3, 6) == expected
    assert at(6, 3, 2, 0.5, 0) == expected[::-1]


def test_a_click_starts_it_and_a_second_is_ignored_while_it_runs():
    scene, touch, timer = Scene(), TouchSensor(), TimeSensor(2, stopTime=1)
    child = scene.spawn(Box(), Parent(scene.spawn(touch)))
    scene.route(touch, timer)
    at = watch(scene, timer)
    for time in (0.5, 1.5, 4):
        scene.seek(time)
        scene.click(child)
    assert at(0.25, 2, 3, 4.5, 0.25, 9) == [REST, 0.75, 1, 0.25, REST, 1]


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("loop", False, [0.75, 1, 1]),
        ("enabled", False, [0.25, 0.25, 0.25]),
        ("stopTime", 4.2, [0.75, 0.1, 0.1]),
        ("stopTime", 0, [0.75, 0.25, 0.5]),
        ("cycleInterval", 9, [0.75, 0.25, 0.5]),
    ],
)
def test_inputs_to_a_running_sensor(field, value, expected):
    scene, timer = Scene(), TimeSensor(2, loop=True)
    at = watch(scene, timer)
    send_at(scene, 2.5, timer, f"set_{field}", value)
    assert at(3.5, 4.5, 9) == expected


def test_enabling_again_keeps_the_phase():
    scene, timer = Scene(), TimeSensor(2, loop=True)
    at = watch(scene, timer)
    send_at(scene, 0.5, timer, "enabled", False)
    send_at(scene, 3, timer, "enabled", True)
    assert at(2.9, 3.5) == [0.25, 0.75]


def test_one_sensor_restarts_another_each_cycle_at_any_step():
    scene, beat, shot = Scene(), TimeSensor(0.3, loop=True), TimeSensor(0.3)
    scene.route((beat, "cycleTime"), (shot, "startTime"))
    at = watch(scene, shot)
    assert at(300.15, *(0.15 + 0.3 * np.arange(40))) == [0.5] * 41


def test_a_silent_sensor_does_not_overwrite_a_running_one():
    scene, long, short = Scene(), TimeSensor(10), TimeSensor(1, startTime=2)
    at = watch(scene, long, short, TimeSensor(enabled=False))
    assert at(1, 2.5, 4, 20, 2.5, 1) == [0.1, 0.5, 0.4, 1, 0.5, 0.1]


def test_is_active_time_and_hovering_reach_attributes():
    scene, touch, timer = Scene(), TouchSensor(), TimeSensor(2, startTime=1)
    entity = scene.spawn(Box(), touch)
    for output, attribute in (((timer, "isActive"), "busy"), ((timer, "time"), "now")):
        scene.route(output, (entity, attribute))
    scene.route((touch, "isOver"), (entity, "lit"))
    scene.seek(2)
    scene.hover(entity)
    assert [scene.get(entity, name) for name in ("busy", "now", "lit")] == [1, 2, 1]
    scene.seek(5)
    scene.hover(None)
    assert [scene.get(entity, name) for name in ("busy", "now", "lit")] == [0, 3, 0]


HALF = math.sqrt(0.5)


@pytest.mark.parametrize(
    ("interpolator", "expected"),
    [
        (ColorInterpolator([0, 1], ["red", "blue"]), (1, 0, 1)),
        (
            OrientationInterpolator([0, 1], [(0, 0, 0, 1), (0, 2, 0, 4)]),
            (0, -math.cos(1), 0, math.sin(1)),
        ),
        (NormalInterpolator([0, 1], [(1, 0, 0), (0, 1, 0)]), [(HALF, HALF, 0)]),
        (CoordinateInterpolator([0, 1], [np.zeros((2, 3)), np.ones((2, 3))]), np.full((2, 3), 0.5)),
        (ScalarInterpolator([0.6, 2], [7, 9]), 7),
        (lambda fraction: (math.sin(3 * fraction), 1 if fraction > 0.4 else 0), (math.sin(1.5), 1)),
    ],
)
def test_interpolators_alone_and_in_a_chain(interpolator, expected):
    scene, timer = Scene(), TimeSensor(1)
    alone = scene.spawn()
    scene.route(timer, interpolator, (alone, "out"))
    scene.seek(0.5)
    np.testing.assert_allclose(scene.get(alone, "out"), expected, atol=2e-5)
    other = Scene()
    chained = other.spawn()
    other.route(timer, ScalarInterpolator([0, 0.2, 1], [0, 1, 0]), interpolator, (chained, "out"))
    other.seek(0.6)
    np.testing.assert_allclose(other.get(chained, "out"), expected, atol=2e-5)


def test_a_loop_of_routes_fires_once():
    scene = Scene()
    a, b = (scene.spawn(Box()), "opacity"), (scene.spawn(Box()), "opacity")
    scene.route(TimeSensor(4), a, b, a)
    scene.seek(1)
    assert scene.get(*a) == scene.get(*b) == 0.25


def test_bad_routes_are_named_and_add_nothing():
    scene, timer = Scene(), TimeSensor()
    box, mover = scene.spawn(Box()), PositionInterpolator([0], [(0, 0, 0)])
    for stops, message in [
        (((timer, "fration"), mover), "did you mean 'fraction'"),
        (((timer, "cycleTime"), mover), "sends a time"),
        ((timer, mover, (box, "opacity")), "opacity needs one number"),
        ((timer, box), "needs an attribute"),
        ((timer, lambda fraction: math.nan, (box, "opacity")), "nan"),
    ]:
        with pytest.raises(EngineError, match=message):
            scene.route(*stops)
    assert scene.duration == 0
