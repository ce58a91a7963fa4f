"""Send files to a worker that does not share our disk, and let it use them by their own paths."""

import contextlib
import os
import re
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from engine.formats.references import resolve
from engine.sources import using_copies

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_TOKEN = secrets.token_hex(8)

Reference = tuple[str, str]
"""A URL as a file gives it, and the sender's folder from which it counts."""


class Files(NamedTuple):
    """Paths are the sender's, absolute and with forward slashes, so that any system reads them."""

    process: tuple[str, int]
    working_folder: str
    contents: dict[str, bytes] | None
    """None for a worker that shares the sender's disk."""


def packed(paths: Iterable[Path] | None) -> Files:
    """Those of `paths` that can be read. Whoever needs one of the others will say so."""
    contents: dict[str, bytes] = {}
    for path in paths or ():
        with contextlib.suppress(OSError, ValueError):
            if path.is_file():
                contents[_absolute(path)] = path.read_bytes()
    return Files(_this_process(), _absolute(Path()), None if paths is None else contents)


def referred_to(references: Iterable[Reference]) -> list[Path]:
    """The files here that a worker looked for."""
    return [file for url, folder in references if (file := resolve(url, Path(folder)))]


class Workspace:
    """A worker's copy of the sender's files, in a temporary folder with the sender's layout."""

    def __init__(self, files: Files) -> None:
        self.unresolved: list[Reference] = []
        self._is_sender = files.process == _this_process()
        self._folder = Path(files.working_folder)
        self._temporary: tempfile.TemporaryDirectory[str] | None = None
        self._senders_folders: dict[Path, str] = {}
        if files.contents is None or self._is_sender:
            return
        self._temporary = tempfile.TemporaryDirectory(
            prefix="keyframe-", ignore_cleanup_errors=True
        )
        self._root = Path(self._temporary.name).resolve()
        self._folder = self._copy(files.working_folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.contents.items():
            copy = self._copy(name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            self._senders_folders[copy.parent] = name.rpartition("/")[0] + "/"

    def _copy(self, name: str) -> Path:
        return self._root / re.sub(r"^([A-Za-z]):", r"\1", name).lstrip("/")

    def find(self, path: Path) -> Path:
        name = path.as_posix()
        if _ABSOLUTE.match(name) and os.path.exists(copy := self._copy(name)):
            return copy
        return path

    def note_unresolved(self, url: str, folder: Path) -> None:
        if (senders := self._senders_folders.get(folder.resolve())) is not None:
            self.unresolved.append((url, senders))

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Within the block, the sender's paths lead to its files."""
        with contextlib.ExitStack() as stack:
            if not self._is_sender:
                stack.enter_context(contextlib.chdir(self._folder))
            if self._temporary is not None:
                stack.enter_context(using_copies(self))
            yield

    def with_senders_paths(self, message: str) -> str:
        return message if self._temporary is None else message.replace(str(self._root), "")

    def close(self) -> None:
        if self._temporary is not None:
            self._temporary.cleanup()


def _absolute(path: Path) -> str:
    return Path(os.path.abspath(path)).as_posix()


def _this_process() -> tuple[str, int]:
    """The token tells machines apart, and the number tells a forked copy from its parent."""
    return _TOKEN, os.getpid()
