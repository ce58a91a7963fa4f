"""One move of one attribute."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from engine.animation.attributes import DEGREES, space_of, suited
from engine.components.callback import Callback, needs_argument
from engine.components.field_types import given_for, to_numbers
from engine.components.track import built_in_field
from engine.directing.targets import is_object
from engine.errors import EngineError
from engine.motion import quaternions
from engine.motion.arrays import Array, within
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splicing import Piece, played


@dataclass(frozen=True, eq=False, repr=False)
class Tween:
    """One move of an attribute, over `duration` seconds, for a Timeline or `scene.play`.

    It goes from the present value `to` another, or `by` an amount. With `from_` it starts there
    instead, and goes to the present value if no other is given. A "rotation" takes quaternions, and
    `by` turns about the parent's axes. "euler_degrees" takes angles, and can make whole turns.

    - `entity` may be any Python object, with a dotted path to a field as `attribute`. A field of an
      entity's component is `(Health, "points")` or "Health.points".
    - `delay` is the seconds to wait first.
    - `easing` is an Easing, or its name or function. By default the speed is constant.
    - `space` says how values such as colours are blended, as for a Curve.
    - `on_finish` is called at the end, with the Event if it needs an argument.
    """

    entity: Any
    attribute: str | tuple[type, str]
    to: Any = None
    duration: float = 1.0
    _: KW_ONLY
    from_: Any = None
    by: Any = None
    delay: float = 0.0
    easing: Any = None
    space: str | None = None
    on_finish: Callable[..., object] | None = None

    def __post_init__(self) -> None:
        fields, to, by = vars(self), self.to, self.by
        match self.attribute:
            case (type() as owner, str(path)):
                if not is_object(self.entity) and built_in_field(owner, path):
                    fields["attribute"] = path
            case str():
                pass
            case other:
                raise EngineError(
                    f"a tween's attribute must be a name or (component type, field), not {other!r}"
                )
        name = name_of(self)
        if (to is not None and by is not None) or (
            to is None and by is None and self.from_ is None
        ):
            raise EngineError(f"the tween of {name} needs `from_`, or one of `to` and `by`")
        for field in ("duration", "delay"):
            fields[field] = within(fields[field], 0, math.inf, f"a tween's {field}")
        # An object's `scale` or `color` is its own affair, as is what a colour's name means to it.
        own = is_object(self.entity) or "." in name
        for field in ("from_", "to", "by"):
            if (value := fields[field]) is not None and not (own and isinstance(value, str)):
                fields[field] = _checked(name, value, own)
        if self.easing is not None and not isinstance(self.easing, Easing):
            fields["easing"] = Easing(self.easing)
        try:
            if self.on_finish is not None:
                needs_argument(self.on_finish)
        except TypeError:
            raise EngineError(
                f"on_finish must be a function of no argument or of one, not {self.on_finish!r}"
            ) from None

    def __repr__(self) -> str:
        on = (
            f"a {type(self.entity).__name__}" if is_object(self.entity) else f"entity {self.entity}"
        )
        return f"<Tween of {name_of(self)} on {on}, {self.duration:g} s>"


def name_of(tween: Tween) -> str:
    given = tween.attribute
    return given if isinstance(given, str) else f"{given[0].__name__}.{given[1]}"


def callbacks_of(tween: Tween, once: bool) -> list[Callback]:
    function = tween.on_finish
    return [] if function is None else [Callback(function, tween.entity, name_of(tween), once)]


def _checked(name: str, value: Any, own: bool) -> Array:
    try:
        if own and (numbers := to_numbers(value)) is not None:
            value = numbers
        curve = Curve([0], [value])
        checked: Array = (curve if own else suited(name, curve)).values[0]
    except EngineError as error:
        raise EngineError(f"the tween of {name}: {error}") from None
    return checked


def pieces_of(
    tween: Tween, name: str, like: Any, present: Callable[..., Any], start: float, duration: float
) -> list[Piece]:
    """A hold of its first value, the move, and a hold of its last. It may ask for `present`.

    `name` is the entity's attribute. Where that is a field of the user's, `like` is its value.
    """
    degrees = name == "rotation" and name_of(tween).rpartition(".")[2] == DEGREES
    name = DEGREES if degrees else name

    def numbers(value: Any, relative: bool = False) -> Array | None:
        if value is None:
            return None
        return _checked(name, given_for(like, value, relative), like is not None)

    first, last, by = numbers(tween.from_), numbers(tween.to), numbers(tween.by, relative=True)
    if first is None:
        first = present(degrees=degrees)
    elif last is None and by is None:
        last = present(degrees=degrees)
    other: Any = last if by is None else by
    if np.shape(other) != np.shape(first):
        raise EngineError(
            f"the tween of {name} joins values of shapes {np.shape(first)} and {np.shape(other)}"
        )
    if by is not None:
        last = quaternions.multiply(by, first) if space_of(name) == "rotation" else first + by
    ends: Any = [first, last]
    curve = suited(name, Curve([0, 1], ends, easing=tween.easing, space=tween.space))
    return [Piece(start, curve, 0.0, 0.0), *played(curve, start, duration, 1.0)]
