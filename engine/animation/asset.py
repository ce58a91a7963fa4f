"""What every file reader produces: data that is read once and placed many times."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from engine.animation.attributes import suited
from engine.errors import unknown
from engine.motion.curve import Curve, shape_of

Made = TypeVar("Made")
Shapes = dict[tuple[int, str], tuple[int, ...]]
"""The shape of each attribute that is animated, by its node and its name."""


@dataclass(frozen=True, slots=True)
class Node:
    """One entity of an asset."""

    name: str | None = None
    parent: int | None = None
    """The number of an earlier node, or None for a child of the root."""
    components: tuple[object, ...] = ()
    """Each placement gets its own copies of the writable ones. Without any, it has no place."""
    index: int | None = None
    """Its number in the file, for formats that number things."""


class Channel(NamedTuple):
    """A curve for one attribute of the node with this number."""

    node: int
    attribute: str
    curve: Curve


class Clip:
    """Curves that play together on one clock."""

    def __init__(
        self,
        name: str,
        channels: Sequence[Channel],
        duration: float | None = None,
        wrap: str = "clamp",
        markers: Sequence[tuple[float, str]] = (),
        verbatim: Container[int] = (),
    ) -> None:
        """By default it lasts until its last key. `wrap` applies unless a Playback is given.

        On the `verbatim` nodes, which have no place, no attribute's name has a built-in meaning.
        """
        self.name, self.wrap, self.markers = name, wrap, tuple(markers)
        self.channels = tuple(
            Channel(node, name, curve if node in verbatim else suited(name, curve))
            for node, name, curve in channels
        )
        ends = [channel.curve.duration for channel in self.channels]
        self.duration = max([0.0, *ends]) if duration is None else duration
        self.endless = any(channel.curve.form.after != "clamp" for channel in self.channels)
        self._derived: tuple[object, dict[object, Any]] = (None, {})

    def derived(self, key: object, make: Callable[["Clip"], Made]) -> Made:
        """What `make` gives for this clip, which is kept for all scenes until its curves change."""
        if self._derived[0] is not self.channels:
            self._derived = self.channels, {}
        cache = self._derived[1]
        made: Made = cache[key] if key in cache else cache.setdefault(key, make(self))
        return made

    @property
    def shapes(self) -> Shapes:
        return self.derived("shapes", lambda _: {c[:2]: shape_of(c.curve) for c in self.channels})

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_derived": (None, {})}

    def __repr__(self) -> str:
        return f"<Clip {self.name!r} of {len(self.channels)} curves, {self.duration:g} s>"


@dataclass(frozen=True, eq=False, repr=False)
class Asset:
    """The entities and clips of a file. `scene.place` adds it to a scene, sharing its data."""

    name: str
    nodes: tuple[Node, ...]
    clips: tuple[Clip, ...] = ()
    skipped: tuple[str, ...] = ()
    """A line for each thing in the file that is not played. Reading it warned of each."""
    format: str = ""
    wiring: Any = None
    """A VRML world's sensors and routes, a `routes.network.Network`, which stand in for clips."""

    def clip(self, clip: int | str) -> Clip:
        """A clip by its name or its number, which counts from 0."""
        if type(clip) is int and 0 <= clip < len(self.clips):
            return self.clips[clip]
        for number, each in enumerate(self.clips):
            if clip in (each, each.name) or (isinstance(clip, int | np.integer) and clip == number):
                return each
        names = [f"{number} ({each.name})" for number, each in enumerate(self.clips)]
        raise unknown(f"clip of {self.name}:", clip, names)

    def __repr__(self) -> str:
        return f"<Asset {self.name!r} of {len(self.nodes)} nodes and {len(self.clips)} clips>"
