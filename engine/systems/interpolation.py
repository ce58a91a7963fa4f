"""Evaluate every keyframed attribute."""

from typing import Any

import numpy as np

from engine.components.track import KeyframeTrack
from engine.motion import segments
from engine.motion.arrays import Array
from engine.motion.forms import evaluate
from engine.storage.channels import FIRST_LAYER_RANK, TRACK_RANK, ChannelBank
from engine.storage.pool import ends_of
from engine.storage.poses import PoseBank
from engine.storage.registry import esper_entities
from engine.storage.store import Storage
from engine.storage.table import Index, blocks, gather, scatter
from engine.systems.base import System
from engine.systems.mixing import Blending, mix, share_out
from engine.systems.posing import evaluate_poses
from engine.systems.threads import share_work

# The share of a bank beyond which all its channels are refilled.
_MOST_STEPPED = 0.6


class Interpolation(System):
    priority = 300

    def run(self) -> None:
        storage = self.storage
        if storage.layers.count:
            _blend(storage)
        else:
            _overwrite(storage)
        if storage.advancing and storage.tweens.clock >= 0:
            storage.tweens.sleep(storage.banks)
        if storage.field_writers:
            _write_fields(storage)


def _overwrite(storage: Storage) -> None:
    """With nothing blended, only the banks that write one column need keep their order."""
    for poses in storage.poses.values():
        _pose(storage, poses, None)
    columns: dict[object, list[ChannelBank]] = {}
    largest = 0
    for (_, table, column, _), bank in storage.banks.items():
        columns.setdefault((table, column), []).append(bank)
        largest = max(largest, bank.count)

    def write(banks: list[ChannelBank]) -> None:
        for bank in banks:
            _interpolate(storage, bank, None)

    share_work(write, list(columns.values()), largest)


def _blend(storage: Storage) -> None:
    banks: list[tuple[Any, Any]] = [*storage.poses.items(), *storage.banks.items()]
    shares = None
    for (rank, *_), bank in sorted(banks, key=lambda item: item[0][0]):
        blending = None
        if FIRST_LAYER_RANK <= rank < TRACK_RANK:
            if shares is None:
                shares = share_out(storage)
            blending = Blending(gather(shares, bank.clocks.index()), rank % 2 == 1)
            if not blending.shares.any():
                continue
            if not blending.additive and (blending.shares == 1).all():
                blending = None
        if isinstance(bank, PoseBank):
            _pose(storage, bank, blending)
        else:
            _interpolate(storage, bank, blending)


def _pose(storage: Storage, bank: PoseBank, blending: Blending | None) -> None:
    name, targets = bank.table.attribute, bank.targets()
    column = storage.nodes[name]
    shape = (len(column), len(bank.table.nodes), bank.count)
    in_place = isinstance(targets, slice)
    if in_place or blending is not None:
        pose = gather(column, targets).reshape(shape)
    else:
        pose = np.empty(shape, np.float32)
    evaluate_poses(bank, storage.clocks, pose, blending)
    if not in_place:
        scatter(column, targets, pose.reshape(len(column), -1))
    storage.nodes.changed.add(name)


def _interpolate(storage: Storage, bank: ChannelBank, blending: Blending | None) -> None:
    clocks, rows = storage.clocks, bank.clocks.index()
    times, cycles = gather(clocks.eased, rows), None
    if bank.form.wraps:
        starts = bank.pool.starts
        first, last = starts.take(bank["first"] + 1), starts.take(bank["last"] - 1)
        times, cycles, _ = segments.wrap(bank.form, times, first, last)
    move_on(bank, times)
    if clocks.overshooting:
        extended = _extend_ends(bank, times, clocks.overshoot_beyond(rows))
    _evaluate(bank, times, cycles, blending)
    if clocks.overshooting:
        # An extended segment must not be trusted at the next tick.
        bank["start"][extended] = np.inf
    if bank.destination is storage.nodes:
        storage.nodes.changed.add(bank.column)


