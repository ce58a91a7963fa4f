"""Which instances are drawn, how, and in what order: numpy only."""

from dataclasses import dataclass

import numpy as np

from engine.geometry.primitives import unit_sphere
from engine.geometry.texture import Texture
from engine.graphics.frame import Batch, Frame, View
from engine.motion.arrays import Array

RECORD_FIELDS = (4, 4, 4, 4, 3, 2, 4)
"""The floats in each attribute of an instance, as in shaders/instance.glsl."""
IMPOSTORS_FROM = 64
"""Batches of at least this many spheres are drawn as one rectangle per sphere."""

# Where translucent batches interleave more often than this, they are sorted slice by slice,
# so that two mingled swarms do not take a draw call per instance.
_MOST_RUNS = 2048
_OPACITY, _NUMBER = 15, 24
# Lines and points come later, so that they show on what they lie on.
_MODE_ORDER = {"triangles": 0, "lines": 1, "points": 2}


@dataclass(frozen=True)
class Run:
    """Consecutive records that one draw call can take."""

    batch: Batch
    first: int
    count: int
    translucent: bool
    impostors: bool


def order_instances(frame: Frame) -> tuple[Array, list[Run]]:
    """The instances' records and their runs: the opaque, then the translucent from the back."""
    batches = [batch for batch in frame.batches if len(batch.world) and len(batch.geometry.indices)]
    batches.sort(key=lambda batch: _MODE_ORDER[batch.geometry.mode])
    total = sum(len(batch.world) for batch in batches)
    records = np.zeros((total, sum(RECORD_FIELDS)), np.float32)
    groups = np.empty(total, np.int64)  # Twice the batch's index, plus one for an impostor.
    depths = np.full(total, np.inf)  # Infinite for the opaque, which come first.
    start = 0
    for index, batch in enumerate(batches):
        rows = slice(start, start := start + len(batch.world))
        _pack(batch, frame.view, records[rows])
        groups[rows] = 2 * index + _suit_impostors(batch, frame.view, records[rows])
        if batch.style.cutoff is not None:
            continue
        colors = batch.geometry.colors
        translucent = (batch.opacity < 1) | (colors is not None and colors[:, 3].min() < 1)
        translucent |= has_clear_texels(batch)
        if translucent.any():
            centers = _depths(records[rows], frame.view, batch.boxes[0])
            depths[rows] = np.where(translucent, centers, np.inf)

    visible = records[:, _OPACITY] > 0
    opaque = np.flatnonzero(visible & (depths == np.inf))
    opaque = opaque[np.argsort(groups[opaque], kind="stable")]
    blended = _back_to_front(np.flatnonzero(visible & (depths < np.inf)), depths, groups)
    runs = _runs(batches, groups[opaque], 0, translucent=False)
    runs += _runs(batches, groups[blended], len(opaque), translucent=True)
    return records.take(np.concatenate([opaque, blended]), axis=0), runs


def textures_of(batch: Batch) -> dict[str, Texture]:
    """By the name of the shader's sampler. Only triangles show textures."""
    style = batch.style
    textures = {
        "picture": style.texture,
        "glow": style.emissive_texture,
        "polish": None if style.classic else style.roughness_texture,
    }
    shown = batch.geometry.mode == "triangles"
    return {name: texture for name, texture in textures.items() if shown and texture is not None}


def has_clear_texels(batch: Batch) -> bool:
    """Whether its texture has parts to blend."""
    texture = textures_of(batch).get("picture")
    return texture is not None and texture.translucent and batch.style.cutoff is None


def _pack(batch: Batch, view: View, records: Array) -> None:
    records[:, :12] = batch.world[:, :3].reshape(-1, 12)
    # Measured from the eye, positions keep their precision far from the origin.
    records[:, 3:12:4] = batch.world[:, :3, 3] - view.world[:3, 3]
    records[:, 12:15] = batch.color
    records[:, _OPACITY] = np.minimum(batch.opacity, 1)
    if (cutoff := batch.style.cutoff) is not None:
        records[batch.opacity < cutoff, _OPACITY] = 0
        if cutoff <= 0:
            records[:, _OPACITY] = 1
    if batch.is_deformed:
        records[:, _NUMBER] = np.arange(len(records))
    records[:, 16:19] = batch.emissive
    if batch.style.classic:
        _pack_classic(batch, records)
    else:
        records[:, 19] = batch.roughness
        records[:, 20] = batch.metallic


def _pack_classic(batch: Batch, records: Array) -> None:
    """In VRML, vertex colours and a texture's opacity stand in for the material's."""
    records[:, 19] = 0.2 if batch.shininess is None else batch.shininess
    records[:, 20] = 0.2 if batch.ambient is None else batch.ambient
    records[:, 21:24] = 0 if batch.specular is None else batch.specular
    if batch.geometry.colors is not None:
        records[:, 12:15] = 1
        if batch.geometry.mode != "triangles":
            records[:, 16:19] = 0
    if has_clear_texels(batch):
        records[:, _OPACITY] = 1


def _depths(records: Array, view: View, local: Array) -> Array:
    """How far in front of the eye each instance puts its point of `local`, (n or 1, 3)."""
    points = np.column_stack([local, np.ones(len(local))])
    weights = (-view.world[:3, 2, None] * points[:, None]).reshape(-1, 12).astype(np.float32)
    depths: Array = np.einsum("ij,ij->i", records[:, :12], weights)
    return depths


def _suit_impostors(batch: Batch, view: View, records: Array) -> Array | bool:
    """Impostors ignore perspective within a sphere and cannot be cut, so near ones stay meshes."""
    plain_spheres = batch.geometry is unit_sphere() and batch.positions is None
    if not plain_spheres or textures_of(batch) or len(records) < IMPOSTORS_FROM:
        return False
    linear = batch.world[:, :3, :3]
    reach = np.sqrt(np.einsum("nij,nij->n", linear, linear))
    depths = _depths(records, view, np.zeros((1, 3))) - view.near
    distant = depths > reach * (6 if view.height is None else 1)
    suited: Array = distant | (depths < -reach)
    return suited


def _back_to_front(rows: Array, depths: Array, groups: Array) -> Array:
    rows = rows[np.argsort(-depths[rows], kind="stable")]
    if np.count_nonzero(np.diff(groups[rows])) > _MOST_RUNS:
        slices = _MOST_RUNS // len(np.unique(groups[rows]))
        # With many small batches there is little to merge, and the exact order stands.
        if slices >= 16:
            rows = rows[np.lexsort((groups[rows], np.arange(len(rows)) * slices // len(rows)))]
    return rows


def _runs(batches: list[Batch], groups: Array, offset: int, *, translucent: bool) -> list[Run]:
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    counts = np.diff(starts, append=len(groups))
    columns = zip(groups[starts].tolist(), starts.tolist(), counts.tolist(), strict=True)
    return [
        Run(batches[group // 2], offset + start, count, translucent, impostors=group % 2 == 1)
        for group, start, count in columns
    ]
