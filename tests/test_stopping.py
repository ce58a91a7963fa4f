"""Signals arrive at chosen instants here, inside code that replaces or drops their exception."""

import contextlib
import gc
import signal
import sys
import threading
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor

import pytest

import engine
from engine.formats.output import whole_file
from engine.stopping import Stopped, interruptible, signals_postponed, unwinding_when_stopped
from engine.viewer.reloading import Reloader
from tests.display import require_opengl
from tests.viewer.sessions import session_of, slide

SCENE = """
import signal
from engine import Box, Curve, KeyframeTrack
from tests.test_stopping import caught, dropped, replaced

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


class Finalized:
    def __init__(self, action):
        self.action = action

    def __del__(self):
        self.action()


def dropped(number=signal.SIGINT):
    """As Python does in PyOpenGL's finalizers, which run in every frame."""
    Finalized(lambda: signal.raise_signal(number))


def caught():
    """As a program does that records until Ctrl-C."""
    with pytest.raises(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def pythons_own_handler():
    # A test run in the background inherits an ignored SIGINT.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def scene_file(path, statement):
    path.write_text(SCENE.format(statement=statement))
    return path


each_signal = pytest.mark.parametrize(
    ("number", "raised"), [(signal.SIGINT, KeyboardInterrupt), (signal.SIGTERM, Stopped)]
)


@each_signal
def test_a_signal_while_writing_is_no_error(tmp_path, number, raised):
    (tmp_path / "out").write_bytes(b"old")
    handler = signal.getsignal(number)
    with pytest.raises(raised), whole_file(tmp_path / "out"):
        replaced(number)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
    assert signal.getsignal(number) == handler

    with pytest.raises(ZeroDivisionError), whole_file(tmp_path / "out"):
        raise ZeroDivisionError


@each_signal
def test_a_signal_in_a_finalizer_is_not_lost(tmp_path, monkeypatch, number, raised):
    def write():
        with whole_file(tmp_path / "out"):
            Finalized(lambda: 1 / 0)
            dropped(number)

    gc.collect()
    reported = []
    monkeypatch.setattr(sys, "unraisablehook", hook := lambda each: reported.append(each.exc_type))
    with pytest.raises(raised):
        write()
    assert (reported, sys.unraisablehook) == ([ZeroDivisionError], hook)
    assert list(tmp_path.iterdir()) == []


def test_a_signal_that_is_dropped_while_a_scene_builds_stops_the_command(keyframe, tmp_path):
    assert keyframe("info", scene_file(tmp_path / "a.py", "dropped()")) == (130, "", "")


def test_of_two_postponed_signals_the_one_that_ends_the_process_is_raised():
    def stop_twice():
        with unwinding_when_stopped(), contextlib.suppress(KeyboardInterrupt), signals_postponed():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGINT):
                signal.raise_signal(number)
                sent.append(number)

    sent = []
    with pytest.raises(Stopped, match=str(128 + signal.SIGTERM)):
        stop_twice()
    with interruptible():
        assert len(sent) == 3


def test_a_second_signal_takes_the_place_of_a_dropped_one():
    def stop():
        with unwinding_when_stopped():
            dropped()
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(Stopped):
        stop()


def interrupt_within(monkeypatch, owner, name):
    """Gives the list of the results of those calls that ran to their end."""

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        finished.append(call(*arguments))
        return finished[-1]

    call, finished = getattr(owner, name), []
    monkeypatch.setattr(owner, name, interrupted)
    return finished


@pytest.mark.parametrize(
    ("owner", "name"), [(futures, "wait"), (futures.ProcessPoolExecutor, "submit")]
)
def test_ctrl_c_waits_while_a_pool_may_hold_a_lock(keyframe, tmp_path, monkeypatch, owner, name):
    finished = interrupt_within(monkeypatch, owner, name)
    scenes = [scene_file(tmp_path / f"{each}.py", "pass") for each in "ab"]
    assert keyframe("info", *scenes, "--jobs", 2) == (130, "", "")
    assert len(finished) == 1


