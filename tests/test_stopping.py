"""Signals arrive at chosen instants here, inside code that loses their exception."""

import contextlib
import signal
import threading

import pytest

import engine
from engine.formats.output import whole_file
from engine.stopping import Stopped, interruptible
from tests.display import require_opengl
from tests.viewer.sessions import session_of, slide

SCENE = """
from engine import Box, Curve, KeyframeTrack
from tests.test_stopping import {loss}

def build(scene):
    scene.spawn(Box(), KeyframeTrack(translation=Curve([0, 1], [(0, 0, 0), (1, 0, 0)])))
    {statement}
"""


def replaced(number=signal.SIGINT):
    """As numpy does while it compares structured arrays, and ctypes while it makes arguments."""
    try:
        signal.raise_signal(number)
    except BaseException:
        raise TypeError("cannot compare") from None


def dropped(number=signal.SIGINT):
    """As Python does in a finalizer."""
    with contextlib.suppress(BaseException):
        signal.raise_signal(number)


@pytest.fixture(autouse=True)
def pythons_own_handler():
    # A test run in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def scene_file(path, loss, statement):
    path.write_text(SCENE.format(loss=loss.__name__, statement=statement))
    return path


@pytest.mark.parametrize("loss", [replaced, dropped])
@pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, Stopped)]
)
def test_a_file_is_not_replaced_after_a_signal(tmp_path, loss, number, raised):
    (tmp_path / "out").write_bytes(b"old")
    handler = signal.getsignal(number)
    with pytest.raises(raised), whole_file(tmp_path / "out"):
        loss(number)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    assert signal.getsignal(number) == handler

    with whole_file(tmp_path / "out") as file:
        file.write(b"new")
    assert (tmp_path / "out").read_bytes() == b"new"


@pytest.mark.parametrize("loss", [replaced, dropped])
@pytest.mark.parametrize("names", ["a", "ab"])
def test_a_render_or_a_batch_stops_within_the_frame(keyframe, tmp_path, loss, names):
    require_opengl()
    statement = f"scene.on('tick', lambda event: [print('tick'), {loss.__name__}()])"
    scenes = [scene_file(tmp_path / f"{name}.py", loss, statement) for name in names]
    output = tmp_path / ("a.gif" if names == "a" else "{name}.gif")
    assert keyframe("render", *scenes, "-o", output, "--size", "16x16") == (130, "tick\n", "")
    assert sorted(tmp_path.iterdir()) == scenes


def test_an_interrupted_scene_file_is_not_blamed(keyframe, tmp_path):
    scene = scene_file(tmp_path / "a.py", replaced, "replaced()")
    assert keyframe("info", scene) == (130, "", "")
    with pytest.raises(KeyboardInterrupt):
        engine.check([scene, scene_file(tmp_path / "b.py", replaced, "pass")])


def test_a_scene_file_may_catch_ctrl_c_while_it_builds(keyframe, tmp_path):
    scene = scene_file(tmp_path / "a.py", dropped, "dropped()")
    assert keyframe("convert", scene, "-o", tmp_path / "a.glb")[0] == 0
    assert engine.load(tmp_path / "a.glb").duration == 1


@pytest.mark.parametrize("loss", [replaced, dropped])
def test_the_viewer_does_not_take_ctrl_c_for_a_fault_of_the_scene(loss):
    session = session_of(slide)
    session.scene.on("tick", lambda event: loss())
    with pytest.raises(KeyboardInterrupt):
        session.advance(0.1)
    assert session.error is None


def test_a_programs_own_handler_is_kept():
    heard = []
    with interruptible():
        signal.signal(signal.SIGINT, lambda number, frame: heard.append(number))
    with interruptible():
        signal.raise_signal(signal.SIGINT)
    assert heard == [signal.SIGINT]


def test_only_the_main_thread_is_interrupted(tmp_path):
    def write():
        with whole_file(tmp_path / "out") as file:
            file.write(b"new")

    def interrupted_work():
        dropped()
        thread = threading.Thread(target=write)
        thread.start()
        thread.join()

    with pytest.raises(KeyboardInterrupt), interruptible():
        interrupted_work()
    assert (tmp_path / "out").read_bytes() == b"new"
