import pytest
from PIL import Image

from tests.display import ROOT, any_display, python

# Each source plays for a few turns of the viewer's loop, with a file dropped on the way.
PROGRAM = """
import sys
from engine import load, play, read
from engine.viewer.player import Player

step, turns = Player.step, []
def stepped(self):
    step(self)
    turns.append(self.session)
    if len(turns) % 4 == 2:
        self.session.next_clip()
    if len(turns) % 4 == 3:
        print(self.session.clip, end=" ")
        self.session.open("spline_ball")
        print(self.session.file, self.session.error is None)
    self.controls.quitting = len(turns) % 4 == 0
Player.step = stepped

scene = load(sys.argv[1])
assert play(scene, size=(160, 120)) is None
assert play(read(sys.argv[1]), size=(160, 120), up="z") is None
assert scene.time > 0
scene.tick(1)
"""


def test_a_scene_plays_in_a_window_and_stays_open_and_an_asset_changes_clips():
    walker = ROOT / "scenes" / "data" / "walker.glb"
    with any_display() as env:
        done = python("-c", PROGRAM, walker, env=env)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["0 scene.py False", "1 spline_ball True"]


WITHOUT_PANELS = """
import sys
sys.modules["slimgui"] = None
from engine import play
from engine.viewer import session
from engine.viewer.player import Player

session._NOTICE_SECONDS = 1000  # A slow frame must not outlast a notice.
step, keys = Player.step, ["escape", "s", "tab", "h", "b"]
def stepped(self):
    self.controls.press(keys.pop())
    if len(keys) == 2:
        self.session.open("missing.glb")
    step(self)
    step(self)
    assert self.session.scene.time > 0
Player.step = stepped
play("spline_ball", size=(700, 420))
assert not keys
"""


def test_without_slimgui_the_viewer_plays_and_speaks_in_the_terminal(tmp_path):
    with any_display() as env:
        done = python("-c", WITHOUT_PANELS, env=env, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count('pip install ".[panels]"') == 2  # At the start, and for Tab.
    for message in ("Play or pause", "missing.glb", "Saved spline_ball-001.png"):
        assert done.stderr.count(message) == 1, done.stderr
    with Image.open(tmp_path / "spline_ball-001.png") as picture:
        assert picture.width / picture.height == pytest.approx(700 / 420, rel=0.01)
        assert len(picture.getcolors(1 << 20)) > 10
