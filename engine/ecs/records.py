"""What the engine remembers about each entity between ticks."""

from typing import Any

Parts = dict[type, Any]
"""An entity's components by the kind that they are registered as, whatever their subclass."""

NOTHING: dict[Any, Any] = {}
"""Stands for any empty dictionary until it is first written, which saves memory."""


class Record:
    """One entity. Its `handle` finds its row in any table."""

    __slots__ = (
        *("assigned", "before", "claims", "edited", "entity", "handle"),
        *("instant", "loose", "packed", "parts", "rebind"),
    )

    def __init__(self, entity: int, handle: int) -> None:
        self.entity, self.handle = entity, handle
        self.parts: Parts = NOTHING
        """Its components now. Replaced, never changed in place."""
        self.packed: Parts = NOTHING
        """Its components when the tables were last brought up to date."""
        self.before: Parts = NOTHING
        """Its components before the first edit at `instant`. Edits at one instant count as one."""
        self.instant: object = None
        self.edited = True
        """Whether the user has changed it since it was packed."""
        self.assigned = False
        """Whether that was by assigning to a field of one of its components."""
        self.rebind = False
        """Whether its channels must be made again, though its components are the same."""
        self.claims: dict[str, list[Any]] = NOTHING
        """By attribute, the Claims of the writers that are not among its own components."""
        self.loose: dict[str, Any] = NOTHING
        """The Locations of those of its animated attributes that have no column of their own."""

    def replaced(self, kind: type) -> bool:
        """Whether its component of this kind came, went or was swapped since it was packed."""
        return self.parts.get(kind) is not self.packed.get(kind)

    def had(self, kind: type, component: object) -> None:
        """Make it as if the entity had held this component all along."""
        self.packed = self.packed and {**self.packed, kind: component}
        self.before = self.before and {**self.before, kind: component}


class Handles:
    """Small numbers that are reused, so that arrays indexed by them stay small for ever."""

    def __init__(self) -> None:
        self.limit = 0
        self.retired: list[int] = []
        """Given up, but perhaps still named in the tables."""
        self.free: list[int] = []

    def take(self) -> int:
        if self.free:
            return self.free.pop()
        self.limit += 1
        return self.limit - 1

    def take_many(self, count: int) -> list[int]:
        reused = [self.free.pop() for _ in range(min(count, len(self.free)))]
        begin, self.limit = self.limit, self.limit + count - len(reused)
        return [*reused, *range(begin, self.limit)]
