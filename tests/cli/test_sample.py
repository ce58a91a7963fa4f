import csv
import io
import json

import numpy as np
import pytest

from engine.formats.loading import load, shipped_scenes

SCENE = """\
from engine import *

def build(scene):
    slide = Curve([0, 1.1], [(0, 0, 0), (11, 0, 0)])
    scene.spawn(Box((2, 4, 6)), KeyframeTrack(translation=slide), name="box")
    scene.spawn(KeyframeTrack(heat=Curve([0, 1], [0, 8])), name="gauge")
"""


@pytest.fixture
def file(tmp_path):
    (tmp_path / "scene.py").write_text(SCENE)
    return tmp_path / "scene.py"


def test_json_has_bounds_worlds_and_attributes(keyframe, file):
    (sample,) = json.loads(keyframe("sample", file, "--at", 0.5)[1])["samples"]
    box, gauge = sample["entities"]
    np.testing.assert_allclose(sample["bounds"], [(4, -2, -3), (6, 2, 3)], 1e-6)
    np.testing.assert_allclose(box["world"][3:12:4], (5, 0, 0), 1e-6)
    assert gauge == {"name": "gauge", "index": None, "world": None, "attributes": {"heat": 4}}


def test_csv_has_a_row_per_time_and_entity(keyframe, file):
    output = keyframe("sample", file, "--at", "-1,0.5", "--format", "csv")[1]
    rows = list(csv.DictReader(io.StringIO(output)))
    assert [(row["name"], row["heat"]) for row in rows] == [
        ("box", ""), ("gauge", "0.0"), ("box", ""), ("gauge", "4.0"),
    ]  # fmt: skip


@pytest.mark.parametrize(("wrap", "frames"), [("loop", 55), ("clamp", 56), ("pingpong", 110)])
def test_only_a_clip_that_plays_once_shows_its_final_pose(keyframe, file, wrap, frames):
    samples = json.loads(keyframe("sample", file, "--fps", 50, "--wrap", wrap)[1])["samples"]
    assert len(samples) == frames


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("scene.spawn(Sphere(-1))", "radius must be greater than 0"),
        ("scene.spawn(1 / 0)", "ZeroDivisionError"),
        ("scene.spawn(Sphere(]", "SyntaxError"),
    ],
)
def test_a_fault_in_a_scene_file_shows_the_users_line(keyframe, file, line, message):
    file.write_text(f"{SCENE}    {line}\n")
    status, output, messages = keyframe("sample", file, "--at", 0)
    assert (status, output) == (2, "")
    assert all(part in messages for part in ("scene.py, line 7", line, message))
    assert "Traceback" not in messages


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spline_bal"], "did you mean 'spline_ball'"),
        (["missing.py"], "no such file"),
        (["spline_ball", "--press", "x"], "b, c, d"),
        (["spline_ball", "--fps", "0"], "--fps"),
    ],
)
def test_bad_arguments_exit_2(keyframe, arguments, message):
    status, _, messages = keyframe("sample", *arguments)
    assert status == 2
    assert message in messages


@pytest.mark.parametrize("name", shipped_scenes())
def test_every_shipped_scene_moves(name):
    scene = load(name)
    before = scene.world_matrices().copy()
    scene.tick(0.37 * scene.duration)
    assert np.isfinite(scene.world_matrices()).all()
    assert not np.allclose(scene.world_matrices(), before)


def test_clip_0_is_accepted_by_a_file_without_clips(sample):
    assert "Ball" in sample("toy_world", 0, "--clip", 0)


def test_a_bad_flag_gets_one_message(keyframe, capsys):
    with pytest.raises(SystemExit, match="2"):
        keyframe("sample", "spline_ball", "--wrap", "bad")
    (message,) = capsys.readouterr().err.splitlines()
    assert "pingpong" in message
