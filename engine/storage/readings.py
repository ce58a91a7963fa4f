"""Read single numbers of many entities' attributes at once, wherever each is kept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.motion.arrays import Array
from engine.storage.attributes import Location


class Reading(NamedTuple):
    """One number. It has its `rest` value if it has no location, or nothing is written there."""

    rest: float
    location: Location | None = None
    element: int = 0


class Readings:
    def __init__(self, readings: Sequence[Reading]) -> None:
        self._rest = np.array([each.rest for each in readings], np.float64)
        columns = defaultdict(list)
        for number, (_, location, element) in enumerate(readings):
            if location is not None:
                columns[location.table, location.column].append((number, location.handle, element))
        self._columns = {key: np.array(members).T for key, members in columns.items()}

    def values(self) -> Array:
        """At present, in order."""
        values = self._rest.copy()
        for (table, column), (numbers, handles, elements) in self._columns.items():
            found = np.atleast_2d(table[column])[elements, table.rows(handles)]
            values[numbers] = np.where(np.isnan(found), values[numbers], found)
        return values
