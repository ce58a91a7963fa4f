"""How an entity's clock runs."""

from dataclasses import dataclass
from typing import ClassVar

from engine.components.base import Check, Component, one_of, optional, whole_number
from engine.motion.arrays import finite, flag

WRAPS = ("clamp", "loop", "pingpong")


@dataclass(eq=False)
class Playback(Component):
    """A clock that runs from 0 to the end of the longest thing that the entity plays.

    It reads `offset` at scene time `start`, by default the moment of adding. `repeats` counts the
    passes of a loop or ping-pong in all. Changing `speed` or `paused` never makes it jump.
    """

    wrap: str = "clamp"
    speed: float = 1.0
    offset: float = 0.0
    repeats: int | None = None
    start: float | None = None
    paused: bool = False

    checks: ClassVar[dict[str, Check]] = {
        "wrap": one_of(*WRAPS),
        "speed": finite,
        "offset": finite,
        "repeats": optional(whole_number(1)),
        "start": optional(finite),
        "paused": flag,
    }
