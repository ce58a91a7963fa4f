"""Matrices that are written as three or four lines each."""

import numpy as np

from engine.formats.poses import cells
from engine.formats.poses.columns import MATRICES, Columns
from engine.formats.poses.matrices import are_poses, stacked
from engine.formats.poses.repair import RepairLog
from engine.formats.poses.rows import Rows, read_rows
from engine.formats.poses.table import Table, is_blank
from engine.motion.arrays import Array

SIZES = ("4x4", "3x4")
_LINES_TO_JUDGE = 120


def block_size(table: Table) -> str | None:
    """4x4 or 3x4, if the first lines of a table of four columns make such matrices."""
    if not table.width == sum(table.valued) == 4:
        return None
    lines = table.lines[table.start : table.start + _LINES_TO_JUDGE]
    rows = [table.row(line[:1000])[:4] for line in lines if not is_blank(line)]
    numbers = [[cells.number(c, table.decimal) for c in row] for row in rows if len(row) == 4]
    values = np.reshape(numbers, (-1, 4))
    for size in SIZES:
        blocks = values[_blocks(values, size)].reshape(-1, len(MATRICES[size]))
        matrices = stacked(dict(zip(MATRICES[size], blocks.T, strict=True)))
        sound = are_poses(matrices)
        if size == "3x4":
            # With no last row to know them by, they could be three rows of t,x,y,z.
            with np.errstate(all="ignore"):
                sound &= np.abs(np.linalg.det(matrices) - 1) < 0.1
        if 2 * int(size[0]) * sound.sum() > len(values):
            return size
    return None


def read_blocks(table: Table, size: str, has_rate: bool) -> tuple[Table, Columns, Rows]:
    """A row for each matrix, at its first line."""
    if not has_rate:
        cause = f"these are {size} matrices of {size[0]} lines each, with no times"
        raise table.error(table.start, f"{cause}; give their --rate")
    every = read_rows(table, [], [0, 1, 2, 3], open_ended=False)
    lines, values = every.lines[~every.misshapen], every.values[~every.misshapen]
    if size == "3x4" and len(values) % 3:
        cause = f"{len(values)} whole lines do not make 3x4 matrices; one is missing or damaged"
        raise table.error(int(np.r_[every.lines[every.misshapen], every.lines[-1]][0]) - 1, cause)
    if not len(blocks := _blocks(values, size)):
        raise table.error(table.start, f"no {size} matrix is whole")
    places = {role: place for place, role in enumerate(MATRICES[size])}
    columns, count = Columns(places, table.start, "shape"), len(blocks)
    spare = np.setdiff1d(every.lines, lines[blocks])
    RepairLog(columns.notes, table.noun).add("skipped lines that are no part of a matrix", spare)
    matrices, stamps = values[blocks].reshape(count, -1), np.empty((count, 0), "S1")
    return table, columns, Rows(lines[blocks[:, 0]], stamps, matrices, np.zeros(count, bool))


def _blocks(values: Array, size: str) -> Array:
    """The rows of each matrix. A 4x4 one is found by its last, so a lost line costs only one."""
    if size == "3x4":
        return np.arange(len(values) // 3 * 3).reshape(-1, 3)
    blocks = np.flatnonzero(values[3:, 3] == 1)[:, None] + np.arange(4)
    by_rows, by_columns = ~values[blocks[:, 3], :3].any(axis=1), ~values[blocks[:, :3], 3].any(1)
    found: Array = blocks[by_rows | by_columns]
    return found
