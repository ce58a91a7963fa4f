"""What the storage remembers about each entity between ticks."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from engine.animation.asset import Clip
from engine.components.blend import Layer
from engine.components.kinds import Parts
from engine.motion.splicing import Piece
from engine.storage.table import KeyedTable

NOTHING: dict[Any, Any] = {}


class Location(NamedTuple):
    """Where an animated attribute's present value is kept."""

    table: KeyedTable
    column: str
    handle: int
    shape: tuple[int, ...]


class History(NamedTuple):
    """All the tweens that an attribute has had."""

    pieces: list[Piece]
    finishes: set[float]
    """The times at which one came to its end without being taken over."""


@dataclass
class Ensemble:
    """The entities that play a Blend, and what must be remembered between its edits."""

    players: dict[object, int]
    clips: dict[Any, Clip]
    phases: dict[Layer, tuple[float, float]]
    """For each layer of several clips: cycles per second, and the phase at a reading of 0."""
    described: str = ""


class Record:
    __slots__ = (
        "directors",
        "driven",
        "ensemble",
        "entity",
        "handle",
        "loose",
        "packed",
        "parts",
        "recurved",
        "tweens",
    )

    def __init__(self, entity: int, handle: int) -> None:
        self.entity, self.handle = entity, handle
        self.parts: Parts = NOTHING
        """Its components now. Replaced, never changed in place."""
        self.packed: Parts = NOTHING
        """Its components when the arrays were last brought up to date."""
        self.loose: dict[str, Location] = NOTHING
        """Its animated attributes that have no column of their own."""
        self.directors: tuple[int, ...] = ()
        """The entities whose clocks play clips on this one."""
        self.driven: dict[str, Location] = NOTHING
        """The attributes that those clips animate."""
        self.tweens: dict[str, History] = NOTHING
        self.ensemble: Ensemble | None = None
        self.recurved = False
        """Whether its channels must be made again, though its components are the same."""

    def replaced(self, kind: type) -> bool:
        """Whether its component of this kind came, went or was swapped since it was packed."""
        return self.parts.get(kind) is not self.packed.get(kind)


class Handles:
    """Small numbers that are reused, so that arrays indexed by them stay small for ever."""

    def __init__(self) -> None:
        self.limit = 0
        self.retired: list[int] = []
        """Given up, but perhaps still named in the arrays."""
        self._free: list[int] = []

    def take(self) -> int:
        if self._free:
            return self._free.pop()
        self.limit += 1
        return self.limit - 1

    def recycle(self) -> None:
        self._free += self.retired
        self.retired = []
