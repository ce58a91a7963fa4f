"""Sort rows so that a tick reads and writes long consecutive runs. Results never depend on it."""

import numpy as np

from engine.storage.nodes import levels_of
from engine.storage.store import Storage

# In a smaller scene, numpy's cost per call outweighs what any order saves.
_FEWEST_NODES = 2048
# Sorting waits until this share of the nodes has changed, so that its cost per change is constant.
_TOLERATED_SHARE = 1 / 64


def arrange_if_worthwhile(storage: Storage) -> None:
    nodes = storage.nodes
    if nodes.count < _FEWEST_NODES or nodes.disorder < _TOLERATED_SHARE * nodes.count:
        return
    nodes.disorder = 0
    parents = nodes.parent_rows()
    levels = levels_of(parents)
    if len(levels) > nodes.count // 16:
        return

    # Characters that play the same clip go together, joint by joint.
    troupe = np.zeros(nodes.count, np.intp)
    for number, bank in enumerate(storage.poses.values(), 1):
        troupe[nodes.rows(bank["target"]).ravel()] = number
    for level in reversed(levels[1:]):
        np.maximum.at(troupe, parents[level], troupe[level])

    position, placed = np.empty(nodes.count, np.intp), 0
    for depth, level in enumerate(levels):
        level = level[np.argsort(nodes["entity"][level])]
        above = position[parents[level]] if depth else np.arange(len(level))
        by_parent = np.argsort(above, kind="stable")
        birth_order = np.empty(len(level), np.intp)
        birth_order[by_parent] = np.arange(len(level)) - np.searchsorted(
            above[by_parent], above[by_parent]
        )
        order = np.lexsort((above, birth_order, troupe[level]))
        position[level[order]] = placed + np.arange(len(level))
        placed += len(level)
    nodes.reorder(np.argsort(position))

    for bank in storage.poses.values():
        bank.reorder(np.argsort(nodes.rows(bank["target"][0])))
    for table in (storage.clocks, storage.followers, storage.drawables):
        table.reorder(np.argsort(nodes.rows(table["handle"]), kind="stable"))
    for channels in storage.banks.values():
        rows = channels.destination.rows(channels["target"])
        channels.reorder(np.argsort(rows))
