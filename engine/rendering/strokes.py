"""Lines, points and figures that are dashed, or are drawn only in part."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.geometry.strokes import cut
from engine.graphics.frame import Batch
from engine.motion.arrays import Array


def in_part(batch: Batch, drawn: Array, dashes: Array | None) -> Iterator[Batch]:
    """The batch with so much of each of its instances. Those that are whole stay together."""
    drawn = drawn.clip(0, 1)
    if batch.geometry.mode == "triangles":
        yield replace(batch, opacity=batch.opacity * drawn)
        return
    whole = (drawn == 1) & (dashes is None)
    if whole.any():
        yield batch if whole.all() else batch.only(whole)
    geometry = batch.geometry
    if batch.positions is not None:
        geometry = replace(geometry, positions=batch.positions)
    for number in np.flatnonzero(~whole & (drawn > 0)).tolist():
        share = float(drawn[number])
        if geometry.mode == "lines":
            part = cut(geometry, batch.world[number, :3, :3], share, dashes)
        else:
            count = round(share * len(geometry.indices))
            part = replace(geometry, indices=geometry.indices[:count])
        yield replace(batch.only([number]), geometry=part, positions=None, transient=True)
