"""Ghosts: the shapes of some entities as they were at earlier times."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.graphics.frame import Batch
from engine.motion.arrays import Array
from engine.rendering.batches import batches_of
from engine.rendering.layout import lay_out
from engine.view import SceneView

_NEWEST, _OLDEST = 0.7, 0.35
_SHADE = np.array([0.84, 0.87, 0.92], np.float32)
"""A white ghost would vanish against a pale background."""


class Series(NamedTuple):
    """Ghosts of the entities with these `handles`, and of all below them."""

    handles: Array
    copies: int
    seconds: float


def series_of(view: SceneView) -> list[Series]:
    ghosted = view.ghosted
    settings, places = np.unique(
        [ghosted["count"], ghosted["seconds"]], axis=1, return_inverse=True
    )
    return [
        Series(ghosted["handle"][places.ravel() == number], int(count), seconds)
        for number, (count, seconds) in enumerate(settings.T.tolist())
    ]


def ghost_batches(view: SceneView, all_series: Iterable[Series]) -> list[Batch]:
    """It visits other times. There are no ghosts from before the time 0."""
    wanted, now = defaultdict(list), view.time
    for handles, count, seconds in all_series:
        for number, fade in enumerate(np.linspace(_NEWEST, _OLDEST, count).tolist(), 1):
            if (time := now - seconds * number / count) > -1e-9:
                wanted[max(time, 0.0)].append((handles, fade))
    batches = []
    if wanted:
        with view.visiting() as visit:
            for time, ghosts in sorted(wanted.items()):
                visit(time)
                batches += [batch for each in ghosts for batch in _faded(view, *each)]
    return batches


def _faded(view: SceneView, handles: Array, fade: float) -> list[Batch]:
    layout = lay_out(view, None).only(view, handles)
    fades = fade * (np.ones(view.nodes.count, np.float32) if layout.fade is None else layout.fade)
    batches = batches_of(view, layout._replace(fade=fades, fade_group=None))
    # A copy, since the scene's own arrays are about to change; and nobody's, so not to be picked.
    copies = (each.only(np.arange(len(each.world))) for each in batches)
    return [replace(each, entities=None, color=each.color * _SHADE) for each in copies]