def test_ctrl_c_breaks_into_an_executor_that_may_block(tmp_path, monkeypatch):
    class Bounded(ThreadPoolExecutor):
        pass

    finished = interrupt_within(monkeypatch, Bounded, "submit")
    scenes = [scene_file(tmp_path / f"{each}.py", "pass") for each in "ab"]
    with Bounded(1) as pool, pytest.raises(KeyboardInterrupt):
        engine.check(scenes, executor=pool)
    assert finished == []


def test_a_task_that_was_being_submitted_is_cancelled(tmp_path, monkeypatch):
    scenes, free = [scene_file(tmp_path / f"{each}.py", "pass") for each in "ab"], threading.Event()
    with ThreadPoolExecutor(1) as pool, contextlib.ExitStack() as stack:
        pool.submit(free.wait)
        stack.callback(free.set)
        submitted = interrupt_within(monkeypatch, ThreadPoolExecutor, "submit")
        with pytest.raises(KeyboardInterrupt):
            engine.check(scenes, executor=pool)
    assert [future.cancelled() for future in submitted] == [True]


@pytest.mark.parametrize("fate", ["replaced", "dropped"])
@pytest.mark.parametrize(
    ("names", "output"), [("a", "a.gif"), ("a", "a##.png"), ("ab", "{name}.gif")]
)
def test_a_render_or_a_batch_stops_quietly(keyframe, tmp_path, names, output, fate):
    require_opengl()
    statement = f"scene.on('tick', lambda event: [print('tick'), {fate}()])"
    scenes = [scene_file(tmp_path / f"{name}.py", statement) for name in names]
    flags = "-o", tmp_path / output, "--size", "16x16", "--start", 0.5
    assert keyframe("render", *scenes, *flags) == (130, "tick\n", "")
    assert sorted(tmp_path.iterdir()) == scenes


def test_rendering_to_pixels_raises_the_interrupt(tmp_path):
    require_opengl()
    scene = scene_file(tmp_path / "a.py", "scene.on('tick', lambda event: replaced())")
    with pytest.raises(KeyboardInterrupt):
        engine.render(scene, size=(16, 16))


@pytest.mark.parametrize("names", ["a", "ab"])
def test_a_file_that_was_being_read_is_not_blamed(keyframe, monkeypatch, tmp_path, names):
    monkeypatch.setattr(engine.Scene, "seek", lambda scene, time: replaced())
    scenes = [scene_file(tmp_path / f"{name}.py", "pass") for name in names]
    assert keyframe("info", *scenes) == (130, "", "")


def test_a_scene_file_has_ctrl_c_to_itself_while_it_builds(keyframe, tmp_path):
    # asyncio handles Ctrl-C only where it finds Python's own handler.
    statement = "assert signal.getsignal(signal.SIGINT) is signal.default_int_handler; caught()"
    assert keyframe("info", scene_file(tmp_path / "a.py", statement))[0] == 0
    status, _, message = keyframe("info", scene_file(tmp_path / "b.py", "caught(); 1 / 0"))
    assert status == 2
    assert "ZeroDivisionError" in message


@pytest.mark.parametrize("fate", [replaced, dropped])
def test_the_viewer_does_not_take_ctrl_c_for_a_fault_of_the_scene(fate):
    session = session_of(slide)
    session.scene.on("tick", lambda event: fate())
    with pytest.raises(KeyboardInterrupt):
        session.advance(0.1)
    with pytest.raises(KeyboardInterrupt):
        Reloader(engine.Scene).switch(replaced)


def test_a_programs_own_handler_is_kept():
    heard = []
    with interruptible():
        signal.signal(signal.SIGINT, lambda number, frame: heard.append(number))
    with interruptible():
        signal.raise_signal(signal.SIGINT)
    assert heard == [signal.SIGINT]


def test_another_thread_takes_no_signals():
    def handler_within():
        with interruptible():
            return signal.getsignal(signal.SIGINT)

    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(handler_within).result() is signal.default_int_handler
