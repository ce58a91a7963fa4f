"""All the animated attributes of one entity."""

import difflib
import functools
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from engine.components.animation_curve import AnimationCurve
from engine.components.base import Component
from engine.errors import EngineError, warn
from engine.motion.curve import Curve, as_rotation, reshaped, shape_of

_SHAPES: dict[str, tuple[int, ...]] = {
    "translation": (3,),
    "scale": (3,),
    "color": (3,),
    "emissive": (3,),
    "opacity": (),
    "roughness": (),
    "metallic": (),
    "intensity": (),
    "fov_degrees": (),
    "view_height": (),
    "inner_degrees": (),
    "outer_degrees": (),
}
_ROTATIONS = ("rotation", "scale_orientation")
SETTINGS = frozenset(
    {"vertices", "radius", "height", "size", "near", "far", "range", "center", "weights"}
    | {"on", "ambient", "direction", "attenuation", "specular", "shininess"}
    | {"texture_offset", "texture_scale", "texture_rotation", "texture_center"}
    | {"choice", "axis", "visibility", "sky_colors", "sky_angles", "ground_colors", "ground_angles"}
)
"""Names that are built in only where the entity has a component with such a field."""
_BUILT_IN = SETTINGS.union(_SHAPES, _ROTATIONS)
_OTHER_ENGINES_WORDS = {
    "position": "translation",
    "location": "translation",
    "orientation": "rotation",
    "quaternion": "rotation",
    "rotate": "rotation",
    "scaling": "scale",
    "fov": "fov_degrees",
}


class KeyframeTrack:
    """Curves by attribute: `KeyframeTrack(translation=Curve(...), heat=Curve(...))`.

    A name that the engine does not know is read back with `scene.get`. To write to a field of a
    component of your own, pass a mapping: `KeyframeTrack({(Health, "points"): Curve(...)})`.
    A track is immutable and can be shared. Index it by name to get a curve.
    """

    __slots__ = ("_curves", "_duration", "_editable", "_endless", "_fields", "_names", "_row")

    def __init__(
        self,
        curves: Mapping[Any, Curve | AnimationCurve] | None = None,
        /,
        **named: Curve | AnimationCurve,
    ) -> None:
        if curves is not None and not isinstance(curves, Mapping):
            raise EngineError("KeyframeTrack takes curves by name: KeyframeTrack(translation=...)")
        self._curves: dict[str, Curve] = {}
        self._names: dict[str, Any] = self._curves
        """Keyed by attribute. A track spawned in bulk has stacks here, and a `_row` in them."""
        self._row = -1
        self._fields: tuple[tuple[str, type, str], ...] = ()
        self._editable: tuple[tuple[str, AnimationCurve], ...] = ()
        for key, curve in [*curves.items(), *named.items()] if curves else named.items():
            name = key if isinstance(key, str) else self._name_field(key)
            if name in self._curves:
                raise EngineError(f"KeyframeTrack has two curves for {name!r}")
            if isinstance(curve, AnimationCurve):
                self._editable += ((name, curve),)
                curve = curve.to_curve()
            self._curves[name] = suited(name, curve)
            if name in named and (meant := _likely_meant(name)):
                warn(f"{name!r} is not a built-in attribute; did you mean {meant!r}?")
        self._measure()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name != "_curves":
                raise AttributeError(f"a KeyframeTrack has no {name!r}; index it to get a curve")
            self._curves = {key: stack.curve(self._row) for key, stack in self._names.items()}
            return self._curves

    def _measure(self) -> None:
        self._duration, self._endless = 0.0, False
        for curve in self._curves.values():
            self._duration = max(self._duration, curve.duration)
            self._endless |= curve.form.after != "clamp"

    def _refresh(self) -> None:
        """Take in the edits made to AnimationCurves."""
        for name, curve in self._editable:
            self._curves[name] = suited(name, curve.to_curve())
        self._measure()

    def _name_field(self, key: object) -> str:
        match key:
            case (type() as owner, str(field)):
                if issubclass(owner, Component) and field in owner.checks:
                    if field not in _BUILT_IN:
                        raise EngineError(f"{owner.__name__}.{field} cannot be animated")
                    return field
                name = f"{owner.__name__}.{field}"
                self._fields += ((name, owner, field),)
                return name
        raise EngineError(f"KeyframeTrack key {key!r} must be a name or (component type, field)")

    @property
    def duration(self) -> float:
        """The time of the last key of any curve."""
        if self._editable:
            self._refresh()
        return self._duration

    def replace_curves(self, curves: Mapping[Curve, Curve]) -> None:
        """Swap each curve for its new one, in place. A scene that plays it must then rebind."""
        self._names = self._curves = {name: curves[old] for name, old in self._curves.items()}
        self._row = -1

    def __getitem__(self, name: str) -> Curve:
        if self._editable:
            self._refresh()
        return self._curves[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __repr__(self) -> str:
        return f"<KeyframeTrack of {', '.join(self._names) or 'nothing'}>"


def is_built_in(name: str) -> bool:
    return name in _BUILT_IN


def suited(name: str, curve: object) -> Curve:
    """The curve, with values of the shape that a built-in attribute needs."""
    if not isinstance(curve, Curve):
        raise EngineError(f"KeyframeTrack {name} must be a Curve, not a {type(curve).__name__}")
    if name in _ROTATIONS:
        return as_rotation(curve, f"{name} values")
    shape = shape_of(curve)
    if name == "texture_scale" and shape == ():
        return reshaped(curve, [0, 0], (2,))
    wanted = _SHAPES.get(name, shape)
    if shape == wanted:
        return curve
    if name == "translation" and shape == (2,):
        return reshaped(curve, [0, 1, -1], wanted)
    if name == "scale" and shape == ():
        return reshaped(curve, [0, 0, 0], wanted)
    if wanted == () and shape == (1,):
        return reshaped(curve, [0], wanted)
    needs = f"{wanted[0]} numbers" if wanted else "one number"
    raise EngineError(f"KeyframeTrack {name} needs {needs} per key, not values of shape {shape}")


@functools.lru_cache(maxsize=1024)
def _likely_meant(name: str) -> str | None:
    if name in _BUILT_IN:
        return None
    name = name.lower()
    if name in _OTHER_ENGINES_WORDS:
        return _OTHER_ENGINES_WORDS[name]
    # Short settings such as "near" and "height" are one letter from too many real words.
    distinctive = [*_SHAPES, "rotation", "vertices", "radius"]
    nearest = difflib.get_close_matches(name, distinctive, n=1, cutoff=0.8)
    return nearest[0] if nearest and abs(len(nearest[0]) - len(name)) <= 1 else None
