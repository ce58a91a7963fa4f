"""How an entity's clock runs."""

from dataclasses import dataclass
from typing import ClassVar

from engine.components.base import Check, Component, one_of, optional, whole_number
from engine.motion.arrays import finite, flag

WRAPS = ("clamp", "loop", "pingpong")


@dataclass(eq=False)
class Playback(Component):
    """A component that says how an entity's clock runs: looping, speed, start and pause.

    The clock runs from 0 to the end of the longest thing that the entity plays.

    - `wrap` is "clamp" to play once and hold the end, "loop", or "pingpong" to go to and fro.
    - `speed` multiplies time, and a negative one plays backwards.
    - `offset` is what the clock reads, in seconds, at the scene time `start`. By default that is
      the moment when the component is added.
    - `repeats` counts the passes of a loop or a ping-pong in all. By default they never end.

    Assigning to `speed` or `paused` never makes the clock jump.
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
