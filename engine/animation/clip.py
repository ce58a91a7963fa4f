"""Curves that play together on one clock.

Each edit has a file of its own that builds on this one, so the methods import them when called.
"""

import copy
import os
from collections.abc import Callable, Container, Iterable, Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from numpy.typing import ArrayLike

from engine.animation.attributes import suited
from engine.animation.skeleton import Skeleton
from engine.errors import EngineError
from engine.motion.arrays import within
from engine.motion.curve import Curve, shape_of
from engine.sources import Sources

if TYPE_CHECKING:
    from engine.animation.asset import Asset
    from engine.animation.frames import Frames

Made = TypeVar("Made")
Shapes = dict[tuple[int, str], tuple[int, ...]]
"""The shape of each attribute that is animated, by its node and its name."""
JointMap = Mapping[str, Any] | str | os.PathLike[str] | None
"""What overrides the guess of which joint is which, or the path of a JSON file that holds it."""

NAMED_MORPH, FILE_TARGET = -1, -2
"""In place of a node: a morph target that the asset lacks, and what only its file can play."""


class Channel(NamedTuple):
    """A curve for one attribute of the node with this number."""

    node: int
    attribute: str
    curve: Curve


class LogClock(NamedTuple):
    """Marks a clip whose keys are the rows of a pose log, and says when they were recorded."""

    first: Decimal | None = None
    """What the log's clock read at time 0, in seconds. None if that is unknown, or was retimed."""
    counts_frames: bool = False
    """Whether that is a frame's number over a rate, and so no stamp."""


