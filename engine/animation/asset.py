"""What every file reader produces: data that is read once and placed many times."""

import dataclasses
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from engine.animation.clip import Clip, first_stamp
from engine.animation.node import Node
from engine.animation.skeleton import Skeleton
from engine.errors import EngineError, unknown
from engine.sources import Sources


class _SkeletonFinder:
    """Finds an asset's skeleton when it is first needed, which mere playing never does."""

    def __init__(self, asset: "Asset") -> None:
        self._found: Skeleton | Asset = asset

    def __call__(self) -> Skeleton:
        if not isinstance(found := self._found, Skeleton):
            from engine.animation.rigging import find_skeleton

            self._found = found = find_skeleton(found.nodes, found.clips, found.upright)
        return found


@dataclass(frozen=True, eq=False, repr=False)
class Asset:
    """The contents of a file, such as a character with its clips, as `read` returns them.

    `scene.place` adds it to a scene as often as you like, and the placements share its meshes and
    curves. It has a `name`, the `format` of its file, a tuple of `clips`, and in `skipped` a line
    for each thing in the file that is not played.
    """

    name: str
    nodes: tuple[Node, ...]
    clips: tuple[Clip, ...] = ()
    skipped: tuple[str, ...] = ()
    """A line for each thing in the file that is not played. Reading it warned of each."""
    format: str = ""
    wiring: Any = None
    """A VRML world's sensors and routes, a `routes.network.Network`, which stand in for clips."""
    original: Any = None
    """The glTF file that it was read from, a `gltf.original.Original`, for `export` to keep."""
    upright: bool = False
    """Whether the user has said which way is up, and that is now +Y."""
    pose_name: str | None = None
    """A pose log's own name for the body that is `pose`, if it has one."""
    sources: Sources = ()
    """The files that it was read from, which no output may destroy."""

    def __post_init__(self) -> None:
        # A copy with other nodes must be given clips whose `made_for` has been cleared.
        for clip in self.clips:
            if clip.made_for is None:
                clip.made_for = self._made_for

    @cached_property
    def _made_for(self) -> Any:
        known = (clip.made_for for clip in self.clips if clip.made_for is not None)
        return next(known, _SkeletonFinder(self))

    @property
    def skeleton(self) -> Skeleton:
        """The asset's joints in their rest pose, as a Skeleton in world units.

        These are the joints of its skins, or all its named nodes if it has no skin.
        """
        found = self._made_for
        return found if isinstance(found, Skeleton) else found()

    @property
    def first_stamp(self) -> Decimal | None:
        """The time stamp that a pose log has at time 0, in seconds, or None if it has no stamps."""
        return first_stamp(self.clips[0]) if self.clips else None

    def clip(self, clip: Clip | int | str) -> Clip:
        """Return one of the asset's clips, by its name or by its number from 0.

        Given a Clip that was made for another skeleton, it returns that clip retargeted to this
        asset.
        """
        if type(clip) is int and 0 <= clip < len(self.clips):
            return self.clips[clip]
        if isinstance(clip, Clip):
            if clip.made_for in (None, self._made_for) or clip.skeleton is self.skeleton:
                return clip
            key = self.skeleton, clip.name, clip.markers, clip.wrap
            return clip.derived(key, lambda given: given.retargeted(self))
        for number, each in enumerate(self.clips):
            if clip == each.name or (isinstance(clip, int | np.integer) and clip == number):
                return each
        names = [f"{number} ({each.name})" for number, each in enumerate(self.clips)]
        raise unknown(f"clip of {self.name}:", clip, names)

    def with_clips(self, *clips: Clip, replace: bool = False) -> "Asset":
        """Return a copy of the asset that has these clips after its own.

        Clips that were made for another skeleton are retargeted. A name that is taken gets a
        number, as in "walk 2", unless `replace=True` puts the new clip in place of the old.
        """
        if self.wiring is not None:
            raise EngineError(f"{self.name} plays routes, not clips; convert it to .glb first")
        every = list(self.clips)
        for given in clips:
            if not isinstance(given, Clip):
                raise EngineError(f"with_clips takes each Clip as an argument, not {given!r:.80}")
            clip, names = self.clip(given), [each.name for each in every]
            if clip.name not in names:
                every.append(clip)
            elif replace:
                every[names.index(clip.name)] = clip
            else:
                free = (name for n in count(2) if (name := f"{clip.name} {n}") not in names)
                every.append(clip.renamed(next(free)))
        return dataclasses.replace(self, clips=tuple(every))

    def __repr__(self) -> str:
        return f"<Asset {self.name!r} of {len(self.nodes)} nodes and {len(self.clips)} clips>"
