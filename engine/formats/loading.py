"""Open a file, or a shipped scene, by name."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from engine.animation.asset import Asset
from engine.errors import EngineError, unknown
from engine.formats.scene_file import run_scene_file
from engine.limits import limited
from engine.scene import Scene
from engine.sources import note_source


class _Reader(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    function: str
    """Imported when first needed."""
    options: tuple[str, ...] = ()


POSE_OPTIONS = (
    "columns",
    "rate",
    "time_unit",
    "euler_order",
    "axes",
    "rotation",
    "interpolation",
    "angle_unit",
)
_READERS = (
    _Reader("pose log", (".csv", ".tsv", ".txt", ".tum"), "poses.asset.read_poses", POSE_OPTIONS),
    _Reader("glTF model", (".gltf", ".glb"), "gltf.reading.read_gltf", ("scene", "allow_outside")),
    _Reader("BVH capture", (".bvh",), "bvh.read_bvh"),
    _Reader("Unity clip", (".anim",), "unity.reading.read_anim"),
    _Reader(
        "VRML or X3D world",
        (".wrl", ".wrz", ".vrml", ".x3dv", ".x3dvz", ".x3d", ".x3dz"),
        "vrml.reading.read_vrml",
        ("trigger",),
    ),
)


def read(
    path: str | os.PathLike[str], *, limits: Mapping[str, float] | None = None, **options: Any
) -> Asset:
    """Read a file of any supported format, to place in scenes. Options are the command's flags."""
    file = locate(path)
    if is_scene_file(file):
        raise EngineError(f"{file}: a scene file is a program, not an asset; open it with load")
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    reader = next((each for each in _READERS if suffix in each.suffixes), None)
    if reader is None:
        known = [".py", *(suffix for each in _READERS for suffix in each.suffixes)]
        raise EngineError(f"{file}: {unknown('kind of file', suffix, known)}")
    if "trigger" not in reader.options:
        options.pop("trigger", None)  # It has no sensors to start.
    _refuse_others(file, reader.name, options, reader.options)
    module, _, function = reader.function.rpartition(".")
    try:
        with limited(limits):
            asset: Asset = getattr(import_module(f"engine.formats.{module}"), function)(
                file, **options
            )
    except OSError as error:
        raise EngineError(f"{error.filename or file}: {error.strerror or error}") from None
    return dataclasses.replace(asset, format=reader.name)


def load(path: str | os.PathLike[str], *, clip: int | str = 0, **options: Any) -> Scene:
    """A new scene from a scene file, a file of any supported format, or a shipped scene's name."""
    file = locate(path)
    if is_scene_file(file):
        trigger = options.pop("trigger", False)
        with limited(options.pop("limits", None)):
            _refuse_others(file, "scene file", [*options, *["clip"] * (clip != 0)], ())
            return run_scene_file(file, trigger)
    scene = Scene()
    scene.place(read(file, **options), clip=clip)
    return scene


def is_scene_file(file: Path) -> bool:
    return file.suffix.lower() == ".py"


def _refuse_others(file: Path, kind: str, given: Iterable[str], allowed: tuple[str, ...]) -> None:
    for option in given:
        if option not in allowed:
            others = f"; its options are {', '.join(allowed)}" if allowed else ""
            raise EngineError(f"{file}: option {option!r} does not apply to a {kind}{others}")


def shipped_scenes() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel carries them inside the package; a checkout keeps them beside it.
    folder = package / "scenes" if (package / "scenes").is_dir() else package.parent / "scenes"
    return {file.stem: file for file in sorted(folder.iterdir()) if file.suffix in (".py", ".wrl")}


def locate(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise EngineError(f"a file must be given by its path, not as {path!r}")
    file = Path(path)
    note_source(file)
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
