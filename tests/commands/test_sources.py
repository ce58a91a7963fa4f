"""What render, play, plot, check and export have in common."""

import argparse
import inspect

import esper
import pytest

import engine
from engine import EngineError, check, export, play, plot, read, render
from engine.cli.main import make_parser
from engine.formats.options import LOAD_OPTIONS
from tests.display import linux_only, python, require_opengl

CALLS = {
    "render": lambda source, **options: render(source, at=0, size=(8, 8), **options),
    "plot": plot,
    "check": check,
    "export": lambda source, **options: export(source, "out.csv", **options),
    "play": play,
}
each_function = pytest.mark.parametrize("name", CALLS)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@each_function
def test_each_flag_is_a_keyword(name):
    (commands,) = (a for a in make_parser()._actions if isinstance(a, argparse._SubParsersAction))
    flags = {a.dest for a in commands.choices["convert" if name == "export" else name]._actions}
    keywords = {*inspect.signature(getattr(engine, name)).parameters, *LOAD_OPTIONS}
    renamed = {"file": "source", "more": "source", "output": "path", "limit": "limits"}
    assert {renamed.get(flag, flag) for flag in flags - {"help", "format"}} <= keywords


@each_function
def test_mistakes_are_named(name, log, busy):
    for source, options, message in [
        (log, {"smoth": True}, f"unknown option of {name}: 'smoth' .did you mean 'smooth'"),
        (3, {}, f"{name} takes a Scene, an Asset, a Clip or a path, not 3"),
        (read(log), {"rate": 5}, "has been read already; give `rate` to read"),
        (busy, {"press": "e"}, "`press` would change the Scene"),
        (busy, {"reduce": True}, "`reduce` would change the Scene"),
        (busy, {"trigger": True}, "`trigger` would change the Scene"),
        (log, {"with_": busy}, "`with_` takes a path or an Asset"),
        (log, {"limits": {"elements": 5}}, "over the limit of 5"),
    ]:
        with pytest.raises(EngineError, match=message):
            CALLS[name](source, **options)


def test_options_that_ask_for_nothing_suit_a_scene(busy):
    export(busy, "out.csv", smooth=False, up="y", press=[], reduce=None, limits={"frames": 60})


@pytest.mark.parametrize("name", ["render", "plot", "check", "export"])
def test_a_scene_that_was_made_is_closed_and_nothing_is_printed(name, stage, capsys):
    require_opengl()
    before = set(esper.list_worlds())
    CALLS[name](stage, reduce=True)
    with pytest.raises(EngineError, match="unknown key"):
        CALLS[name](stage, press="q")
    assert set(esper.list_worlds()) <= before
    assert capsys.readouterr() == ("", "")


def test_importing_loads_nothing_that_draws_checks_or_writes():
    heavy = "OpenGL glfw matplotlib scipy PIL av engine.viewer engine.checking engine.graphics"
    program = f"import sys, engine; print(set({heavy.split()}) & set(sys.modules))"
    assert python("-c", program).stdout == "set()\n"


def test_no_module_takes_the_place_of_a_function():
    make_parser()
    assert all(inspect.isfunction(getattr(engine, name)) for name in CALLS)


@linux_only
def test_with_no_display_play_writes_the_commands_gif(stage, tmp_path):
    require_opengl()
    assert python("-m", "engine", "play", stage, "--size", "80x40", "--press", "e").returncode == 0
    program = """if True:
        from engine import load, play
        scene = load("stage.py", press="e")
        print(play("stage.py", size=(80, 40), press="e").name, play(scene, size=(80, 40)).name)
        scene.tick(0.5)
        print(scene.time)
    """
    done = python("-c", program)
    assert done.stdout.splitlines()[-2:] == ["stage-2.gif scene.gif", "0.5"], done.stderr
    assert len({file.read_bytes() for file in tmp_path.glob("*.gif")}) == 1
