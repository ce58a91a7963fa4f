"""The weights of all blended clips, and the share of the result that each gives."""

from collections.abc import Sequence

import numpy as np

from engine.components.instance import Layered
from engine.motion.curve import Curve
from engine.storage.clocks import Clocks
from engine.storage.table import KeyedTable, Link


class Layers(KeyedTable):
    """Rows are kept in order, so that a running sum within each group is one call."""

    def __init__(self, clocks: Clocks) -> None:
        super().__init__()
        self.add_column("weight", np.float32)
        # In cycles. NaN unless a channel sets it, in place of the layer's clock.
        self.add_column("phase", np.float32, default=np.nan)
        self.add_column("key", np.int64, (3,))
        self.add_column("additive", bool)
        self.clocks = Link(self, "handle", clocks)
        self.groups = self.firsts = np.empty(0, np.intp)
        """The number of each row's group, and the first row of each group."""
        self._sorted_version = -1

    def describe(self, handles: Sequence[int], layers: Sequence[Layered]) -> None:
        rows = self.ensure(handles)
        self["weight"][rows] = [0 if isinstance(x.weight, Curve) else x.weight for x in layers]
        self["phase"][rows] = np.nan
        self["additive"][rows] = [layer.additive for layer in layers]
        keys = np.array([(layer.order, layer.group, layer.root) for layer in layers]).T
        if (self["key"][:, rows] != keys).any():
            self["key"][:, rows] = keys
            self._sorted_version = -1

    def sort(self) -> None:
        if self._sorted_version != self.version:
            self.reorder(np.lexsort(self["key"]))
            opens = np.diff(self["key"][1:], prepend=-1).any(axis=0)
            self.groups, self.firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)
            self._sorted_version = self.version
