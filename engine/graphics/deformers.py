"""Skins, morph targets and poses in texture buffers, laid out as shaders/deform.glsl reads them."""

from collections.abc import Iterable

import numpy as np
from OpenGL import GL

from engine.errors import EngineError
from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch
from engine.graphics.programs import SAMPLERS
from engine.motion.arrays import Array


class TexelBuffer:
    """Rows of four float32, which a shader fetches through the sampler of this name."""

    def __init__(self, sampler: str) -> None:
        self._unit = GL.GL_TEXTURE0 + SAMPLERS.index(sampler)
        self._buffer, self._texture = GL.glGenBuffers(1), GL.glGenTextures(1)
        self._most = int(GL.glGetIntegerv(GL.GL_MAX_TEXTURE_BUFFER_SIZE))

    def load(self, texels: Array, usage: int) -> None:
        if len(texels) > self._most:
            raise EngineError(
                f"the skins and morph targets need {4 * len(texels):,} numbers in one buffer, "
                f"but this OpenGL driver allows {4 * self._most:,}"
            )
        GL.glBindBuffer(GL.GL_TEXTURE_BUFFER, self._buffer)
        GL.glBufferData(GL.GL_TEXTURE_BUFFER, texels.nbytes, texels, usage)

    def bind(self) -> None:
        GL.glActiveTexture(self._unit)
        GL.glBindTexture(GL.GL_TEXTURE_BUFFER, self._texture)
        GL.glTexBuffer(GL.GL_TEXTURE_BUFFER, GL.GL_RGBA32F, self._buffer)
        GL.glActiveTexture(GL.GL_TEXTURE0)

    def delete(self) -> None:
        GL.glDeleteTextures(1, [self._texture])
        GL.glDeleteBuffers(1, [self._buffer])


class PoseBuffer:
    """The palettes and morph weights of one frame."""

    def __init__(self) -> None:
        self._buffer = TexelBuffer("poses")
        self._firsts: dict[int, int] = {}

    def load(self, batches: Iterable[Batch]) -> None:
        unique = {id(batch): batch for batch in batches}
        sizes = [len(batch.world) * _pose_width(batch) for batch in unique.values()]
        firsts = (np.cumsum(sizes) - sizes).tolist()
        texels = np.zeros((sum(sizes), 4), np.float32)
        for batch, first, size in zip(unique.values(), firsts, sizes, strict=True):
            poses = texels[first : first + size].reshape(len(batch.world), -1)
            joints, targets = _counts(batch)
            if batch.palettes is not None:
                poses[:, : 12 * joints].reshape(batch.palettes.shape)[...] = batch.palettes
            if batch.weights is not None:
                poses[:, 12 * joints : 12 * joints + targets] = batch.weights
        self._firsts = dict(zip(unique, firsts, strict=True))
        self._buffer.load(texels, GL.GL_STREAM_DRAW)
        self._buffer.bind()

    def uniforms(self, batch: Batch) -> dict[str, int]:
        joints, targets = _counts(batch)
        return {
            "vertex_count": len(batch.geometry.positions),
            "pair_count": _pair_count(batch.geometry),
            "target_count": targets,
            "target_width": len(_offsets(batch.geometry)),
            "joint_count": joints,
            "first_pose": self._firsts[id(batch)],
        }


def rigging_of(geometry: Geometry) -> Array:
    """What never changes: each vertex's joints and weights, then the morph targets."""
    count, pairs, offsets = len(geometry.positions), _pair_count(geometry), _offsets(geometry)
    targets = len(offsets[0]) if offsets else 0
    texels = np.zeros((count * (pairs + targets * len(offsets)), 4), np.float32)
    if geometry.joints is not None and geometry.weights is not None:
        influences = texels[: count * pairs].reshape(count, 2 * pairs, 2)
        influences[:, : geometry.joints.shape[1]] = np.dstack([geometry.joints, geometry.weights])
    for place, values in enumerate(offsets):
        texels[count * pairs + place :: len(offsets), :3] = values.reshape(-1, 3)
    return texels


def _pair_count(geometry: Geometry) -> int:
    return 0 if geometry.joints is None else (int(geometry.joints.shape[1]) + 1) // 2


def _offsets(geometry: Geometry) -> list[Array]:
    morphs = geometry.morphs
    if morphs is None:
        return []
    if morphs.normals is None or geometry.normals is None:
        return [morphs.positions]
    return [morphs.positions, morphs.normals]


def _counts(batch: Batch) -> tuple[int, int]:
    """Of joints and of morph targets."""
    return (
        0 if batch.palettes is None else batch.palettes.shape[1],
        0 if batch.weights is None else batch.weights.shape[1],
    )


def _pose_width(batch: Batch) -> int:
    joints, targets = _counts(batch)
    return 3 * joints + (targets + 3) // 4
