"""The fields of the user's components and objects that tracks, timelines and tweens write."""

import math
from collections import deque
from functools import partial
from typing import Any

import numpy as np

from engine.components.instance import TimelinePlayer
from engine.components.target import Target
from engine.components.track import KeyframeTrack
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.motion import splicing
from engine.motion.arrays import Array
from engine.storage.active_writer import ActiveWriter, active_writer
from engine.storage.attributes import Attributes
from engine.storage.clocks import Clocks
from engine.storage.field_state import FieldState, Interval
from engine.storage.windows import Windows

# Channels are float32, which beyond this cannot tell hundredths apart.
_LARGEST_IN_CHANNELS = 1e5
_CHECKS_PER_TICK = 16


class FieldTable:
    """Each field is an attribute of an entity. Any other object gets an entity with a Target.

    An entity is `active` until a tick finds that all its fields' moves have ended. It is so again
    if it is edited, or if time goes back before that end.
    """

    def __init__(self, store: Store) -> None:
        self.fields: dict[Record, dict[str, FieldState]] = {}
        self.active: dict[Record, None] = {}
        self.time = 0.0
        """The scene time that the fields show."""
        self._store, self._attributes = store, store[Attributes]
        self._ended, self._last_end = Windows(store[Clocks]), -math.inf
        self._targets: dict[int, Record] = {}
        """By the id of the object."""
        self._freed: list[Record] = []
        self._unreleased: deque[Record] = deque()
        self._queued: set[Record] = set()

    # What is animated

    def record_for(self, thing: object) -> Record:
        """The entity that stands for an object, which is kept alive until its moves have ended."""
        registry, record = self._store.registry, self._targets.get(id(thing))
        if record is None or not registry.is_alive(record) or _thing(record) is not thing:
            record = self._targets[id(thing)] = registry.record(registry.create({}, {}))
            target = Target(thing, partial(self._freed.append, record))
            registry.replace(record.entity, {Target: target})
            self._check_unreleased(2)
        record.parts[Target].hold()
        self.fields.setdefault(record, {})
        self.active[record] = None
        return record

    def bind(self, record: Record, name: str, owner: Any, path: str) -> FieldState:
        own, self.active[record] = self.fields.setdefault(record, {}), None
        if name not in own or own[name].owner is not owner:
            own[name] = FieldState(owner, path)
        return own[name]

    def state(self, record: Record, name: str) -> FieldState | None:
        return self.fields.get(record, {}).get(name)

    def root(self, record: Record, field: FieldState) -> Any:
        """The object at which a field's path begins; None if it has gone."""
        if field.owner is Target:
            return _thing(record)
        if isinstance(field.owner, type):
            return self._store.world.entities.get(record.entity, {}).get(field.owner)
        return field.owner

    def pack(self, records: list[Record]) -> None:
        known = self._store.registry.records
        for record in records:
            track = record.parts.get(KeyframeTrack)
            if track is not None and track.fields:
                for name, owner, path in track.fields:
                    field = self.bind(record, name, owner, path)
                    if record.edited and (root := self.root(record, field)) is not None:
                        # An editable curve may yet be given any keys.
                        editable = name in dict(track.editable)
                        field.expect(root, np.array(0.5) if editable else track[name].values)
            if not self.fields:
                continue
            player = record.parts.get(TimelinePlayer) if record.edited else None
            moved = [known.get(entity) for entity, _ in player.pieces] if player else []
            self.active.update((x, None) for x in (record, *moved) if x in self.fields)

    def discard(self, handles: Array) -> None:
        self._ended.discard(handles)
        if self.fields:
            for record in self._store.registry.deleted:
                self.fields.pop(record, None)
                self.active.pop(record, None)
                if (target := record.packed.get(Target)) is not None:
                    if self._targets.get(target.key) is record:
                        del self._targets[target.key]
                    # The record may be listed for a while yet, and must not keep the object.
                    record.packed = record.before = record.parts

    # Writing

    def write(self, record: Record, played: bool = False, packed: bool = True) -> float:
        """Write the fields whose interval has changed, and give the time at which all have ended.

        It has `played` if a tick forwards led here. Unless it is `packed`, it has only tweens.
        """
        store, ends, changes, present = self._store, -math.inf, [], []
        for name, field in list(self.fields[record].items()):
            if (active := active_writer(store, record, name)) is None:
                field.interval = None
                if played:
                    del self.fields[record][name]
                continue
            ends = max(ends, active.ends)
            if (root := self.root(record, field)) is None:
                continue
            present.append((field, root))
            if (change := self._change(record, name, field, active, packed)) is not None:
                changes.append((*change, field, root))
        if not changes:
            return ends
        # Fields may overlap, as `rect.x` and `rect.center` do, so all are read before and after.
        for field, root in present:
            field.notice(root, self.time)
        for _, interval, values, field, root in sorted(changes, key=lambda change: change[0]):
            if played:
                field.play_on(interval, self.time)
            field.write(root, interval, values, store.time)
        for field, root in present:
            field.settle(root)
        return ends

    def _change(
        self, record: Record, name: str, field: FieldState, active: ActiveWriter, packed: bool
    ) -> tuple[tuple[int, float], Interval, Array] | None:
        """Its place among the writes, with the latest move last; its interval; and its values."""
        if not active.pieces:
            values = np.asarray(self._attributes.value(record, name))
            interval = Interval((active.time, self._store.steps, values.tobytes()), False)
            return None if interval == field.interval else ((2, -math.inf), interval, values)
        piece = active.pieces[max(splicing.playing_at(active.pieces, active.time), 0)]
        holds, since = piece.speed == 0, piece.start - active.time
        interval = Interval((active.writer, piece, None if holds else active.time), holds)
        if interval == field.interval:
            return None
        exact = holds or not packed or since >= 0
        if not exact:
            values = np.asarray(self._attributes.value(record, name))
        if exact or np.abs(values).max(initial=0) > _LARGEST_IN_CHANNELS:
            values = splicing.value_at(active.pieces, active.time)
        return ((2 - holds, since) if active.begun else (0, -since)), interval, values

    # Ending

    def retire(self, ends: dict[Record, float]) -> None:
        """Leave these entities out of ticks from those times on, and let go of their objects."""
        self._ended.set({record: (end, math.inf) for record, end in ends.items()})
        self._last_end = max([self._last_end, *ends.values()])
        for record in ends:
            del self.active[record]
            if Target not in record.parts:
                if not self.fields[record]:
                    del self.fields[record]
            elif not self.fields[record]:
                self._freed.append(record)
            elif not record.parts[Target].release() and record not in self._queued:
                self._queued.add(record)
                self._unreleased.append(record)

    def resume(self) -> None:
        """Make those entities active again whose ends time has gone back before."""
        if (now := self._store.time) < self._last_end:
            ended = self._ended
            rows = ended.left(now)
            self.active.update((x, None) for x in ended["record"][rows] if x in self.fields)
            ended.discard(ended["handle"][rows])
            self._last_end = float(ended["low"].max(initial=-np.inf))

    def forget_freed(self) -> None:
        """Delete the entities of the objects that are gone, or that nothing animates any more."""
        registry = self._store.registry
        self._check_unreleased(_CHECKS_PER_TICK)
        while self._freed:
            record = self._freed.pop()
            if registry.is_alive(record) and (record not in self.active or _thing(record) is None):
                self.active.pop(record, None)
                registry.delete(record.entity)

    def _check_unreleased(self, count: int) -> None:
        for _ in range(min(count, len(self._unreleased))):
            record = self._unreleased.popleft()
            target = record.parts.get(Target)
            if target is not None and record not in self.active and not target.is_abandoned():
                self._unreleased.append(record)
            else:
                self._queued.remove(record)
                self._freed.append(record)


def _thing(record: Record) -> Any:
    return record.parts[Target].thing if Target in record.parts else None
