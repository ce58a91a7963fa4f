"""Move followers along their splines."""

import numpy as np

from engine.motion import segments
from engine.motion.arrays import Array
from engine.storage.followers import BUCKETS_PER_CELL, CellReaders, Followers
from engine.storage.table import Index, gather, scatter
from engine.systems.base import System


class PathFollowing(System):
    priority = 200

    def run(self) -> None:
        storage = self.storage
        followers, clocks = storage.followers, storage.clocks
        if not followers.count:
            return
        fractions = gather(clocks.eased, followers.clocks.index()) / followers["duration"]
        if (driven := followers.driven()) is not None:
            fractions[driven] = _fractions_by_distance(followers, driven)
        on_path = np.clip(fractions, 0.0, 1.0)
        points = look_up(followers, on_path)
        if clocks.overshooting:
            durations = gather(clocks["duration"], followers.clocks.index())
            _extend_ends(followers, fractions, durations, points)
        scatter(storage.nodes["translation"], followers.targets.index(), points)
        storage.nodes.changed.add("translation")
        if followers.oriented.count:
            rotations = look_up(
                followers.oriented, gather(on_path, followers.oriented_rows.index())
            )
            rotations /= np.sqrt(np.einsum("in,in->n", rotations, rotations))
            scatter(storage.nodes["rotation"], followers.oriented.targets.index(), rotations)
            storage.nodes.changed.add("rotation")


def _fractions_by_distance(followers: Followers, rows: Index) -> Array:
    laps = gather(followers["distance"], rows) / gather(followers["length"], rows)
    # Channels are float32, and their rounding must not carry the end of a lap over the seam.
    wraps = gather(followers["closed"], rows) & (np.abs(laps - 0.5) > 0.5 + 2e-7)
    fractions: Array = np.clip(laps - np.floor(laps) * wraps, 0.0, 1.0)
    return fractions


def look_up(followers: CellReaders, fractions: Array) -> Array:
    """(width, n): the value at each follower's fraction, from 0 to 1, of its spline's length."""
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
    values = np.empty((followers.form.width, len(u)), np.float32)
    segments.evaluate(followers.form, np.ascontiguousarray(records[1:]), u, values)
    return values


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
