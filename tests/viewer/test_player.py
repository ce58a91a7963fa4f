import subprocess
import sys
from types import SimpleNamespace

import pytest

from engine import Scene
from engine.viewer import player
from tests.display import PATIENCE, virtual_display, wait_for, xdotool


class SlowWindow:
    """Takes 0.25 s of its own clock to draw, and gives one list of keys a frame."""

    size = (100, 100)

    def __init__(self, *keys):
        self.keys = list(keys)
        self.now = 0.0

    @property
    def should_close(self):
        return not self.keys

    def poll_keys(self):
        return self.keys.pop(0)

    def draw(self, frame):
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