class Clip:
    """An animation, from `asset.clips` or `Clip.from_frames`. Each edit gives a new one.

    It has a `name`, a `duration` in seconds, `markers` of (time, name), and a `skeleton`.
    """

    def __init__(
        self,
        name: str,
        channels: Iterable[Channel],
        duration: float | None = None,
        wrap: str = "clamp",
        markers: Iterable[tuple[float, str]] = (),
        verbatim: Container[int] = (),
        unplayed: Iterable[Channel] = (),
        made_for: Skeleton | Callable[[], Skeleton] | None = None,
        log_clock: LogClock | None = None,
        sources: Sources = (),
    ) -> None:
        """By default it lasts until its last key. `wrap` applies unless a Playback is given.

        On the `verbatim` nodes, which have no place, no attribute's name has a built-in meaning.
        """
        self.name, self.wrap, self._markers = name, wrap, tuple(markers)
        self.channels = tuple(
            Channel(node, name, curve if node in verbatim else suited(name, curve))
            for node, name, curve in channels
        )
        self.unplayed = tuple(unplayed)
        """Channels without a node. They are edited with the rest, and written to files."""
        self.made_for = made_for
        """Its skeleton, or what finds it. An Asset fills this in for the clips it is made with."""
        self.log_clock = log_clock
        self.sources = sources
        """The files that it was read from, which no output may destroy."""
        ends = [channel.curve.duration for channel in self.channels]
        self.duration = max([0.0, *ends]) if duration is None else duration
        self.endless = any(channel.curve.form.after != "clamp" for channel in self.channels)
        self._derived: tuple[object, dict[object, Any]] = (None, {})

    @classmethod
    def from_frames(
        cls,
        skeleton: Skeleton,
        rotations: ArrayLike,
        root_positions: ArrayLike | None = None,
        *,
        fps: float = 30,
        name: str | None = None,
        morphs: Mapping[str, ArrayLike] | None = None,
        markers: Iterable[tuple[float, str]] = (),
    ) -> "Clip":
        """A clip from each joint's rotation relative to its parent, in evenly spaced frames.

        `rotations` is (frames, joints, ...): quaternions (4), matrices (3, 3), axis-angles in
        radians (3), or the first two columns of each matrix (6). `root_positions` is (frames, 3).
        `morphs` gives, by a morph target's name, its weight in each frame.
        """
        from engine.animation.from_arrays import from_arrays

        return from_arrays(skeleton, rotations, root_positions, fps, name, morphs, markers)

    @property
    def markers(self) -> tuple[tuple[float, str], ...]:
        """Pairs of a time and a name, which fire events. New ones may be assigned."""
        return self._markers

    @markers.setter
    def markers(self, markers: Iterable[tuple[float, str]]) -> None:
        try:
            pairs = [(time, str(name)) for time, name in markers]
        except (TypeError, ValueError):
            raise EngineError(f"markers are pairs of a time and a name, not {markers!r}") from None
        checked = [(within(t, 0, self.duration, f"marker {name!r}"), name) for t, name in pairs]
        self._markers = tuple(sorted(checked, key=lambda marker: marker[0]))

    @property
    def skeleton(self) -> Skeleton:
        """The joints that it was made for."""
        if self.made_for is None:
            raise EngineError(f"clip {self.name!r} belongs to no asset, so it has no skeleton")
        return self.made_for if isinstance(self.made_for, Skeleton) else self.made_for()

    def frames(self, fps: float | None = 30) -> "Frames":
        """Every joint's pose as arrays, from time 0. With `fps=None`, at the clip's own rate."""
        from engine.animation import frames

        return frames.sample(self, frames.frame_times(self, fps))

    def renamed(self, name: str) -> "Clip":
        """The same motion under another name."""
        if not isinstance(name, str):
            raise EngineError(f"a clip's name must be text, not {name!r:.80}")
        other = copy.copy(self)
        other.name = name
        return other

    def trimmed(self, start: float | None = 0.0, end: float | None = None) -> "Clip":
        """The part from `start` to `end`, in seconds. It begins at time 0."""
        from engine.animation.retiming import trimmed

        return trimmed(self, start, end)

    def retimed(self, duration: float) -> "Clip":
        """The same motion, stretched to last `duration` seconds."""
        from engine.animation.retiming import retimed

        return retimed(self, duration)

    def reversed(self) -> "Clip":
        """The motion played backwards."""
        from engine.animation.retiming import reversed_in_time

        return reversed_in_time(self)

    def mirrored(self) -> "Clip":
        """The motion with left and right exchanged."""
        from engine.animation.mirroring import mirrored

        return mirrored(self)

    def looped(self) -> "Clip":
        """A seamless cycle of the same length, which keeps its travel. It loops when placed."""
        from engine.animation.seams import looped

        return looped(self)

    def then(self, other: "Clip", fade: float = 0.2) -> "Clip":
        """This clip and then `other`, which starts where and facing as this one ends.

        The pose changes over during the first `fade` seconds of `other`.
        """
        from engine.animation.seams import joined

        return joined(self, other, fade)

    def in_place(self) -> "Clip":
        """Without its travel over the ground. Turning, and rising and falling, are kept."""
        from engine.animation.travel import in_place

        return in_place(self)

    def smoothed(self, window: float = 0.25) -> "Clip":
        """Without the jitter within about `window` seconds. Needs scipy."""
        return each_curve(self, lambda curve: curve.smoothed(window))

    def reduced(self, tolerance: float = 0.005, degrees: float = 1.0) -> "Clip":
        """Fewer keys. No joint strays over `tolerance` in the world, nor any curve by `degrees`."""
        from engine.animation.reduction import reduced

        return reduced(self, tolerance, degrees).clip

    def planted(self, joints: JointMap = None) -> "Clip":
        """With each foot held still for as long as it is on the ground."""
        from engine.animation.humanoid.planting import planted

        return planted(self, joints)

    def retargeted(self, target: "Asset | Skeleton", joints: JointMap = None) -> "Clip":
        """The motion on another character. `joints` maps this clip's joints to the target's."""
        from engine.animation.retargeting import retargeted

        return retargeted(self, target, joints)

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


def first_stamp(clip: Clip) -> Decimal | None:
    clock = clip.log_clock
    return None if clock is None or clock.counts_frames else clock.first


def all_channels(clip: Clip) -> tuple[Channel, ...]:
    return (*clip.channels, *clip.unplayed)


def with_channels(clip: Clip, channels: Iterable[Channel], **changes: Any) -> Clip:
    """A clip like this one, with other channels, played or not, and these other arguments."""
    channels = list(channels)
    names = ("duration", "wrap", "markers", "made_for", "log_clock", "sources")
    kept = {name: getattr(clip, name) for name in names}
    played, unplayed = [c for c in channels if c.node >= 0], [c for c in channels if c.node < 0]
    return Clip(clip.name, played, unplayed=unplayed, **kept | changes)


def overlaid(clip: Clip, channels: Iterable[Channel]) -> Clip:
    """With these channels added, each in place of any that has its node and attribute."""
    return with_channels(clip, {c[:2]: c for c in (*all_channels(clip), *channels)}.values())


def each_curve(clip: Clip, edit: Callable[[Curve], Curve], **changes: Any) -> Clip:
    """With every curve edited. Channels that share a curve still do."""
    channels = all_channels(clip)
    edited = {curve: edit(curve) for curve in dict.fromkeys(c.curve for c in channels)}
    return with_channels(clip, (c._replace(curve=edited[c.curve]) for c in channels), **changes)
