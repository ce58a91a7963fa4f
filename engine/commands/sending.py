"""Which files a worker must be sent in order to open a source."""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from engine.errors import EngineError
from engine.formats.loading import is_scene_file, locate
from engine.formats.options import FILE_OPTIONS
from engine.formats.scene_sources import neighbours_of, note_what_scenes_open
from engine.sources import note_source, noting_sources


def named_files(source: object, options: Mapping[str, Any]) -> list[Path]:
    """The paths in the source and its options. A name of a clip or a shipped scene may be there."""
    named = [source]
    for value in map(options.get, FILE_OPTIONS):
        named += value if isinstance(value, list | tuple) else [value]
    return [Path(each) for each in named if isinstance(each, str | os.PathLike)]


@contextlib.contextmanager
def noting_all_that_is_read(programs: list[Path]) -> Iterator[Mapping[Path, object]]:
    """As `noting_sources`, with whatever these scene files open or import for themselves."""
    if programs:
        note_what_scenes_open()
    with noting_sources() as noted:
        yield noted
        for program in programs:
            for file in neighbours_of(program).values():
                note_source(file)


def portable(value: Any) -> Any:
    """A path, or a list of them, with forward slashes, which every system reads."""
    if isinstance(value, list | tuple):
        return [portable(each) for each in value]
    if isinstance(value, str | os.PathLike):
        return os.fspath(value).replace(os.sep, "/")
    return value


def portable_options(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: portable(x) if name in FILE_OPTIONS else x for name, x in options.items()}


def scene_files(source: object, options: Mapping[str, Any]) -> list[Path]:
    """The scene files that the source and its options name, where they are on this machine."""
    found = []
    for file in named_files(source, options):
        with contextlib.suppress(EngineError):
            found += [locate(file)] if is_scene_file(file) else []
    return found
