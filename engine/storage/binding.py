"""Turn tracks and clips into channels."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.animation.asset import Channel
from engine.components.instance import ClipPlayer, Layered, Member
from engine.components.kinds import performance_in
from engine.components.path import SplinePath
from engine.components.track import KeyframeTrack
from engine.errors import warn
from engine.motion.curve import Curve, shape_of
from engine.storage.channels import TRACK_RANK, BankKey, ChannelBank
from engine.storage.choreography import is_contested
from engine.storage.nodes import TRANSFORM_ATTRIBUTES
from engine.storage.poses import PoseBank, PoseTable, split
from engine.storage.records import NOTHING, Location, Record
from engine.storage.store import Storage
from engine.storage.table import KeyedTable


class Channels(NamedTuple):
    """What is to be added to each bank."""

    curves: dict[BankKey, list[tuple[Curve, int, int]]]
    """A curve, its clock's handle and its target's."""
    poses: dict[tuple[int, PoseTable], list[tuple[int, list[int]]]]
    """A clock's handle and those of its joints."""
    stacks: dict[int, list[Record]]
    """Entities spawned together, whose curves all go to their transforms."""


def find_channels(storage: Storage, records: list[Record], tweened: list[Record]) -> Channels:
    """The channels that these entities' clocks drive. Notes on each target where it is written."""
    channels = Channels(defaultdict(list), defaultdict(list), defaultdict(list))
    for record in records:
        if (track := record.parts.get(KeyframeTrack)) is not None:
            if track._row >= 0 and TRANSFORM_ATTRIBUTES.issuperset(track._names):
                channels.stacks[id(track._names)].append(record)
            else:
                _bind_track(storage, record, channels)
        if SplinePath in record.parts:
            for name, curve in record.parts[SplinePath]._timing._curves.items():
                key = (TRACK_RANK, storage.followers, name, curve.form)
                channels.curves[key].append((curve, record.handle, record.handle))
    # Tracks go first, because the others write where a track keeps its attribute.
    for record in records:
        if performance_in(record.parts) is not None:
            _bind_clip(storage, record, channels)
    if tweened:
        storage.tweens.wind_clock()
    for record in tweened:
        for rank, name, curve in storage.tweens.curves(record, storage.time):
            _bind_driven(storage, storage.tweens.clock, rank, record, name, curve, channels)
    storage.tweens.rewound = False
    return channels


def add_channels(storage: Storage, channels: Channels) -> None:
    for key, members in channels.curves.items():
        curves, clocks, targets = zip(*members, strict=True)
        key[1].ensure(targets)
        _bank(storage, key).add(curves, clocks, targets)
    for records in channels.stacks.values():
        rows = np.array([record.parts[KeyframeTrack]._row for record in records])
        handles = np.array([record.handle for record in records])
        for name, stack in records[0].parts[KeyframeTrack]._names.items():
            bank = _bank(storage, (TRACK_RANK, storage.nodes, name, stack.first.form))
            bank.add_stacked(stack, rows, handles)
    for (rank, poses), characters in channels.poses.items():
        if (rank, poses) not in storage.poses:
            storage.poses[rank, poses] = PoseBank(poses, storage.clocks, storage.nodes)
        clocks, joints = zip(*characters, strict=True)
        storage.poses[rank, poses].append(len(clocks), clock=clocks, target=np.array(joints).T)


def _bank(storage: Storage, key: BankKey) -> ChannelBank:
    if key not in storage.banks:
        _, table, column, form = key
        storage.banks[key] = ChannelBank(form, storage.clocks, table, column)
        storage.banks = dict(sorted(storage.banks.items(), key=lambda item: item[0][0]))
    return storage.banks[key]


def _bind_track(storage: Storage, record: Record, channels: Channels) -> None:
    track = record.parts[KeyframeTrack]
    for name, curve in track._curves.items():
        table, target = storage.column_of(record, name), record.handle
        if table is None:
            location = record.loose.get(name) or _loose_location(storage, curve)
            record.loose = {**record.loose, name: location}
            table, name, target, _ = location
        channels.curves[TRACK_RANK, table, name, curve.form].append((curve, record.handle, target))
    if track._fields:
        storage.field_writers[record.handle] = record


def _bind_clip(storage: Storage, record: Record, channels: Channels) -> None:
    performance, known = record.parts[ClipPlayer], storage.registry.records
    members = [known.get(entity) for entity in performance.entities]
    singles: Sequence[Channel] = performance.clip.channels
    if performance.shared:
        tables, others, _ = split(performance.clip)
        if all(members[node] for table in tables for node in table.nodes):
            singles = others
            for table in tables:
                joints = [member for node in table.nodes if (member := members[node])]
                _bind_poses(storage, record, table, joints, channels)
    if performance.uncontested:
        # A curve that is silent at first needs another below it, and that may have gone since.
        alone = {
            (node, name): curves
            for (node, name), curves in performance.uncontested.items()
            if members[node]
            and not is_contested(
                storage.registry, performance.entities[node], name, performance.rank
            )
        }
        singles = [channel for channel in singles if channel[:2] not in alone]
        singles += [Channel(*key, curve) for key, curves in alone.items() for curve in curves]
    for node, name, curve in singles:
        if (member := members[node]) is not None:
            _bind_driven(storage, record.handle, performance.rank, member, name, curve, channels)


def _bind_driven(
    storage: Storage,
    clock: int,
    rank: int,
    member: Record,
    name: str,
    curve: Curve,
    channels: Channels,
) -> None:
    table, column, target, shape = _driven_location(storage, member, name, curve)
    if shape == shape_of(curve):
        channels.curves[rank, table, column, curve.form].append((curve, clock, target))
    else:
        warn(f"two curves of different shapes animate {name!r}; the second is left out")


def _bind_poses(
    storage: Storage, record: Record, table: PoseTable, joints: list[Record], channels: Channels
) -> None:
    name, shape = table.attribute, (table.form.value_width,)
    for joint in joints:
        if joint.driven is NOTHING:
            joint.driven = {}
        joint.driven[name] = Location(storage.nodes, name, joint.handle, shape)
    key = (record.parts[ClipPlayer].rank, table)
    channels.poses[key].append((record.handle, [joint.handle for joint in joints]))


def _driven_location(storage: Storage, member: Record, name: str, curve: Curve) -> Location:
    """Where another entity's clock writes an attribute of this one."""
    location = member.driven.get(name)
    if location is None:
        # A node with no place may have a field called "rotation" that is no transform.
        table = None if Member in member.parts else storage.column_of(member, name)
        shape = shape_of(curve)
        if Layered in member.parts:
            location = Location(storage.layers, name, member.handle, shape)
        elif name in member.loose:
            location = member.loose[name]
        elif table is not None and table[name].shape[:-1] == shape:
            location = Location(table, name, member.handle, shape)
        else:
            location = _loose_location(storage, curve)
        if member.driven is NOTHING:
            member.driven = {}
        member.driven[name] = location
    return location


def _loose_location(storage: Storage, curve: Curve) -> Location:
    width = curve.form.value_width
    if width not in storage.loose:
        storage.loose[width] = KeyedTable()
        storage.loose[width].add_column("value", np.float32, (width,))
    return Location(storage.loose[width], "value", storage.registry.handles.take(), shape_of(curve))
