"""Which files went into a scene, so that a viewer can watch them."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

Stamp = tuple[int, int, int] | None
"""When a file was last written, its size and its identity; None if it is missing."""

_noted: ContextVar[dict[Path, Stamp] | None] = ContextVar("files read", default=None)


def stamp_of(path: Path) -> Stamp:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def note_source(path: Path) -> None:
    """Call this before reading a file, so that a save during the read is not missed."""
    noted = _noted.get()
    if noted is not None and path.absolute() not in noted:
        noted[path.absolute()] = stamp_of(path)


@contextlib.contextmanager
def noting_sources() -> Iterator[dict[Path, Stamp]]:
    noted: dict[Path, Stamp] = {}
    token = _noted.set(noted)
    try:
        yield noted
    finally:
        _noted.reset(token)


def is_noting() -> bool:
    return _noted.get() is not None
