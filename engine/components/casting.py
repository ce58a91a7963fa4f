"""The engine's own components, which tie a placed asset's entities together."""

from dataclasses import dataclass

from engine.components.asset import Asset, Clip


@dataclass(frozen=True, eq=False, slots=True)
class Instance:
    """On the root of a placed asset."""

    asset: Asset
    cast: tuple[int, ...]
    """The entity of each node."""


@dataclass(frozen=True, eq=False, slots=True)
class Performance:
    """Plays a clip on other entities, by the clock of the entity that holds it."""

    clip: Clip
    cast: tuple[int, ...]


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    """Belongs to an entity as a child does, but has no place."""

    entity: int


@dataclass(frozen=True, eq=False, slots=True)
class FileIndex:
    """The number that a file gives the entity."""

    number: int
