import subprocess
import sys
from types import SimpleNamespace

import pytest
from PIL import ImageGrab

from engine import Box, Scene, Transform
from engine.viewer import player
from tests.display import PATIENCE, virtual_display, wait_for, xdotool


class SlowWindow:
    """Takes 0.25 s of its own clock to draw, and gives one list of keys a frame."""

    size = (100, 100)
    pointer = None

    def __init__(self, *keys):
        self.keys = list(keys)
        self.now = 0.0

    @property
    def should_close(self):
        return not self.keys

    def poll_keys(self):
        return self.keys.pop(0)

    def take_clicks(self):
        return []

    def draw(self, frame):
        self.last_frame = frame
        self.now += 0.25


@pytest.mark.parametrize(("handled", "expected"), [(False, 0.5), (True, 1.0)])
def test_slow_frames_do_not_slow_time_and_escape_closes_unless_handled(
    monkeypatch, handled, expected
):
    window = SlowWindow([], [], ["x"], ["escape"], [])
    clock = SimpleNamespace(perf_counter=lambda: window.now, sleep=lambda seconds: None)
    monkeypatch.setattr(player, "time", clock)
    scene = Scene()
    if handled:
        scene.on_key("escape", lambda: None)
    player.play(scene, window)
    assert scene.time == expected
    scene.close()


def test_keys_change_the_balls_mode_in_a_real_window():
    command = [sys.executable, "-m", "engine", "play", "spline_ball", "--size", "320x180"]
    with virtual_display() as env, subprocess.Popen(command, env=env) as process:

        def window_titled(text):
            assert process.poll() is None
            return xdotool(env, "search", "--name", text)

        try:
            window = wait_for(lambda: window_titled("constant speed"), "the window")
            xdotool(env, "windowfocus", "--sync", window)
            titles = {"c": "sinusoidal", "d": "parabolic", "b": "constant speed"}
            for key, mode in titles.items():
                before = xdotool(env, "getwindowname", window)
                xdotool(env, "key", key)
                wait_for(lambda old=before: xdotool(env, "getwindowname", window) != old, mode)
                assert mode in xdotool(env, "getwindowname", window)
            xdotool(env, "key", "Escape")
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()


class PointedWindow(SlowWindow):
    """Gives one place of the pointer a frame, and clicks at the last."""

    def poll_keys(self):
        self.pointer = self.keys.pop(0)
        return []

    def take_clicks(self):
        return [] if self.keys else [self.pointer]


@pytest.mark.parametrize("sensors", [False, True])
def test_the_pointer_hovers_when_it_moves_and_only_if_there_are_sensors(monkeypatch, sensors):
    scene = Scene()
    box = scene.spawn(Transform(), Box())
    hovered, clicked = [], []
    monkeypatch.setattr(Scene, "_has_touch_sensors", lambda _: sensors)
    monkeypatch.setattr(Scene, "hover", lambda _, entity: hovered.append(entity))
    monkeypatch.setattr(Scene, "click", lambda _, entity: clicked.append(entity))
    player.play(scene, PointedWindow((0.5, 0.5), (0.5, 0.5), None, (0.01, 0.01), (0.5, 0.5)))
    assert hovered == ([box, None, None, box] if sensors else [])
    assert clicked == [box]
    scene.close()


BUTTONS = """#VRML V2.0 utf8
Transform { translation -4 0 0 children [
  DEF Left TouchSensor {}
  Shape { appearance Appearance { material DEF LeftPaint Material {
    diffuseColor 0 0 0 emissiveColor 1 0 0 } } geometry Box {} } ] }
Transform { translation 4 0 0 children [
  DEF Right TouchSensor {}
  Shape { appearance Appearance { material DEF RightPaint Material {
    diffuseColor 0 0 0 emissiveColor 1 0 0 } } geometry Box {} } ] }
""" + "".join(
    f"""
DEF {side}Clock TimeSensor {{ cycleInterval 0.2 }}
DEF {side}Fade ColorInterpolator {{ key [0 1] keyValue [1 0 0, 0 1 0] }}
ROUTE {side}.touchTime TO {side}Clock.startTime
ROUTE {side}Clock.fraction_changed TO {side}Fade.set_fraction
ROUTE {side}Fade.value_changed TO {side}Paint.emissiveColor
"""
    for side in ("Left", "Right")
)


def test_a_real_click_starts_the_clock_of_the_sensor_under_it(tmp_path):
    world = tmp_path / "buttons.wrl"
    world.write_text(BUTTONS)
    command = [sys.executable, "-m", "engine", "play", world, "--size", "400x200"]
    red, green = (255, 0, 0), (0, 255, 0)
    # A face 4 aside and 9 ahead is 100 * (4 / 9) / tan(pi / 8) = 107 pixels from the middle.
    columns = (93, 307)
    with virtual_display() as env, subprocess.Popen(command, env=env) as process:

        def colors():
            assert process.poll() is None
            place = xdotool(env, "getwindowgeometry", "--shell", window)
            left, top = (int(line[2:]) for line in place.splitlines()[1:3])
            screen = ImageGrab.grab(xdisplay=env["DISPLAY"])
            return [screen.getpixel((left + x, top + 100)) for x in columns]

        try:
            window = wait_for(lambda: xdotool(env, "search", "--name", "buttons"), "the window")
            wait_for(lambda: colors() == [red, red], "two red boxes")
            xdotool(env, "mousemove", "--window", window, str(columns[1]), "100", "click", "1")
            wait_for(lambda: colors() == [red, green], "the right box to turn green")
        finally:
            process.kill()
