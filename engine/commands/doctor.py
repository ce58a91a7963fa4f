"""Find out the OpenGL, display, video and compiler support here, with the remedy for each lack."""

import platform
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module, metadata

from engine.errors import EngineError
from engine.kernels.selection import Selection, compiled_kernels
from engine.kernels.threads import thread_count

_EXTRAS = (
    ("plots", "plot", ("matplotlib",)),
    ("smoothing", "smooth", ("scipy",)),
    ("Dask cluster", "cluster", ("distributed",)),
    ("panels", "panels", ("slimgui",)),
    ("Draco glTF", "draco", ("DracoPy",)),
    ("compressed glTF", "compressed", ("meshoptimizer",)),
)
_ENCODERS = {"MP4": "libx264", "WebM": "libvpx-vp9"}


def diagnose() -> Iterator[tuple[str, bool, str]]:
    """For each facility: its title, whether it works, and what was found or the remedy."""
    checks: list[tuple[str, Callable[[], str]]] = [
        ("engine", _engine),
        ("OpenGL", _opengl),
        ("display", _display),
        ("video", _video),
        ("kernels", _kernels),
        *((title, partial(_installed, extra, modules)) for title, extra, modules in _EXTRAS),
    ]
    for title, check in checks:
        try:
            works, found = True, check()
        except Exception as error:
            works, found = False, " ".join(str(error).split())
        yield title, works, found


def _engine() -> str:
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "esper"))
    return f"Python {platform.python_version()} on {platform.system()}, {versions}"


def _opengl() -> str:
    from engine.graphics.offscreen import Offscreen

    with Offscreen(8, 8) as target, target.current():
        from OpenGL import GL

        return ", ".join(GL.glGetString(name).decode() for name in (GL.GL_VERSION, GL.GL_RENDERER))


def _display() -> str:
    from engine.viewer.window import Window

    try:
        with Window(64, 64, "keyframe doctor"):
            return "a window opens"
    except EngineError as error:
        raise EngineError(
            f"{error}. `keyframe play` writes a GIF instead; for a window use a desktop, "
            "`ssh -X` or `xvfb-run`"
        ) from None


def _video() -> str:
    version = _installed("video", ("av",))
    codecs = import_module("av").codecs_available
    if missing := [name for name, encoder in _ENCODERS.items() if encoder not in codecs]:
        raise EngineError(
            f"{version} cannot write {' or '.join(missing)}; "
            "pip install --force-reinstall --only-binary av av"
        )
    return f"{version} writes {' and '.join(_ENCODERS)}"


def _kernels() -> str:
    Selection(None)  # This checks the environment's settings.
    compiled_kernels()
    from engine.kernels.compiled.cache import folder

    kept = f"kept in {place}" if (place := folder()) else "not kept; set NUMBA_CACHE_DIR"
    return f"compiled by numba {metadata.version('numba')} for {thread_count()} threads, {kept}"


def _installed(extra: str, modules: tuple[str, ...]) -> str:
    for name in modules:
        try:
            import_module(name)
        except ImportError:
            raise EngineError(f'{name} is missing; pip install ".[{extra}]"') from None
    return ", ".join(f"{name} {metadata.version(name)}" for name in modules)
