"""Channels: each is one curve, read at one clock, written to one attribute."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import Priority
from engine.components.curve_stack import CurveStack
from engine.ecs.records import Record
from engine.ecs.store import Packed, Store
from engine.kernels.channels import Cache
from engine.kernels.threads import share_work
from engine.motion.arrays import Array
from engine.motion.curve import Curve, pack, shape_of
from engine.motion.forms import Form
from engine.storage.attributes import Attributes
from engine.storage.clocks import Clocks
from engine.storage.links import Link
from engine.storage.nodes import Nodes
from engine.storage.pool import KeyPool
from engine.storage.poses import PoseBank, PoseTable
from engine.storage.table import KeyedTable, Table

# Packed segments are quicker to read, but take up to five times the memory of their keys.
MOST_PACKED_KEYS = 1 << 19


class BankKey(NamedTuple):
    priority: Priority
    order: int
    """Among writers of one priority, the higher wins."""
    over_layers: bool
    """Whether a Blend writes these attributes too, so that they must be written after it."""
    table: KeyedTable
    column: str
    form: Form


class ChannelBank(Table):
    """Channels of one form: the handles of each one's `clock` and `target`, and its segments.

    Each keeps a copy of its present segment: the textbook previous and next key, vectorised.
    """

    def __init__(
        self, form: Form, clocks: KeyedTable, destination: KeyedTable, column: str
    ) -> None:
        super().__init__()
        for name in ("clock", "target", "first", "last", "segment"):
            self.add_column(name, np.intp)
        # No time lies in a new channel's segment, so its first tick looks one up.
        self.add_column("start", np.float64, default=np.inf)
        self.add_column("end", np.float64, default=np.inf)
        self.add_column("record", np.float32, (1 + form.size,))
        self.form, self.destination, self.column = form, destination, column
        self.pool = KeyPool(form, self, pack)
        self.clocks = Link(self, "clock", clocks)
        self.targets = Link(self, "target", destination)

    def add(self, curves: Sequence[Curve], **columns: Any) -> None:
        first, last = self.pool.add(curves, [len(curve.times) + 2 for curve in curves])
        self.append(len(curves), first=first, last=last, segment=first, **columns)

    def add_stacked(self, stack: CurveStack, rows: Array, in_place: bool, **columns: Any) -> None:
        """Add the given rows of a stack, whose keys are packed or else read in place."""
        size = stack.times.shape[1] + 2
        if in_place and stack.keys:
            first = self.pool.add_keys(stack.keys, size, rows)
        else:
            first = self.pool.add_packed(len(rows), size, lambda some: stack.pack(rows[some]))
        self.append(len(rows), first=first, last=first + size - 1, segment=first, **columns)

    def _resize(self, count: int) -> None:
        super()._resize(count)
        self.cache = Cache(*map(self.__getitem__, Cache._fields))


class Channels(Packed):
    """Every bank of a scene, in the order in which they write. Other tables fill them."""

    def __init__(self, store: Store) -> None:
        self.banks: dict[BankKey, ChannelBank] = {}
        self.poses: dict[PoseTable, PoseBank] = {}
        self.before_layers: list[list[ChannelBank]] = []
        """By the column that they write, so that the lists can be evaluated in any order."""
        self.over_layers: list[ChannelBank] = []
        self.writes: set[str] = set()
        self._store, self._attributes = store, store[Attributes]
        self._clocks, self._nodes = store[Clocks], store[Nodes]
        self._waiting: dict[tuple[Any, ...], list[tuple[Any, ...]]] = defaultdict(list)
        """By the fields of a BankKey, which are quicker to make than one."""

    def for_each(self, work: Callable[[ChannelBank], object]) -> None:
        """Work on each bank before the layers, in order for each column, and on two threads."""
        largest = max([bank.count for bank in self.banks.values()], default=0)
        share_work(lambda banks: list(map(work, banks)), self.before_layers, largest)

    def warn_of_misfit(self, name: str) -> None:
        message = f"two curves of different shapes animate {name!r}; the second is left out"
        self._store.warnings.append(message)

    def bind(
        self,
        priority: Priority,
        record: Record,
        name: str,
        curve: Curve,
        clock: int,
        order: int = 0,
        ends: float = math.inf,
    ) -> None:
        """Have a curve write an attribute, from the next `flush` on.

        A timeline or a tween says when it `ends`: the scene time from which its value stays.
        """
        table, column, target, shape = self._attributes.locate(record, name)
        if shape != shape_of(curve):
            self.warn_of_misfit(name)
            return
        over = name in record.claims and priority > Priority.LAYER and is_blended(record, name)
        key = priority, order, over, table, column, curve.form
        self._waiting[key].append((curve, clock, target, record.handle, ends))

    def bind_column(
        self,
        priority: Priority,
        table: KeyedTable,
        column: str,
        target: int,
        curve: Curve,
        clock: int,
    ) -> None:
        """The same for a column that is no attribute."""
        key = priority, 0, False, table, column, curve.form
        self._waiting[key].append((curve, clock, target, target, math.inf))

    def bind_transforms(self, handle: int, curves: Mapping[str, Curve]) -> None:
        """The same for a track's translation, rotation and scale, where nothing else writes."""
        track, nodes = Priority.TRACK, self._nodes
        for name, curve in curves.items():
            key = track, 0, False, nodes, name, curve.form
            self._waiting[key].append((curve, handle, handle, handle, math.inf))

    def flush(self) -> None:
        while self._waiting:
            fields, members = self._waiting.popitem()
            key = BankKey(*fields)
            curves, clocks, targets, owners, ends = zip(*members, strict=True)
            key.table.ensure(targets)
            self._bank(key).add(curves, clock=clocks, target=targets, owner=owners, ends=ends)

    def bind_stack(
        self, table: KeyedTable, column: str, stack: CurveStack, rows: Array, **columns: Array
    ) -> None:
        """Bind some rows of a stack of curves, each with its `clock` and its `target`."""
        key = BankKey(Priority.TRACK, 0, False, table, column, stack.first.form)
        in_place = len(rows) * stack.times.shape[1] > MOST_PACKED_KEYS
        # A bank reads one stack in place. An entity has one track, so order among them is free.
        while in_place and key in self.banks and self.banks[key].pool.keys is not None:
            key = key._replace(order=key.order + 1)
        table.ensure(columns["target"])
        self._bank(key).add_stacked(stack, rows, in_place, **columns)

    def bind_poses(self, table: PoseTable, clocks: Sequence[int], joints: Array) -> None:
        """Bind a clip's pose table to (curves, characters) handles of nodes."""
        if table not in self.poses:
            self.poses[table] = PoseBank(table, self._clocks, self._nodes)
            self._sort()
        self.poses[table].append(len(clocks), clock=clocks, target=joints)

    def unbind(self, priority: Priority | None, column: str, handles: Any) -> None:
        """Remove the channels of a priority, or of any, whose `column` has one of these handles."""
        if not len(handles):
            return
        chosen = np.zeros(self._store.registry.handles.limit, bool)
        chosen[handles] = True
        clocks = np.sort(self._clocks.rows(handles))
        for key, bank in self.banks.items():
            if priority not in (None, key.priority):
                continue
            if key.priority == Priority.TRACK and isinstance(span := bank.clocks.index(), slice):
                # It lies row for row beside the clocks, so there is no need to search it.
                bank.remove(clocks[(clocks >= span.start) & (clocks < span.stop)] - span.start)
            else:
                ended = chosen.take(bank[column])
                bank.remove(np.flatnonzero(ended if priority else ended | chosen[bank["target"]]))
        if priority in (None, Priority.CLIP):
            for poses in self.poses.values():
                poses.remove(np.flatnonzero(chosen.take(poses["clock"])), in_order=True)
        self.prune()

    def discard(self, handles: Array) -> None:
        self.unbind(None, "clock", handles)

    def prune(self) -> None:
        if not all(bank.count for bank in (*self.banks.values(), *self.poses.values())):
            self.banks = {key: bank for key, bank in self.banks.items() if bank.count}
            self.poses = {table: bank for table, bank in self.poses.items() if bank.count}
            self._sort()

    def _bank(self, key: BankKey) -> ChannelBank:
        if key not in self.banks:
            bank = self.banks[key] = ChannelBank(key.form, self._clocks, key.table, key.column)
            if key.priority in (Priority.TIMELINE, Priority.TWEEN):
                bank.add_column("owner", np.intp)
                bank.add_column("ends", np.float64)
            self._sort()
        return self.banks[key]

    def _sort(self) -> None:
        columns: dict[object, list[ChannelBank]] = {}
        self.over_layers = []
        for key, bank in sorted(self.banks.items(), key=lambda item: item[0][:2]):
            banks = columns.setdefault((key.table, key.column), [])
            (self.over_layers if key.over_layers else banks).append(bank)
        self.before_layers = [banks for banks in columns.values() if banks]
        self.writes = {key.column for key in self.banks} | {each.attribute for each in self.poses}


def is_blended(record: Record, name: str) -> bool:
    for claim in record.claims.get(name, ()):
        if claim.priority >= Priority.LAYER:
            return bool(claim.priority == Priority.LAYER)
    return False
