"""Open a file, or a shipped scene, by name."""

import dataclasses
import os
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.components.bones import FORMAT as BONES_FORMAT
from engine.errors import EngineError, unknown, warn
from engine.formats.messages import option
from engine.formats.options import (
    EDITING_OPTIONS,
    LOAD_OPTIONS,
    POSE_OPTIONS,
    READ_OPTIONS,
    READER_OPTIONS,
    FilePath,
    Options,
    check_options,
)
from engine.formats.placing import override_wrap, place_asset
from engine.formats.poses.clock import on_one_clock
from engine.formats.poses.drawing import FORMAT as POSE_LOG
from engine.formats.poses.drawing import bodies_of, redrawn
from engine.formats.pressing import press_keys
from engine.formats.scene_file import run_scene_file
from engine.formats.text import suffix_of
from engine.formats.up_axis import as_recorded, declared_upright, turned_upright
from engine.limits import limited
from engine.scene import Scene, closed_on_error
from engine.sources import note_source, noting_sources, source_file
from engine.view import Opened, view_of


class _Reader(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    function: str
    """Imported when first needed."""
    options: tuple[str, ...] = ()
    captures: bool = False
    """Whether its files mostly hold the motion of one character."""


_LOG_SUFFIXES = (".csv", ".tsv", ".txt", ".tum", ".json")
_FOR_ANY_LAYOUT = ("rate", "rotation", "interpolation")
_READERS = (
    _Reader(POSE_LOG, _LOG_SUFFIXES, "poses.asset.read_poses", POSE_OPTIONS),
    _Reader("glTF model", (".gltf", ".glb"), "gltf.reading.read_gltf", ("scene", "allow_outside")),
    _Reader("FBX model", (".fbx",), "fbx.reading.read_fbx", captures=True),
    _Reader("BVH capture", (".bvh",), "bvh.read_bvh", captures=True),
    _Reader("NPZ clip", (".npz",), "npz.read_npz", captures=True),
    _Reader("Unity clip", (".anim",), "unity.reading.read_anim"),
    _Reader(
        "VRML or X3D world",
        (".wrl", ".wrz", ".vrml", ".x3dv", ".x3dvz", ".x3d", ".x3dz"),
        "vrml.reading.read_vrml",
        ("trigger",),
    ),
)
_CAPTURES = {BONES_FORMAT, *(reader.name for reader in _READERS if reader.captures)}


def read(path: FilePath, *, limits: Mapping[str, float] | None = None, **options: Any) -> Asset:
    """Read a data file, such as a model, a motion capture or a pose log, and return an Asset.

    An Asset is read once, and `scene.place(asset)` adds it to a scene any number of times. To get
    a whole Scene at once, or to open a `.py` scene file, use `load`.

    The extension of `path` chooses the format: glTF, FBX, BVH, NPZ, Unity `.anim`, VRML, X3D, or a
    pose log such as CSV. `limits` changes the limits on what a file may hold, as in
    `{"entities": 5e6}`. The other options are the command's flags, written with underscores:

    - `up="z"` turns data that has Z up so that it stands upright.
    - `trim=(start, end)` keeps those seconds, `then` appends other motion, and `duration`
      stretches the motion to that many seconds. These and the edits below apply to every clip.
    - `smooth`, `reverse`, `mirror`, `loop`, `plant_feet`, `in_place` and `constant_speed` each
      make that edit when they are True. `smooth_window` smooths over that many seconds.
    - `reduce` drops the keys that are not needed to stay within a tolerance, which is a distance
      in the file's own units, (distance, degrees), or True for (0.005, 1).
    - `onto` is a character, as a path or an Asset. That character is returned instead, with the
      file's clips added to it. `joints` says which joint is which, where the guess is wrong.
    - For a pose log, `columns`, `rate`, `time_unit`, `angle_unit`, `euler_order` and `axes` say
      what its numbers mean, and `rotation` and `interpolation` are as for `Poses`.
    - For glTF, `scene` is the number of the scene to read, and `allow_outside=True` allows
      buffers from outside the file's folder.
    - For VRML and X3D, `trigger=True` starts the sensors that wait for a trigger.

    A file that cannot be read raises EngineError. Whatever is left out gives an EngineWarning,
    and is listed in `asset.skipped`.
    """
    if placing := [name for name in options if name in LOAD_OPTIONS and name not in READ_OPTIONS]:
        raise EngineError(
            f"{option(placing[0])} acts on a scene, so load takes it and read does not"
        )
    checked = check_options("read", {"limits": limits, **options}, READ_OPTIONS)
    file = locate(path)
    if is_scene_file(file):
        raise EngineError(f"{file}: a scene file is a program, not an asset; open it with load")
    with limited(checked.limits):
        return open_asset(file, checked, every_clip=True)[0]


def load(path: FilePath, *, clip: Clip | int | str | None = 0, **options: Any) -> Scene:
    """Open a file and return a new Scene that is ready to play.

    `path` is a `.py` scene file, any data file that `read` takes, or the name of a shipped scene
    such as "spline_ball". A scene file is a program, and loading it runs it.

    `clip` chooses which of a data file's clips plays, by its number or its name. It may also be a
    Clip, or None for the rest pose. All the options of `read` work here, and edit the clip that
    plays. Of the edits, a scene file takes only `smooth`, `smooth_window` and `reduce`. There are
    also options that act on the scene:

    - `wrap` says what happens at the end of the motion: "clamp", "loop" or "pingpong".
    - `press` is a key, or a list of keys, to press at the start. "w@0.5:2" instead holds W from
      0.5 to 2 seconds.
    - `with_` is a path or an Asset. It is opened first, and the data file is placed inside it.
    - `ride=True` puts the camera on the first thing that moves.
    - `model` is a path or an Asset, which takes the place of a pose log's marker.
    - `forward` is the axis that the camera of `ride` or the `model` faces, such as "-y".

    A file that cannot be opened raises EngineError.
    """
    return open_scene(path, check_options("load", {"clip": clip, **options}, LOAD_OPTIONS))


def open_asset(
    source: FilePath | Asset, options: Options, every_clip: bool
) -> tuple[Asset, list[int]]:
    """A data file or an asset, upright and edited, and the numbers of the clips asked for."""
    if isinstance(source, Asset) and (given := options.given(READER_OPTIONS)):
        raise EngineError(f"{source.name} has been read already; give {option(given[0])} to read")
    asset = source if isinstance(source, Asset) else _read_file(locate(source), options.reader)
    if options.up == "z":
        asset = turned_upright(as_recorded(asset)[0])
    elif options.up == "y":
        asset = declared_upright(asset)
    if isinstance(options.clip, Clip) and options.clip not in asset.clips:
        asset, numbers = asset.with_clips(options.clip), [len(asset.clips)]
    else:
        numbers = list(range(len(asset.clips))) if every_clip else _chosen(asset, options.clip)
    if not options.given(EDITING_OPTIONS):
        return asset, numbers
    from engine.formats.editing import edited_asset

    return edited_asset(asset, numbers, options, read)


def _chosen(asset: Asset, clip: Clip | int | str | None) -> list[int]:
    if clip is None or (clip == 0 and not asset.clips):
        return []
    # Digits on a command line may be a clip's number or its name.
    if isinstance(clip, str):
        is_number = clip.isascii() and clip.isdecimal() and int(clip) < len(asset.clips)
        named = any(each.name == clip for each in asset.clips)
        clip = int(clip) if is_number and not named else clip
    elif not isinstance(clip, Clip) and clip >= len(asset.clips):
        clip = str(clip)
    return [asset.clips.index(asset.clip(clip))]


def open_scene(source: FilePath | Asset, options: Options, playing: bool = True) -> Scene:
    """A new scene of a file or an asset. Unless it is for `playing`, it will only be evaluated."""
    with limited(options.limits):
        if not isinstance(source, Asset) and is_scene_file(file := locate(source)):
            scene = _scene_of_scene_file(file, options)
        else:
            scene = _scene_of_asset(source, options)
        with closed_on_error(scene):
            name = source.name if isinstance(source, Asset) else source
            press_keys(scene, options.press, name, playing)
            if options.wrap:
                override_wrap(scene, options.wrap)
    return scene


def _scene_of_asset(source: FilePath | Asset, options: Options) -> Scene:
    asset, numbers = open_asset(source, options, every_clip=False)
    # With no clips, 0 still starts a world's routes.
    number = numbers[0] if numbers else 0
    model = options.model
    if model is not None and asset.format != POSE_LOG:
        raise EngineError(f"{option('model')} rides a pose log, and {asset.name} is not one")
    if model is not None and not isinstance(model, Asset):
        model = read(model)
    if options.with_ is None:
        scene = Scene()
    elif asset.format == POSE_LOG and is_log(options.with_):
        other = _other_log(source, options.with_, options)
        other = redrawn(other, first_color=len(bodies_of(asset)))
        asset, other = on_one_clock(asset, number, other)
        scene = open_scene(other, Options({}))
    else:
        scene = open_scene(options.with_, Options({}))
    with closed_on_error(scene):
        root = place_asset(scene, asset, None if options.clip is None else number, options, model)
    if options.with_ is None:
        is_capture = options.onto is not None or asset.format in _CAPTURES
        view_of(scene).opened = Opened(root, is_capture, asset.upright)
    return scene


def is_log(source: FilePath | Asset) -> bool:
    if isinstance(source, Asset):
        return source.format == POSE_LOG
    return suffix_of(locate(source)) in _LOG_SUFFIXES


def _other_log(first: FilePath | Asset, second: FilePath | Asset, options: Options) -> Asset:
    """Flags that describe the first file's columns hold for the second if it has the same ones."""
    from engine.formats.poses.reading import layout_of

    flags = {}
    if not isinstance(first, Asset) and not isinstance(second, Asset):
        flags = {name: value for name, value in options.reader.items() if name in POSE_OPTIONS}
        own = [name for name in flags if name not in _FOR_ANY_LAYOUT]
        if own and layout_of(locate(first)) != layout_of(locate(second)):
            listed = ", ".join(map(option, own))
            warn(f"{second} has other columns than {first}, so it is read without {listed}")
            flags = {name: value for name, value in flags.items() if name not in own}
    return open_asset(second, Options(flags, up=options.up), every_clip=False)[0]


def _scene_of_scene_file(file: Path, options: Options) -> Scene:
    if options.given(("ride", "with_", "up")):
        raise EngineError(
            f"{option('ride')}, {option('with_')} and {option('up')} place a data file; "
            f"{file.name} is a scene file"
        )
    if options.model is not None:
        raise EngineError(f"{option('model')} rides a pose log, and {file.name} is a scene file")
    if options.forward:
        warn(f"{file.name} is a scene file, so {option('forward')} does not apply")
    given = options.given((*READER_OPTIONS, "clip"))
    _refuse_others(file, "scene file", [name for name in given if name != "trigger"], ())
    scene = run_scene_file(file, options.reader.get("trigger", False))
    if options.given(EDITING_OPTIONS):
        from engine.formats.editing import edit_scene

        with closed_on_error(scene):
            edit_scene(scene, options)
    return scene


def is_data_file(file: Path) -> bool:
    """Whether its name says that one of the readers takes it."""
    return any(suffix_of(file) in each.suffixes for each in _READERS)


def _read_file(file: Path, options: dict[str, Any]) -> Asset:
    suffix = suffix_of(file)
    reader = next((each for each in _READERS if suffix in each.suffixes), None)
    if reader is None:
        known = [".py", *(suffix for each in _READERS for suffix in each.suffixes)]
        raise EngineError(f"{file}: {unknown('kind of file', suffix, known)}")
    if "trigger" not in reader.options:
        # It has no sensors to start.
        options = {name: value for name, value in options.items() if name != "trigger"}
    _refuse_others(file, reader.name, options, reader.options)
    module, _, name = reader.function.rpartition(".")
    function = getattr(import_module(f"engine.formats.{module}"), name)
    try:
        with noting_sources() as noted:
            note_source(file)
            asset: Asset = function(file, **options)
    except OSError as error:
        raise EngineError(f"{error.filename or file}: {error.strerror or error}") from None
    sources = tuple(noted.items())
    for clip in asset.clips:
        clip.sources = sources
    return dataclasses.replace(asset, format=reader.name, sources=sources)


def is_scene_file(file: Path) -> bool:
    return file.suffix.lower() == ".py"


def _refuse_others(file: Path, kind: str, given: Iterable[str], allowed: tuple[str, ...]) -> None:
    for name in given:
        if name not in allowed:
            others = f"; its options are {', '.join(allowed)}" if allowed else ""
            raise EngineError(f"{file}: option {name!r} does not apply to a {kind}{others}")


def shipped_scenes() -> dict[str, Path]:
    package = Path(__file__).parents[1]
    # A wheel carries them inside the package; a checkout keeps them beside it.
    folder = package / "scenes" if (package / "scenes").is_dir() else package.parent / "scenes"
    return {file.stem: file for file in sorted(folder.iterdir()) if file.suffix in (".py", ".wrl")}


def locate(path: FilePath) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise EngineError(f"a file must be given by its path, not as {path!r}")
    file = source_file(Path(path))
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
