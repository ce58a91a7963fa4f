"""The files that a scene file opens, and the modules that it imports from beside itself."""

import contextlib
import functools
import os
import sys
import types
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from engine.formats.scene_file import is_users, library_folders
from engine.sources import is_noting, note_source


@functools.cache
def note_what_scenes_open() -> None:
    """Python's audit hook sees every file opened, by a reader of ours or by numpy.loadtxt."""

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and is_noting() and isinstance(arguments[0], str | os.PathLike):
            path, _, flags = arguments
            name = os.path.abspath(path)
            if not flags & (os.O_WRONLY | os.O_RDWR) and is_users(name) and name[-4:] != ".pyc":
                note_source(Path(name))

    # Finding these opens files, which must not bring the hook back into a half-made sysconfig.
    library_folders()
    sys.addaudithook(note)


def neighbours_of(scene_file: Path) -> dict[str, Path]:
    """The modules that have been imported from its folder, by name."""
    folder, found = scene_file.absolute().parent, {}
    for name, module in sys.modules.copy().items():
        file = vars(module).get("__file__") if isinstance(module, types.ModuleType) else None
        if isinstance(file, str) and file.startswith(str(folder)) and is_users(file):
            first = Path(os.path.relpath(file, folder)).parts[0]
            if first.partition(".")[0] == name.partition(".")[0]:
                found[name] = Path(file)
    return found


@contextlib.contextmanager
def forgetting_neighbours(scene_files: Iterable[Path]) -> Iterator[None]:
    """Within the block these files import their own neighbours, and afterwards none remains.

    The folders of scene files that ran earlier are at the end of the search path.
    """
    scene_files, before = list(scene_files), set(sys.modules)
    folders = [str(file.absolute().parent) for file in scene_files]
    libraries = [number for number, each in enumerate(sys.path) if each in library_folders()]
    place = max(libraries, default=len(sys.path) - 1) + 1
    sys.path[place:place] = folders
    try:
        yield
    finally:
        for file, folder in zip(scene_files, folders, strict=True):
            for name in neighbours_of(file).keys() - before:
                del sys.modules[name]
            with contextlib.suppress(ValueError):
                del sys.path[sys.path.index(folder, place)]
            sys.path_importer_cache.pop(folder, None)
