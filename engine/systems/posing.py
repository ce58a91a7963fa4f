"""Evaluate pose rows: the part of interpolation that serves crowds."""

import numpy as np

from engine.motion.arrays import Array
from engine.motion.forms import evaluate
from engine.storage.clocks import Clocks
from engine.storage.poses import PoseBank
from engine.storage.table import gather
from engine.systems.mixing import Blending, mix


def evaluate_poses(bank: PoseBank, clocks: Clocks, out: Array, blending: Blending | None) -> None:
    """Write (width, curve, character) values, or blend them in."""
    table = bank.table
    if len(table.starts) == 3 and blending is None:
        out[...] = table.coefficients[: len(out), :, 1:2]
        return
    times = gather(clocks.eased, bank.clocks.index())
    rows = np.searchsorted(table.starts[:-1], times, side="right") - 1
    if clocks.overshooting:
        rows = _extended(bank, rows, times, clocks.overshoot_beyond(bank.clocks.index()))
    u = ((times - table.starts[rows]) * table.rates[rows]).astype(np.float32)
    for curves, block in bank.blocks():
        coefficients = block.take(rows, axis=2, mode="clip")
        if blending is None:
            evaluate(table.form, coefficients, u, out[:, curves])
        else:
            values = np.empty(out[:, curves].shape, np.float32)
            evaluate(table.form, coefficients, u, values)
            mix(table.attribute, out[:, curves], values, blending)


def _extended(bank: PoseBank, rows: Array, times: Array, durations: Array) -> Array:
    """Where an easing overshoots, go on along the end segment, as ordinary channels do."""
    starts, rates, last = bank.table.starts, bank.table.rates, len(bank.table.starts) - 3
    if starts[1] <= 0 and rates[1]:
        rows = np.maximum(rows, 1)
    if rates[last]:
        rows = np.where((times > durations) & (starts[-2] >= durations) & (rows > last), last, rows)
    return rows
