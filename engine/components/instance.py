"""The engine's own components, which tie a placed asset's entities together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from engine.animation.asset import Asset, Clip
from engine.motion.curve import Curve
from engine.routes.playback import RoutePlayback


@dataclass(frozen=True, eq=False, slots=True)
class Instance:
    """On the root of a placed asset."""

    asset: Asset
    entities: tuple[int, ...]
    """The entity of each node."""


@dataclass(frozen=True, eq=False)
class ClipPlayer:
    """Plays a clip on other entities, by the clock of the entity that holds it."""

    clip: Clip
    entities: tuple[int, ...]
    shared: bool = False
    """Whether the clip is an asset's, which many may play."""
    rank: int = 0
    """Where two write one attribute, the higher comes later."""
    uncontested: Mapping[tuple[int, str], list[Curve]] | None = None
    """A timeline's curves for each node and attribute, should it come to be the only writer."""

    @cached_property
    def subjects(self) -> frozenset[tuple[int, str]]:
        """Each entity and attribute that it animates."""
        return frozenset((self.entities[node], name) for node, name, _ in self.clip.channels)


@dataclass(frozen=True, eq=False, slots=True)
class Member:
    """Belongs to an entity as a child does, but has no place."""

    entity: int


@dataclass(frozen=True, eq=False, slots=True)
class FileIndex:
    """The number that a file gives the entity."""

    number: int


@dataclass(frozen=True, slots=True)
class Slaved:
    """A clock that reads `(master's time - origin) * speed`, never more than `ceiling`.

    It wraps at `period`, and reads `period` rather than 0 at the very end of a cycle.
    """

    master: int
    origin: float
    speed: float
    period: float
    ceiling: float


@dataclass(frozen=True, eq=False, slots=True)
class RoutePlayer:
    """Runs sensors and routes by the clock of the entity that holds it."""

    show: RoutePlayback
    entities: Sequence[int]
    performers: dict[int, int] = field(default_factory=dict)
    """The entity that plays each of the show's sources."""


@dataclass(frozen=True, slots=True)
class Layered:
    """On the entity that plays one clip of a Blend. Those of a group share out their weights."""

    root: int
    group: int
    order: int
    additive: bool
    weight: float | Curve
