"""Named instants."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component
from engine.errors import EngineError
from engine.motion.arrays import within


def _markers(value: Any, what: str) -> tuple[tuple[float, str], ...]:
    try:
        pairs = [(time, name) for time, name in value]
    except (TypeError, ValueError):
        raise EngineError(f"Markers takes a list of (time, name) pairs, not {value!r}") from None
    for _, name in pairs:
        if not isinstance(name, str):
            raise EngineError(f"a marker's name must be a string, not {name!r}")
    return tuple(
        (within(t, 0, math.inf, f"the time of marker {name!r}"), name) for t, name in pairs
    )


@dataclass(eq=False)
class Markers(Component):
    """A component of named instants, given as a list of (seconds, name) pairs.

    Each fires a "marker" event for `scene.on` when the entity's clock crosses it. An Easing does
    not move them.
    """

    markers: Any

    checks: ClassVar[dict[str, Check]] = {"markers": _markers}
    writable: ClassVar[bool] = False
