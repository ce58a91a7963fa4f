import math
import pickle

import esper
import numpy as np
import pytest

from engine import Camera, EngineError, Event, LookAt, Markers, Scene, Transform


def listening(scene, *keys):
    heard = []
    for key in keys:
        scene.on_key(key, lambda key=key: heard.append(f"+{key}"))
        scene.on_key(key, lambda key=key: heard.append(f"-{key}"), release=True)
    return heard


def test_a_key_is_held_until_released_and_every_press_calls_its_handler():
    heard = listening(scene := Scene(), "w")
    assert not scene.release("w")
    assert not scene.held("w")
    assert scene.press("w")
    assert scene.press("W")
    scene.tick(1)
    scene.seek(0)
    assert scene.held("w")
    assert scene.release("w")
    assert not scene.held("w")
    assert heard == ["+w", "+w", "-w"]


@pytest.mark.parametrize("name", ["shift", "ctrl", "alt"])
def test_a_modifier_is_held_while_either_side_is(name):
    left, right = f"left_{name}", f"right_{name}"
    heard = listening(scene := Scene(), name, left)
    scene.press(left)
    assert scene.held(name)
    assert not scene.held(right)
    scene.press(right)
    scene.release(left)
    assert scene.held(name)
    assert heard == [f"+{left}", f"+{name}", f"-{left}"]
    scene.release(name)
    assert not scene.held(right)
    assert heard[3:] == [f"-{name}"]


def test_a_mistaken_key_is_named():
    for call in (Scene().held, Scene().release):
        with pytest.raises(EngineError, match="did you mean 'shift'"):
            call("shfit")


def test_a_tick_handler_runs_once_a_tick_before_time_moves():
    scene, heard = Scene(), []
    scene.spawn(Markers([(0.1, "a")]))
    scene.on("marker", lambda event: heard.append((event.name, event.dt)))
    scene.on("tick", lambda event: heard.append((*event, event.dt, scene.time)))
    scene.tick(0.25)
    scene.seek(1)
    with scene:
        esper.process(-0.5)
    assert heard == [("tick", 0, None, 0, 0.25, 0), ("a", 0), ("tick", 0, None, 1, -0.5, 1)]


def test_a_tick_event_is_an_event_that_can_be_pickled():
    scene, heard = Scene(), []
    scene.on("tick", heard.append)
    scene.tick(0.5)
    copy = pickle.loads(pickle.dumps(heard[0]))
    assert isinstance(copy, Event)
    assert copy.dt == 0.5


def test_a_programs_own_esper_event_called_tick_is_left_alone():
    scene, heard = Scene(), []

    def handler(*arguments):
        heard.append(arguments)

    with scene:
        esper.set_handler("tick", handler)
        scene.tick(1)
        esper.dispatch_event("tick", 7)
    assert heard == [(7,)]


def test_a_tick_handler_cannot_tick():
    scene = Scene()
    scene.on("tick", lambda event: event.dt == 1 and scene.tick(2))
    with pytest.raises(EngineError, match="cannot tick"):
        scene.tick(1)
    scene.tick(3)
    assert scene.time == 3


def test_the_ray_under_the_pointer_meets_the_ground():
    scene = Scene()
    scene.spawn(Camera(fov_degrees=90), Transform((1, 2, 0)))
    assert scene.pointer is None
    assert scene.pointer_ray() is None
    scene.pointer = (1, 1)  # The corner is 45 degrees down, and 16/9 as far aside.
    ray = scene.pointer_ray()
    assert np.linalg.norm(ray.direction) == pytest.approx(1)
    assert ray.ground() == pytest.approx((1 + 32 / 9, 0, -2))
    assert ray.ground(1) == pytest.approx((1 + 16 / 9, 1, -1))
    for sky in (0.5, 0.2):
        scene.pointer = (0.5, sky)
        assert scene.pointer_ray().ground() is None
    with pytest.raises(EngineError, match="the pointer must be"):
        scene.pointer = (1, 2, 3)


def test_the_rays_of_an_orthographic_camera_are_parallel():
    scene = Scene()
    scene.spawn(Camera(view_height=4), Transform((0, 5, 5)), LookAt((0, 0, 0)))
    scene.pointer = (0.5, 0)
    assert scene.pointer_ray().ground() == pytest.approx((0, 0, -2 * math.sqrt(2)), abs=1e-5)
