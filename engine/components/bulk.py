"""The components of many entities, from arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from engine.components.base import Component
from engine.components.material import Material
from engine.components.placement import Transform
from engine.components.playback import Playback
from engine.components.track import KeyframeTrack
from engine.errors import EngineError, unknown
from engine.motion.arrays import Array, finite_array, frozen, points_3d
from engine.motion.building import build_segments
from engine.motion.curve import Curve, shape_of, with_keys
from engine.motion.keys import PLAIN
from engine.motion.quaternions import check_rotations, normalized
from engine.motion.segments import Segments

_WHEN_ABSENT = (Transform, Playback, Material)


class CurveStack:
    """One curve for each of many entities, all with as many keys."""

    def __init__(self, name: str, count: int, keys: Any) -> None:
        if not isinstance(keys, tuple) or len(keys) not in (2, 3):
            raise EngineError(
                f"track {name!r} must be (times, values) or (times, values, interpolation)"
            )
        times, values = (
            finite_array(keys[0], f"{name} times"),
            finite_array(keys[1], f"{name} values"),
        )
        if (
            values.ndim < 2
            or len(values) != count
            or times.shape not in (values.shape[:2], values.shape[1:2])
        ):
            raise EngineError(
                f"track {name!r} needs values of shape ({count}, keys, ...) and times of shape "
                f"(keys,) or ({count}, keys), not {values.shape} and {times.shape}"
            )
        self.times = np.broadcast_to(times, values.shape[:2])
        if (decreasing := self.times[:, 1:] < self.times[:, :-1]).any():
            row, key = np.argwhere(decreasing)[0]
            raise EngineError(f"{name} times[{row}][{key + 1}] is less than the one before it")
        if len(keys) == 3 and not isinstance(keys[2], str):
            raise EngineError(f"track {name!r} takes one interpolation for all its keys")
        self.first = KeyframeTrack(**{name: Curve(self.times[0], values[0], *keys[2:])})[name]
        if self.first.space == "quaternion":
            check_rotations(values, f"{name} values")
        if name == "translation":
            values = points_3d(values, name) if values.shape[2] == 2 else values
        elif values.size < count * self.first.values.size:
            values = np.broadcast_to(values[..., None], (count, *self.first.values.shape))
        self.values = values.reshape(count, *self.first.values.shape)
        self.shape = shape_of(self.first)
        self._curves: dict[int, Curve] = {}

    def curve(self, row: int) -> Curve:
        """One entity's curve, which is the same object each time."""
        return self._curves.get(row) or self._curves.setdefault(
            row, with_keys(self.first, self.times[row], self.values[row])
        )

    def pack(self, rows: Array) -> Segments:
        counts = np.full(len(rows), self.times.shape[1])
        modes = np.full(len(rows), self.first.mode)
        keys = self.times[rows].ravel(), self.values[rows]
        return build_segments(self.first.form, counts, *keys, modes, [PLAIN])


class Stacks(dict[str, CurveStack]):
    """The attributes of tracks that were spawned together, and how long each track lasts."""

    def __init__(self, count: int, track: Mapping[str, Any]) -> None:
        super().__init__({name: CurveStack(name, count, keys) for name, keys in track.items()})
        ends = [np.zeros(count), *(stack.times[:, -1] for stack in self.values())]
        self.durations: list[float] = np.max(ends, axis=0).tolist()


def stacked_tracks(count: int, track: Mapping[str, Any]) -> list[KeyframeTrack]:
    """Tracks that make their Curves only if someone asks for one."""
    if not isinstance(track, Mapping):
        raise EngineError(
            "`track` maps attributes to (times, values); share a KeyframeTrack as a component"
        )
    stacks = Stacks(count, track)
    tracks = [KeyframeTrack.__new__(KeyframeTrack) for _ in range(count)]
    for row, each in enumerate(tracks):
        each.attributes, each.stack_row, each.editable, each.fields = stacks, row, (), ()
    return tracks


def varied(
    count: int, shared: Sequence[object], fields: Mapping[str, Any]
) -> dict[type, list[Any]]:
    """A copy for each entity of every component that has one of the fields."""
    present = [each for each in shared if isinstance(each, Component) and each.writable]
    templates = present + [t() for t in _WHEN_ABSENT if not any(isinstance(c, t) for c in present)]
    columns: dict[Component, dict[str, list[Any]]] = {}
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
