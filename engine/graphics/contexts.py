"""Forward-compatible OpenGL 3.3 core contexts, from EGL or from glfw.

A context is current only inside its `current()` block. GLX and EGL cannot both have one, so
this is what lets windows and offscreen pictures share a process.
"""

import importlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

from engine.errors import EngineError

_HAS_EGL = sys.platform not in ("darwin", "win32")
_REMEDY = (
    "On Debian or Ubuntu, install the packages libegl1 libgl1 libopengl0 libgl1-mesa-dri; "
    "on Fedora, mesa-libEGL mesa-libGL libglvnd-opengl mesa-dri-drivers"
    if _HAS_EGL
    else "Install or update the graphics driver, and run in a desktop session"
)


class Context(Protocol):
    def current(self) -> AbstractContextManager[None]:
        """A block within which OpenGL calls reach this context."""

    def close(self) -> None:
        """Free the context and everything that was made in it."""


def headless_context() -> Context:
    """A context that shows nothing: from EGL if possible, or else from a hidden window."""
    causes = []
    if _HAS_EGL:
        try:
            load_opengl()
            from engine.graphics.egl import EglContext

            return EglContext()
        # Without its libraries, PyOpenGL fails on import in any of these ways.
        except (EngineError, ImportError, AttributeError, OSError) as error:
            causes.append(str(error) if isinstance(error, EngineError) else "EGL was not found")
    try:
        return GlfwContext(16, 16, "", visible=False)
    except EngineError as error:
        causes.append(str(error))
    raise EngineError(
        f"drawing needs OpenGL 3.3, which is not available ({'; '.join(dict.fromkeys(causes))}). "
        f"{_REMEDY}."
    )


def load_opengl() -> None:
    """Import OpenGL.GL, set up so that errors raise in every context and not just the first."""
    try:
        package: Any = importlib.import_module("OpenGL")
        if "OpenGL.GL" not in sys.modules:
            package.ERROR_DEBUG_OUTPUT = False
        importlib.import_module("OpenGL.GL")
        found = importlib.import_module("OpenGL.platform").PLATFORM.GL is not None
    except (ImportError, AttributeError, OSError):
        found = False
    if not found:
        raise EngineError("the OpenGL library was not found")


class GlfwContext:
    """A glfw window and its context. `glfw` is the module, and `handle` the window."""

    _open = 0
    _lock = threading.RLock()  # glfw's state is the whole process's, and it has no lock of its own.
    _starter: threading.Thread | None = None
    """The thread that started glfw. On Windows, glfw cannot start again if another ends it."""

    def __init__(self, width: int, height: int, title: str, *, visible: bool) -> None:
        if sys.platform == "darwin" and threading.current_thread() is not threading.main_thread():
            raise EngineError(
                "macOS draws only on the main thread, so not in threads or Dask's workers; use jobs"
            )
        with GlfwContext._lock:
            self._create(width, height, title, visible)

    def _create(self, width: int, height: int, title: str, visible: bool) -> None:
        self.glfw = glfw = _import_glfw()
        load_opengl()
        reporting, glfw.ERROR_REPORTING = glfw.ERROR_REPORTING, "raise"
        try:
            glfw.init_hint(glfw.COCOA_CHDIR_RESOURCES, False)
            glfw.init()
            GlfwContext._starter = GlfwContext._starter or threading.current_thread()
            glfw.default_window_hints()
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
            glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
            glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
            glfw.window_hint(glfw.VISIBLE, visible)
            self.handle = glfw.create_window(width, height, title, None, None)
        except glfw.GLFWError as error:
            raise EngineError(f"no window could be opened: {error}") from None
        finally:
            glfw.ERROR_REPORTING = reporting
        GlfwContext._open += 1

    @contextmanager
    def current(self) -> Iterator[None]:
        self.glfw.make_context_current(self.handle)
        try:
            yield
        finally:
            self.glfw.make_context_current(None)

    def close(self) -> None:
        with GlfwContext._lock:
            self.glfw.destroy_window(self.handle)
            GlfwContext._open -= 1
            if not GlfwContext._open and GlfwContext._starter is threading.current_thread():
                self.glfw.terminate()
                GlfwContext._starter = None


def _import_glfw() -> Any:
    variable = "PYGLFW_LIBRARY_VARIANT"
    if _HAS_EGL and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise EngineError("there is no display")
    # Left alone, glfw trusts XDG_SESSION_TYPE, which is wrong under Xvfb and over ssh.
    choose = _HAS_EGL and variable not in os.environ
    if choose:
        os.environ[variable] = "x11" if os.environ.get("DISPLAY") else "wayland"
    try:
        return importlib.import_module("glfw")
    except ImportError as error:
        raise EngineError(f"glfw could not be loaded: {error}") from None
    finally:
        if choose:
            del os.environ[variable]
