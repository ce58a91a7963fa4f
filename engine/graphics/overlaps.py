"""Things that share no pixel may be drawn in any order, and so in fewer calls."""

import numpy as np

from engine.graphics.frame import View
from engine.graphics.uniforms import projection
from engine.motion.arrays import Array

_CELLS = 256


def footprints(
    world: Array, boxes: Array, view: View, size: tuple[int, int], margin: float
) -> Array:
    """(2, 2, n): the first and last cell, across and up the picture, that each box may touch.

    `world`, (3, 4, n), is measured from the eye; `boxes` are a Batch's; `margin` is in pixels.
    """
    turned = np.einsum("ki,kjn->ijn", view.world[:3, :3], world)
    middles, halves = boxes.transpose(0, 2, 1)
    middle = np.einsum("ijn,jn->in", turned[:, :3], middles) + turned[:, 3]
    reach = np.einsum("ijn,jn->in", np.abs(turned[:, :3]), halves)
    sides = np.stack([middle[:2] - reach[:2], middle[:2] + reach[:2]])
    if view.height is None:
        # What is nearer than the near plane is cut away.
        near, far = (np.maximum(way * reach[2] - middle[2], view.near) for way in (-1, 1))
        sides = np.stack([sides[0] / near, sides[0] / far, sides[1] / near, sides[1] / far])
    sides *= projection(view, size[0] / size[1]).diagonal()[:2, None]
    slack = 2 * margin / np.array(size)[:, None]
    edges = np.stack([sides.min(axis=0) - slack, sides.max(axis=0) + slack])
    cells: Array = np.nan_to_num((edges + 1) * _CELLS / 2).clip(0, _CELLS - 1).astype(np.intp)
    return cells


def earliest_turns(cells: Array, kinds: Array, solitary: Array) -> Array:
    """For things in the order of drawing, the first turn at which each may be drawn instead.

    Kinds take turns in rotation. No thing goes before an earlier one whose footprint it meets,
    and a solitary one does not go with it either.
    """
    names, kinds = np.unique(kinds, return_inverse=True)
    latest, turns = np.full((_CELLS, _CELLS), -1), []
    things = np.vstack([cells.reshape(4, -1), kinds, solitary]).T.tolist()
    for left, bottom, right, top, kind, waits in things:
        covered = latest[bottom : top + 1, left : right + 1]
        turn = max(int(covered.max()) + waits, 0)
        turn += (kind - turn) % len(names)
        covered.fill(turn)
        turns.append(turn)
    return np.array(turns)
