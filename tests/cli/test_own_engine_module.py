"""A user's file named engine.py must not be taken for this package by the command."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.display import PATIENCE, environment, python

SCENE = """
from engine import Box, Transform

def build(scene):
    scene.spawn(Box(), Transform((1, 2, 3)), name="piston")
"""


@pytest.mark.parametrize("scene", ["car.py", "engine.py"])
def test_the_installed_command_opens_a_scene_beside_it_or_of_that_name(tmp_path, scene):
    (tmp_path / "engine.py").write_text("raise SystemExit('the wrong engine')")
    (tmp_path / scene).write_text(SCENE)
    name = "keyframe.exe" if sys.platform == "win32" else "keyframe"
    done = subprocess.run(
        [Path(sysconfig.get_path("scripts"), name), "sample", scene, "--at", "0"],
        cwd=tmp_path,
        env=environment(),
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    (entity,) = json.loads(done.stdout)["samples"][0]["entities"]
    assert entity["name"] == "piston"


def test_a_script_beside_it_runs_with_the_flag_that_the_manual_gives(tmp_path):
    (tmp_path / "engine.py").write_text("")
    (tmp_path / "script.py").write_text("from engine import Scene")
    assert "cannot import name 'Scene'" in python(tmp_path / "script.py").stderr
    assert python("-P", tmp_path / "script.py").returncode == 0
