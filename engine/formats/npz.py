"""A clip and its skeleton as named numpy arrays. docs/clips.md lists them."""

import dataclasses
import io
import math
import tokenize
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.frames import Frames, clip_of
from engine.animation.from_arrays import as_quaternions, per_frame
from engine.animation.losses import beyond_joints
from engine.animation.skeleton import Skeleton, bare
from engine.components.bones import asset_of
from engine.components.playback import WRAPS
from engine.errors import EngineError, unknown, warn
from engine.formats.gzipped import unpacked
from engine.formats.output import whole_file
from engine.formats.reach import check_reach
from engine.formats.text import stem_of
from engine.limits import check_limit
from engine.motion.arrays import Array, finite_array, positive

VERSION = 1
_REQUIRED = ("version", "names", "parents", "offsets", "fps", "rotations")
_OPTIONAL = (
    *("name", "wrap", "rest_rotations", "translations", "scales", "end_joints", "end_offsets"),
    *("morph_names", "morph_weights", "marker_times", "marker_names"),
)
_ONLY_WRITTEN = ("world_positions",)


def write_npz(clip: Clip, path: Path, fps: float | None) -> None:
    frames = clip.frames(fps)
    skeleton = bare(frames.skeleton)
    ends = [(joint, tip) for joint, tips in skeleton.rigging.ends.items() for tip in tips]
    markers = [marker for marker in clip.markers if 0 <= marker[0] <= clip.duration]
    arrays: dict[str, Any] = {
        "version": VERSION,
        "name": clip.name,
        "wrap": clip.wrap,
        "names": np.array(skeleton.names, str),
        "parents": skeleton.parents,
        "offsets": skeleton.offsets,
        "rest_rotations": skeleton.rotations,
        "end_joints": np.array([joint for joint, _ in ends], np.int64),
        "end_offsets": np.reshape([tip for _, tip in ends], (-1, 3)),
        "fps": float(fps or (1 / frames.times[1] if len(frames) > 1 else 30)),
        "rotations": frames.rotations,
        "translations": frames.translations,
        "world_positions": frames.world_positions,
        "morph_names": np.array(list(frames.morphs), str),
        "morph_weights": np.reshape(list(frames.morphs.values()), (-1, len(frames))).T,
        "marker_times": np.array([min(time, frames.times[-1]) for time, _ in markers], float),
        "marker_names": np.array([name for _, name in markers], str),
    }
    if (frames.scales != 1).any():
        arrays["scales"] = frames.scales
    with whole_file(path) as file:
        np.savez(file, **arrays)
    if lost := beyond_joints(clip, with_morphs=False):
        warn(f"{path}: NPZ cannot carry {', '.join(lost)}")


def read_npz(path: Path) -> Asset:
    """Its bones, and its one clip."""
    data = unpacked(path.read_bytes(), str(path))
    try:
        arrays, others = _arrays(data, path.stat().st_size)
        with np.errstate(all="ignore"):
            asset = asset_of(_clip(arrays, stem_of(path)))
            check_reach(asset.nodes, asset.clips)
    except EngineError as error:
        raise type(error)(f"{path}: {error}") from None
    skipped = tuple(f"{path}: the array {name!r} is ignored" for name in others)
    for line in skipped:
        warn(line)
    return dataclasses.replace(asset, name=stem_of(path), skipped=skipped)


