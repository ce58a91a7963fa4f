"""Move followers along their splines."""

import numpy as np

from engine.motion import segments
from engine.motion.arclength import CELL_FORM
from engine.motion.arrays import Array
from engine.storage.followers import BUCKETS_PER_CELL, Followers
from engine.storage.table import gather, scatter
from engine.systems.base import System


class PathFollowing(System):
    priority = 200

    def run(self) -> None:
        storage = self.storage
        followers, clocks = storage.followers, storage.clocks
        if not followers.count:
            return
        fractions = gather(clocks.eased, followers.clocks.index()) / followers["duration"]
        points = look_up(followers, np.clip(fractions, 0.0, 1.0))
        if clocks.overshooting:
            durations = gather(clocks["duration"], followers.clocks.index())
            _extend_ends(followers, fractions, durations, points)
        scatter(storage.nodes["translation"], followers.targets.index(), points)
        storage.nodes.changed.add("translation")


def look_up(followers: Followers, fractions: Array) -> Array:
    """(3, n): the point at each follower's fraction, from 0 to 1, of its spline's length."""
    pool, first = followers.pool, followers["first"]
    buckets = (fractions * followers["last_bucket"]).astype(np.intp)
    buckets += first * BUCKETS_PER_CELL
    cells = first + pool.guide.take(buckets)
    ends = pool.starts[1:]
    ahead = (ends.take(cells) <= fractions).nonzero()[0]
    if len(ahead):
        cells[ahead] += 1
        ahead = ahead[ends.take(cells[ahead]) <= fractions[ahead]]
        if len(ahead):
            cells[ahead] = pool.search(first[ahead], followers["last"][ahead], fractions[ahead])

    records = pool.records.take(cells, axis=0).T
    u = (fractions - pool.starts.take(cells)).astype(np.float32)
    u *= records[0]
    points = np.empty((3, len(u)), np.float32)
    segments.evaluate(CELL_FORM, np.ascontiguousarray(records[1:]), u, points)
    return points


def _extend_ends(followers: Followers, fractions: Array, durations: Array, points: Array) -> None:
    """Where an easing overshoots, go on along the tangent at that end of the path."""
    records = followers.pool.records
    early = np.flatnonzero(fractions < 0)
    cell = records[followers["first"][early] + 1].T
    points[:, early] += cell[4:7] * cell[0] * fractions[early]
    late = np.flatnonzero((fractions > 1) & (followers["duration"] >= durations))
    cell = records[followers["last"][late] - 2].T
    points[:, late] += (
        (cell[4:7] + 2 * cell[7:10] + 3 * cell[10:]) * cell[0] * (fractions[late] - 1)
    )
