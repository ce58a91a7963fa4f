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
    """A sequence of tweens and other items, one after another, for `scene.play`.

    An item is one of these:

    - a Tween, or another Timeline;
    - a number of seconds to wait;
    - a string, which labels that instant and fires a "marker" event;
    - a tuple of an entity and the KeyframeTrack, SplinePath, Clip or clip's name that it plays,
      with an optional Easing third.

    `repeats` counts the passes in all, and with `pingpong` every second pass runs backwards. By
    default there is one pass, or two with `pingpong`. `speed` makes it all run faster or slower.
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
        """Make a timeline whose items all start together.

        `options` are `repeats`, `pingpong` and `speed`, as for Timeline.
        """
        return cls.stagger(items, 0.0, **options)

    @classmethod
    def stagger(cls, items: Iterable[Any], each: float, **options: Any) -> Self:
        """Make a timeline whose items start `each` seconds apart, however long they last.

        `options` are `repeats`, `pingpong` and `speed`, as for Timeline.
        """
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
