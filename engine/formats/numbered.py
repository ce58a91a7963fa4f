"""One PNG for each frame, named by a pattern such as frames/%04d.png or frames/####.png."""

import re
from collections.abc import Iterable
from pathlib import Path

from engine.errors import EngineError
from engine.formats.output import make_folder, whole_file

_NUMBER = re.compile(r"%(\d{0,2})d|#+")


def is_numbered(path: Path) -> bool:
    """A lone # is common in ordinary names, so it counts only as the end of a PNG's."""
    return bool(_places(path))


def numbered_path(pattern: Path, number: int) -> Path:
    place, *others = _places(pattern)
    if others:
        raise EngineError(f"{pattern} has more than one place for the frame's number")
    digits = len(place[0]) if place[1] is None else int(place[1] or 0)
    name = pattern.name
    return pattern.with_name(f"{name[: place.start()]}{number:0{digits}}{name[place.end() :]}")


def write_numbered(pattern: Path, pngs: Iterable[bytes], first: int = 0) -> None:
    """Makes the folder if need be. Each file appears whole, as soon as it is drawn."""
    for number, png in enumerate(pngs, first):
        path = numbered_path(pattern, number)
        make_folder(path.parent)
        with whole_file(path) as file:
            file.write(png)


def _places(path: Path) -> list[re.Match[str]]:
    return [
        place
        for place in _NUMBER.finditer(path.name)
        if place[0] != "#" or path.name[place.end() :].lower() == ".png"
    ]
