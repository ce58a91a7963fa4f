import os
import sys
from functools import partial

import esper
import pytest

from engine import Scene, load
from engine.viewer import reloading

SCENE = """\
from pathlib import Path
from engine import *
from reloaded_neighbour import HEIGHT

def build(scene):
    scene.place(read(Path(__file__).with_name("log.csv")), Transform((0, HEIGHT, 0)))
"""


@pytest.fixture
def reloader(tmp_path, monkeypatch):
    monkeypatch.setattr(reloading, "_SECONDS_BETWEEN_LOOKS", 0)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "scene.py").write_text(SCENE)
    (tmp_path / "reloaded_neighbour.py").write_text("HEIGHT = 1")
    (tmp_path / "log.csv").write_text("t,x,y,z\n0,0,0,0\n4,4,0,0\n")
    opened = reloading.Reloader(partial(load, tmp_path / "scene.py"))
    opened.scene.tick(2)
    yield opened
    sys.modules.pop("reloaded_neighbour", None)


def save(reloader, path, text):
    path.write_text(text)
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**7))
    return any(reloader.poll() for _ in range(3))


def position(reloader):
    return reloader.scene.world_matrices([reloader.scene.find("pose")])[0, :2, 3].tolist()


def test_saving_a_file_or_module_that_it_loads_reloads_it_at_the_playhead(reloader, tmp_path):
    assert not reloader.poll()
    assert save(reloader, tmp_path / "log.csv", "t,x,y,z\n0,0,0,0\n4,8,0,0\n")
    assert save(reloader, tmp_path / "reloaded_neighbour.py", "HEIGHT = 7")
    assert (reloader.scene.time, position(reloader)) == (2, [4, 7])


@pytest.mark.parametrize("fault", ["    1 / 0", "    (", "    raise SystemExit(1)"])
def test_a_broken_save_keeps_the_last_good_scene_until_it_is_mended(reloader, tmp_path, fault):
    assert not save(reloader, tmp_path / "scene.py", SCENE + fault)
    assert "line 7" in reloader.error
    assert position(reloader) == [2, 1]
    assert save(reloader, tmp_path / "scene.py", SCENE.replace("HEIGHT, 0", "3, 0"))
    assert (reloader.error, position(reloader)) == (None, [2, 3])


def test_switching_starts_afresh_and_a_bad_file_changes_nothing(reloader, tmp_path):
    assert not reloader.switch(partial(load, tmp_path / "missing.glb"))
    assert ("missing.glb" in reloader.error, reloader.scene.time) == (True, 2)
    assert reloader.switch(partial(load, tmp_path / "log.csv"))
    assert (reloader.scene.time, position(reloader)) == (0, [0, 0])


HELD = """\
import esper

def build(scene):
    class Holder(esper.Processor):
        def process(self, dt):
            scene.time

    esper.add_processor(Holder())
"""


@pytest.mark.parametrize("failing", ["build", "edit", "place", "seek"])
def test_a_scene_that_fails_to_open_leaves_no_world(reloader, tmp_path, monkeypatch, failing):
    def fail(*arguments):
        raise ValueError("at " + failing)

    held = tmp_path / "held.py"
    held.write_text(HELD + ("    raise ValueError('at build')" if failing == "build" else ""))
    monkeypatch.setattr("engine.formats.editing.edit_scene", fail)
    monkeypatch.setattr("engine.formats.loading.place_asset", fail)

    def unseekable():
        scene = load(held)
        monkeypatch.setattr(Scene, "seek", fail)
        return scene

    opening = {
        "build": partial(load, held),
        "edit": partial(load, held, reduce=True),
        "place": partial(load, tmp_path / "log.csv", with_=held),
        "seek": unseekable,
    }
    others = set(esper.list_worlds())
    assert not reloader.switch(opening[failing])
    assert "at " + failing in reloader.error
    assert set(esper.list_worlds()) <= others
