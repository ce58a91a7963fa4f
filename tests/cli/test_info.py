import json

import pytest

from engine.formats.loading import shipped_scenes
from tests.display import ROOT

SCENE = """\
from engine import *

def build(scene):
    slide = Curve([0, 1, 2.5], [(0, 0, 0), (1, 0, 0), (0, 0, 0)])
    scene.spawn(Box(), KeyframeTrack(translation=slide), name="box\\x1b[2J\\n")
    scene.spawn(KeyframeTrack(translation=slide, heat=Curve([0, 1], [0, 8])))
    scene.spawn(SplinePath(BSpline([(0, 0), (1, 0), (1, 1), (0, 1), (0, 2)]), duration=2))
"""


@pytest.fixture
def info(keyframe, tmp_path):
    def run(name, text, *arguments):
        (tmp_path / name).write_text(text)
        status, output, messages = keyframe("info", tmp_path / name, *arguments)
        assert (status, messages) == (0, "")
        return json.loads(output) if "json" in arguments else output

    return run


def test_a_scene_file_counts_its_tracks_and_paths(info):
    facts = info("scene.py", SCENE, "--format", "json")
    assert (facts["format"], facts["duration"], facts["entities"]) == ("scene", 2.5, 3)
    assert facts["attributes"] == {
        "translation": {"curves": 2, "keys": 6},
        "heat": {"curves": 1, "keys": 2},
        "path": {"curves": 1, "keys": 5},
    }


def test_text_shows_control_characters_as_escapes(info):
    output = info("scene.py", SCENE)
    assert "3 (box\\x1b[2J\\n)" in output
    assert "4 curves, 13 keys" in output
    assert output.replace("\n", "").isprintable()


def test_a_pose_log_is_one_clip_with_a_key_per_row(info):
    facts = info("log.csv", "t,x,y,z\n0,0,0,0\n1,1,0,0\n4,1,1,0\n", "--format", "json")
    (clip,) = facts["clips"]
    assert (clip["duration"], clip["playing"]) == (4, True)
    assert clip["attributes"]["translation"] == {"curves": 1, "keys": 3}
    assert facts["attributes"] == clip["attributes"]


@pytest.mark.parametrize("name", [name for name in shipped_scenes() if name != "swarm"])
def test_shipped_scenes_have_something_to_tell(keyframe, name):
    status, output, _ = keyframe("info", name, "--format", "json")
    assert status == 0
    assert json.loads(output)["keys"] > 0


def test_the_joints_of_two_skeletons_have_headings(keyframe):
    data = ROOT / "scenes" / "data"
    _, output, _ = keyframe("info", data / "stroll.bvh", "--onto", data / "stout.glb")
    heading, first = output.partition("Joints:\n")[2].splitlines()[:2]
    assert (heading.index("source"), heading.index("target")) == (
        first.index("+y"),
        first.rindex("+y"),
    )


def test_a_missing_file_is_one_error(keyframe, tmp_path):
    status, output, messages = keyframe("info", tmp_path / "absent.wrl")
    assert (status, output) == (2, "")
    assert "absent.wrl" in messages


WORLD = """\
#VRML V2.0 utf8
DEF Mover Transform { children [ DEF Touch TouchSensor {} Shape { geometry Box {} } ] }
DEF Clock TimeSensor { cycleInterval 3 }
DEF Slide PositionInterpolator { key [0 0.5 1] keyValue [0 0 0, 1 0 0, 1 1 0] }
Sound {}
ROUTE Touch.touchTime TO Clock.startTime
ROUTE Clock.fraction_changed TO Slide.set_fraction
ROUTE Slide.value_changed TO Mover.translation
"""


def test_a_world_lists_waiting_motion_and_what_was_skipped(info):
    facts = info("world.wrl", WORLD, "--format", "json")
    assert facts["sensors"] == [{"name": "Clock", "cycle": 3, "loops": False, "waits": True}]
    assert facts["attributes"]["translation"] == {"curves": 1, "keys": 3}
    (skipped,) = facts["skipped"]
    assert "Sound" in skipped
    assert skipped in info("world.wrl", WORLD)
