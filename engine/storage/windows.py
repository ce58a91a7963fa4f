"""Spans of time within which what was bound for an entity stays right."""

from collections.abc import Mapping

import numpy as np

from engine.ecs.records import Record
from engine.kernels.rows import gather
from engine.motion.arrays import Array
from engine.storage.clocks import Clocks
from engine.storage.links import Link
from engine.storage.table import KeyedTable

ALWAYS = (-np.inf, np.inf)


class Windows(KeyedTable):
    """Each `record` is right from `low` until before `high`. Those that always are have no row."""

    def __init__(self, clocks: Clocks) -> None:
        super().__init__()
        self.add_column("record", object, default=None)
        self.add_column("low", np.float64, default=-np.inf)
        self.add_column("high", np.float64, default=np.inf)
        self._clocks, self._link = clocks, Link(self, "handle", clocks)

    def set(self, windows: Mapping[Record, tuple[float, float]]) -> None:
        if records := self.keep(list(windows), [each != ALWAYS for each in windows.values()]):
            rows = self.ensure([record.handle for record in records])
            self["record"][rows] = records
            self["low"][rows], self["high"][rows] = np.array([windows[r] for r in records]).T

    def left(self, times: Array | float) -> Array:
        """The rows whose window does not hold their time."""
        return np.flatnonzero((times < self["low"]) | (times >= self["high"]))

    def left_by_own_clocks(self) -> list[tuple[Record, float]]:
        """The entities whose own time has left their window, each with that time."""
        times = gather(self._clocks.eased, self._link.index())
        rows = self.left(times)
        return list(zip(self["record"][rows], times[rows].tolist(), strict=True))
