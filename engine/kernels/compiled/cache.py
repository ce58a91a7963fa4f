"""Keep compiled code in a folder of the user's, so that the install may be read-only."""

import contextlib
import hashlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import event

from engine.motion import segments

_NAME = "keyframe-engine"


def folder() -> Path | None:
    """Where compiled code is kept; None if nowhere can be written."""
    # numba notices edits only to a kernel's own file, and not that bounds checks are on.
    paths = [*sorted(Path(__file__).parents[1].rglob("*.py")), Path(segments.__file__)]
    sources = b"".join(path.read_bytes() for path in paths)
    # Two versions of numba in one folder would write over each other's code.
    compiler = repr((numba.__version__, numba.config.BOUNDSCHECK)).encode()
    version = hashlib.sha256(sources + compiler).hexdigest()[:16]
    for parent in _candidates():
        with contextlib.suppress(OSError):
            parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # What is loaded from here is run, so it must not be another user's.
            if not hasattr(os, "getuid") or parent.lstat().st_uid == os.getuid():
                (parent / version).mkdir(exist_ok=True)
                tempfile.TemporaryFile(dir=parent / version).close()
                return parent / version
    return None


def _candidates() -> Iterator[Path]:
    for variable in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA"):
        if os.environ.get(variable):
            yield Path(os.environ[variable], _NAME).absolute()
    with contextlib.suppress(RuntimeError):
        yield Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache") / _NAME
    with contextlib.suppress(OSError):
        yield Path(tempfile.gettempdir(), f"{_NAME}-{getattr(os, 'getuid', str)()}")


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that compiling has begun. Loading from the cache does not count."""

    def __init__(self, place: Path | None) -> None:
        later = f"kept in {place}" if place else "made in every run until NUMBA_CACHE_DIR is set"
        self._message = f"keyframe: compiling kernels, which takes up to a minute; they are {later}"

    def on_start(self, _: Any) -> None:
        if self._message and sys.stderr is not None:
            print(self._message, file=sys.stderr, flush=True)
        self._message = ""

    def on_end(self, _: Any) -> None:
        pass


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Kernels that are defined within the block use the cache."""
    if numba.config.DISABLE_JIT:
        raise RuntimeError("NUMBA_DISABLE_JIT is set")
    place, usual = folder(), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(place or "")
    try:
        with event.install_listener("numba:compile", _Announcer(place)):
            yield
    finally:
        numba.config.CACHE_DIR = usual
