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
    """One animation of a character, such as a walk.

    Get one from `asset.clip(name)` or `Clip.from_frames`, and play it with `scene.place`. It has a
    `name`, a `duration` in seconds, `markers` and a `skeleton`. Each edit, such as `trimmed` or
    `mirrored`, returns a new clip and leaves this one as it was.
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
        self.name, self._markers = name, tuple(markers)
        self.wrap = wrap
        """How it plays when it is placed without a Playback: "clamp", "loop" or "pingpong"."""
        # The `verbatim` nodes have no place, so no attribute's name has a built-in meaning there.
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
        """How long it lasts, in seconds. By default that is until its last key."""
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
        """Make a clip from the rotation of each joint in evenly spaced frames, `fps` to a second.

        `rotations` are relative to each joint's parent, and replace its rest rotation. Their shape
        tells their kind:

        - (frames, joints, 4): quaternions as x, y, z, w.
        - (frames, joints, 3, 3): matrices that act on column vectors.
        - (frames, joints, 3): axis-angles in radians.
        - (frames, joints, 6): the first two columns of each matrix.

        `root_positions` is (frames, 3), and replaces the offset of the first root. `morphs` maps
        the names of morph targets to their weights in each frame. `markers` are pairs of a time in
        seconds and a name.
        """
        from engine.animation.from_arrays import from_arrays

        return from_arrays(skeleton, rotations, root_positions, fps, name, morphs, markers)

    @property
    def markers(self) -> tuple[tuple[float, str], ...]:
        """The (seconds, name) pairs that fire "marker" events. You can assign others."""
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
        """The Skeleton that the clip was made for."""
        if self.made_for is None:
            raise EngineError(f"clip {self.name!r} belongs to no asset, so it has no skeleton")
        return self.made_for if isinstance(self.made_for, Skeleton) else self.made_for()

    def frames(self, fps: float | None = 30) -> "Frames":
        """Sample every joint's pose as arrays, `fps` times a second from time 0.

        With `fps=None`, the clip's own rate is used. The result has `times`; `rotations`,
        `translations` and `scales` relative to each joint's parent; and `world_rotations` and
        `world_positions`. The poses have the shape (frames, joints, 3), or (frames, joints, 4) for
        quaternions. Its `morphs` maps the names of morph targets to their weights.
        """
        from engine.animation import frames

        return frames.sample(self, frames.frame_times(self, fps))

    def renamed(self, name: str) -> "Clip":
        """Return the same motion under another name."""
        if not isinstance(name, str):
            raise EngineError(f"a clip's name must be text, not {name!r:.80}")
        other = copy.copy(self)
        other.name = name
        return other

    def trimmed(self, start: float | None = 0.0, end: float | None = None) -> "Clip":
        """Return the part from `start` to `end`, in seconds, moved to begin at time 0.

        None stands for the clip's own start or end.
        """
        from engine.animation.retiming import trimmed

        return trimmed(self, start, end)

    def retimed(self, duration: float) -> "Clip":
        """Return the same motion, sped up or slowed down to last `duration` seconds."""
        from engine.animation.retiming import retimed

        return retimed(self, duration)

    def reversed(self) -> "Clip":
        """Return the motion played backwards."""
        from engine.animation.retiming import reversed_in_time

        return reversed_in_time(self)

    def mirrored(self) -> "Clip":
        """Return the motion with left and right exchanged.

        Joints are paired by their names, or else by the shape of the skeleton.
        """
        from engine.animation.mirroring import mirrored

        return mirrored(self)

    def looped(self) -> "Clip":
        """Return a seamless cycle of the same length, which loops when it is placed.

        The gap between the two ends is spread over the half second beside each, so trim the clip to
        a whole number of steps first. The cycle keeps its travel, which `in_place` removes.
        """
        from engine.animation.seams import looped

        return looped(self)

    def then(self, other: "Clip", fade: float = 0.2) -> "Clip":
        """Return this clip followed by `other`, which starts where and facing as this one ends.

        The result lasts as long as both together. The pose changes over during the first `fade`
        seconds of `other`, which is retargeted first if it has another skeleton.
        """
        from engine.animation.seams import joined

        return joined(self, other, fade)

    def in_place(self) -> "Clip":
        """Return the motion without its travel over the ground. It still turns, rises and falls.

        A clip that loops also loses, evenly, any turn that would make it pop as it starts again.
        """
        from engine.animation.travel import in_place

        return in_place(self)

    def smoothed(self, window: float = 0.25) -> "Clip":
        """Return the motion without the jitter within about `window` seconds. It needs scipy."""
        return each_curve(self, lambda curve: curve.smoothed(window))

    def reduced(self, tolerance: float = 0.005, degrees: float = 1.0) -> "Clip":
        """Return nearly the same motion with fewer keys.

        No joint strays further than `tolerance` in the world, and no rotation by more than
        `degrees`. The tolerance is in the clip's own units, so the default suits metres.
        """
        from engine.animation.reduction import reduced

        return reduced(self, tolerance, degrees).clip

    def planted(self, joints: JointMap = None) -> "Clip":
        """Return the motion with each foot held still for as long as it is on the ground.

        The clip must still travel, so call this before `in_place`. `joints` corrects the guess of
        which joint is which, as in `{"left_foot": "ankle_l"}`.
        """
        from engine.animation.humanoid.planting import planted

        return planted(self, joints)

    def retargeted(self, target: "Asset | Skeleton", joints: JointMap = None) -> "Clip":
        """Return the motion fitted to another character, which is an Asset or a Skeleton.

        Two humanoids may differ in names, units, axes, rest pose and proportions. `joints` corrects
        the guess of which joint is which. It maps this clip's joints to the target's, or roles such
        as "left_hand" to joints, and may be the path of a JSON file that does so.
        """
        from engine.animation.retargeting import retargeted

        return retargeted(self, target, joints)

    def derived(self, key: object, make: Callable[["Clip"], Made]) -> Made:
        """For the engine's use: `make(clip)`, cached under `key` until the clip's curves change."""
        if self._derived[0] is not self.channels:
            self._derived = self.channels, {}
        cache = self._derived[1]
        made: Made = cache[key] if key in cache else cache.setdefault(key, make(self))
        return made

    @property
    def shapes(self) -> Shapes:
        """For the engine's use: the shape of each animated value, by node and attribute."""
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
