"""The roots that their clips carry, and where each has got to."""

import copy
from collections.abc import Iterator
from functools import partial

import numpy as np

from engine.animation import spans
from engine.animation.clip import Clip
from engine.animation.layers import LayerClip
from engine.animation.root_motion import Extraction, pooled, trajectory_of
from engine.components.instance import Instance
from engine.components.path import SplinePath
from engine.components.placement import REST, Transform
from engine.components.playback import Playback
from engine.components.root_motion import RootMotion, extraction_of
from engine.components.track import KeyframeTrack
from engine.ecs.features import KINDS
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.kernels import travel
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.easing import Easing
from engine.motion.frames import AXIS_TURNS
from engine.storage.blends import Blends
from engine.storage.clocks import Clocks
from engine.storage.links import Link
from engine.storage.machines import Machines
from engine.storage.nodes import Nodes
from engine.storage.players import clip_played
from engine.storage.table import KeyedTable

_STILL = Clip("", ())


class RootMotions(KeyedTable):
    """A root's placement is its `origin`, followed by the travel that its clips add up to.

    A state machine adds that up itself. Any other root has `Spans`, of which the present one is
    in its row: it holds from the reading `low` to `high`, from a `placement` at `begin`.
    `axes` are those of the ground and up in its asset, and `turn` makes it face along a path.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        self._store, self._clocks, self._blends = store, store[Clocks], store[Blends]
        self._machines = store[Machines]
        self.add_column("spans", object, default=None)
        self.add_column("ease", object, default=None)
        for name in ("low", "high", "begin"):
            self.add_column(name, np.float64)
        for name in ("origin", "placement"):
            self.add_column(name, np.float64, (4,))
        self.add_column("axes", np.float64, (3, 3))
        self.add_column("turn", np.float64, (4,), quaternions.IDENTITY)
        self.add_column("legs", spans.LEG, (1,))
        self.add_column("clips", np.intp, (1,))
        self.clocks, self.targets = (
            Link(self, "handle", self._clocks),
            Link(self, "handle", store[Nodes]),
        )
        self._clips: dict[Clip, int] = {_STILL: 0}
        self._paths = pooled([_STILL])
        self._eased = False
        self._warned: set[str] = set()
        self._seen: dict[int, tuple[tuple[float, ...], Transform]] = {}
        """By handle, its clock's line and its Transform when it was packed."""
        self._assigned: set[tuple[int, str]] = set()
        store.registry.on_assign.append(self._note_assignment)

    def _note_assignment(self, record: Record, field: str) -> None:
        if RootMotion in record.parts:
            self._assigned.add((record.handle, field))

    def pack(self, records: list[Record]) -> None:
        for record in records:
            if RootMotion not in record.parts and RootMotion not in record.packed:
                continue
            extraction = extraction_of(record.parts)
            if extraction is None or self._clocks.rows(record.handle) < 0:
                self.discard([record.handle])
            elif record.edited or record.rebind or record.handle in self._blends.repacked:
                self._pack(record, extraction)
            if (problem := _problem(record)) and problem not in self._warned:
                self._warned.add(problem)
                owner = self._store.registry.describe(record.entity)
                self._store.warnings.append(f"the RootMotion of {owner} {problem}")
        self._assigned.clear()

    def discard(self, handles: Array | list[int]) -> None:
        if self.count:
            super().discard(handles)
            for handle in self._seen.keys() & set(np.asarray(handles).tolist()):
                del self._seen[handle]

    def reach(self, readings: Array) -> None:
        """Load the spans that hold at these readings of all the roots."""
        for row in ((readings < self["low"]) | (readings >= self["high"])).nonzero()[0].tolist():
            self._load(row, float(readings[row]))

    def travelled(self, rows: Array, readings: Array) -> Array:
        """(n, 4), for roots that have no machine."""
        legs = self["legs"][:, rows].T
        used = (legs["weight"] != 0) | (legs["slope"] != 0)
        used[:, 0] = True
        owners, places = used.nonzero()
        easings = list(_groups(self["ease"][rows], owners)) if self._eased else []
        steps = spans.travelled(
            self._paths,
            legs[used],
            self["clips"][places, rows[owners]],
            (readings - self["begin"][rows])[owners],
            (places == 0).nonzero()[0],
            easings,
        )
        return travel.compose(self["placement"][:, rows].T, steps)

    def _pack(self, record: Record, extraction: Extraction) -> None:
        """An edit changes where the root would have been, so its origin moves to keep it here."""
        handle, parts = record.handle, record.parts
        reading, runs = (
            self._clocks.reading(handle, self._store.time),
            self._machines.runs_of.get(handle),
        )
        here = self._present(record, extraction, reading) if handle in self._seen else None
        (row,) = self.ensure([handle])
        old, own = self["spans"][row], None
        if runs is None:
            own = self._spans(record, reading if record.edited or old is None else old.anchor)
            legs = own.span(reading).legs
            clips, weights = own.clips, legs["weight"]
        else:
            found = runs.graph.legs(runs.segments_at(runs.rows([handle]), np.array([reading]))[0])
            clips, weights = [runs.graph.clips[n] for n in found.clips], found.motion["weight"]
        self["spans"][row], self["axes"][..., row] = own, extraction.axes
        self["low"][row], self["high"][row] = -np.inf, np.inf
        if own is not None:
            self._load(row, reading)
        if here is None:
            start = weights @ [trajectory_of(clip).start for clip in clips]
            here = np.array([start.real, start.imag, 0, 0])
        if record.edited or old is None:
            self["origin"][:, row] = travel.compose(
                here, travel.inverse(self._added_up(handle, reading))
            )
        self["turn"][:, row] = quaternions.IDENTITY
        if SplinePath in parts:
            self["origin"][:, row], self["turn"][:, row] = 0, self._facing(record, extraction)
        self._seen[handle] = self._clocks.line(handle), copy.copy(parts.get(Transform, REST))

    def _present(self, record: Record, extraction: Extraction, reading: float) -> Array:
        """Its placement now, by what it played until this edit, but within its new Transform."""
        handle, row = record.handle, self.rows(record.handle)
        (base, anchor, speed), before = self._seen[handle]
        # A clock that is set jumps along its travel, whereas one that starts again stays here.
        if record.replaced(Playback) or any(
            KINDS[k].restarts and record.replaced(k) for k in record.parts
        ):
            reading = base + (self._store.time - anchor) * speed
        if handle in self._machines.left:
            graph, segments = self._machines.left[handle]
            added = graph.placements(segments, graph.legs(segments), np.array([reading]))[0]
        else:
            added = self._added_up(handle, reading)
        here, after = (
            travel.compose(self["origin"][:, row], added),
            record.parts.get(Transform, REST),
        )
        if (handle, "translation") in self._assigned or (
            before.translation != after.translation
        ).any():
            here[:3] = 0
        if (handle, "rotation") in self._assigned or (before.rotation != after.rotation).any():
            here[3] = 0
        axes = extraction.axes
        shift = quaternions.rotate(before.rotation, here[:3] @ axes * before.scale)
        shift = quaternions.rotate(quaternions.inverse(after.rotation), shift)
        here[:3] = axes @ np.divide(shift, after.scale, out=np.zeros(3), where=after.scale != 0)
        return here

    def _added_up(self, handle: int, reading: float) -> Array:
        own: spans.Spans | None = self["spans"].item(int(self.rows(handle)))
        if own is not None:
            return np.asarray(own.placement(reading))
        runs, readings = self._machines.runs_of[handle], np.array([reading])
        segments, _ = runs.segments_at(runs.rows([handle]), readings)
        return np.asarray(runs.graph.placements(segments, runs.graph.legs(segments), readings)[0])

    def _spans(self, record: Record, anchor: float) -> spans.Spans:
        clip, ease = clip_played(record.parts), record.parts.get(Easing)
        layers = {record.handle: LayerClip(None, clip or _STILL)}
        if (
            character := self._blends.characters.get(record.handle)
        ) and SplinePath not in record.parts:
            layers = character.layers
        rows = self._clocks.rows(list(layers))
        passes = np.array(
            [self._clocks[x][rows] for x in ("period", "first_pass", "last_pass", "mirrored")]
        )
        if clip is not None and passes[0, 0] > clip.duration > 0:
            # Something longer shares the clock, so the clip ends early in each pass.
            ease = partial(_ending_early, ease, passes[0, 0] / clip.duration)
        return spans.Spans(list(layers.values()), passes, anchor, ease)

    def _facing(self, record: Record, extraction: Extraction) -> Array:
        """The turn that takes the direction in which it walks to its path's forward axis."""
        character = self._blends.characters.get(record.handle)
        strides = (
            trajectory_of(x.clip).stride for x in (character.layers.values() if character else ())
        )
        if not (stride := next(filter(None, strides), 0)):
            self._store.warnings.append(
                f"the clip of {self._store.registry.describe(record.entity)} neither travels nor "
                "takes steps, so its path cannot drive it"
            )
            return quaternions.IDENTITY
        axes = extraction.axes
        walking = quaternions.from_axes(stride.real * axes[0] + stride.imag * axes[1], axes[2])
        looking = quaternions.from_axes(np.array([0.0, 0, -1]), np.array([0.0, 1, 0]))
        leading = quaternions.inverse(np.asarray(AXIS_TURNS[record.parts[SplinePath].forward]))
        return quaternions.multiply(
            quaternions.multiply(leading, looking), quaternions.inverse(walking)
        )

    def _load(self, row: int, reading: float) -> None:
        own = self["spans"][row]
        span = own.span(reading)
        used = np.flatnonzero((span.legs["weight"] != 0) | (span.legs["slope"] != 0))
        if len(used) > len(self["legs"]):
            for name in ("legs", "clips"):
                old = self[name]
                self.add_column(name, old.dtype, (len(used),))
                self[name][: len(old)] = old
        clips = [own.clips[n] if trajectory_of(own.clips[n]).moves else _STILL for n in used]
        if new := [clip for clip in dict.fromkeys(clips) if clip not in self._clips]:
            self._clips |= {clip: n for n, clip in enumerate(new, len(self._clips))}
            self._paths = pooled(list(self._clips))
        self["legs"][:, row] = np.zeros((), spans.LEG)
        self["legs"][: len(used), row] = span.legs[used]
        self["clips"][: len(used), row] = [self._clips[clip] for clip in clips]
        self["low"][row], self["high"][row], self["begin"][row] = span[:3]
        self["placement"][:, row], self["ease"][row] = span.placement, own.ease
        self._eased |= own.ease is not None


def _ending_early(ease: Easing | None, ratio: float, progress: Array) -> Array:
    return np.asarray(np.minimum((ease(progress) if ease else progress) * ratio, 1))


def _groups(eases: Array, owners: Array) -> Iterator[tuple[spans.Ease, Array]]:
    numbers = np.fromiter(map(id, eases), np.intp, len(eases))
    for first in np.unique(numbers, return_index=True)[1].tolist():
        if eases[first] is not None:
            yield eases[first], numbers[owners] == numbers[first]


def _problem(record: Record) -> str | None:
    if RootMotion not in record.parts:
        return None
    if Instance not in record.parts:
        return "does nothing, as it is not on the root of a placed asset"
    turned = "rotation" in record.claims or "rotation" in record.parts.get(KeyframeTrack, ())
    if turned and SplinePath not in record.parts:
        return (
            "lies within its animated rotation, which swings its whole route about its start; to "
            "steer it, assign its Transform's rotation"
        )
    return None
