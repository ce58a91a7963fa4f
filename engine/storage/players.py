"""The clips that play on other entities: those of placed assets, and those that routes make."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import Priority
from engine.animation.clip import Channel, Clip
from engine.components.blend import Blend
from engine.components.instance import ClipPlayer, Instance
from engine.components.path import SplinePath
from engine.components.root_motion import RootMotion, extraction_of, walks_path
from engine.components.state_machine import StateMachine
from engine.ecs.records import Parts, Record
from engine.ecs.store import Store
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes
from engine.storage.channels import Channels
from engine.storage.poses import PoseTable, split

# A route wins over a clip, and the scene's own routes over those of a placed world.
_CLIP, _WORLD_ROUTE, _OWN_ROUTE = range(3)
LAYERING = (Blend, StateMachine, RootMotion, SplinePath)
"""The components that decide how an asset's clips are played."""


class Player(NamedTuple):
    owner: Record
    clip: Clip
    entities: Sequence[int]
    """The entity of each of the clip's nodes."""


def clip_played(parts: Parts) -> Clip | None:
    """An asset's clip, less any root motion, unless it is played as layers instead."""
    if ClipPlayer not in parts or Blend in parts or StateMachine in parts or walks_path(parts):
        return None
    clip: Clip = parts[ClipPlayer].clip
    return extraction(clip) if (extraction := extraction_of(parts)) else clip


class Players:
    """Each player, by the handle of its clock. An asset's clip is bound as pose rows."""

    def __init__(self, store: Store) -> None:
        self.playing: dict[int, Player] = {}
        self._registry, self._attributes = store.registry, store[Attributes]
        self._channels = store[Channels]
        self._stale: dict[int, None] = {}
        self._bound: set[int] = set()
        for kind in (ClipPlayer, *LAYERING):
            store.registry.on_swap[kind].append(self._follow_components)

    def _follow_components(self, record: Record) -> None:
        clip, own = clip_played(record.parts), record.parts.get(ClipPlayer)
        self.play(record.handle, Player(record, clip, own.entities) if own and clip else None)

    def play(self, clock: int, player: Player | None) -> None:
        """Replace what a clock plays."""
        if player == self.playing.get(clock):
            return
        if player is None:
            del self.playing[clock]
            self._attributes.claim(Priority.CLIP, clock, None, {})
        else:
            self.playing[clock] = player
            self._attributes.claim(Priority.CLIP, clock, player.entities, player.clip.shapes)
        self._stale[clock] = None

    def pack(self, records: list[Record]) -> None:
        stale = [*self._stale, *(r.handle for r in records if r.rebind and ClipPlayer in r.parts)]
        stale += [clock for priority, clock in self._attributes.moved if priority == Priority.CLIP]
        self._stale = {}
        self._channels.unbind(
            Priority.CLIP, "clock", [each for each in stale if each in self._bound]
        )
        self._bound.difference_update(stale)
        poses: dict[PoseTable, dict[int, list[int]]] = defaultdict(dict)
        for clock in filter(self.playing.__contains__, dict.fromkeys(stale)):
            self._bound.add(clock)
            owner, clip, entities = self.playing[clock]
            members = [self._registry.records.get(entity) for entity in entities]
            singles: Sequence[Channel] = clip.channels
            order = _WORLD_ROUTE if Instance in owner.parts else _OWN_ROUTE
            if clock == owner.handle:
                order = _CLIP
                tables, others = split(clip)
                joints = [[m.handle for n in t.nodes if (m := members[n])] for t in tables]
                # Pose rows need every joint, so a character that lacks one has single channels.
                if all(len(each) == len(t.nodes) for each, t in zip(joints, tables, strict=True)):
                    singles = others
                    for table, handles in zip(tables, joints, strict=True):
                        poses[table][clock] = handles
            for node, name, curve in singles:
                if (member := members[node]) is not None:
                    self._channels.bind(Priority.CLIP, member, name, curve, clock, order)
        self._channels.flush()
        for table, characters in poses.items():
            self._channels.bind_poses(
                table, list(characters), np.array(list(characters.values())).T
            )

    def discard(self, handles: Array) -> None:
        if self._bound:
            self._bound.difference_update(handles.tolist())
