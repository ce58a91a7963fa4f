"""Which files went into a scene, so that they can be watched, sent to workers and kept safe."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import Protocol

Stamp = tuple[int, int, int] | None
"""When a file was last written, its size and its identity; None if it is missing."""
Sources = tuple[tuple[Path, Stamp], ...]
"""Files, each as it was when it was read."""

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


def note_unchanged(sources: Sources) -> None:
    """For what was read earlier. A file that has been replaced since is another file."""
    for path, stamp in sources:
        if is_noting() and stamp_of(path) == stamp:
            note_source(path)


def forget_source(path: Path) -> None:
    noted = _noted.get() or {}
    for each in [each for each in noted if _are_one(each, path)]:
        del noted[each]


def is_source(path: Path) -> bool:
    """Whether the file has been noted, under any of its names."""
    return any(_are_one(each, path) for each in _noted.get() or ())


def _are_one(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except (OSError, ValueError):
        return False


@contextlib.contextmanager
def noting_sources() -> Iterator[dict[Path, Stamp]]:
    """What is noted within it is also noted by any such block around it."""
    noted: dict[Path, Stamp] = {}
    token = _noted.set(noted)
    try:
        yield noted
    finally:
        _noted.reset(token)
        if (outer := _noted.get()) is not None:
            outer.update(noted | outer)


def is_noting() -> bool:
    return _noted.get() is not None


class Copies(Protocol):
    """Stands in for the files of another machine."""

    def find(self, path: Path) -> Path: ...

    def note_unresolved(self, url: str, folder: Path) -> None: ...


_copies: ContextVar[Copies | None] = ContextVar("copies of the files", default=None)


@contextlib.contextmanager
def using_copies(copies: Copies) -> Iterator[None]:
    token = _copies.set(copies)
    try:
        yield
    finally:
        _copies.reset(token)


def source_file(path: Path) -> Path:
    """Note a file that is about to be read, and give its path here, which on a worker differs."""
    found = local_copy(path)
    note_source(found)
    return found


def local_copy(path: Path) -> Path:
    return path if (copies := _copies.get()) is None else copies.find(path)


def note_unresolved(url: str, folder: Path) -> None:
    """A reference led to no file, which a worker may yet be sent."""
    if (copies := _copies.get()) is not None:
        copies.note_unresolved(url, folder)
