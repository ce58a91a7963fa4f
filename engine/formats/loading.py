"""Open a file, or a shipped scene, by name."""

import os
from pathlib import Path

from engine.errors import EngineError, unknown
from engine.formats.scene_file import run_scene_file
from engine.scene import Scene


def load(path: str | os.PathLike[str]) -> Scene:
    """A new scene from a scene file or the name of a shipped scene."""
    file = locate(path)
    if file.suffix.lower() != ".py":
        raise EngineError(f"{file}: cannot open this kind of file; scene files end in .py")
    return run_scene_file(file)


def shipped_scenes() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel carries them inside the package; a checkout keeps them beside it.
    folder = package / "scenes" if (package / "scenes").is_dir() else package.parent / "scenes"
    return {file.stem: file for file in sorted(folder.glob("*.py"))}


def locate(path: str | os.PathLike[str]) -> Path:
    file = Path(path)
    if file.is_file():
        return file
    shipped = shipped_scenes()
    if str(path) in shipped:
        return shipped[str(path)]
    if file.exists():
        raise EngineError(f"{file}: not a regular file")
    if file.suffix or len(file.parts) != 1:
        raise EngineError(f"{file}: no such file")
    raise unknown("file or shipped scene", str(path), shipped)
