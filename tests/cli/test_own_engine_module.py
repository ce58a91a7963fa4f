"""A user's file named engine.py must not be taken for this package by the command."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from engine import read
from tests.display import PATIENCE, environment, python

SCENE = """
from engine import Box, Transform

def build(scene):
    scene.spawn(Box(), Transform((1, 2, 3)), name="piston")
"""


def installed_command(folder, *arguments):
    name = "keyframe.exe" if sys.platform == "win32" else "keyframe"
    done = subprocess.run(
        [Path(sysconfig.get_path("scripts"), name), *arguments],
        cwd=folder,
        env=environment(),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("scene", ["car.py", "engine.py"])
def test_the_installed_command_opens_a_scene_beside_it_or_of_that_name(tmp_path, scene):
    (tmp_path / "engine.py").write_text("raise SystemExit('the wrong engine')")
    (tmp_path / scene).write_text(SCENE)
    output = installed_command(tmp_path, "sample", scene, "--at", "0")
    (entity,) = json.loads(output)["samples"][0]["entities"]
    assert entity["name"] == "piston"


def test_worker_processes_open_such_scenes_too(tmp_path):
    scenes = ("engine.py", "car.py")
    for scene in scenes:
        (tmp_path / scene).write_text(SCENE)
    installed_command(tmp_path, "convert", *scenes, "-o", "{name}.glb", "--jobs", "2")
    for name in ("engine.glb", "car.glb"):
        assert read(tmp_path / name).nodes[0].name == "piston"


def test_a_script_beside_it_runs_with_the_flag_that_the_manual_gives(tmp_path):
    (tmp_path / "engine.py").write_text("")
    (tmp_path / "script.py").write_text("from engine import Scene")
    assert "cannot import name 'Scene'" in python(tmp_path / "script.py").stderr
    assert python("-P", tmp_path / "script.py").returncode == 0
