import json
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageGrab

from tests.display import PATIENCE, virtual_display, wait_for, xdotool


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


# The real command, reporting its state after every turn of its loop.
WATCHED = """
import json, os, sys
from engine.cli.main import main
from engine.viewer.player import Player

step, draw, counts = Player.step, Player.draw, {"steps": 0, "draws": 0}
def drawn(self, dt):
    counts["draws"] += 1
    draw(self, dt)
def stepped(self):
    step(self)
    counts["steps"] += 1
    s = self.session
    state = dict(
        counts, time=s.scene.time, paused=s.scene.paused, caption=s.scene.caption, error=s.error,
        selected=s.selection and s.label(s.selection.record.entity), idle=self._is_idle(),
        eye=s.frame and s.frame.view.world.tolist(), size=s.frame and s.frame.size,
    )
    with open("state.new", "w") as file:
        json.dump(state, file)
    os.replace("state.new", "state.json")
Player.step, Player.draw = stepped, drawn
sys.exit(main(sys.argv[1:]))
"""
SCENE = """
from engine import Box, Curve, KeyframeTrack, Material, Playback

def build(scene):
    scene.caption = "first"
    track = KeyframeTrack(translation=Curve([0, 100], [(0, 0, 0), (0.1, 0, 0)]))
    scene.spawn(Box(), Material(color="red"), track, Playback(wrap="loop"), name="crate")
    scene.on_key("x", lambda: 1 / 0)
"""


@contextmanager
def watched_viewer(folder):
    (folder / "crates.py").write_text(SCENE)
    command = [sys.executable, "-c", WATCHED, "play", "crates.py", "--size", "688x400"]
    with virtual_display() as env, subprocess.Popen(command, env=env, cwd=folder) as process:

        def until(condition, what):
            def state():
                assert process.poll() is None
                if (folder / "state.json").exists():
                    now = SimpleNamespace(**json.loads((folder / "state.json").read_text()))
                    return condition(now) and now

            return wait_for(state, what)

        def color_at(x, y):
            place = xdotool(env, "getwindowgeometry", "--shell", window)
            left, top = (int(line[2:]) for line in place.splitlines()[1:3])
            return ImageGrab.grab(xdisplay=env["DISPLAY"]).getpixel((left + x, top + y))

        def do(words):
            words = words.replace("mousemove", f"mousemove --window {window}")
            xdotool(env, *words.replace("WINDOW", window).split())

        try:
            until(lambda now: now.time > 0, "the scene to play")
            window = wait_for(lambda: xdotool(env, "search", "--name", "crates"), "the window")
            do("windowfocus --sync WINDOW key space")
            until(lambda now: now.paused, "a pause")
            yield do, until, color_at
        finally:
            process.kill()


def test_a_user_pauses_scrubs_selects_orbits_and_edits(tmp_path):
    file, alarm = tmp_path / "crates.py", (0x5C, 0x1F, 0x26)
    with watched_viewer(tmp_path) as (do, until, color_at):
        # The ruler runs from 20 to 669 pixels, over 100 seconds.
        do("mousemove 100 365 mousedown 1 mousemove 500 365 mouseup 1")
        scrubbed = pytest.approx(100 * 480 / 649, abs=0.2)
        until(lambda now: now.time == scrubbed and now.idle, "the playhead")

        do("mousemove 200 150 click 1")
        before = until(lambda now: now.selected == "crate", "a selection")

        # A sixth of the picture's height turns the camera by 30 degrees.
        do("mousemove 20 150 mousedown 1 mousemove 70 150 mouseup 1")
        turned = until(lambda now: now.eye != before.eye and now.idle, "the camera to turn")
        yaws = [np.arctan2(each.eye[0][2], each.eye[2][2]) for each in (before, turned)]
        assert np.degrees(yaws[0] - yaws[1]) == pytest.approx(30, abs=0.01)
        assert turned.selected == "crate"

        file.write_text(SCENE.replace("first", "second"))
        good = until(lambda now: now.caption == "second" and now.idle, "the edit")
        assert (good.time, good.eye, good.selected) == (turned.time, turned.eye, "crate")
        assert good.paused
        assert color_at(380, 280) != alarm

        file.write_text(SCENE.replace('"first"', "mistake"))
        broken = until(lambda now: "line 5: NameError" in (now.error or ""), "the error")
        assert broken.caption == "second"
        wait_for(lambda: color_at(380, 280) == alarm, "the error to be shown")
        do("mousemove 102 321 click 1")
        until(lambda now: now.time > good.time and now.error, "the old scene to play on")

        file.write_text(SCENE)
        until(lambda now: now.caption == "first" and not now.error, "the repair")
        do("key x")
        failed = until(lambda now: now.error, "the handler's exception")
        assert failed.paused
        assert "line 8: ZeroDivisionError" in failed.error


def test_a_paused_window_draws_nothing_until_it_is_resized_and_saves_screenshots(tmp_path):
    with watched_viewer(tmp_path) as (do, until, _):
        seen = []

        def resting(now):
            seen.append(now)
            return any(old.draws == now.draws and old.steps + 2 < now.steps for old in seen)

        assert until(resting, "the drawing to stop").size == [400, 300]
        do("windowsize WINDOW 788 500")
        until(lambda now: now.size == [500, 400], "a larger picture")
        (tmp_path / "crates-001.png").write_text("precious")
        do("key s")
        wait_for((tmp_path / "crates-002.png").exists, "a screenshot")
        do("key Tab")
        until(lambda now: now.size == [788, 500], "the panels to hide")
    assert (tmp_path / "crates-001.png").read_text() == "precious"
    with Image.open(tmp_path / "crates-002.png") as picture:
        red, green, _ = picture.getpixel((250, 200))
        assert picture.size == (500, 400)
        assert red > 100 > green
