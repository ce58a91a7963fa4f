"""The channels of every KeyframeTrack."""

from collections import defaultdict

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES, Priority
from engine.components.track import KeyframeTrack
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.kernels.rows import Index
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes
from engine.storage.channels import Channels
from engine.storage.clocks import Clocks
from engine.storage.nodes import Nodes
from engine.storage.table import KeyedTable
from engine.storage.windows import ALWAYS, Windows


class Tracks:
    """Binds a channel for each curve of each track, on the clock of the track's entity.

    Of a long editable curve, only the keys near the present are bound, so edits stay cheap.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._channels, self._clocks = store, store[Channels], store[Clocks]
        self._windows = Windows(self._clocks)
        self._times: dict[Record, float] = {}

    def pack(self, records: list[Record]) -> None:
        changed = [r for r in records if r.rebind or r.replaced(KeyframeTrack)]
        old = [record.handle for record in changed if KeyframeTrack in record.packed]
        self._channels.unbind(Priority.TRACK, "clock", old)
        self.discard(old)
        stacks, windows = defaultdict(list), {}
        for record in changed:
            if (track := record.parts.get(KeyframeTrack)) is None:
                continue
            if track.stack_row >= 0 and not record.claims:
                stacks[id(track.attributes)].append(record)
            elif (
                not (record.claims or track.editable)
                and track.attributes.keys() <= TRANSFORM_ATTRIBUTES
            ):
                self._channels.bind_transforms(record.handle, track.attributes)
            elif (window := self._bind(record, track)) != ALWAYS:
                windows[record] = window
        self._channels.flush()
        self._windows.set(windows)
        for stacked in stacks.values():
            self._bind_stacks(stacked)

    def _bind_stacks(self, records: list[Record]) -> None:
        """Bind tracks that were spawned together, without making a Curve for each."""
        rows = np.array([record.parts[KeyframeTrack].stack_row for record in records])
        handles = np.array([record.handle for record in records])
        for name, stack in records[0].parts[KeyframeTrack].attributes.items():
            for (table, column), (some, targets) in self._columns(records, handles, name).items():
                self._channels.bind_stack(
                    table, column, stack, rows[some], clock=handles[some], target=targets
                )

    def _columns(
        self, records: list[Record], handles: Array, name: str
    ) -> dict[tuple[KeyedTable, str], tuple[Index, Array]]:
        """For each column that keeps the attribute: which of the entities, and by what handles."""
        if name in TRANSFORM_ATTRIBUTES:
            return {(self._store[Nodes], name): (slice(0, len(handles)), handles)}
        found = defaultdict(list)
        for place, record in enumerate(records):
            table, column, handle, _ = self._store[Attributes].locate(record, name)
            found[table, column].append((place, handle))
        return {key: tuple(np.array(pairs).T) for key, pairs in found.items()}

    def _bind(self, record: Record, track: KeyframeTrack) -> tuple[float, float]:
        low, high, time = *ALWAYS, 0.0
        if track.editable:
            # Unless the clock has been found elsewhere, guess; a wrong guess is put right at once.
            reading = min(self._clocks.reading(record.handle, self._store.time), track.duration)
            time = self._times.pop(record, reading)
        for name in track:
            curve, first, last = track.curve_near(name, time)
            if track.editable:
                low, high = max(low, first), min(high, last)
            if curve is not None:
                self._channels.bind(Priority.TRACK, record, name, curve, record.handle)
        return low, high

    def expire(self) -> None:
        """Have those tracks bound again whose clocks have left the keys that are bound."""
        if self._windows.count:
            self._times = dict(self._windows.left_by_own_clocks())
            for record in self._times:
                self._store.registry.refresh(record, rebind=True)

    def discard(self, handles: Array | list[int]) -> None:
        self._windows.discard(handles)
