"""Channels: each is one curve, read at one clock, written to one attribute."""

from collections.abc import Sequence

import numpy as np

from engine.components.bulk import CurveStack
from engine.motion.arrays import Array
from engine.motion.curve import Curve, pack
from engine.motion.forms import Form
from engine.storage.clocks import Clocks
from engine.storage.pool import KeyPool
from engine.storage.table import KeyedTable, Link, Table

# Banks are evaluated in order of rank, so where two write one attribute, the higher wins.
# An asset's clip has rank 0.
WEIGHT_RANK, REST_RANK, FIRST_LAYER_RANK = -1, 1, 2
TRACK_RANK, TIMELINE_RANK, TWEEN_RANK = 10**6, 2 * 10**6, 10**9


def layer_rank(order: int, additive: bool) -> int:
    """Between the rest pose and the tracks, a rank blends, not overwrites; an odd one adds."""
    return FIRST_LAYER_RANK + 2 * order + additive


BankKey = tuple[int, KeyedTable, str, Form]
"""Rank, destination, column and form."""


class ChannelBank(Table):
    """All channels of one form that write to one column.

    Each keeps a copy of its present segment: the textbook previous and next key, vectorised.
    """

    def __init__(self, form: Form, clocks: Clocks, destination: KeyedTable, column: str) -> None:
        super().__init__()
        for name in ("clock", "target", "first", "last", "segment"):
            self.add_column(name, np.intp)
        # No time lies in a new channel's segment, so its first tick looks one up.
        self.add_column("start", np.float64, default=np.inf)
        self.add_column("end", np.float64, default=np.inf)
        self.add_column("record", np.float32, (1 + form.size,))
        self.form, self.destination, self.column = form, destination, column
        self.pool = KeyPool(form, self, pack)
        self.clocks = Link(self, "clock", clocks)
        self.targets = Link(self, "target", destination)

    def add(self, curves: Sequence[Curve], clocks: Sequence[int], targets: Sequence[int]) -> None:
        first, last = self.pool.add(curves, [len(curve._times) + 2 for curve in curves])
        self.append(
            len(curves), clock=clocks, target=targets, first=first, last=last, segment=first
        )

    def add_stacked(self, stack: CurveStack, rows: Array, handles: Array) -> None:
        """Add the given rows of a stack, each for the entity that is its clock and its target."""
        size = stack.times.shape[1] + 2
        first = self.pool.add_packed(len(rows), size, lambda some: stack.pack(rows[some]))
        last = first + size - 1
        self.append(len(rows), clock=handles, target=handles, first=first, last=last, segment=first)
