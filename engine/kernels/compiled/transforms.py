"""Compose local matrices and multiply them by their parents', in one pass."""

from functools import partial
from typing import Any

import numpy as np

from engine.kernels import transforms
from engine.kernels.compiled.jit import (
    TILE,
    Indices,
    Lines,
    LinesOut,
    gather_lines,
    inline,
    kernel,
    line,
    part,
    scratch,
)
from engine.kernels.compiled.vectors import LANES, load, ones, store
from engine.kernels.rows import Index, listed
from engine.kernels.threads import share_rows
from engine.kernels.transforms import Levels, Subtree
from engine.motion.arrays import Array

_Rows = tuple[int, Indices]
"""The first of consecutive rows, or else -1 and a list. A list of one stands for all."""
_NO_LINES, _NO_LIST = np.empty((0, 0), np.float32), np.empty(0, np.intp)
_NO_ROWS = -1, _NO_LIST


def compose(
    translation: Array, rotation: Array | None, scale: Array | None, levels: Levels, out: Array
) -> None:
    if rotation is None:
        out[:, 3] = translation
        return
    lines = out.reshape(12, out.shape[2])  # A view, as each line follows the last.
    work = partial(_compose, translation, rotation, _NO_LINES if scale is None else scale, lines)
    roots, count = _rows(slice(0, out.shape[2]) if levels.doubling else levels.roots)
    share_rows(partial(work, roots, _NO_ROWS), count)
    if levels.doubling:
        transforms.inherit(out, levels.steps)
        return
    for step in levels.steps:
        (children, count), (parents, others) = _rows(step.children), _rows(step.ancestors)
        if others < count:
            parents = -1, np.array([parents[0]])
        share_rows(partial(work, children, parents), count)


def compose_subtree(
    translation: Array, rotation: Array, scale: Array, subtree: Subtree, out: Array
) -> None:
    compose(translation, rotation, scale, subtree.levels, out)


def _rows(index: Index) -> tuple[_Rows, int]:
    if isinstance(index, slice):
        return (index.start, _NO_LIST), index.stop - index.start
    return (-1, listed(index)), len(index)


@inline
def _local(turns: Any, sizes: Any, i: int) -> Any:
    """The columns of rotations times any scales."""
    x, y, z, w = load(turns, 0, i), load(turns, 1, i), load(turns, 2, i), load(turns, 3, i)
    xx, yy, zz = (x + x) * x, (y + y) * y, (z + z) * z
    xy, xz, yz = (x + x) * y, (x + x) * z, (y + y) * z
    wx, wy, wz = (x + x) * w, (y + y) * w, (z + z) * w
    a = b = c = one = ones()
    if len(sizes):
        a, b, c = load(sizes, 0, i), load(sizes, 1, i), load(sizes, 2, i)
    return (
        ((one - (yy + zz)) * a, (xy + wz) * a, (xz - wy) * a),
        ((xy - wz) * b, (one - xx - zz) * b, (yz + wx) * b),
        ((xz + wy) * c, (yz - wx) * c, (one - xx - yy) * c),
    )


@inline
def _write_row(columns: Any, axis: int, above: Any, out: Any, i: int) -> None:
    """One row of the matrices with these columns, after any that are `above`."""
    if not len(above):
        for j in range(4):
            store(out, 4 * axis + j, i, columns[j][axis])
        return
    a, b, c = load(above, 4 * axis, i), load(above, 4 * axis + 1, i), load(above, 4 * axis + 2, i)
    for j in range(4):
        total = a * columns[j][0] + b * columns[j][1] + c * columns[j][2]
        store(out, 4 * axis + j, i, total + load(above, 4 * axis + 3, i) if j == 3 else total)


@part
def _compose_lines(places: Any, turns: Any, sizes: Any, above: Any, out: Any) -> None:
    """For at least LANES rows. The last vector overlaps the one before, and writes it again."""
    for begin in range(0, out.shape[1], LANES):
        i = min(begin, out.shape[1] - LANES)
        a, b, c = _local(turns, sizes, i)
        columns = a, b, c, (load(places, 0, i), load(places, 1, i), load(places, 2, i))
        _write_row(columns, 0, above, out, i)
        _write_row(columns, 1, above, out, i)
        _write_row(columns, 2, above, out, i)


@inline
def _list(rows: Any, begin: int, count: int, out: Any) -> None:
    """Some of the rows, and then the last of those again until `out` is full."""
    first, given = rows
    for i in range(len(out)):
        place = begin + min(i, count - 1)
        out[i] = first + place if first >= 0 else given[min(place, len(given) - 1)]


@kernel
def _compose(
    translation: Lines,
    rotation: Lines,
    scale: Lines,
    world: LinesOut,
    rows: _Rows,
    parents: _Rows,
    start: int,
    stop: int,
) -> None:
    above = world[: 12 if parents[0] >= 0 or len(parents[1]) else 0]
    copies, lists = scratch(np.float32, 34), scratch(np.intp, 2)
    for begin in range(start, stop, TILE):
        count = min(TILE, stop - begin)
        padded = max(count, LANES)
        if parents[0] >= 0 and count == padded:
            higher = above[:, parents[0] + begin : parents[0] + begin + count]
        else:
            higher = copies[10 : 10 + len(above), :padded]
            # One parent for all is copied only once.
            if len(above) and (begin == start or len(parents[1]) != 1):
                _list(parents, begin, count, lists[0, :padded])
                gather_lines(above, lists[0], padded, higher)
        if rows[0] >= 0 and count == padded:
            own = slice(rows[0] + begin, rows[0] + begin + count)
            _compose_lines(
                translation[:, own], rotation[:, own], scale[:, own], higher, world[:, own]
            )
            continue
        own_rows, result = lists[1, :padded], copies[22:, :padded]
        places, turns, sizes = copies[:3, :], copies[3:7, :], copies[7 : 7 + len(scale), :]
        _list(rows, begin, count, own_rows)
        gather_lines(translation, own_rows, padded, places)
        gather_lines(rotation, own_rows, padded, turns)
        gather_lines(scale, own_rows, padded, sizes)
        _compose_lines(places, turns, sizes, higher, result)
        for number in range(12):
            source, target = line(result, number), line(world, number)
            for i in range(count):
                target[np.uintp(own_rows[i])] = source[i]
