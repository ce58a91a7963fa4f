"""Which instances are drawn, how, and in what order: numpy only."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.geometry.primitives import unit_sphere
from engine.graphics.frame import Batch, Frame, View
from engine.graphics.instances import WIDTH, field, pack, world_of
from engine.graphics.overlaps import earliest_turns, footprints
from engine.motion.arrays import Array

IMPOSTORS_FROM = 64
"""Batches of at least this many spheres are drawn as one rectangle per sphere."""

# Where translucent batches interleave more often than this, they are sorted slice by slice,
# so that two mingled swarms do not take a draw call per instance.
_MOST_RUNS = 2048
# Looking for overlaps costs about as much for this many instances as one draw call does.
_INSTANCES_PER_CALL = 16
_FEW_CALLS = 8
_MOST_FADE_GROUPS = 32
_CACHED_RECORDS = 1024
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
    fade_group: int | None = None
    """Faded runs are translucent too, and those of one group follow one another."""


def order_instances(
    frame: Frame, size: tuple[int, int] | None = None, pixel_ratio: float = 1.0
) -> tuple[Array, list[Run]]:
    """The instances' records and their runs: the opaque, then the translucent from the back.

    The faded come group by group, after every translucent thing that is not wholly before them.
    """
    view = frame.view
    batches = [batch for batch in frame.batches if len(batch.world) and len(batch.geometry.indices)]
    batches.sort(key=lambda batch: _MODE_ORDER[batch.geometry.mode])
    total = sum(len(batch.world) for batch in batches)
    # A line for each field, as in a scene's storage, so that every pass is over adjacent numbers.
    fields = np.empty((WIDTH, total), np.float32)
    groups = np.empty(total, np.int32)  # Twice the batch's index, plus one for an impostor.
    depths = np.full(total, np.inf, np.float32)  # Infinite for the opaque, which come first.
    start, parts = 0, []
    for index, batch in enumerate(batches):
        rows = slice(start, start + len(batch.world))
        start, own = rows.stop, fields[:, rows]
        parts.append(own)
        pack(batch, view, own)
        groups[rows] = _suit_impostors(batch, view, own)
        groups[rows] += 2 * index
        if (translucent := _translucent(batch)).any():
            depths[rows] = np.where(translucent, _depths(own, view, batch.boxes[0]), np.inf)

    def by_group(chosen: Array, fade_group: int | None = None) -> _Queue:
        rows = np.flatnonzero(chosen)
        rows = rows[np.argsort(groups[rows], kind="stable")]
        return _Queue(rows, groups[rows], fade_group is not None, fade_group)

    def by_depth(chosen: Array) -> _Queue:
        rows = _back_to_front(np.flatnonzero(chosen), depths, groups)
        solitary = np.array([overlaps_itself(batch) for batch in batches], bool)[groups[rows] // 2]
        turns = np.cumsum(solitary | (np.diff(groups[rows], prepend=-1) != 0))
        if len(turns) and turns[-1] > max(_FEW_CALLS, len(turns) / _INSTANCES_PER_CALL):
            cells = _footprints(batches, parts, view, size or frame.size, pixel_ratio)
            turns = earliest_turns(cells[..., rows], groups[rows], solitary)
            order = np.argsort(turns, kind="stable")
            rows, turns = rows[order], turns[order]
        return _Queue(rows, turns, translucent=True)

    fade = field(fields, "fade")
    visible = (field(fields, "opacity") > 0) & (fade > 0)
    faded = visible & (fade < 1)
    blended = visible & ~faded & (depths < np.inf)
    queues = [by_group(visible & (depths == np.inf))]
    if faded.any():
        reaches = [_depth_reaches(own, view, b) for b, own in zip(batches, parts, strict=True)]
        before = depths + np.concatenate(reaches) < depths[faded].min()
        queues.append(by_depth(blended & ~before))
        queues += [by_group(x, n) for n, x in enumerate(_fade_groups(batches, faded, depths))]
        blended &= before
    queues.append(by_depth(blended))
    order = np.concatenate([queue.rows for queue in queues])
    return _records(fields, order), _runs(batches, groups, queues)


def overlaps_itself(batch: Batch) -> bool:
    """Segments overlap at their joints. No two translucent instances in a run of these meet."""
    return batch.geometry.mode == "lines" and len(batch.geometry.indices) > 1


class _Queue(NamedTuple):
    """Instances in the order of drawing. Neighbours with the same turn share a draw call."""

    rows: Array
    turns: Array
    translucent: bool
    fade_group: int | None = None


def _fade_groups(batches: list[Batch], faded: Array, depths: Array) -> list[Array]:
    """A mask for each group, from the back. Too many become one, to save draw calls."""
    numbers = np.concatenate(
        [np.full(len(b.world), -1) if b.fade_group is None else b.fade_group for b in batches]
    )
    if len(present := np.unique(numbers[faded])) > _MOST_FADE_GROUPS:
        return [faded]
    return sorted((faded & (numbers == n) for n in present), key=lambda x: -depths[x].mean())


def _translucent(batch: Batch) -> Array:
    """(n,): which instances blend."""
    translucent = np.full(len(batch.world), batch.transmits or batch.has_clear_texels)
    if batch.style.cutoff is None:
        colors = batch.geometry.colors
        translucent |= (batch.opacity < 1) | (colors is not None and colors[:, 3].min() < 1)
    return translucent if batch.fade is None else translucent | (batch.fade < 1)


def _footprints(
    batches: list[Batch], parts: list[Array], view: View, size: tuple[int, int], pixel_ratio: float
) -> Array:
    cells = [
        footprints(world_of(own), batch.boxes, view, size, 1 + batch.style.pixels * pixel_ratio)
        for batch, own in zip(batches, parts, strict=True)
    ]
    return np.concatenate(cells, 2)


def _records(fields: Array, order: Array) -> Array:
    records = np.empty(fields.shape[::-1], np.float32)
    for start in range(0, len(records), _CACHED_RECORDS):
        rows = slice(start, start + _CACHED_RECORDS)
        records[rows] = fields[:, rows].T
    in_order = len(order) == len(records) and (order[1:] > order[:-1]).all()
    return records if in_order else records.take(order, axis=0)


def _depths(fields: Array, view: View, local: Array) -> Array:
    """How far in front of the eye each instance puts its point of `local`, (n or 1, 3)."""
    points = np.vstack([local.T, np.ones(len(local))])
    weights = (-view.world[:3, 2, None, None] * points).astype(np.float32)
    depths: Array = np.einsum("ijn,ijn->n", world_of(fields), weights)
    return depths


def _depth_reaches(fields: Array, view: View, batch: Batch) -> Array:
    """How much deeper than its middle each instance's box goes."""
    edges = np.einsum("i,ijn->jn", view.world[:3, 2], world_of(fields)[:, :3]) * batch.boxes[1].T
    return np.asarray(np.abs(edges).sum(axis=0))


def _suit_impostors(batch: Batch, view: View, fields: Array) -> Array | bool:
    """Impostors ignore perspective within a sphere and cannot be cut, so near ones stay meshes."""
    plain_spheres = batch.geometry is unit_sphere() and batch.positions is None
    if not plain_spheres or batch.textures or len(batch.world) < IMPOSTORS_FROM:
        return False
    world = world_of(fields)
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


def _runs(batches: list[Batch], groups: Array, queues: list[_Queue]) -> list[Run]:
    runs, offset = [], 0
    for rows, turns, translucent, fade_group in queues:
        starts = np.flatnonzero(np.diff(turns, prepend=-1))
        counts = np.diff(starts, append=len(rows))
        columns = zip(groups[rows[starts]].tolist(), starts.tolist(), counts.tolist(), strict=True)
        runs += [
            Run(batches[group // 2], offset + start, count, translucent, group % 2 == 1, fade_group)
            for group, start, count in columns
        ]
        offset += len(rows)
    return runs
