"""Move followers along their splines: from time to distance, and by arc length to a point."""

import numpy as np

from engine.components.path import SplinePath
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels import paths
from engine.kernels.rows import gather, scatter
from engine.motion.arrays import Array
from engine.storage.clocks import Clocks
from engine.storage.followers import CellReaders, Followers
from engine.storage.nodes import Nodes


class PathFollowing(System):
    """From the clocks' eased times, writes (3, followers) translations, and some rotations."""

    stage = "path following"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._followers, self._clocks, self._nodes = store[Followers], store[Clocks], store[Nodes]

    def run(self) -> None:
        followers = self._followers
        if not followers.count:
            self.writes = frozenset()
            return
        plan, own = followers.plan(), followers.clocks.index()
        fractions = gather(self._clocks.eased, own) / plan.durations
        if (keyed := plan.by_distance) is not None:
            columns = (followers[name][keyed] for name in ("distance", "length", "closed"))
            fractions[keyed] = paths.fractions_of(*columns)

        translations, targets = self._nodes["translation"], followers.targets.index()
        in_place = isinstance(targets, slice)
        points = (
            gather(translations, targets)
            if in_place
            else np.empty((3, followers.count), np.float32)
        )
        for rows, table in plan.stretches:
            if table is None:
                _look_up(followers, rows, fractions, points)
            else:
                paths.look_up_steps(table, fractions[rows], points[:, rows])
        if (durations := self._clocks.overshoot_beyond(own)) is not None:
            ends = followers.pool.arrays(), followers["first"], followers["last"]
            paths.extend_ends(*ends, fractions, followers["duration"] >= durations, points)
        if not in_place:
            scatter(translations, targets, points)

        self.writes = {"translation"}
        if (oriented := followers.oriented).count:
            rotations = np.empty((4, oriented.count), np.float32)
            _look_up(
                oriented, slice(None), gather(fractions, followers.oriented_rows.index()), rotations
            )
            rotations /= np.sqrt(np.einsum("in,in->n", rotations, rotations))
            scatter(self._nodes["rotation"], oriented.targets.index(), rotations)
            self.writes = {"translation", "rotation"}


def _look_up(readers: CellReaders, rows: slice, fractions: Array, out: Array) -> None:
    cells = readers.pool.arrays(), readers.pool.guide, readers.pool.lines
    splines = readers["first"][rows], readers["last"][rows], readers["last_bucket"][rows]
    paths.look_up(readers.form, cells, splines, fractions[rows], out[:, rows])


def _extent(path: SplinePath, _: object) -> tuple[float, bool]:
    return path.duration, path.distance is not None and path.distance.form.after != "clamp"


register(
    Feature(
        SplinePath,
        Followers,
        PathFollowing,
        places=True,
        plays=_extent,
        restarts=True,
        animates=lambda path, _: ("translation", "rotation")[: 1 + path.orient],
    )
)
