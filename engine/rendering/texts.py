"""The texts that a scene shows at its present time, and labels that belong to no entity."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from engine.components.text import ANCHORS, ink_on
from engine.errors import warn
from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch, Style
from engine.graphics.text_batch import TextBatch
from engine.motion.arrays import Array
from engine.rendering.layout import Layout, default_layout
from engine.storage.texts import TextGroup
from engine.typography.layout import Typesetter
from engine.typography.markup import parse
from engine.typography.runs import lacking
from engine.view import SceneView

_MARGIN_PIXELS = 20.0
_SQUARE = Geometry(
    "triangles",
    np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)], np.float32),
    np.array([(0, 1, 2), (0, 2, 3)], np.uint32),
)


def texts_of(view: SceneView, layout: Layout | None = None) -> list[TextBatch]:
    """A batch for each mode in use."""
    groups = view.texts.groups()
    if not groups:
        return []
    layout = layout or default_layout(view)
    return [_batch(view, layout, group) for group in groups]


def _batch(view: SceneView, layout: Layout, group: TextGroup) -> TextBatch:
    settings, nodes = group.settings(), view.nodes.rows(group.handles)
    world = layout.world[:3, :, nodes].T.astype(np.float64)
    origins, offsets = world[:, 3], settings["pixel_offset"]
    axes = world[:, :2] if group.mode == "world" else np.eye(2, 3)
    if group.mode == "screen":
        given, sides = settings["screen_position"], group.anchors * (1, -1) + (0, 1)
        origins = np.pad(np.where(np.isnan(given), sides, given), ((0, 0), (0, 1)))
        offsets = offsets + np.isnan(given) * (1 - 2 * group.anchors) * _MARGIN_PIXELS
    color, opacity = settings["color"], settings["opacity"][:, 0].clip(0, 1) * layout.shows(nodes)
    if layout.fade is not None:
        opacity *= layout.fade[nodes]
    # In the colour of the model that it lies over, a label could not be read.
    if group.mode != "label":
        color = layout.material_of("color", color.T, nodes).T
    return TextBatch(
        group.mode,
        group.letters(),
        origins,
        axes * settings["size"].clip(0)[..., None],
        offsets,
        np.where(np.isnan(color), ink_on(view.background).color, color.clip(0, 1)),
        opacity,
        settings["drawn"][:, 0].clip(0, 1),
        group.entities,
        halo=np.isnan(color[:, 0]) & (group.mode != "world"),
    )


def labels(
    strings: Sequence[str],
    places: ArrayLike,
    size: ArrayLike,
    anchors: str | Sequence[str],
    offsets: ArrayLike,
    colors: ArrayLike,
    opacity: ArrayLike = 1.0,
    halo: bool = True,
) -> TextBatch:
    """n labels at (n, 3) places in the world. The strings may hold formulas, but no live numbers.

    The rest are one for all or one for each: a size in pixels, an anchor by name, an offset in
    pixels to the right and up, an sRGB colour and an opacity.
    """
    count = len(strings)

    def each(values: ArrayLike, *shape: int) -> Array:
        return np.broadcast_to(np.asarray(values, np.float64), (count, *shape))

    names = [anchors] * count if isinstance(anchors, str) else anchors
    points = np.reshape([ANCHORS[name] for name in names], (count, 2))
    letters = _typesetter(tuple(strings)).lay_out(points)
    placing = np.reshape(places, (count, 3)), each(size)[:, None, None] * np.eye(2, 3)
    look = each(colors, 3), each(opacity), each(1)
    return TextBatch("label", letters, *placing, each(offsets, 2), *look, halo=halo)


@lru_cache(maxsize=64)
def _typesetter(strings: tuple[str, ...]) -> Typesetter:
    texts = [parse(string, fields=False) for string in strings]
    typesetter = Typesetter(texts, [None] * len(texts))
    if typesetter.missing:
        warn(lacking(typesetter.missing))
    return typesetter


def text_bounds(texts: Iterable[TextBatch]) -> list[Batch]:
    """Rectangles that stand for world text in framing and picking; for labels they are points."""
    batches = []
    for text in texts:
        shown = np.flatnonzero((text.opacity > 0) & (text.letters.counts > 0))
        if text.mode == "screen" or not len(shown):
            continue
        low, high = text.letters.boxes[shown].transpose(1, 0, 2)
        axes = text.axes[shown] * (text.mode == "world")
        world = np.zeros((len(shown), 4, 4))
        world[:, :3, :2] = (axes * (high - low)[..., None]).transpose(0, 2, 1)
        world[:, :3, 3], world[:, 3, 3] = text.origins[shown] + (low[:, None] @ axes)[:, 0], 1
        color, opacity = text.color[shown], text.opacity[shown]
        entities = None if text.entities is None else text.entities[shown]
        look = color, opacity, 0 * color, 0 * opacity, 0 * opacity
        batches.append(Batch(_SQUARE, Style(unlit=True), world, *look, entities=entities))
    return batches
