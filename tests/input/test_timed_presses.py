import numpy as np
import pytest

from engine import EngineError, EngineWarning, load, render
from tests.display import require_opengl

START = """
import esper
from engine import Box, Camera, Material, Transform

def build(scene):
    place = Transform()
    box = scene.spawn(Box(), Material((1, 0, 0), unlit=True), place, name="box")
    scene.spawn(Camera(view_height=10), Transform((0, 0, 9)))
    scene.background = (0, 0, 0)
    scene.on_key("j", lambda: scene.tween(box, "scale", (3, 3, 3), 2))
    scene.on_key("p", lambda: setattr(scene, "paused", not scene.paused))
    def move(dt):
        place.translation = (place.translation[0] + 2 * dt * scene.held("w"), 0, 0)
"""
HANDLER = """
    scene.on("tick", lambda event: move(event.dt))
"""
PROCESSOR = """
    class Mover(esper.Processor):
        def process(self, dt):
            move(dt)
    esper.add_processor(Mover())
"""


@pytest.fixture(params=[HANDLER, PROCESSOR], ids=["handler", "processor"])
def game(request, tmp_path):
    (path := tmp_path / "game.py").write_text(START + request.param)
    return path


@pytest.mark.parametrize("ticks", [1, 7, 180])
def test_presses_land_at_their_times_at_any_step(game, ticks):
    scene = load(game, press=["w@0.51:1", "j@2.25", "w@1:2.01"])
    for _ in range(ticks):
        scene.tick(3 / ticks)
    box = scene.find("box")
    assert scene.time == pytest.approx(3, abs=1e-12)
    assert not scene.held("w")
    assert scene.held("j")
    assert scene.get(box, "translation")[0] == pytest.approx(2 * 1.5, abs=1e-4)
    assert scene.get(box, "scale")[0] == pytest.approx(1 + 2 * 0.75 / 2)


def test_a_timed_press_resumes_a_paused_scene(game):
    scene = load(game, press=["p@1", "p@2.5"])
    scene.tick(3)
    assert scene.time == pytest.approx(1.5)
    assert not scene.paused


def places(pictures):
    """The box's x in each picture of 100 by 100 pixels."""
    return [(np.nonzero(each[50, :, 0] > 127)[0].mean() + 0.5) / 10 - 5 for each in pictures]


def test_a_render_plays_the_presses(game):
    require_opengl()
    options = {"size": (100, 100), "press": "w@0.3:1.8"}
    film = render(game, fps=1, **options)  # It ends a second after the release.
    assert places(film) == pytest.approx([0, 1.4, 3, 3], abs=0.01)
    assert places([render(game, at=1, **options)]) == pytest.approx([1.4], abs=0.01)
    assert places(render(game, start=1, end=1, **options)) == pytest.approx([1.4], abs=0.01)
    held = render(game, at=1, size=(100, 100), press="w")
    assert places([held]) == pytest.approx([2], abs=0.01)
    with pytest.raises(EngineError, match="cannot go back in time"):
        render(game, at=[2, 1], **options)
    with pytest.warns(EngineWarning, match="'q' was pressed, but"):
        render(game, at=0.1, size=(8, 8), press="q@0")
    with pytest.warns(EngineWarning, match="timed presses still to come"):
        render(load(game, press="w@1"), at=2, size=(8, 8))


@pytest.mark.parametrize("command", ["sample", "info", "check", "plot", "convert"])
def test_commands_that_do_not_play_refuse_timed_presses(command, keyframe, tmp_path):
    output = {"plot": ["-o", tmp_path / "a.png"], "convert": ["-o", tmp_path / "a.glb"]}
    status, _, messages = keyframe(
        command, "spline_ball", "--press", "c@1", *output.get(command, [])
    )
    assert status != 0
    assert "'c@1' needs a scene that is played" in messages


def test_they_refuse_a_key_that_is_only_polled(game, keyframe):
    status, _, messages = keyframe("sample", game, "--press", "w")
    assert status != 0
    assert "unknown key" in messages


@pytest.mark.parametrize(
    ("press", "message"),
    [
        *((text, "such as w@0.5") for text in ("c@", "c@x", "c@-1", "c@2:1", "c@nan", "c@1:2:3")),
        ("shfit@1", "did you mean 'shift'"),
        ("x@1", "b, c, d"),
        ("@", "b, c, d"),
        (["c@0:2", "c@1"], "overlap"),
    ],
)
def test_bad_presses_are_refused(press, message):
    with pytest.raises(EngineError, match=message):
        load("spline_ball", press=press)
