"""Trails, from where their entities were at evenly spaced times."""

import math
from collections.abc import Iterator

import numpy as np

from engine.geometry.strokes import segments
from engine.graphics.frame import Batch
from engine.motion.arrays import Array
from engine.rendering.layout import Layout, colors_of, lay_out
from engine.rendering.plain import plain_batch
from engine.view import SceneView

_FINEST = 1 / 64
_FEWEST_STEPS, _MOST_STEPS, _STEPS_IN_ALL = 8, 512, 200_000
_JUMP = 6
"""A step that is this many times those beside it is a jump, as at the end of a loop."""


class TrailSamples:
    """A cache. Any sample can be taken again, so no picture depends on what was drawn before."""

    def __init__(self, view: SceneView) -> None:
        self._view, self._edits, self._taken = view, -1, 0.0
        self._samples: dict[float, Array] = {}
        """By time, (n, 3) places in the order of the trails' rows; NaN where one was hidden."""
        self._spacings = np.zeros(0)

    def take(self) -> None:
        """Visit whichever times the present trails need and the cache lacks."""
        view, now = self._view, self._view.time
        if not view.trails.count or now <= 0:
            self._spacings = np.zeros(0)
            return
        steps = np.clip(_STEPS_IN_ALL // view.trails.count, _FEWEST_STEPS, _MOST_STEPS)
        # Powers of two, so that trails of different lengths share their samples.
        spacings = np.maximum(np.minimum(view.trails["seconds"], now) / steps, _FINEST)
        self._spacings = 2.0 ** np.ceil(np.log2(spacings))
        wanted = {time for each in np.unique(self._spacings) for time in self._times(each).tolist()}
        known = self._samples if self._edits == view.edits else {}
        # A sample of what was then the present may hold an override.
        self._samples = {time: known[time] for time in wanted & known.keys() - {self._taken}}
        if missing := sorted(wanted - self._samples.keys()):
            with view.visiting() as visit:
                for time in missing:
                    visit(time)
                    self._samples[time] = self._places(lay_out(view, None))
        self._edits, self._taken = view.edits, now

    def batches(self, layout: Layout) -> Iterator[Batch]:
        """One for each width and spacing."""
        if not len(self._spacings):
            return
        view, trails = self._view, self._view.trails
        nodes, present = view.nodes.rows(trails["handle"]), self._places(layout)
        colors, tints = colors_of(view, layout, nodes), trails["tint"].T
        colors[:, :3] = np.where(np.isnan(tints), colors[:, :3], tints)
        for spacing in np.unique(self._spacings):
            for width in np.unique(trails["width"][self._spacings == spacing]).tolist():
                rows = np.flatnonzero((self._spacings == spacing) & (trails["width"] == width))
                times = self._times(spacing)
                places = np.array([self._samples[time][rows] for time in times.tolist()])
                ends, shown, ages = _steps(
                    view.time - times, places, present[rows], trails["seconds"][rows]
                )
                own = np.repeat(colors[rows][shown.nonzero()[1], None], 2, axis=1)
                own[..., 3] *= 1 - ages[shown] ** 2
                yield plain_batch(segments(ends[shown], own), pixels=width)

    def _times(self, spacing: float) -> Array:
        """From the second after the present, back to one before the longest trail's end."""
        now, seconds = self._view.time, self._view.trails["seconds"][self._spacings == spacing]
        first = max(math.floor(max(now - seconds.max(), 0) / spacing) - 1, 0)
        return np.arange(math.ceil(now / spacing) + 1, first - 1, -1) * spacing

    def _places(self, layout: Layout) -> Array:
        nodes = self._view.nodes.rows(self._view.trails["handle"])
        return np.where(layout.shows(nodes), layout.world[:3, 3, nodes], np.nan).T


def _steps(ages: Array, places: Array, present: Array, seconds: Array) -> tuple[Array, ...]:
    """From (k, n, 3) places, newest first, of which the first two are not yet in the past.

    Gives each step's (2, 3) ends, whether it shows, and its ends' ages as shares of `seconds`.
    """
    lengths = np.linalg.norm(np.diff(places, axis=0), axis=2)
    beside = np.pad(lengths, ((1, 1), (0, 0)))
    jumps = lengths > _JUMP * np.fmax(beside[:-2], beside[2:])
    places, ages = np.concatenate([present[None], places[2:]]), np.append(0, ages[2:])[:, None]
    shares = ((seconds - ages[:-1]) / np.diff(ages, axis=0)).clip(0, 1).astype(np.float32)
    older = places[:-1] + np.diff(places, axis=0) * shares[..., None]
    shown = (shares > 0) & ~jumps[1:] & (np.abs(older - places[:-1]).max(axis=2) > 0)
    fractions = np.stack([ages[:-1] / seconds, ages[1:] / seconds], axis=2).clip(0, 1)
    return np.stack([places[:-1], older], axis=2), shown, fractions
