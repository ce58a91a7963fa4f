"""Whether a track, or any other values for an attribute, suit an entity's components."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from engine.animation.attributes import BOUNDED, SETTINGS, TRIPLES, out_of_range
from engine.components.base import Component
from engine.components.field_paths import check_field
from engine.components.material import Material
from engine.components.shapes import Shape, VertexShape
from engine.components.text import Text
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, warn


def check_track(
    track: KeyframeTrack, parts: Mapping[type, Any], components: Mapping[type, Any]
) -> None:
    for name, owner, path in track.fields:
        if (root := components.get(owner) if isinstance(owner, type) else owner) is not None:
            check_field("the track", name, root, path)
    if not SETTINGS.isdisjoint(track.attributes):
        _check_settings(track, parts)


def check_new_track(track: KeyframeTrack | None, components: Mapping[type, Any]) -> None:
    """What is checked only as a Scene's own method adds a track."""
    if track is None:
        return
    for name, owner, _ in track.fields:
        if isinstance(owner, type) and owner not in components:
            raise EngineError(f"the track animates {name}, but the entity has no {owner.__name__}")
    if not BOUNDED.isdisjoint(track.attributes):
        for name in BOUNDED.intersection(track).difference(dict(track.editable)):
            warn_if_out_of_range("the track's", name, track[name].values, components.values())


def warn_if_out_of_range(whose: str, name: str, values: Any, components: Iterable[object]) -> None:
    """Where no component shows the attribute, the name is the user's own and has no range."""
    if (problem := out_of_range(name, values)) is not None and any(
        name in getattr(each, "checks", ())
        or (isinstance(each, Shape | Text) and name in Material.checks)
        for each in components
    ):
        warn(f"{whose} {problem}")


def _check_settings(track: KeyframeTrack, parts: Mapping[type, Any]) -> None:
    shapes, editable = track.shapes(), dict(track.editable)
    for component in parts.values():
        if not isinstance(component, Component):
            continue
        for name in SETTINGS.intersection(shapes, component.checks):
            if isinstance(component, Text) and name in getattr(parts.get(Shape), "checks", ()):
                continue
            shape, owner = shapes[name], type(component).__name__
            wanted = (3,) if name in TRIPLES else np.shape(getattr(component, name))
            if name == "colors" and isinstance(component, VertexShape):
                wanted = (len(component.vertices), 4 if shape[-1:] == (4,) else 3)
            if name in editable and wanted and not len(editable[name]):
                track.attributes[name].require(wanted)
            elif shape != wanted and not (name == "weights" and (shape, wanted) == ((), (1,))):
                raise EngineError(
                    f"the track's {name} has shape {shape}, but this {owner}'s has shape {wanted}"
                )
