"""Move followers along their splines."""

import numpy as np

from engine.motion.arrays import Array
from engine.motion.forms import evaluate
from engine.motion.lookup_table import read_lookup_table
from engine.storage.followers import BUCKETS_PER_CELL, CellReaders, Followers
from engine.storage.table import Index, blocks, gather, scatter
from engine.systems.base import System

# A cell has many coefficients, so fewer rows than usual fill the cache.
_BLOCK = 8192


class PathFollowing(System):
    priority = 200

    def run(self) -> None:
        storage = self.storage
        followers, clocks = storage.followers, storage.clocks
        if not followers.count:
            return
        fractions = gather(clocks.eased, followers.clocks.index()) / followers.durations()
        if (driven := followers.driven()) is not None:
            fractions[driven] = _fractions_by_distance(followers, driven)
        nodes, targets = storage.nodes, followers.targets.index()
        if isinstance(targets, slice):
            points = nodes["translation"][:, targets]
        else:
            points = np.empty((3, followers.count), np.float32)
        for rows, ruler in followers.stretches():
            if ruler is None:
                look_up(followers, rows, fractions, points)
                continue
            for block in blocks(rows):
                along = fractions[block].astype(np.float32)
                read_lookup_table(ruler, along.clip(0, 1, out=along), points[:, block])
        if clocks.overshooting:
            durations = clocks.overshoot_beyond(followers.clocks.index())
            _extend_ends(followers, fractions, durations, points)
        if not isinstance(targets, slice):
            scatter(nodes["translation"], targets, points)
        nodes.changed.add("translation")
        if followers.oriented.count:
            rotations = np.empty((4, followers.oriented.count), np.float32)
            oriented = gather(fractions, followers.oriented_rows.index())
            look_up(followers.oriented, slice(0, len(oriented)), oriented, rotations)
            rotations /= np.sqrt(np.einsum("in,in->n", rotations, rotations))
            scatter(nodes["rotation"], followers.oriented.targets.index(), rotations)
            nodes.changed.add("rotation")


def _fractions_by_distance(followers: Followers, rows: Index) -> Array:
    laps = gather(followers["distance"], rows) / gather(followers["length"], rows)
    # Channels are float32, and their rounding must not carry the end of a lap over the seam.
    wraps = gather(followers["closed"], rows) & (np.abs(laps - 0.5) > 0.5 + 2e-7)
    fractions: Array = np.clip(laps - np.floor(laps) * wraps, 0.0, 1.0)
    return fractions


def look_up(followers: CellReaders, stretch: slice, fractions: Array, out: Array) -> None:
    """Write, (width, n), the value at each follower's fraction of its spline's length."""
    pool = followers.pool
    for rows in blocks(stretch, _BLOCK):
        first, along = followers["first"][rows], fractions[rows].clip(0.0, 1.0)
        buckets = (along * followers["last_bucket"][rows]).astype(np.intp)
        buckets += first * BUCKETS_PER_CELL
        cells, ends = pool.guide.take(buckets, mode="clip"), pool.starts[1:]
        ahead = (ends.take(cells, mode="clip") <= along).nonzero()[0]
        if len(ahead):
            stepped = cells[ahead] = cells.take(ahead) + 1
            ahead = ahead[ends.take(stepped) <= along.take(ahead)]
            if len(ahead):
                last = followers["last"][rows][ahead]
                cells[ahead] = pool.search(first[ahead], last, along[ahead])

        if pool.lines is None:
            records = np.ascontiguousarray(pool.records.take(cells, axis=0, mode="clip").T)
        else:
            records = pool.lines.take(cells, axis=1, mode="clip")
        along -= pool.starts.take(cells, mode="clip")
        u = along.astype(np.float32)
        u *= records[0]
        evaluate(followers.form, records[1:], u, out[:, rows])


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
