"""One move of one attribute."""

import math
from typing import Any

import numpy as np

from engine.components.track import suited
from engine.errors import EngineError
from engine.motion import quaternions
from engine.motion.arrays import Array, within
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splicing import Piece, played


class Tween:
    """Move an attribute `to` a value or `by` an amount, starting from its present value.

    With `from_` it starts there instead, and goes to the present value if no other is given.
    Rotations are quaternions, and `by` turns about the parent's axes. `space` is as for a Curve.
    """

    __slots__ = ("_attribute", "_by", "_delay", "_duration", "_entity", "_from", "_options", "_to")

    def __init__(
        self,
        entity: int,
        attribute: str,
        to: Any = None,
        duration: float = 1.0,
        *,
        from_: Any = None,
        by: Any = None,
        delay: float = 0.0,
        easing: Any = None,
        space: str | None = None,
    ) -> None:
        if not isinstance(attribute, str):
            raise EngineError(f"a tween's attribute must be a name, not {attribute!r}")
        if (to is not None and by is not None) or (to is None and by is None and from_ is None):
            raise EngineError(f"the tween of {attribute} needs `from_`, or one of `to` and `by`")
        self._entity, self._attribute = entity, attribute
        self._duration = within(duration, 0, math.inf, "a tween's duration")
        self._delay = within(delay, 0, math.inf, "a tween's delay")
        self._from, self._to, self._by = map(self._checked, (from_, to, by))
        if easing is not None and not isinstance(easing, Easing):
            easing = Easing(easing)
        self._options = {"easing": easing, "space": space}

    def _checked(self, value: Any) -> Array | None:
        if value is None:
            return None
        try:
            checked: Array = suited(self._attribute, Curve([0], [value])).values[0]
        except EngineError as error:
            raise EngineError(f"the tween of {self._attribute}: {error}") from None
        return checked

    @property
    def _needs_present(self) -> bool:
        return self._from is None or (self._to is None and self._by is None)

    def _pieces(self, present: Any, start: float, duration: float) -> list[Piece]:
        """A hold of its first value, the move, and a hold of its last."""
        first = present if self._from is None else self._from
        last = present if self._to is None else self._to
        for value in (last, self._by):
            if value is not None and np.shape(value) != np.shape(first):
                raise EngineError(
                    f"the tween of {self._attribute} joins values of shapes {np.shape(first)} "
                    f"and {np.shape(value)}"
                )
        if self._by is not None and self._attribute == "rotation":
            last = quaternions.multiply(self._by, first)
        elif self._by is not None:
            last = first + self._by
        curve = suited(self._attribute, Curve([0, 1], [first, last], **self._options))
        return [Piece(start, curve, 0.0, 0.0), *played(curve, start, duration, 1.0)]

    def __repr__(self) -> str:
        return f"<Tween of {self._attribute} on entity {self._entity}, {self._duration:g} s>"
