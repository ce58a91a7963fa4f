"""The tree of named records that both encodings of FBX hold."""

from typing import Any

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array


class Record:
    """A name, some values, and the records within it. An array is one value."""

    def __init__(self, name: str, place: str) -> None:
        self.name, self.place = name, place
        self.values: list[Any] = []
        self.children: list[Record] = []

    def all(self, name: str) -> list["Record"]:
        return [child for child in self.children if child.name == name]

    def child(self, name: str) -> "Record":
        """The first of that name, or an empty one."""
        for child in self.children:
            if child.name == name:
                return child
        return Record(name, self.place)

    def text(self, name: str) -> str:
        """A child's value."""
        values = self.child(name).values
        return values[0] if values and isinstance(values[0], str) else ""

    def number(self, name: str, default: float) -> float:
        values = self.child(name).values
        return values[0] if values and isinstance(values[0], int | float) else default

    def array(self, name: str) -> Array:
        """A child's numbers, as they are stored. There are none if it is missing."""
        child = self.child(name)
        values = child.values
        if len(values) == 1 and isinstance(values[0], np.ndarray):
            return values[0]
        if not all(isinstance(value, int | float) for value in values):
            raise child.error("must hold numbers")
        return np.array(values, np.float64)

    def floats(self, name: str, width: int = 1) -> Array:
        """(n, width) finite numbers."""
        array = self.array(name)
        if len(array) % width:
            raise self.child(name).error(f"has {len(array)} numbers, which is not rows of {width}")
        if array.size and not -1e30 < array.min() <= array.max() < 1e30:
            raise self.child(name).error("holds a number that is too large or not finite")
        return array.reshape(-1, width)

    def integers(self, name: str) -> Array:
        array = self.array(name)
        if array.dtype.kind == "f":
            if not (np.abs(array) < 2.0**62).all():
                raise self.child(name).error("must hold whole numbers")
            return array.astype(np.int64)
        return array

    def error(self, cause: str) -> EngineError:
        return EngineError(f"{self.place}: {self.name[:80]} {cause}")
