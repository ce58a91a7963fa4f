"""Check the arrays that motion models emit, and make a clip of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.animation.clip import Clip
from engine.animation.frames import Frames, clip_of
from engine.animation.morphs import morph_names
from engine.animation.skeleton import Skeleton
from engine.errors import EngineError, unknown
from engine.motion import quaternions
from engine.motion.arrays import Array, finite_array, positive

# Models emit matrices that are only nearly rotations.
_SKEW = 0.2


def from_arrays(
    skeleton: Skeleton,
    rotations: Any,
    root_positions: Any,
    fps: float,
    name: str | None,
    morphs: Mapping[str, Any] | None,
    markers: Any,
) -> Clip:
    if not isinstance(skeleton, Skeleton) or not len(skeleton):
        raise EngineError(f"from_frames needs a Skeleton with joints, not {skeleton!r:.80}")
    turns = as_quaternions(finite_array(rotations, "rotations"), len(skeleton))
    frames = Frames(skeleton, np.arange(len(turns)) / positive(fps, "fps"), turns)
    keyed = [(joint, "rotation") for joint in range(len(skeleton))]
    if root_positions is not None:
        root = skeleton.order[0]
        frames.translations[:, root] = per_frame(root_positions, frames, (3,), "root_positions")
        keyed.append((root, "translation"))
    if not isinstance(morphs, Mapping | None):
        raise EngineError(f"morphs must map names to weights, not {morphs!r:.80}")
    known = morph_names(skeleton)
    for target, weights in (morphs or {}).items():
        if not isinstance(target, str) or (known and target not in known):
            raise unknown("morph target", target, known)
        frames.morphs[target] = per_frame(weights, frames, (), f"morphs[{target!r}]")
    clip = clip_of(frames, "clip", keyed).renamed("clip" if name is None else name)
    clip.markers = markers
    return clip


def per_frame(values: Any, frames: Frames, shape: tuple[int, ...], what: str) -> Array:
    array, wanted = finite_array(values, what), (len(frames), *shape)
    if array.shape != wanted:
        raise EngineError(
            f"there are {len(frames)} frames, so {what} must have shape {wanted}, not {array.shape}"
        )
    return array


def as_quaternions(array: Array, joints: int) -> Array:
    if array.ndim == 2 and array.shape[1] in (3 * joints, 4 * joints, 6 * joints):
        array = array.reshape(len(array), joints, array.shape[1] // joints)
    shape = array.shape[2:]
    if not array.size:
        raise EngineError("rotations must hold at least one frame")
    if shape not in ((4,), (3,), (3, 3), (6,), (3, 2)) or array.shape[1] != joints:
        raise EngineError(
            f"the skeleton has {joints} joints, so rotations must have shape (frames, {joints}, "
            f"4) for quaternions, or end in (3, 3) for matrices, 3 for axis-angles or 6 for two "
            f"columns, not {array.shape}"
        )
    if shape == (4,):
        quaternions.check_rotations(array, "rotations")
        return quaternions.normalized(array)
    if shape == (3,):
        return quaternions.from_rotation_vector(array)
    if shape == (3, 3):
        skew = np.abs(array @ array.swapaxes(-1, -2) - np.eye(3)).max(axis=(-1, -2))
        _refuse((skew > _SKEW) | (np.linalg.det(array) <= 0), "is no rotation matrix")
        return quaternions.from_matrix(array)
    # Zhou and others, "On the continuity of rotation representations in neural networks", 2019.
    x, y = np.split(array, 2, axis=-1) if shape == (6,) else np.moveaxis(array, -1, 0)
    _refuse(
        np.abs(quaternions.cross(x, y)).max(axis=-1) == 0,
        "has two columns that are parallel or zero",
    )
    return quaternions.from_axes(x, y)


def _refuse(bad: Array, cause: str) -> None:
    for frame, joint in np.argwhere(bad)[:1]:
        raise EngineError(f"rotations[{frame}][{joint}] {cause}")
