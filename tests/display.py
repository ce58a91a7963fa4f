"""What tests of drawing need from the machine; each skips, saying why, where it is missing."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from engine import EngineError
from engine.graphics.offscreen import Offscreen

ROOT = Path(__file__).parent.parent
PATIENCE = 60  # Seconds before a stuck process fails its test.
_DISPLAY_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "PYGLFW_LIBRARY_VARIANT")

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")


def environment(**variables):
    """This process's environment with no display, plus `variables`."""
    kept = {name: value for name, value in os.environ.items() if name not in _DISPLAY_VARIABLES}
    return {**kept, "PYTHONPATH": str(ROOT), **variables}


def python(*arguments, env=None, cwd=None):
    """Run a fresh interpreter to its end, by default with no display."""
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=env or environment(),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )


@cache
def _why_no_opengl():
    try:
        Offscreen(1, 1).close()
    except EngineError as error:
        return str(error)
    return None


def require_opengl():
    if reason := _why_no_opengl():
        pytest.skip(reason)


@contextmanager
def any_display():
    """An environment in which a window opens: the desktop's, or on Linux a virtual display's."""
    if sys.platform == "linux":
        with virtual_display() as env:
            yield env
    else:
        require_opengl()
        yield environment()


@contextmanager
def virtual_display():
    """Start an X server on a free display, and give an environment that points at it."""
    if sys.platform != "linux":
        pytest.skip("keys and clicks are sent through X11, which only Linux has")
    for program in ("Xvfb", "xdotool"):
        if shutil.which(program) is None:
            pytest.skip(f"window tests need {program}, which is not installed")
    require_opengl()
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x960x24", "-nolisten", "tcp"]
    with subprocess.Popen(
        [*command, "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            number = server.stdout.readline().strip()
            assert number, "Xvfb did not start"
            yield environment(DISPLAY=f":{number}")
        finally:
            server.terminate()


def xdotool(env, *arguments):
    done = subprocess.run(
        ["xdotool", *arguments], env=env, capture_output=True, text=True, timeout=PATIENCE
    )
    return done.stdout.strip()


def wait_for(condition, what):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value
