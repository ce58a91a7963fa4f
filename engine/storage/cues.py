"""Every marker in the scene."""

from collections.abc import Sequence

import numpy as np

from engine.components.instance import ClipPlayer
from engine.components.kinds import performance_in
from engine.components.markers import Markers
from engine.storage.clocks import Clocks
from engine.storage.records import Record
from engine.storage.table import Link, Table


def markers_of(record: Record) -> list[tuple[float, str]]:
    """An entity's own markers and its clip's."""
    own = record.parts[Markers].markers if Markers in record.parts else ()
    performance = performance_in(record.parts)
    return [*own, *(performance.clip.markers if performance else ())]


class Cues(Table):
    def __init__(self, clocks: Clocks) -> None:
        super().__init__()
        self.add_column("clock", np.intp)
        self.add_column("time", np.float64)
        self.add_column("order", np.intp)
        self.add_column("name", object, default=None)
        self.clocks = Link(self, "clock", clocks)

    def add(self, records: Sequence[Record]) -> None:
        cues = [
            (record.handle, time, order, name)
            for record in records
            if Markers in record.parts or ClipPlayer in record.parts
            for order, (time, name) in enumerate(sorted(markers_of(record), key=lambda m: m[0]))
        ]
        if cues:
            clock, time, order, name = zip(*cues, strict=True)
            self.append(len(cues), clock=clock, time=time, order=order, name=name)
