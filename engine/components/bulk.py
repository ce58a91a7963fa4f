"""The components of many entities, from arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.animation.attributes import DEGREES
from engine.components.base import Component
from engine.components.bulk_keys import with_absences, with_opacity_apart
from engine.components.curve_stack import CurveStack
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.playback import Playback
from engine.components.track import KeyframeTrack
from engine.components.trails import Trail
from engine.errors import EngineError, unknown
from engine.motion import angles
from engine.motion.arrays import finite_array, frozen
from engine.motion.quaternions import check_rotations, normalized

_WHEN_ABSENT = (Transform, Playback, Material)


class Stacks(dict[str, CurveStack]):
    """The attributes of tracks that were spawned together, and how long each track lasts."""

    def __init__(self, count: int, track: Mapping[str, Any]) -> None:
        track = with_absences(with_opacity_apart(track))
        super().__init__({name: CurveStack(name, count, keys) for name, keys in track.items()})
        ends = [np.zeros(count), *(stack.times[:, -1] for stack in self.values())]
        self.durations: list[float] = np.max(ends, axis=0).tolist()


def _opacity_in(templates: Sequence[Component]) -> float:
    return next(each.opacity for each in templates if isinstance(each, Material))


def stacked_tracks(count: int, track: Mapping[str, Any]) -> list[KeyframeTrack]:
    """Tracks that make their Curves only if someone asks for one."""
    if not isinstance(track, Mapping):
        raise EngineError(
            "`track` maps attributes to (times, values); share a KeyframeTrack as a component"
        )
    if DEGREES in track:
        raise EngineError(f"`track` takes no {DEGREES}; share a KeyframeTrack as a component")
    stacks = Stacks(count, track)
    tracks = [KeyframeTrack.__new__(KeyframeTrack) for _ in range(count)]
    assign = object.__setattr__  # Far quicker than a track's own, which words its errors.
    for row, each in enumerate(tracks):
        assign(each, "attributes", stacks)
        assign(each, "stack_row", row)
        assign(each, "editable", ())
        assign(each, "fields", ())
    return tracks


def varied(
    count: int, shared: Sequence[object], fields: Mapping[str, Any]
) -> dict[type, list[Any]]:
    """A copy for each entity of every component that has one of the fields."""
    present = [each for each in shared if isinstance(each, Component) and each.writable]
    templates = present + [t() for t in _WHEN_ABSENT if not any(isinstance(c, t) for c in present)]
    # A trail takes its entity's colour, so that is the one which is meant.
    templates.sort(key=lambda each: isinstance(each, Trail))
    columns: dict[Component, dict[str, list[Any]]] = {}
    if DEGREES in fields:
        fields = dict(fields)
        if "rotation" in fields:
            raise EngineError(f"give spawn_many `rotation` or `{DEGREES}`, not both")
        fields["rotation"] = angles.checked_rotations(fields.pop(DEGREES), DEGREES)
    if isinstance(rgba := fields.get("color"), np.ndarray) and rgba.shape[1:] == (4,):
        opacity = rgba[:, 3] * fields.get("opacity", _opacity_in(templates))
        fields = {**fields, "color": rgba[:, :3], "opacity": opacity}
    for name, values in fields.items():
        template = next((each for each in templates if name in each.checks), None)
        if template is None:
            raise unknown("field", name, [field for each in templates for field in each.checks])
        columns.setdefault(template, {})[name] = _column(template, name, count, values)

    copies: dict[type, list[Any]] = {}
    for template, values_by_name in columns.items():
        kind, state = type(template), template.__getstate__()
        copies[kind] = [kind.__new__(kind) for _ in range(count)]
        # Field by field and unchecked, which is quick and keeps each object small.
        for name, value in state.items():
            for copy, own in zip(
                copies[kind], values_by_name.get(name) or [value] * count, strict=True
            ):
                object.__setattr__(copy, name, own)
    return copies


def _column(template: Component, name: str, count: int, given: Any) -> list[Any]:
    what, check = f"{type(template).__name__} {name}", template.checks[name]
    if not hasattr(given, "__len__") or isinstance(given, str) or len(given) != count:
        raise EngineError(f"{what} needs one value for each of the {count} entities")
    if isinstance(given, np.ndarray) and given.dtype.kind in "fiu":
        values = finite_array(given, what)
        if name in ("rotation", "scale_orientation"):
            check_rotations(values, what)
            return list(frozen(normalized(values)))
        # Every other limit on numbers is a range, so the extremes speak for all.
        low, high = (check(extreme, what) for extreme in (values.min(axis=0), values.max(axis=0)))
        if isinstance(low, float) and isinstance(high, float):
            numbers: list[float] = values.ravel().tolist()
            return numbers
        if isinstance(low, np.ndarray) and low.shape == values.shape[1:]:
            return list(values)
    return [check(value, f"{what}[{row}]") for row, value in enumerate(given)]
