"""The kinds of component that the engine acts on. An entity has at most one of each."""

from typing import Any

import numpy as np

from engine.animation.asset import Asset
from engine.components.base import Component
from engine.components.blend import Blend, Layer, check_blend
from engine.components.camera import Camera
from engine.components.environment import Backdrop, Fog, Headlight
from engine.components.grouping import Billboard, Levels, Switch
from engine.components.instance import (
    ClipPlayer,
    FileIndex,
    Instance,
    Layered,
    Member,
    RoutePlayer,
    Slaved,
)
from engine.components.lights import Light
from engine.components.look_at import LookAt
from engine.components.markers import Markers
from engine.components.material import Material
from engine.components.path import SplinePath
from engine.components.placement import Name, Parent, Transform
from engine.components.playback import Playback
from engine.components.shapes import Shape, VertexShape
from engine.components.skin import Morph, Skin
from engine.components.timeline import Timeline
from engine.components.track import SETTINGS, KeyframeTrack
from engine.components.tween import Tween
from engine.errors import EngineError
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.spline import Spline
from engine.routes.graph import Touch
from engine.routes.nodes import TouchSensor

_STAGED_KINDS = frozenset({Camera, Light, Backdrop, Fog, Switch, Levels, Billboard})
HELD_KINDS = _STAGED_KINDS | {Headlight, RoutePlayer, Touch, TouchSensor}
"""The kinds whose holders the registry lists."""
PLACING_KINDS = _STAGED_KINDS | {Instance, Transform, Parent, SplinePath, LookAt, Shape}
KINDS = PLACING_KINDS | {
    KeyframeTrack,
    Playback,
    Easing,
    Material,
    Name,
    ClipPlayer,
    Member,
    FileIndex,
    Headlight,
    Skin,
    Morph,
    Touch,
    TouchSensor,
    RoutePlayer,
    Slaved,
    Layered,
    Blend,
    Markers,
}

Parts = dict[type, Any]
"""An entity's components by kind, whatever their subclass."""


def kind_of(component_type: type) -> type | None:
    """The engine's base class for a type of component; None for the user's own."""
    for base in component_type.__mro__:
        if base in KINDS:
            return base
    return None


def performance_in(parts: Parts) -> ClipPlayer | None:
    """What an entity plays on others. A Blend takes the place of an asset's clip."""
    return None if Blend in parts and Instance in parts else parts.get(ClipPlayer)


def check_is_component(component: object) -> None:
    """Catch the slips that esper would accept without a word."""
    if isinstance(component, type):
        raise EngineError(f"{component.__name__} is a class; pass {component.__name__}(...)")
    if isinstance(component, Curve):
        raise EngineError("a Curve is not a component; pass KeyframeTrack(attribute=curve)")
    if isinstance(component, Spline):
        raise EngineError("a spline is not a component; pass SplinePath(spline, duration)")
    if isinstance(component, Tween | Timeline):
        raise EngineError(f"a {type(component).__name__} is not a component; use scene.play")
    if isinstance(component, Layer):
        raise EngineError("a Layer is not a component; pass Blend(layer)")
    if isinstance(component, Asset):
        raise EngineError("an Asset is not a component; use scene.place(asset)")
    if component is None or type(component) in (list, tuple):
        raise EngineError(f"{component!r} is not a component; pass each one as its own argument")


def parts_of(components: dict[type, Any]) -> Parts:
    """Sort one entity's components by kind, and check that they suit one another."""
    if KINDS.issuperset(components):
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
    if Blend in parts:
        check_blend(parts[Blend], parts[Instance].asset if Instance in parts else None)
    track = parts.get(KeyframeTrack)
    if track is not None:
        for name, owner, field in track._fields:
            if owner in components:
                _check_field(name, components[owner], field)
        if not SETTINGS.isdisjoint(track._names):
            _check_settings(track, parts)
    return parts


def _check_field(name: str, component: Any, field: str) -> None:
    if not hasattr(component, field):
        raise EngineError(f"the track animates {name}, but that component has no such field")
    try:
        setattr(component, field, getattr(component, field))
    except AttributeError:
        raise EngineError(f"the track animates {name}, but that field is read-only") from None


def _check_settings(track: KeyframeTrack, parts: Parts) -> None:
    for component in parts.values():
        if not isinstance(component, Component):
            continue
        for name in SETTINGS.intersection(track, component.checks):
            shape, owner = track[name].values.shape[1:], type(component).__name__
            if name == "size" and isinstance(component, VertexShape):
                continue
            wanted = (3,) if name == "attenuation" else np.shape(getattr(component, name))
            if shape != wanted and not (name == "weights" and (shape, wanted) == ((), (1,))):
                raise EngineError(
                    f"the track's {name} has shape {shape}, but this {owner}'s has shape {wanted}"
                )
