"""The instances that cast shadows, and the room that they take: numpy only."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.geometry.primitives import unit_box, unit_cone, unit_cylinder, unit_sphere
from engine.graphics.instances import field, world_of
from engine.graphics.ordering import Run
from engine.motion.arrays import Array


class Casters:
    """Positions are measured from the eye. Instances that can be drawn together are adjacent."""

    def __init__(self, records: Array, runs: Sequence[Run]) -> None:
        kinds: dict[tuple[int, bool, bool], list[Run]] = {}
        for run in runs:
            kinds.setdefault((id(run.batch), run.impostors, run.translucent), []).append(run)
        self._records, self._kinds = records, [alike[0] for alike in kinds.values()]
        rows = [
            np.concatenate([np.arange(run.first, run.first + run.count) for run in alike])
            for alike in kinds.values()
        ]
        rows_and_kinds = zip(rows, self._kinds, strict=True)
        self._rows = np.concatenate(rows)
        self._starts = np.cumsum([0, *map(len, rows)])
        numbers = field(records.T, "number")
        middles, halves = np.concatenate(
            [_boxes(run, numbers[own]) for own, run in rows_and_kinds], axis=2, dtype=np.float32
        )
        world = np.ascontiguousarray(world_of(records.take(self._rows, axis=0).T))
        self._edges = world[:, :3] * halves
        middles = np.einsum("ijn,jn->in", world[:, :3], middles) + world[:, 3]
        self._reaches = np.abs(self._edges).sum(axis=1)
        # What is nowhere, or endless, is not drawn, and must not spoil the bounds of the rest.
        lost = ~np.isfinite(middles + self._reaches).all(axis=0)
        middles[:, lost] = self._edges[..., lost] = self._reaches[:, lost] = 0
        self.middles: Array = middles
        """(3, n)."""
        self.radii: Array = np.linalg.norm(self._reaches, axis=0)
        self.slack = 5e-7 * float(self.radii.max())
        """How far single precision may misplace a surface of the largest."""

    def boxes_along(self, axes: Array) -> Array:
        """(2, 3, n): the least and greatest of each along the three rows of `axes`."""
        axes = axes.astype(np.float32)
        middles = axes @ self.middles
        reaches = np.abs(axes @ self._edges.reshape(3, -1)).reshape(3, 3, -1).sum(axis=1)
        return np.array([middles - reaches, middles + reaches])

    def shadow_lengths(self, direction: Array, floor: Array | None) -> Array:
        """How far each must go along `direction` to pass all the others and the (2, 3) floor."""
        lows, highs = self.middles - self._reaches, self.middles + self._reaches
        low, high = lows.min(axis=1), highs.max(axis=1)
        if floor is not None:
            low, high = np.minimum(low, floor[0]), np.maximum(high, floor[1])
        lengths = [
            (high[axis] - lows[axis] if pace > 0 else low[axis] - highs[axis]) / pace
            for axis, pace in enumerate(direction)
            if abs(pace) > 1e-6
        ]
        return np.asarray(np.min(lengths, axis=0), np.float32)

    def shade_each_other(self, chosen: Array) -> bool:
        """Whether some of them, given by rising numbers, can darken any part of themselves."""
        if len(chosen) != 1:
            return len(chosen) > 1
        batch = self._kinds[np.searchsorted(self._starts, chosen[0], "right") - 1].batch
        solids = unit_box(), unit_cone(), unit_cylinder(), unit_sphere()
        convex = batch.geometry in solids and batch.positions is None
        return not (convex or (batch.boxes[1] == 0).any(axis=1).all())

    def subset(self, chosen: Array) -> tuple[Array, list[Run]]:
        """The records and runs of some of them, given by rising numbers."""
        bounds = np.searchsorted(chosen, self._starts).tolist()
        runs = [
            replace(kind, first=first, count=end - first)
            for kind, first, end in zip(self._kinds, bounds, bounds[1:], strict=False)
            if end > first
        ]
        return self._records.take(self._rows[chosen], axis=0), runs


def _boxes(run: Run, numbers: Array) -> Array:
    """(2, 3, n): the local boxes of these instances of the run's batch."""
    boxes = run.batch.boxes.transpose(0, 2, 1)
    if boxes.shape[2] == 1:
        return np.broadcast_to(boxes, (2, 3, len(numbers)))
    return boxes[..., numbers.astype(np.intp)]