def _arrays(data: bytes, file_size: int) -> tuple[dict[str, Array], list[str]]:
    """Those that are read, and the names of any that are unknown."""
    name, arrays = "", {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {each.filename.removesuffix(".npy"): each for each in archive.infolist()}
            if missing := [name for name in _REQUIRED if name not in members]:
                raise EngineError(
                    f"it lacks the arrays {', '.join(missing)}; "
                    f"it has {', '.join(members) or 'none'}. "
                    "For arrays in another layout, use Skeleton and Clip.from_frames"
                )
            wanted = {name: members[name] for name in (*_REQUIRED, *_OPTIONAL) if name in members}
            packed = sum(member.file_size for member in wanted.values()) - file_size
            check_limit("unpacked_bytes", packed, "its unpacked size")
            for name, member in wanted.items():
                arrays[name] = _array(archive, member, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise EngineError(f"it is not a whole .npz file: {error}") from None
    except (ValueError, SyntaxError, TypeError, tokenize.TokenError) as error:
        raise EngineError(f"the array {name!r} cannot be read: {error}") from None
    return arrays, [name for name in members if name not in (*wanted, *_ONLY_WRITTEN)]


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str) -> Array:
    """Its header is checked first, as numpy would allocate whatever that claims."""
    with archive.open(member) as file:
        old = np.lib.format.read_magic(file) == (1, 0)
        header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
        shape, _, kind = header(file)
        if kind.kind not in "biufUS":
            raise EngineError(
                f"the array {name!r} holds {kind} objects, and pickles are never read"
            )
        if (
            math.prod(max(size, 1) for size in shape) > 1e9
            or math.prod(shape) * max(kind.itemsize, 1) > member.file_size
        ):
            raise EngineError(f"the array {name!r} is cut short of its shape {shape}")
        file.seek(0)
        return np.asarray(np.lib.format.read_array(file, allow_pickle=False))


def _clip(arrays: dict[str, Array], stem: str) -> Clip:
    if (version := arrays["version"].tolist()) != VERSION:
        raise EngineError(f"it is of version {version!r:.20}, and this release reads {VERSION}")
    names = _texts(arrays, "names")
    check_limit("entities", len(names), "the number of joints")
    skeleton = Skeleton(names, arrays["parents"], arrays["offsets"], arrays.get("rest_rotations"))
    skeleton.rigging = dataclasses.replace(skeleton.rigging, ends=_ends(arrays, len(skeleton)))
    rotations = as_quaternions(finite_array(arrays["rotations"], "rotations"), len(skeleton))
    frames = Frames(
        skeleton, np.arange(len(rotations)) / positive(arrays["fps"].tolist(), "fps"), rotations
    )
    for name in arrays.keys() & {"translations", "scales"}:
        getattr(frames, name)[:] = per_frame(arrays[name], frames, (len(skeleton), 3), name)
    if targets := _texts(arrays, "morph_names"):
        weights = per_frame(arrays.get("morph_weights"), frames, (len(targets),), "morph_weights")
        frames.morphs = dict(zip(targets, weights.T, strict=True))
    keyed = [(joint, "rotation") for joint in range(len(skeleton))]
    clip = clip_of(frames, "".join(_texts(arrays, "name")) or stem, keyed)
    times = np.ravel(arrays.get("marker_times", ())).tolist()
    labels = _texts(arrays, "marker_names")
    if len(times) != len(labels):
        raise EngineError(f"there are {len(times)} marker_times but {len(labels)} marker_names")
    clip.markers = zip(times, labels, strict=True)
    clip.wrap = "".join(_texts(arrays, "wrap")) or "clamp"
    if clip.wrap not in WRAPS:
        raise unknown("wrap", clip.wrap, WRAPS)
    return clip


def _texts(arrays: dict[str, Array], name: str) -> list[str]:
    array = np.ravel(arrays.get(name, ()))
    if array.size and array.dtype.kind not in "US":
        raise EngineError(f"the array {name!r} must hold text, not {array.dtype}")
    texts = array.tolist()
    return [x.decode(errors="replace") if isinstance(x, bytes) else x for x in texts]


def _ends(arrays: dict[str, Array], count: int) -> dict[int, Array]:
    joints = finite_array(arrays.get("end_joints", ()), "end_joints")
    tips = finite_array(arrays.get("end_offsets", np.empty((0, 3))), "end_offsets")
    if (
        tips.shape != (joints.size, 3)
        or joints.ndim != 1
        or not np.isin(joints, range(count)).all()
    ):
        raise EngineError("end_joints must be a joint's number for each row of end_offsets")
    return {int(joint): tips[joints == joint] for joint in np.unique(joints)}