def move_on(bank: ChannelBank, times: Array) -> None:
    """Give a new segment to the few channels whose time has left theirs."""
    outside = times >= bank["end"]
    outside |= times < bank["start"]
    rows = outside.nonzero()[0]
    if len(rows) > _MOST_STEPPED * len(times) > 64:
        # After a seek, or when all loop at once, refilling whole lines beats picking out rows.
        for block in blocks(len(times)):
            _refill(bank, block, times[block])
    elif len(rows):
        _refill(bank, rows, times.take(rows))


def _refill(bank: ChannelBank, rows: Index, times: Array) -> None:
    pool = bank.pool
    # Nearly always it is the next segment, or else the first, after a loop.
    found, start = bank["segment"][rows] + 1, bank["end"][rows]
    if isinstance(rows, slice):
        start = start.copy()
    looped = (times < start).nonzero()[0]
    if len(looped):
        firsts = found[looped] = bank["first"][_some(rows, looped)] + 1
        start[looped] = pool.starts.take(firsts)
    records = pool.records.take(found, axis=0, mode="clip")
    end = ends_of(records).copy()
    missed = ((times < start) | (times >= end)).nonzero()[0]
    if len(missed):
        lost = _some(rows, missed)
        searched = pool.search(bank["first"][lost], bank["last"][lost], times.take(missed))
        found[missed], start[missed] = searched, pool.starts.take(searched)
        records = pool.records.take(found, axis=0)
        end = ends_of(records)
    _load(bank, rows, found, start, end, records)


def _some(rows: Index, chosen: Array) -> Array:
    some: Array = chosen + rows.start if isinstance(rows, slice) else rows.take(chosen)
    return some


def _load(
    bank: ChannelBank, rows: Index, found: Array, start: Array, end: Array, records: Array
) -> None:
    bank["segment"][rows], bank["start"][rows], bank["end"][rows] = found, start, end
    current = bank["record"]
    current[:, rows] = records[:, : len(current)].T


def _extend_ends(bank: ChannelBank, times: Array, durations: Array) -> Array:
    """Where an easing overshoots, go on along the end segment of a curve that reaches that end."""
    starts, rates = bank.pool.starts, bank.pool.records[:, 0]
    first, last, segment = bank["first"], bank["last"], bank["segment"]
    early = np.flatnonzero((times < 0) & (segment == first) & (bank["end"] <= 0))
    late = np.flatnonzero(
        (times > durations) & (segment == last - 1) & (bank["start"] >= durations)
    )
    rows: Array = np.concatenate([early, late])
    found = np.concatenate([first[early] + 1, last[late] - 2])
    # A step or a jump has no slope to go on along, and a linear wrap has its own.
    sloped = (rates[found] != 0) & (rates[segment[rows]] == 0)
    rows = rows.compress(sloped)
    found = found.compress(sloped)
    _load(bank, rows, found, starts[found], starts[found + 1], bank.pool.records[found])
    return rows


def _evaluate(
    bank: ChannelBank, times: Array, cycles: Array | None, blending: Blending | None
) -> None:
    record, targets = bank["record"], bank.targets.index()
    column = bank.destination[bank.column]
    if column.ndim == 1:
        column = column[None]
    origins = bank["start"]
    if bank.form.before == "linear":
        origins = segments.origins(origins, bank["end"])
    in_place = isinstance(targets, slice) and blending is None and not bank.form.masked
    values = (
        gather(column, targets)
        if in_place
        else np.empty_like(column, shape=(len(column), len(times)))
    )
    for rows in blocks(len(times)):
        u = (times[rows] - origins[rows]).astype(np.float32)
        u *= record[0, rows]
        turns = None if cycles is None else cycles[rows]
        evaluate(bank.form, record[1:, rows], u, values[:, rows], turns)
    if in_place:
        return
    if bank.form.masked:
        values = np.where(record[2] != 0, values, gather(column, targets))
    elif blending is not None:
        pose = gather(column, targets)
        mix(bank.column, pose, values, blending)
        values = pose
    scatter(column, targets, values)


def _write_fields(storage: Storage) -> None:
    components = esper_entities()
    for record in storage.field_writers.values():
        for name, owner, field in record.parts[KeyframeTrack]._fields:
            component = components[record.entity].get(owner)
            if component is not None:
                value = storage.value(record, name)
                setattr(component, field, value if value.ndim else float(value))
