from tests.display import ROOT, python, virtual_display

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
    with virtual_display() as env:
        done = python("-c", PROGRAM, walker, env=env)
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines() == ["0 scene.py False", "1 spline_ball True"]
