"""Where an entity has been, which is worked out from its motion and not recorded."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component, optional, whole_number
from engine.errors import EngineError
from engine.motion.arrays import positive
from engine.motion.colors import as_color

_MOST_GHOSTS = 1000


def _seconds(value: Any, what: str) -> float:
    return math.inf if isinstance(value, float) and value == math.inf else positive(value, what)


def ghost_count(value: object, what: str) -> int:
    if (count := int(whole_number(0)(value, what))) > _MOST_GHOSTS:
        raise EngineError(f"{what} can be at most {_MOST_GHOSTS}, not {count}")
    return count


@dataclass(eq=False)
class Trail(Component):
    """A component that draws a fading line through where its entity was in the last `seconds`.

    With `math.inf` it shows the whole route. It is `width` pixels wide, and has the entity's colour
    unless `color` is given. The past is worked out from the animation, so an entity that is moved
    by assigning to its Transform leaves no trail.
    """

    seconds: float = 1.0
    _: KW_ONLY
    width: float = 3.0
    color: Any = None

    checks: ClassVar[dict[str, Check]] = {
        "seconds": _seconds,
        "width": positive,
        "color": optional(as_color),
    }


@dataclass(eq=False)
class Ghosts(Component):
    """A component that draws faded copies of its entity, and its descendants, at earlier times.

    There are `count` of them, spaced evenly over the last `seconds`. Each costs one more evaluation
    of the scene in every frame.
    """

    count: int = 5
    seconds: float = 1.0

    checks: ClassVar[dict[str, Check]] = {"count": ghost_count, "seconds": positive}
