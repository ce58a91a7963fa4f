"""Tweens, tracks, paths and clips arranged in time."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

from engine.animation.clip import Clip
from engine.components.base import whole_number
from engine.components.path import SplinePath
from engine.components.track import KeyframeTrack
from engine.directing.tween import Tween
from engine.errors import EngineError
from engine.motion.arrays import flag, positive, within
from engine.motion.easing import Easing


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Timeline:
    """Items one after another. `scene.play` compiles it into packed tracks.

    An item is a Tween, a Timeline, a number of seconds to wait, a label's name, or a tuple of an
    entity and what it plays: a KeyframeTrack, a SplinePath, or a Clip or its name, then optionally
    an Easing. `repeats` counts passes in all; with `pingpong`, every second one runs backwards.
    """

    items: tuple[Any, ...]
    repeats: int
    pingpong: bool
    speed: float
    interval: float | None
    """The seconds between the starts of its items; None if each waits for the one before."""

    def __init__(
        self, *items: Any, repeats: int | None = None, pingpong: bool = False, speed: float = 1.0
    ) -> None:
        pingpong = flag(pingpong, "pingpong")
        vars(self).update(
            items=tuple(map(_checked, items)),
            repeats=whole_number(1)(1 + pingpong if repeats is None else repeats, "repeats"),
            pingpong=pingpong,
            speed=positive(speed, "a timeline's speed"),
            interval=None,
        )

    @classmethod
    def parallel(cls, *items: Any, **options: Any) -> Self:
        """Items that all start together."""
        return cls.stagger(items, 0.0, **options)

    @classmethod
    def stagger(cls, items: Iterable[Any], each: float, **options: Any) -> Self:
        """Items that start `each` seconds apart, however long they last."""
        timeline = cls(*items, **options)
        vars(timeline)["interval"] = within(each, 0, math.inf, "a stagger's interval")
        return timeline

    def __repr__(self) -> str:
        return f"<Timeline of {len(self.items)} items>"


def _checked(item: Any) -> Any:
    match item:
        case Tween() | Timeline() | str():
            return item
        case tuple((_, KeyframeTrack() | SplinePath() | Clip() | str() | int())):
            return (*item, None)
        case tuple((_, KeyframeTrack() | SplinePath() | Clip() | str() | int(), Easing())):
            return item
        case _ if hasattr(item, "__float__"):
            return within(item, 0, math.inf, "a timeline's wait")
    raise EngineError(
        f"a timeline cannot hold {item!r}; its items are Tweens, Timelines, seconds to wait, "
        "labels, and (entity, track, path or clip) tuples"
    )
