"""The order of rows, which lets a tick read and write long runs. Results never depend on it."""

from typing import Any

import numpy as np

from engine.ecs.records import Record
from engine.ecs.store import Packed, Store
from engine.kernels.transforms import levels_of
from engine.storage.blends import Blends
from engine.storage.channels import Channels
from engine.storage.clocks import Clocks
from engine.storage.drawables import Drawables
from engine.storage.followers import Followers
from engine.storage.nodes import Nodes
from engine.storage.players import Players
from engine.storage.table import KeyedTable
from engine.storage.tracks import Tracks
from engine.storage.tween_channels import TweenChannels

# In a smaller scene, numpy's cost per call outweighs what any order saves.
_FEWEST_NODES = 2048
# Sorting waits until this share of the nodes has changed, so that its cost per change is constant.
_TOLERATED_SHARE = 1 / 64


class Arrangement(Packed):
    """Sorts nodes by depth, then by the clip that they play, then joint by joint."""

    def __init__(self, store: Store) -> None:
        self._nodes, self._channels, self._blends = store[Nodes], store[Channels], store[Blends]
        self._beside_nodes = store[Clocks], store[Followers], store[Drawables]
        # It sorts what these bind, so it must be packed after them.
        _ = store[Tracks], store[Players], store[TweenChannels]
        self._joined: dict[object, int] = {}
        """Each rig's disorder at the last packing. It is sorted once that stops growing."""

    def pack(self, records: list[Record]) -> None:
        nodes = self._nodes
        if nodes.count < _FEWEST_NODES:
            return
        if nodes.disorder >= _TOLERATED_SHARE * nodes.count:
            self._sort_nodes()
        for rig in self._blends.rigs.values():
            # Characters join a rig in any order, as each begins its first fade.
            if rig.disorder and self._joined.get(rig.layout) == rig.disorder:
                self._sort_beside_nodes(rig)
                rig.disorder = 0
        self._joined = {rig.layout: rig.disorder for rig in self._blends.rigs.values()}

    def _sort_beside_nodes(self, table: KeyedTable) -> None:
        table.reorder(np.argsort(self._nodes.rows(table["handle"]), kind="stable"))

    def _sort_nodes(self) -> None:
        nodes = self._nodes
        nodes.disorder = 0
        parents = nodes.parent_rows()
        levels = levels_of(parents)
        if len(levels) > nodes.count // 16:
            return
        crowds: list[Any] = [*self._channels.poses.values()]
        crowds += [
            c for rig in self._blends.rigs.values() for c in rig.columns if c.destination is nodes
        ]
        crowd = np.zeros(nodes.count, np.intp)
        for number, each in enumerate(crowds, 1):
            crowd[each.targets.rows().ravel()] = number
        for level in reversed(levels[1:]):
            np.maximum.at(crowd, parents[level], crowd[level])

        position, placed = np.empty(nodes.count, np.intp), 0
        for depth, level in enumerate(levels):
            level = level[np.argsort(nodes["entity"][level])]
            above = position[parents[level]] if depth else np.arange(len(level))
            by_parent = np.argsort(above, kind="stable")
            sibling_rank = np.empty(len(level), np.intp)
            sibling_rank[by_parent] = np.arange(len(level)) - np.searchsorted(
                above[by_parent], above[by_parent]
            )
            order = np.lexsort((above, sibling_rank, crowd[level]))
            position[level[order]] = placed + np.arange(len(level))
            placed += len(level)
        nodes.reorder(np.argsort(position))
        nodes.has_crowds = bool(crowds)

        for poses in self._channels.poses.values():
            poses.reorder(np.argsort(poses.targets.rows()[0]))
        for table in (*self._beside_nodes, *self._blends.rigs.values()):
            self._sort_beside_nodes(table)
        for bank in self._channels.banks.values():
            bank.reorder(np.argsort(bank.targets.rows()))
