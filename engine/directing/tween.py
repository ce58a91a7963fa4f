"""One move of one attribute."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from engine.animation.attributes import space_of, suited
from engine.errors import EngineError
from engine.motion import quaternions
from engine.motion.arrays import Array, within
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splicing import Piece, played


@dataclass(frozen=True, eq=False, repr=False)
class Tween:
    """Move an attribute `to` a value or `by` an amount, starting from its present value.

    With `from_` it starts there instead, and goes to the present value if no other is given.
    Rotations are quaternions, and `by` turns about the parent's axes. `space` is as for a Curve.
    """

    entity: int
    attribute: str
    to: Any = None
    duration: float = 1.0
    _: KW_ONLY
    from_: Any = None
    by: Any = None
    delay: float = 0.0
    easing: Any = None
    space: str | None = None

    def __post_init__(self) -> None:
        name, to, by = self.attribute, self.to, self.by
        if not isinstance(name, str):
            raise EngineError(f"a tween's attribute must be a name, not {name!r}")
        if (to is not None and by is not None) or (
            to is None and by is None and self.from_ is None
        ):
            raise EngineError(f"the tween of {name} needs `from_`, or one of `to` and `by`")
        fields = vars(self)
        for field in ("duration", "delay"):
            fields[field] = within(fields[field], 0, math.inf, f"a tween's {field}")
        for field in ("from_", "to", "by"):
            fields[field] = None if fields[field] is None else _checked(name, fields[field])
        if self.easing is not None and not isinstance(self.easing, Easing):
            fields["easing"] = Easing(self.easing)

    def __repr__(self) -> str:
        return f"<Tween of {self.attribute} on entity {self.entity}, {self.duration:g} s>"


def _checked(name: str, value: Any) -> Array:
    try:
        checked: Array = suited(name, Curve([0], [value])).values[0]
    except EngineError as error:
        raise EngineError(f"the tween of {name}: {error}") from None
    return checked


def pieces_of(
    tween: Tween, present: Callable[[], Any], start: float, duration: float
) -> list[Piece]:
    """A hold of its first value, the move, and a hold of its last. It may ask for `present`."""
    name, first, last, by = tween.attribute, tween.from_, tween.to, tween.by
    if first is None:
        first = present()
    elif last is None and by is None:
        last = present()
    if np.shape(other := last if by is None else by) != np.shape(first):
        raise EngineError(
            f"the tween of {name} joins values of shapes {np.shape(first)} and {np.shape(other)}"
        )
    if by is not None:
        last = quaternions.multiply(by, first) if space_of(name) == "rotation" else first + by
    curve = suited(name, Curve([0, 1], [first, last], easing=tween.easing, space=tween.space))
    return [Piece(start, curve, 0.0, 0.0), *played(curve, start, duration, 1.0)]
