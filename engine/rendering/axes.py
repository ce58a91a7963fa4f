"""The ticks, numbers and names of Axes, whose sizes are in pixels."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.components.figures import Axes, axes_of
from engine.components.shapes import Shape
from engine.components.text import ANCHORS
from engine.geometry.axes import Axis
from engine.geometry.strokes import segments
from engine.graphics.frame import Batch
from engine.graphics.text_batch import TextBatch
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.rendering.arrows import PixelSizes
from engine.rendering.layout import Layout, colors_of
from engine.rendering.plain import plain_batch
from engine.rendering.texts import labels
from engine.view import SceneView

_TICK, _GAP, _NUMBER_SIZE, _NAME_SIZE = 5, 9, 14, 18
_ANCHOR_AT = {place: name for name, place in ANCHORS.items()}


class _Placed(NamedTuple):
    """One axis in the world."""

    axis: Axis
    name: str
    world: Array
    color: Array
    width: float
    drawn: float


def axis_marks(
    view: SceneView, layout: Layout, eye: Array, pixel_sizes: PixelSizes
) -> tuple[list[Batch], list[TextBatch]]:
    """A tick appears when the line that is being drawn reaches it."""
    batches, texts = [], []
    for axis, name, world, color, width, drawn in _placed_axes(view, layout):
        ticks, (start, end) = (x @ world[:3, :3].T + world[:3, 3] for x in (axis.ticks, axis.ends))
        length = np.linalg.norm(end - start)
        reached = np.linalg.norm(ticks - start, axis=1) <= (drawn + 1e-6) * length
        outward = -normalized(world[:3, 0 if axis.number else 1])
        tips = ticks + outward * _TICK * pixel_sizes(ticks)[:, None]
        batches.append(plain_batch(segments(np.stack([ticks, tips], 1)[reached]), color, width))
        # On the screen, numbers lie beyond their ticks, and the name beyond the axis's end.
        ways = normalized(np.array([outward] * len(ticks) + [end - start]) @ eye[:3, :2])
        anchors = [_ANCHOR_AT[tuple(each)] for each in ((1 - np.rint(ways)) / 2).tolist()]
        sizes = [_NUMBER_SIZE] * len(ticks) + [_NAME_SIZE]
        opacities = color[3] * np.append(reached, drawn == 1)
        strings, places = [*axis.texts, name], [*ticks, end]
        texts.append(
            labels(strings, places, sizes, anchors, _GAP * ways, color[:3], opacities, halo=False)
        )
    return batches, texts


def _placed_axes(view: SceneView, layout: Layout) -> Iterator[_Placed]:
    for group in view.drawables.groups():
        if not isinstance(group.shape, Axes):
            continue
        for node in np.r_[group.nodes].tolist():
            if layout.hides(node):
                continue
            record = view.records[int(view.nodes["entity"][node])]
            shape, world = record.parts[Shape], layout.world[..., node].astype(np.float64)
            axes, (color,) = axes_of(shape), colors_of(view, layout, np.array([node]))
            lengths = [np.linalg.norm(world[:3, :3] @ np.diff(x.ends, axis=0)[0]) for x in axes]
            left = view.value(record, "drawn") * sum(lengths)
            for axis, name, length in zip(axes, [*shape.labels, "", "", ""], lengths, strict=False):
                if left > 0 and length > 0:
                    drawn = 1.0 if left > length * (1 - 1e-6) else left / length
                    yield _Placed(axis, name, world, color, view.value(record, "width"), drawn)
                left -= length
