"""Move followers along their splines: from time to distance, and by arc length to a point."""

import numpy as np

from engine.components.path import SplinePath
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels import paths
from engine.kernels.rows import gather, rows_of, scatter
from engine.storage.clocks import Clocks
from engine.storage.followers import Followers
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
        plan, own, kernels = followers.plan(), followers.clocks.index(), self.store.kernels
        times = gather(self._clocks.eased, own)
        if (keyed := plan.by_distance) is not None:
            columns = (followers[name][keyed] for name in ("distance", "length", "closed"))
            times = times.copy()
            times[keyed] = paths.fractions_of(*columns)

        translations, targets = self._nodes["translation"], followers.targets.index()
        in_place = isinstance(targets, slice)
        points = (
            gather(translations, targets)
            if in_place
            else np.empty((3, followers.count), np.float32)
        )
        for rows, table in plan.stretches:
            progress = times[rows], rows_of(plan.durations, rows)
            if table is None:
                kernels.look_up(*followers.cells(rows), *progress, points[:, rows])
            else:
                kernels.look_up_steps(table, *progress, points[:, rows])
        if (durations := self._clocks.overshoot_beyond(own)) is not None:
            ends = followers.pool.arrays(), followers["first"], followers["last"]
            may_overrun = followers["duration"] >= durations
            paths.extend_ends(*ends, times / plan.durations, may_overrun, points)
        if not in_place:
            scatter(translations, targets, points)

        self.writes = {"translation"}
        if (oriented := followers.oriented).count:
            some, rotations = followers.oriented_rows.index(), np.empty((4, oriented.count), "f4")
            progress = gather(times, some), rows_of(plan.durations, some)
            kernels.look_up(*oriented.cells(slice(None)), *progress, rotations)
            scatter(self._nodes["rotation"], oriented.targets.index(), rotations)
            self.writes = {"translation", "rotation"}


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
        animates=lambda path, _: ("translation", "rotation") if path.orient else ("translation",),
    )
)
