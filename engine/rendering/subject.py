"""What a picture is of: where it goes, how large it is, and the ground that it stands on."""

from functools import cached_property

import numpy as np

from engine.components.instance import Instance
from engine.geometry.primitives import unit_sphere
from engine.motion.arrays import Array
from engine.rendering.framing import survey, survey_times
from engine.view import SceneView

_TRAVELS = 0.5
"""How far something must go, in its own sizes, to be worth following."""
_LEAST_SHARE = 0.15
"""How much of its route shows around something small that is followed."""


class Subject:
    """Some entities with all below them. Making one surveys their motion."""

    def __init__(self, view: SceneView, entity: int | None = None) -> None:
        """With no entity, it is the scene's characters, or failing those whatever moves."""
        self._view = view
        nodes, everything = view.nodes, np.ones(view.nodes.count, bool)
        top = None if entity is None else nodes.rows_of([view.record(entity)])
        inside = everything if top is None else nodes.nearest_above(top) >= 0
        joints, shapes = np.zeros((2, nodes.count), bool)
        for group in view.drawables.groups():
            shapes[group.nodes] = True
            if group.skeletons is not None:
                joints[group.skeletons.rows] = True
        self.is_character = bool((joints & inside).any())
        anchors = joints & inside if self.is_character else shapes if top is None else top
        self._anchors = nodes["handle"][anchors]
        times = survey_times(view)
        places = np.empty((len(times), len(self._anchors), 3))
        with view.visiting() as visit:
            for each, time in zip(places, times, strict=True):
                visit(time)
                each[...] = self._places()
        # A root that stays behind, or scenery, would hold the centre back.
        reach = np.linalg.norm(np.ptp(places, axis=0), axis=1)
        moving = reach >= reach.max(initial=0) / 4
        self._anchors = self._anchors[moving]
        self._centers = np.array([_mean(x[moving]) for x in places])
        whole = entity is None or self.is_character
        self.tops = self._tops() if whole else nodes["handle"][top]
        """The handles of the topmost of its entities."""
        outlines = zip(survey(view, times, self.tops), self._centers, strict=True)
        self._outlines = [points if len(points) else center[None] for points, center in outlines]

    def _tops(self) -> Array:
        """A joint stands for its whole character."""
        nodes = self._view.nodes
        parents, rows = nodes.parent_rows().copy(), nodes.rows(self._anchors)
        parents[nodes.rows_of(self._view.holding(Instance))] = -1
        while self.is_character and (above := parents[rows] >= 0).any():
            rows = np.unique(np.where(above, parents[rows], rows))
        return np.asarray(nodes["handle"][rows])

    @cached_property
    def size(self) -> float:
        """Its usual longest side."""
        return float(np.median([np.ptp(each, axis=0).max() for each in self._outlines]))

    @property
    def travels(self) -> bool:
        return bool(np.ptp(self._centers[:, ::2], axis=0).max() > _TRAVELS * self.size)

    @property
    def heading(self) -> float | None:
        """The angle about y, from +z, in which it goes on the whole; None if it goes nowhere."""
        moves = self._centers - self._centers[0]
        x, _, z = moves[np.linalg.norm(moves[:, ::2], axis=1).argmax()]
        return float(np.arctan2(x, z)) if np.hypot(x, z) > _TRAVELS * self.size else None

    @property
    def ground(self) -> float:
        """The height on which it mostly stands."""
        height = float(np.percentile([each[:, 1].min() for each in self._outlines], 20))
        return 0.0 if abs(height) < 0.01 * self.size else height

    @cached_property
    def _followed_axes(self) -> Array:
        """A camera that bobbed with each step would be tiring, so it rises only for a climb."""
        climbs = np.ptp(self._centers[:, 1]) > self.size or not self.is_character
        return np.array([1.0, climbs, 1.0])

    def center(self) -> Array:
        """The point that a following camera keeps still, at present."""
        return np.asarray(self._followed_axes * _mean(self._places()))

    def outline(self) -> Array:
        """The points that it covers around its center."""
        centers, outlines = self._centers, self._outlines
        points = [x - c * self._followed_axes for x, c in zip(outlines, centers, strict=True)]
        if not self.is_character:
            reach = _LEAST_SHARE * np.ptp(centers, axis=0).max()
            points.append(reach * unit_sphere().positions)
        return np.concatenate(points)

    def _places(self) -> Array:
        rows = self._view.nodes.rows(self._anchors)
        return np.where(rows >= 0, self._view.nodes["world"][:3, 3, rows], np.nan).T


def _mean(places: Array) -> Array:
    places = places[np.isfinite(places).all(axis=1)].astype(np.float64)
    return np.asarray(places.mean(axis=0)) if len(places) else np.zeros(3)
