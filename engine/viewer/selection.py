"""The selected entity's motion over the timeline, sampled a little in each frame."""

import time
from typing import NamedTuple

import numpy as np

from engine.animation.attributes import space_of
from engine.components.skin import Skin
from engine.ecs.records import Record
from engine.errors import EngineError
from engine.graphics.frame import Batch
from engine.motion import angles
from engine.motion.arrays import Array
from engine.scene import Scene
from engine.view import SceneView, view_of
from engine.viewer import guides
from engine.viewer.key_times import Span

_SAMPLES = 121
_SECONDS_A_FRAME = 0.003
_SECONDS_A_FRAME_AT_FIRST = 0.03
_MOST_COMPONENTS = 4


class Graphs(NamedTuple):
    values: Array
    """(samples, components), at equal times. A rotation is three angles in degrees."""
    speeds: Array
    """(samples - 1,): the change a second between them; in degrees, for a rotation."""
    trail: list[Batch]
    is_rotation: bool


def _mover_of(view: SceneView, record: Record) -> Record:
    """What moves an entity: the first of itself, its joints and its ancestors to be animated."""
    records, nodes = view.records, view.nodes
    candidates = [record.entity, *(record.parts[Skin].joints if Skin in record.parts else ())]
    if (row := nodes.rows(record.handle)) >= 0:
        parents = nodes.parent_rows()
        while (row := parents[row]) >= 0:
            candidates.append(int(nodes["entity"][row]))
    present = (records[each] for each in candidates if each in records)
    return next((each for each in present if view.animated(each)), record)


class Selection:
    """Keeps its last graphs on show while it samples newer ones."""

    def __init__(self, scene: Scene, entity: int) -> None:
        self.record = view_of(scene).record(entity)
        self.mover = self.record
        self.attribute = ""
        self.graphs: Graphs | None = None
        self._scene = scene
        self._revision, self._stale = -1, True
        self._span = (0.0, 0.0)
        self._times: list[float] = []
        self._samples: list[tuple[Array, Array]] = []

    @property
    def busy(self) -> bool:
        return bool(self._times) or self._stale

    @property
    def followed(self) -> Record:
        """Whose place the trail shows. A skin's own place says nothing of where it is drawn."""
        return self.mover if Skin in self.record.parts else self.record

    def choose(self, attribute: str) -> None:
        self.attribute, self.graphs, self._times, self._stale = attribute, None, [], True

    def position(self) -> Array:
        """In the world; NaN for an entity that has no place."""
        nodes = view_of(self._scene).nodes
        row = nodes.rows(self.followed.handle)
        return np.array(nodes["world"][:3, 3, row] if row >= 0 else [np.nan] * 3, np.float64)

    def value(self, attribute: str) -> Array:
        try:
            value = view_of(self._scene).value(self.mover, attribute)
        except EngineError:  # Sensors animate some attributes only for a while.
            return np.empty(0)
        return np.asarray(value, np.float64).ravel()

    def reading(self, attribute: str) -> tuple[Array, bool]:
        """The numbers to show now, and whether they are angles, which agree with their graph."""
        value, graphs = self.value(attribute), self.graphs
        if not _is_rotation(attribute, value):
            return value[:_MOST_COMPONENTS], False
        near, (start, end) = np.zeros(3), self._span
        if graphs and graphs.is_rotation and attribute == self.attribute:
            fraction = min(max((self._scene.time - start) / (end - start), 0.0), 1.0)
            near = graphs.values[round(fraction * (_SAMPLES - 1))]
        return _degrees_near(value, near), True

    def work(self, span: Span) -> None:
        view = view_of(self._scene)
        if view.revision != self._revision:
            self._stale, self.mover = True, _mover_of(view, self.record)
            names = view.animated(self.mover) or ["translation"]
            if self.attribute not in names:
                self.choose(names[0])
        if not self._times and (self._stale or span != self._span):
            self._span, self._stale, self._samples = span, False, []
            # Stopping just short of the end keeps a loop's jump out of its graphs.
            self._times = np.linspace(
                span[1] - 1e-7 * (span[1] - span[0]), span[0], _SAMPLES
            ).tolist()
        if self._times:
            allowed = _SECONDS_A_FRAME if self.graphs else _SECONDS_A_FRAME_AT_FIRST
            deadline = time.perf_counter() + allowed
            with view.visiting() as visit:
                while self._times and time.perf_counter() < deadline:
                    visit(self._times.pop())
                    self._samples.append((self.position(), self.value(self.attribute)))
            if not self._times:
                self.graphs = self._graphs()
        # Looking at other times can itself repack a world that has sensors.
        self._revision = view.revision

    def _graphs(self) -> Graphs:
        positions, samples = zip(*self._samples, strict=True)
        values = np.zeros((len(samples), max(1, *map(len, samples))))
        for row, sample in zip(values, samples, strict=True):
            row[: len(sample)] = np.nan_to_num(sample)
        steps = np.linalg.norm(np.diff(values, axis=0), axis=1)
        steps[steps < 5e-7 * np.abs(values).max()] = 0  # No more than float32's rounding.
        if is_rotation := _is_rotation(self.attribute, values[0]):
            chords = np.minimum(steps, np.linalg.norm(values[1:] + values[:-1], axis=1))
            steps = np.degrees(4 * np.arcsin(np.minimum(chords / 2, 1)))
            degrees = [np.zeros(3)]
            for rotation in values:
                degrees.append(_degrees_near(rotation, degrees[-1]))
            values = np.array(degrees[1:])
        interval = (self._span[1] - self._span[0]) / (_SAMPLES - 1)
        trail = guides.trail(np.array(positions))
        return Graphs(values[:, :_MOST_COMPONENTS], steps / interval, trail, is_rotation)


def _is_rotation(attribute: str, value: Array) -> bool:
    return len(value) == 4 and space_of(attribute) == "rotation"


def _degrees_near(rotation: Array, near: Array) -> Array:
    """Of all the `euler_degrees` that give a rotation, the nearest to these."""
    x, y, z = angles.to_euler_degrees(rotation, angles.DEFAULT_ORDER).tolist()
    if abs(x) > 89.99:  # In gimbal lock, y and z turn about one axis.
        y, z = y + np.sign(x) * (near[2] - z), near[2]
    offsets = (np.array([(x, y, z), (180 - x, y + 180, z + 180)]) - near + 180) % 360 - 180
    return np.asarray(near + offsets[np.abs(offsets).sum(axis=1).argmin()])
