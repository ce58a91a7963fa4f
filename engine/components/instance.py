"""The engine's own components, which tie entities to the asset or timeline that moves them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.components.callback import Callback
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splicing import Piece, splice


@dataclass(frozen=True, eq=False, slots=True)
class Instance:
    """On the root of a placed asset."""

    asset: Asset
    entities: tuple[int, ...]
    """The entity of each node."""


def placed_asset(parts: Mapping[type, Any]) -> Asset | None:
    """The asset whose root has these components, if they are a root's."""
    instance: Instance | None = parts.get(Instance)
    return None if instance is None else instance.asset


@dataclass(frozen=True, eq=False, slots=True)
class FileIndex:
    """The number that a file gives the entity."""

    number: int


@dataclass(frozen=True, eq=False, slots=True)
class ClipPlayer:
    """Plays an asset's clip on its nodes, by the clock of the entity that holds it."""

    clip: Clip
    entities: tuple[int, ...]


class Original(NamedTuple):
    """What a timeline baked one of its curves from: so many seconds of another, eased."""

    curve: Curve
    length: float
    easing: Easing | None


@dataclass(frozen=True, eq=False, slots=True)
class TimelinePlayer:
    """Plays a compiled Timeline, by the clock of the entity that holds it."""

    pieces: dict[tuple[int, str], list[Piece]]
    """By entity and attribute."""
    duration: float
    markers: tuple[tuple[float, str], ...]
    callbacks: tuple[tuple[float, Callback], ...] = ()
    """Its tweens' `on_finish`, each with its time."""
    originals: dict[Curve, Original] = field(default_factory=dict, repr=False)
    """By the baked curves among its pieces, whose own keys nobody wrote."""
    _curves: dict[object, list[Curve]] = field(default_factory=dict, repr=False)

    def curves(self, entity: int, name: str, silent_before: bool = False) -> list[Curve]:
        key = entity, name, silent_before
        if key not in self._curves:
            self._curves[key] = splice(self.pieces[entity, name], silent_before)
        return self._curves[key]
