"""Arrows, as instances of one line and one cone."""

from collections.abc import Callable, Iterator

import numpy as np

from engine.geometry.primitives import unit_cone
from engine.geometry.strokes import unit_segment
from engine.graphics.frame import Batch
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.rendering.layout import Layout, colors_of
from engine.rendering.plain import plain_batch
from engine.view import SceneView

PixelSizes = Callable[[Array], Array]
"""From (n, 3) points in the world, how long a pixel is at each."""

_MOMENT = 1 / 256
_JUMP = 4
"""A step that is this many times the one beside it is a jump, as at the end of a loop."""


def arrow_ends(view: SceneView) -> Array:
    """(n, 2, 3) by the rows of the arrows; NaN where an end is missing. It visits other times."""
    arrows = view.arrows
    if not arrows.count:
        return np.zeros((0, 2, 3))
    starts, ends = _places(view, "start"), _places(view, "end")
    if (moving := arrows["velocity"] > 0).any():
        now, steps = view.time, []
        with view.visiting() as visit:
            for moment in (-_MOMENT, _MOMENT):
                visit(now + moment)
                steps.append((_places(view, "start") - starts) / moment)
        before, after = np.linalg.norm(steps, axis=2)
        share = np.select([after > _JUMP * before, before > _JUMP * after], [0, 1], 0.5)
        # Nothing came before the start, so what sets off at speed has that speed at once.
        share = np.where(now < _MOMENT, 1, share)[:, None]
        reach = arrows["velocity"][:, None] * (steps[0] * (1 - share) + steps[1] * share)
        ends = np.where(moving[:, None], starts + reach, ends)
    return np.stack([starts, ends], axis=1)


def _places(view: SceneView, name: str) -> Array:
    arrows, nodes = view.arrows, view.nodes
    own = nodes["world"][:3, :, nodes.rows(arrows["handle"])].astype(np.float64)
    points = np.einsum("ijn,jn->in", own[:, :3], arrows[name]) + own[:, 3]
    rows = nodes.rows_of_entities(arrows[f"{name} entity"])
    return np.where(np.isnan(points) & (rows >= 0), nodes["world"][:3, 3, rows], points).T


def arrow_batches(
    view: SceneView, layout: Layout, ends: Array, pixel_sizes: PixelSizes
) -> Iterator[Batch]:
    """One batch of heads, and one of shafts for each width."""
    if not len(ends):
        return
    handles = view.arrows["handle"]
    nodes, rows = view.nodes.rows(handles), view.drawables.rows(handles)
    runs = (ends[:, 1] - ends[:, 0]) * view.drawables["drawn"][rows, None].clip(0, 1)
    shown = layout.shows(nodes) & (np.linalg.norm(runs, axis=1) > 0)
    for end in ("start", "end"):
        held = view.nodes.rows_of_entities(view.arrows[f"{end} entity"])
        shown &= (held < 0) | layout.shows(held)
    starts, runs, nodes, rows = ends[shown, 0], runs[shown], nodes[shown], rows[shown]
    widths, entities = view.drawables["width"][rows], view.nodes["entity"][nodes]
    colors, tips = colors_of(view, layout, nodes), starts + runs
    lengths = np.linalg.norm(runs, axis=1)
    head_pixels = 6 + 3 * widths
    heads = np.minimum(head_pixels * pixel_sizes(tips), 0.6 * lengths)
    directions = runs / lengths[:, None]
    cones = _along(tips - directions * heads[:, None] / 2, directions, heads / 2, 0.38 * heads)
    yield plain_batch(unit_cone(), colors, world=cones, entities=entities)
    shafts = _along(starts, directions, lengths - heads, np.zeros(len(heads)))
    for width in np.unique(widths).tolist():
        some = widths == width
        yield plain_batch(unit_segment(), colors[some], width, shafts[some], entities[some])


def _along(origins: Array, directions: Array, lengths: Array, radii: Array) -> Array:
    """(n, 4, 4) matrices that lay the y axis along unit directions."""
    across = normalized(np.cross(directions, np.eye(3)[np.abs(directions).argmin(axis=1)]))
    world = np.tile(np.eye(4), (len(origins), 1, 1))
    columns = across, directions, np.cross(across, directions)
    for number, (column, size) in enumerate(zip(columns, (radii, lengths, radii), strict=True)):
        world[:, :3, number] = column * size[:, None]
    world[:, :3, 3] = origins
    return world
