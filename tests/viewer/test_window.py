import pytest

from tests.display import any_display, python, virtual_display

PRELUDE = """
import time
import numpy as np
from PIL import ImageGrab
from engine.graphics.offscreen import Offscreen
from engine.viewer.window import Window
from tests.graphics.frames import *

def shown(window, picture):
    window.draw(picture)
    x, y = window._glfw.get_window_pos(window._handle)
    width, height = window.size
    for _ in range(100):
        window.poll()
        window.draw(picture)
        screen = np.array(ImageGrab.grab((x, y, x + width, y + height)).convert("RGB"))
        if screen.any():
            return screen
        time.sleep(0.05)
"""


@pytest.fixture(scope="module")
def display():
    with virtual_display() as env:
        yield env


@pytest.fixture(scope="module")
def desktop():
    """For tests that neither send input nor read the screen, and so run on any system."""
    with any_display() as env:
        yield env


def check(script, env):
    done = python("-c", PRELUDE + script, env=env)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_x11_window_draws_beside_an_offscreen_target_while_the_session_says_wayland(display):
    script = """
picture = frame(batch(square(), placed((2, 3, 0)), RED), background=BLUE)
with Offscreen(100, 100) as before, Window(100, 100, "test") as window:
    before.draw(picture)
    screen = shown(window, picture)
    assert (screen[10:30, 60:80] == (255, 0, 0)).all()
    assert (screen == before.pixels()).all()
"""
    check(script, {**display, "XDG_SESSION_TYPE": "wayland"})


def test_the_picture_fills_a_framebuffer_twice_the_size_of_its_window(display):
    # X11 has no such windows, so a large one reports the size that macOS would.
    script = """
with Window(1280, 960, "test") as window:
    window._glfw.get_window_size = lambda handle: (640, 480)
    line = batch(polyline((-9, 0, 0), (9, 0, 0)), color=RED, pixels=3)
    screen = shown(window, frame(line, background=BLUE))
    assert window.pixel_ratio == 2
    assert screen.shape == (960, 1280, 3)
    assert (screen[477:483] == (255, 0, 0)).all()
    assert (screen[:477] == (0, 0, 255)).all() and (screen[483:] == (0, 0, 255)).all()
"""
    check(script, display)


def test_keys_arrive_by_their_lower_case_names(display):
    script = """
import os
from tests.display import wait_for, xdotool
with Window(100, 100, "keys") as window:
    found = wait_for(lambda: xdotool(os.environ, "search", "--name", "^keys$"), "the window")
    xdotool(os.environ, "windowfocus", "--sync", found)
    xdotool(os.environ, "key", "b", "1", "space", "Left", "comma", "F5", "Return", "Escape")
    keys = []
    def escaped():
        window.poll()
        keys.extend(each.value for each in window.take_events() if each.kind == "key_down")
        return "escape" in keys
    wait_for(escaped, "the keys")
    assert keys == ["b", "1", "space", "left", ",", "f5", "enter", "escape"], keys
"""
    check(script, display)


def test_without_egl_an_offscreen_target_draws_in_a_hidden_window(desktop):
    script = """
from engine.graphics.contexts import GlfwContext
for size in (20, 300):
    with Offscreen(size, size) as target:
        assert isinstance(target._context, GlfwContext)
        target.draw(frame(batch(square(), color=RED)))
        assert target.pixels()[size // 2, size // 2].tolist() == [255, 0, 0]
"""
    check(script, {**desktop, "__EGL_VENDOR_LIBRARY_FILENAMES": ""})


def test_left_clicks_are_placed_by_the_window_size_and_not_the_framebuffer(display):
    script = """
import os
from tests.display import wait_for, xdotool
with Window(1280, 960, "clicks") as window:
    window._glfw.get_window_size = lambda handle: (640, 480)
    found = wait_for(lambda: xdotool(os.environ, "search", "--name", "^clicks$"), "the window")
    for x, y, button in [("9", "9", "3"), ("320", "240", "1"), ("160", "360", "1")]:
        xdotool(os.environ, "mousemove", "--window", found, x, y, "click", button)
    events = []
    def left_clicks():
        window.poll()
        events.extend(window.take_events())
        return [each.point for each in events if (each.kind, each.value) == ("press", 0)]
    wait_for(lambda: left_clicks()[1:], "two")
    clicks = left_clicks()
    assert clicks == [(0.5, 0.5), (0.25, 0.75)], clicks
    assert window.pointer == (0.25, 0.75)
"""
    check(script, display)


def test_the_panels_are_twice_as_many_pixels_on_a_hidpi_screen(display):
    script = """
from engine.viewer.player import Player
from tests.viewer.sessions import session_of
with Window(1280, 960, "test") as window:
    window._glfw.get_window_size = lambda handle: (640, 480)
    player = Player(session_of(lambda scene: setattr(scene, "background", (0, 0, 1))), window)
    x, y = window._glfw.get_window_pos(window._handle)
    def laid_out():
        player.draw(0)
        screen = np.array(ImageGrab.grab((x, y, x + 1280, y + 960)).convert("RGB"))
        blue = (screen == (0, 0, 255)).all(axis=2)
        filled = screen[-1, -1].tolist() == screen[0, -1].tolist() == [0x1C, 0x20, 0x28]
        return filled and blue[:760, :704].all() and blue.sum() == 760 * 704
    from tests.display import wait_for
    wait_for(laid_out, "panels of 2 x 288 and 2 x 100 pixels")
"""
    check(script, display)


def test_slow_frames_do_not_slow_time(desktop):
    script = """
from types import SimpleNamespace
from engine.viewer import player
from tests.viewer.sessions import session_of
clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now, sleep=lambda seconds: None)
player.time = clock
with Window(100, 100, "test") as window:
    playing = player.Player(session_of(lambda scene: None), window)
    for _ in range(4):
        clock.now += 0.25
        playing.step()
    assert playing.session.scene.time == 1
"""
    check(script, desktop)
