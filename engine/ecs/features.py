"""Features: each joins a component, a table and a system, by one registration."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from engine.components.base import Watched
from engine.components.placement import Member, Name, Parent
from engine.ecs.adapter import Components
from engine.ecs.records import Parts
from engine.errors import EngineError, unknown

STAGES = {
    "stepping": 400,
    "time advance": 400,
    "routes": 400,
    "binding": 300,
    "interpolation": 300,
    "state machines": 300,
    "gaits": 300,
    "blending": 300,
    "retirement": 300,
    "fields": 300,
    "path following": 200,
    "root motion": 200,
    "overrides": 200,
    "hierarchy": 100,
    "constraints": 100,
    "rendering": -100,
}
"""In the order in which they run, each with its priority among esper's processors."""


@dataclass(frozen=True)
class Feature:
    """Every field may be left out. The functions take an entity's component, then its parts."""

    component: type | None = None
    """An entity has at most one of this class and its subclasses."""
    table: type | None = None
    """A `Packed` table, of which each scene makes one."""
    system: type | None = None
    """A `System`, of which each scene makes one."""
    places: bool = False
    """Whether the component gives its entity a place in the world."""
    attributes: bool = False
    """Whether its fields are attributes, which `scene.get` reads and tracks and tweens animate."""
    listed: bool = False
    """Whether the registry lists the entities that have the component."""
    plays: Callable[[Any, Parts], tuple[float, bool]] | None = None
    """Gives the entity a clock: how long the component lasts, and whether it goes on after."""
    restarts: bool = False
    """Whether adding the component restarts that clock."""
    animates: Callable[[Any, Parts], Iterable[str]] | None = None
    """The attributes of its own entity that it writes."""
    check: Callable[[Any, Parts, Components], None] | None = None
    """Raises if the component does not suit the entity's others, which it is given as well."""
    watches: Callable[[Any], Iterable[Watched]] | None = None
    """The editable things inside the component."""
    owns: Callable[[Any], Iterable[int]] | None = None
    """The children that go with the entity, even if a plain esper call deletes it."""


FEATURES: list[Feature] = []
KINDS: dict[type, Feature] = {}
"""By registered component."""
PLACING: set[type] = set()
CLOCKED: set[type] = set()
DESCRIBING: list[type] = []
_CHECKS: dict[type, Callable[[Any, Parts, Components], None]] = {}


def register(feature: Feature) -> None:
    """Give the feature to every scene that is made from now on."""
    kind = feature.component
    if kind in KINDS:
        raise EngineError(f"{kind.__name__} is registered already")
    if feature.system and (stage := getattr(feature.system, "stage", None)) not in STAGES:
        raise unknown(f"stage of {feature.system.__name__}:", stage, STAGES)
    FEATURES.append(feature)
    if kind is not None:
        KINDS[kind] = feature
        if feature.places:
            PLACING.add(kind)
        if feature.attributes:
            DESCRIBING.append(kind)
        if feature.plays:
            CLOCKED.add(kind)
        if feature.check:
            _CHECKS[kind] = feature.check


def kind_of(component_type: type) -> type | None:
    """The registered base class of a type of component; None for the user's own."""
    for base in component_type.__mro__:
        if base in KINDS:
            return base
    return None


def parts_of(components: Components) -> Parts:
    """Sort one entity's components by kind, and check that they suit one another."""
    if components.keys() <= KINDS.keys():
        parts = components
    else:
        parts = {}
        for component in components.values():
            kind = kind_of(type(component))
            if kind in parts:
                raise EngineError(
                    f"one entity cannot have both a {type(parts[kind]).__name__} and a "
                    f"{type(component).__name__}; put one of them on a child"
                )
            if kind is not None:
                parts[kind] = component
    for kind, part in parts.items():
        if kind in _CHECKS:
            _CHECKS[kind](part, parts, components)
    return parts


# The registry lists these by the entity or the text that they hold.
register(Feature(Parent, places=True, listed=True))
register(Feature(Member, listed=True))
register(Feature(Name, listed=True))
