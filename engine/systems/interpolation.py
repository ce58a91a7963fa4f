"""Evaluate every keyframed attribute: find the keys on each side of its time, and blend them."""

import numpy as np

from engine.components.instance import ClipPlayer, FileIndex, Instance
from engine.components.track import KeyframeTrack
from engine.components.track_checks import check_track
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.records import Parts
from engine.ecs.store import Store
from engine.kernels.channels import overshoot, wrap
from engine.kernels.rows import gather, scatter
from engine.kernels.selection import Kernels
from engine.storage.channels import ChannelBank, Channels
from engine.storage.clocks import Clocks
from engine.storage.nodes import Nodes
from engine.storage.players import Players, clip_played
from engine.storage.poses import PoseBank
from engine.storage.tracks import Tracks


class Interpolation(System):
    """From the clocks' eased times, writes each bank's (width, channels) values to its column."""

    stage = "interpolation"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._channels, self._clocks, self._nodes = store[Channels], store[Clocks], store[Nodes]

    def run(self) -> None:
        channels = self._channels
        for poses in channels.poses.values():
            self._pose(poses)
        channels.for_each(lambda bank: interpolate(bank, self._clocks, self.store.kernels))
        self.writes = channels.writes

    def _pose(self, bank: PoseBank) -> None:
        """The characters that share a clip each find one segment, and gather a whole pose."""
        table, rows, grid = bank.table, bank.clocks.index(), bank.targets.grid()
        times, durations = gather(self._clocks.eased, rows), self._clocks.overshoot_beyond(rows)
        column, kernels = self._nodes[table.attribute], self.store.kernels
        found, u = kernels.find_poses(table.keys, times, durations)
        if not grid.others.size:
            kernels.evaluate_poses(table, found, u, grid.view(column), grid.firsts)
            return
        pose = np.empty((len(column), len(table.nodes), bank.count), np.float32)
        kernels.evaluate_poses(table, found, u, pose, slice(0, len(table.nodes)))
        grid.write(column, pose)


def interpolate(bank: ChannelBank, clocks: Clocks, kernels: Kernels) -> None:
    """Find the segment at each of n channels' times, and write its (width, n) value there."""
    form, pool, cache, rows = bank.form, bank.pool.arrays(), bank.cache, bank.clocks.index()
    times, cycles = wrap(form, pool, cache.first, cache.last, gather(clocks.eased, rows))
    column, targets = bank.destination[bank.column], bank.targets.index()
    if column.ndim == 1:
        column = column[None]
    in_place = isinstance(targets, slice) and not form.masked
    values = (
        gather(column, targets) if in_place else np.empty((len(column), len(times)), column.dtype)
    )
    kernels.interpolate(form, pool, cache, times, cycles, values)
    if clocks.overshooting:
        overshoot(form, pool, cache, times, cycles, clocks.overshoot_beyond(rows), values)
    if form.masked:
        # A curve that is silent just now leaves its attribute to the writers below it.
        values = np.where(cache.record[2] != 0, values, gather(column, targets))
    if not in_place:
        scatter(column, targets, values)


def _clip_extent(_: ClipPlayer, parts: Parts) -> tuple[float, bool]:
    clip = clip_played(parts)
    return (clip.duration, clip.endless) if clip else (0.0, False)


register(
    Feature(
        KeyframeTrack,
        Tracks,
        Interpolation,
        plays=lambda track, _: (track.duration, track.endless),
        restarts=True,
        animates=lambda track, _: track,
        check=check_track,
        watches=lambda track: track.editable and [curve for _, curve in track.editable],
    )
)
register(Feature(ClipPlayer, Players, plays=_clip_extent, restarts=True))
register(Feature(Instance, places=True, owns=lambda instance: instance.entities))
register(Feature(FileIndex))
