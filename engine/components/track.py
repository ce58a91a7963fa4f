"""All the animated attributes of one entity."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from engine.animation.attributes import DEGREES, is_built_in, likely_meant, suited
from engine.components.animation_curve import AnimationCurve
from engine.components.base import Component
from engine.components.field_paths import field_name
from engine.errors import EngineError, warn
from engine.motion.attribute_curve import AttributeCurve
from engine.motion.curve import Curve, reshaped, shape_of
from engine.motion.immutable import Immutable


class KeyframeTrack(Immutable):
    """A component that animates attributes of its entity, each by a Curve or an AnimationCurve.

    Give the curves by name, as in `KeyframeTrack(translation=Curve(...), opacity=Curve(...))`. A
    name that the engine does not know is an attribute of your own, which `scene.get` reads.

    To write to a field of a component of your own, pass a mapping, as in
    `KeyframeTrack({(Health, "points"): Curve(...)})`. The field may be a dotted path, and any
    object may stand in place of the type.

    A track cannot be changed, and entities can share it. `track["translation"]` gives a curve.
    """

    __slots__ = ("_duration", "_endless", "attributes", "editable", "fields", "stack_row")

    attributes: dict[str, Any]
    """By name, a Curve or an AttributeCurve. With a `stack_row`, it is the Stacks of bulk.py."""
    stack_row: int
    """For a track spawned in bulk, its row in each stack; otherwise -1."""
    fields: tuple[tuple[str, Any, str], ...]
    """The attributes that are written to the user's fields: name, type or object, and path."""
    editable: tuple[tuple[str, AnimationCurve], ...]
    _duration: float
    _endless: bool

    def __init__(
        self,
        curves: Mapping[Any, Curve | AnimationCurve] | None = None,
        /,
        **named: Curve | AnimationCurve,
    ) -> None:
        if curves is not None and not isinstance(curves, Mapping):
            raise EngineError("KeyframeTrack takes curves by name: KeyframeTrack(translation=...)")
        attributes: dict[str, Any] = {}
        self.attributes, self.stack_row, self.fields, self.editable = attributes, -1, (), ()
        opacity = None
        for key, curve in [*curves.items(), *named.items()] if curves else named.items():
            name = key if isinstance(key, str) else self._name_field(key)
            if name == DEGREES:
                if isinstance(curve, AnimationCurve):
                    raise EngineError(f"{name} takes no AnimationCurve; pass its `to_curve()`")
                name, curve = "rotation", suited(name, curve)
            elif name == "color" and isinstance(curve, Curve) and _has_opacity(curve):
                curve, opacity = reshaped(curve, [0, 1, 2], (3,)), reshaped(curve, [3], ())
            if name in attributes:
                raise EngineError(f"KeyframeTrack has two curves for {name!r}")
            if isinstance(curve, AnimationCurve):
                self.editable += ((name, curve),)
                attributes[name] = curve.bind(name, suited)
            else:
                attributes[name] = suited(name, curve)
            if name in named and (meant := likely_meant(name)):
                warn(f"{name!r} is not a built-in attribute; did you mean {meant!r}?")
        if opacity is not None:
            if "opacity" in attributes:
                raise EngineError(
                    "KeyframeTrack has an opacity in its color, and another beside it"
                )
            attributes["opacity"] = suited("opacity", opacity)
        self._measure()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise AttributeError(f"a KeyframeTrack has no {name!r}; index it to get a curve")

    def __getstate__(self) -> tuple[Any, ...]:
        # Only its own row of a stack goes. An editable curve is bound again on arrival.
        editable = dict(self.editable)
        curves = {name: None if name in editable else self[name] for name in self.attributes}
        return curves, self.fields, self.editable, getattr(self, "__dict__", None)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        curves, self.fields, self.editable, extra = state
        bound = {name: curve.bind(name, suited) for name, curve in self.editable}
        self.attributes, self.stack_row = curves | bound, -1
        self._measure()
        if extra:
            vars(self).update(extra)

    def _measure(self) -> None:
        """Note the extent of the curves that cannot change."""
        duration, endless = 0.0, False
        for curve in self.attributes.values():
            if isinstance(curve, Curve):
                if (end := curve.duration) > duration:
                    duration = end
                endless |= curve.form.after != "clamp"
        self._duration, self._endless = duration, endless

    def _name_field(self, key: object) -> str:
        match key:
            case (type() as owner, str(path)) if built_in_field(owner, path):
                return path
            case (owner, str(path)) if not isinstance(owner, str | int | None):
                name = field_name(owner, path)
                if any(name == each[0] and owner is not each[1] for each in self.fields):
                    name += f" {len(self.fields) + 1}"
                self.fields += ((name, owner, path),)
                return name
        raise EngineError(f"KeyframeTrack key {key!r} must be a name or (component type, field)")

    @property
    def duration(self) -> float:
        """The time of the last key of any of its curves, in seconds."""
        if self.stack_row >= 0:
            stacks: Any = self.attributes
            stacked: float = stacks.durations[self.stack_row]
            return stacked
        duration = self._duration
        for name, _ in self.editable:
            duration = max(duration, self.attributes[name].duration)
        return duration

    @property
    def endless(self) -> bool:
        """Whether any of its curves goes on changing after its last key, as one that loops does."""
        endless = self.stack_row < 0 and self._endless
        for name, _ in self.editable:
            endless |= self.attributes[name].endless
        return endless

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """Return the shape of each attribute's values, by the attribute's name."""
        return {
            name: shape
            for name, source in self.attributes.items()
            if (shape := shape_of(source) if isinstance(source, Curve) else source.shape)
            is not None
        }

    def curve_near(self, name: str, time: float) -> tuple[Curve | None, float, float]:
        """For the engine's use: (curve, low, high), where the curve is right around `time`.

        It equals the attribute's whole curve in [low, high), and is short even if an AnimationCurve
        is long, unless that wraps. It is None for an empty AnimationCurve whose attribute cannot be
        0.
        """
        source = self.attributes[name]
        if isinstance(source, AttributeCurve):
            return source.near(time)
        return self[name], -math.inf, math.inf

    def replace_curves(self, replacements: Mapping[Curve, Curve]) -> None:
        """For the engine's use: swap curves in place, without telling any scene.

        An AnimationCurve takes its place again at its next edit.
        """
        attributes = dict(self.attributes)
        for name in self:
            curve = replacements.get(self[name], self[name])
            if not isinstance(attributes[name], AttributeCurve):
                attributes[name] = suited(name, curve)
            elif curve is not self[name]:
                attributes[name].replace(suited(name, curve))
        self.attributes, self.stack_row = attributes, -1
        self._measure()

    def __getitem__(self, name: str) -> Curve:
        source = self.attributes[name]
        if isinstance(source, Curve):
            return source
        curve: Curve | None = source.whole() if self.stack_row < 0 else source.curve(self.stack_row)
        if curve is None:
            raise EngineError(f"the track's AnimationCurve for {name} has no keys yet")
        return curve

    def __iter__(self) -> Iterator[str]:
        """The attributes that have a curve now."""
        return iter(self.shapes() if self.editable else self.attributes)

    def __repr__(self) -> str:
        return f"<KeyframeTrack of {', '.join(self.attributes) or 'nothing'}>"


def _has_opacity(colors: Curve) -> bool:
    return shape_of(colors) == (4,) and bool((colors.values[:, 3] != 1).any())


def built_in_field(owner: type, field: str) -> bool:
    """Whether a field of a type of component is an attribute of its entity, by the same name."""
    if not issubclass(owner, Component):
        return False
    if field in owner.checks and not is_built_in(field):
        raise EngineError(f"{owner.__name__}.{field} cannot be animated")
    return field in owner.checks or (field == DEGREES and hasattr(owner, field))
