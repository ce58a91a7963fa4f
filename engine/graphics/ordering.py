"""Which instances are drawn, how, and in what order: numpy only."""

from dataclasses import dataclass

import numpy as np

from engine.geometry.primitives import unit_sphere
from engine.geometry.texture import Texture
from engine.graphics.frame import Batch, Frame, View
from engine.graphics.overlaps import earliest_turns, footprints
from engine.motion.arrays import Array

RECORD_FIELDS = (4, 4, 4, 4, 3, 2, 4)
"""The floats in each attribute of an instance, as in shaders/instance.glsl."""
IMPOSTORS_FROM = 64
"""Batches of at least this many spheres are drawn as one rectangle per sphere."""

# Where translucent batches interleave more often than this, they are sorted slice by slice,
# so that two mingled swarms do not take a draw call per instance.
_MOST_RUNS = 2048
# Looking for overlaps costs about as much for this many instances as one draw call does.
_INSTANCES_PER_CALL = 16
_FEW_CALLS = 8
_CACHED_RECORDS = 1024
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


def order_instances(
    frame: Frame, size: tuple[int, int] | None = None, pixel_ratio: float = 1.0
) -> tuple[Array, list[Run]]:
    """The instances' records and their runs: the opaque, then the translucent from the back."""
    batches = [batch for batch in frame.batches if len(batch.world) and len(batch.geometry.indices)]
    batches.sort(key=lambda batch: _MODE_ORDER[batch.geometry.mode])
    total = sum(len(batch.world) for batch in batches)
    # A line for each field, as in a scene's storage, so that every pass is over adjacent numbers.
    fields = np.empty((sum(RECORD_FIELDS), total), np.float32)
    groups = np.empty(total, np.int32)  # Twice the batch's index, plus one for an impostor.
    depths = np.full(total, np.inf, np.float32)  # Infinite for the opaque, which come first.
    start, parts = 0, []
    for index, batch in enumerate(batches):
        rows = slice(start, start := start + len(batch.world))
        parts.append(own := fields[:, rows])
        _pack(batch, frame.view, own)
        groups[rows] = _suit_impostors(batch, frame.view, own)
        groups[rows] += 2 * index
        if batch.style.cutoff is not None:
            continue
        colors = batch.geometry.colors
        translucent = batch.opacity < 1
        if has_clear_texels(batch) or (colors is not None and colors[:, 3].min() < 1):
            translucent[:] = True
        if translucent.any():
            depths[rows] = np.where(translucent, _depths(own, frame.view, batch.boxes[0]), np.inf)

    visible = fields[_OPACITY] > 0
    opaque = np.flatnonzero(visible & (depths == np.inf))
    opaque = opaque[np.argsort(groups[opaque], kind="stable")]
    blended = _back_to_front(np.flatnonzero(visible & (depths < np.inf)), depths, groups)
    solitary = np.array([overlaps_itself(batch) for batch in batches], bool)[groups[blended] // 2]
    turns = np.cumsum(solitary | (np.diff(groups[blended], prepend=-1) != 0))
    if len(turns) and turns[-1] > max(_FEW_CALLS, len(turns) / _INSTANCES_PER_CALL):
        cells = [
            footprints(
                own[:12].reshape(3, 4, -1),
                batch.boxes,
                frame.view,
                size or frame.size,
                margin=1 + batch.style.pixels * pixel_ratio,
            )
            for batch, own in zip(batches, parts, strict=True)
        ]
        turns = earliest_turns(np.concatenate(cells, 2)[..., blended], groups[blended], solitary)
        order = np.argsort(turns, kind="stable")
        blended, turns = blended[order], turns[order]
    runs = _runs(batches, groups[opaque], groups[opaque], 0, translucent=False)
    runs += _runs(batches, groups[blended], turns, len(opaque), translucent=True)
    return _records(fields, np.concatenate([opaque, blended])), runs


def overlaps_itself(batch: Batch) -> bool:
    """Segments overlap at their joints. No two translucent instances in a run of these meet."""
    return batch.geometry.mode == "lines" and len(batch.geometry.indices) > 1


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


def _records(fields: Array, order: Array) -> Array:
    records = np.empty(fields.shape[::-1], np.float32)
    for start in range(0, len(records), _CACHED_RECORDS):
        rows = slice(start, start + _CACHED_RECORDS)
        records[rows] = fields[:, rows].T
    in_order = len(order) == len(records) and (order[1:] > order[:-1]).all()
    return records if in_order else records.take(order, axis=0)


def _pack(batch: Batch, view: View, fields: Array) -> None:
    world, packed = batch.world.transpose(1, 2, 0), fields[:12].reshape(3, 4, -1)
    packed[:, :3] = world[:3, :3]
    # Measured from the eye, positions keep their precision far from the origin.
    np.subtract(world[:3, 3], view.world[:3, 3, None], out=packed[:, 3])
    fields[12:15] = batch.color.T
    np.minimum(batch.opacity, 1, out=fields[_OPACITY])
    if (cutoff := batch.style.cutoff) is not None:
        fields[_OPACITY, batch.opacity < cutoff] = 0
        if cutoff <= 0:
            fields[_OPACITY] = 1
    fields[_NUMBER] = np.arange(len(batch.world)) if batch.is_deformed else 0
    fields[16:19] = batch.emissive.T
    if batch.style.classic:
        _pack_classic(batch, fields)
    else:
        fields[19], fields[20], fields[21:24] = batch.roughness, batch.metallic, 0


def _pack_classic(batch: Batch, fields: Array) -> None:
    """In VRML, vertex colours and a texture's opacity stand in for the material's."""
    fields[19] = 0.2 if batch.shininess is None else batch.shininess
    fields[20] = 0.2 if batch.ambient is None else batch.ambient
    fields[21:24] = 0 if batch.specular is None else batch.specular.T
    if batch.geometry.colors is not None:
        fields[12:15] = 1
        if batch.geometry.mode != "triangles":
            fields[16:19] = 0
    if has_clear_texels(batch):
        fields[_OPACITY] = 1


def _depths(fields: Array, view: View, local: Array) -> Array:
    """How far in front of the eye each instance puts its point of `local`, (n or 1, 3)."""
    points = np.vstack([local.T, np.ones(len(local))])
    weights = (-view.world[:3, 2, None, None] * points).reshape(12, -1).astype(np.float32)
    depths: Array = np.einsum("in,in->n", fields[:12], weights)
    return depths


def _suit_impostors(batch: Batch, view: View, fields: Array) -> Array | bool:
    """Impostors ignore perspective within a sphere and cannot be cut, so near ones stay meshes."""
    plain_spheres = batch.geometry is unit_sphere() and batch.positions is None
    if not plain_spheres or textures_of(batch) or len(batch.world) < IMPOSTORS_FROM:
        return False
    world = fields[:12].reshape(3, 4, -1)
    reach = np.sqrt(np.einsum("ijn,ijn->n", world[:, :3], world[:, :3]))
    forward = -view.world[:3, 2].astype(np.float32)
    depths = np.einsum("i,in->n", forward, world[:, 3]) - float(view.near)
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


def _runs(
    batches: list[Batch], groups: Array, turns: Array, offset: int, *, translucent: bool
) -> list[Run]:
    starts = np.flatnonzero(np.diff(turns, prepend=-1))
    counts = np.diff(starts, append=len(groups))
    columns = zip(groups[starts].tolist(), starts.tolist(), counts.tolist(), strict=True)
    return [
        Run(batches[group // 2], offset + start, count, translucent, impostors=group % 2 == 1)
        for group, start, count in columns
    ]
