"""Compose local matrices, and multiply them down a hierarchy."""

from functools import partial
from typing import Any

import numpy as np

from engine.kernels.compiled.jit import (
    TILE,
    Blocks,
    BlocksOut,
    Lines,
    kernel,
    line,
    scratch,
)
from engine.kernels.compiled.maths import ONE
from engine.kernels.rows import gather, scatter
from engine.kernels.threads import share_rows
from engine.kernels.transforms import Step
from engine.motion.arrays import Array

_UNCHANGED = np.empty((0, 0), np.float32)


def compose(translation: Array, rotation: Array | None, scale: Array | None, out: Array) -> None:
    given = [_UNCHANGED if each is None else each for each in (translation, rotation, scale)]
    weight = 0.25 if rotation is None else 1
    share_rows(lambda begin, end: _compose(*given, out, begin, end), out.shape[2], weight)


def inherit(world: Array, steps: list[Step]) -> None:
    for children, ancestors in steps:
        above, own = _lines(world, ancestors), _lines(world, children)
        share_rows(partial(_multiply, above, own), own.shape[2])
        if not isinstance(children, slice):
            scatter(world, children, own)


def _lines(world: Array, rows: Any) -> Array:
    return (
        world[..., rows] if isinstance(rows, slice) else np.ascontiguousarray(gather(world, rows))
    )


@kernel
def _compose(
    translation: Lines, rotation: Lines, scale: Lines, out: BlocksOut, start: int, stop: int
) -> None:
    ones = scratch(np.float32, 1)[0]
    for i in range(min(TILE, stop - start)):
        ones[i] = 1
    for begin in range(start, stop, TILE):
        end = min(begin + TILE, stop)
        matrices, turns = out[:, :, begin:end], rotation[:, begin:end]
        for axis in range(3):
            source, target = line(translation[:, begin:end], axis), line(matrices[axis], 3)
            for i in range(end - begin):
                target[i] = source[i]
        for j in range(3 if len(rotation) else 0):
            # Column j, from the quaternion's axes in the cyclic order j, k, m.
            k, m = (j + 1) % 3, (j + 2) % 3
            a, b, c, w = line(turns, j), line(turns, k), line(turns, m), line(turns, 3)
            size = line(scale[:, begin:end], j) if len(scale) else ones
            on, after, before = line(matrices[j], j), line(matrices[k], j), line(matrices[m], j)
            for i in range(end - begin):
                on[i] = (ONE - ((b[i] + b[i]) * b[i] + (c[i] + c[i]) * c[i])) * size[i]
            for i in range(end - begin):
                after[i] = ((a[i] + a[i]) * b[i] + (c[i] + c[i]) * w[i]) * size[i]
            for i in range(end - begin):
                before[i] = ((a[i] + a[i]) * c[i] - (b[i] + b[i]) * w[i]) * size[i]


@kernel
def _multiply(above: Blocks, own: BlocksOut, start: int, stop: int) -> None:
    """Multiply each of `own` by its matrix in `above`, or by the only one."""
    column, spread = scratch(np.float32, 3), scratch(np.float32, 12)
    shared = above.shape[2] == 1
    for number in range(12 if shared else 0):
        for i in range(min(TILE, stop - start)):
            spread[number, i] = above[number // 4, number % 4, 0]
    x, y, z = column[0], column[1], column[2]
    for begin in range(start, stop, TILE):
        end = min(begin + TILE, stop)
        for j in range(4):
            results = own[:, j, begin:end]
            for axis in range(3):
                source, copy = line(results, axis), column[axis]
                for i in range(end - begin):
                    copy[i] = source[i]
            for axis in range(3):
                row = spread[4 * axis : 4 * axis + 4] if shared else above[axis, :, begin:end]
                a, b, c, d = line(row, 0), line(row, 1), line(row, 2), line(row, 3)
                result = line(results, axis)
                if j < 3:
                    for i in range(end - begin):
                        result[i] = a[i] * x[i] + b[i] * y[i] + c[i] * z[i]
                else:
                    for i in range(end - begin):
                        result[i] = a[i] * x[i] + b[i] * y[i] + c[i] * z[i] + d[i]
