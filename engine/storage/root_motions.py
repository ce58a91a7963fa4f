"""The roots that their clips carry, and where each has got to."""

import copy
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.animation import spans
from engine.animation.clip import Clip
from engine.animation.layers import LayerClip
from engine.animation.root_motion import Extraction, facing, pooled, steered, trajectory_of
from engine.components.constraints import LookAt
from engine.components.instance import Instance
from engine.components.path import SplinePath
from engine.components.placement import REST, Transform
from engine.components.playback import Playback
from engine.components.root_motion import RootMotion, extraction_of
from engine.components.track import KeyframeTrack
from engine.ecs.features import KINDS
from engine.ecs.records import Parts, Record
from engine.ecs.store import Store
from engine.kernels import travel
from engine.motion import quaternions
from engine.motion.arrays import Array
from engine.motion.easing import Easing
from engine.storage.blends import Blends
from engine.storage.clocks import Clocks
from engine.storage.links import Link
from engine.storage.machines import Machines
from engine.storage.nodes import Nodes
from engine.storage.players import clip_played
from engine.storage.table import KeyedTable

_STILL = Clip("", ())
_SWINGS = "lies within its animated rotation, which swings its whole route about its start"
_POSE = ("translation", "rotation", "scale")


class _Packed(NamedTuple):
    """What a root was last packed from."""

    parts: Parts
    pose: Transform
    line: tuple[float, float, float]


class _Before(NamedTuple):
    """A root before the edits at one instant, which count as one."""

    packed: _Packed
    origin: Array
    spans: spans.Spans | None
    placement: Array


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
        self.add_column("playing", travel.ACTIVE_CLIP, (1,))
        self.add_column("clips", np.intp, (1,))
        self.clocks = Link(self, "handle", self._clocks)
        self.targets = Link(self, "handle", store[Nodes])
        self._clips: dict[Clip, int] = {_STILL: 0}
        self._paths = pooled([_STILL])
        self._eased = False
        self._warned: set[str] = set()
        self._packed: dict[Record, _Packed] = {}
        self._instant: object = None
        self._before: dict[Record, _Before | None] = {}
        self._assigned: dict[Record, set[str]] = {}
        store.registry.on_assign.append(self._note_assignment)

    def _note_assignment(self, record: Record, field: str) -> None:
        if self.count or self._before:
            self._begin_instant()
            self._assigned.setdefault(record, set()).add(field)

    def _begin_instant(self) -> None:
        if self._instant != (instant := self._store.instant):
            self._instant, self._before, self._assigned = instant, {}, {}

    def pack(self, records: list[Record]) -> None:
        only_steered = []
        for record in records:
            if RootMotion not in record.parts and record not in self._packed:
                continue
            self._begin_instant()
            if self._is_only_steered(record):
                only_steered.append(record)
                continue
            if record.edited and record not in self._before:
                self._before[record] = self._remember(record) if record in self._packed else None
            extraction = extraction_of(record.parts)
            if extraction is None or self._clocks.rows(record.handle) < 0:
                super().discard([record.handle])
                self._packed.pop(record, None)
            elif record.edited:
                self._pack(record, extraction)
            elif record.rebind and (old := self["spans"].item(int(self.rows(record.handle)))):
                self._set_spans(record, old.anchor)
            if (problem := _problem(record)) and problem not in self._warned:
                self._warned.add(problem)
                self._store.warn_about(record, "RootMotion", problem)
        if only_steered:
            self._steer(only_steered)

    def discard(self, handles: Array) -> None:
        super().discard(handles)
        if self._packed:
            for record in self._store.registry.deleted:
                self._packed.pop(record, None)

    def travelled(self, rows: Array, readings: Array) -> Array:
        """(n, 4), for roots that have no machine."""
        left = (readings < self["low"][rows]) | (readings >= self["high"][rows])
        for row, reading in zip(rows[left].tolist(), readings[left].tolist(), strict=True):
            self._load(row, reading)
        playing = self["playing"][:, rows].T
        used = (playing["weight"] != 0) | (playing["slope"] != 0)
        used[:, 0] = True
        owners, places = used.nonzero()
        easings = list(_groups(self["ease"][rows], owners)) if self._eased else []
        steps = spans.travelled(
            self._paths,
            playing[used],
            self["clips"][places, rows[owners]],
            (readings - self["begin"][rows])[owners],
            (places == 0).nonzero()[0],
            easings,
        )
        return travel.compose(self["placement"][:, rows].T, steps)

    def _remember(self, record: Record) -> _Before:
        packed, row = self._packed[record], int(self.rows(record.handle))
        base, anchor, speed = packed.line
        added = self._machines.left.get(record.handle)
        if added is None:
            added = self._added_up(record, base + (self._store.time - anchor) * speed)
        origin = self["origin"][:, row].copy()
        return _Before(packed, origin, self["spans"].item(row), travel.compose(origin, added))

    def _pack(self, record: Record, extraction: Extraction) -> None:
        """An edit changes where the root would have been, so its origin moves to keep it here."""
        handle, parts = record.handle, record.parts
        (row,), reading = self.ensure([handle]), self._clocks.reading(handle, self._store.time)
        self["axes"][..., row], self["turn"][:, row] = extraction.axes, quaternions.IDENTITY
        clips, weights = self._set_spans(record, reading)
        if SplinePath in parts:
            self["origin"][:, row], self["turn"][:, row] = 0, self._facing(record)
        else:
            if (before := self._before[record]) is None:
                start = weights @ [trajectory_of(clip).start for clip in clips]
                here = np.array([start.real, start.imag, 0, 0])
            else:
                (here,) = self._steered([record], self._present(record, before, reading)[None])
            added = self._added_up(record, reading)
            self["origin"][:, row] = travel.compose(here, travel.inverse(added))
        pose = copy.copy(parts.get(Transform, REST))
        self._packed[record] = _Packed(parts, pose, self._clocks.line(handle))

    def _set_spans(self, record: Record, anchor: float) -> tuple[list[Clip], Array]:
        """Gives the clips that it plays at the reading `anchor`, and their weights."""
        row, runs = self.rows(record.handle), self._machines.runs_of.get(record.handle)
        if runs is None:
            self["spans"][row] = own = self._spans(record, anchor)
            self["low"][row] = np.inf
            return own.clips, own.span(anchor).playing["weight"]
        self["spans"][row], self["low"][row], self["high"][row] = None, -np.inf, np.inf
        playing = runs.graph.playing(
            runs.segments_at(runs.rows([record.handle]), np.array([anchor]))[0]
        )
        return [runs.graph.clips[number] for number in playing.clips], playing.motion["weight"]

    def _present(self, record: Record, before: _Before, reading: float) -> Array:
        """A clock that is set jumps along its travel, whereas one that starts again stays put."""
        parts, old = record.parts, before.packed.parts
        restarts = any(
            parts.get(kind) is not each.get(kind)
            for each in (old, record.before)
            for kind in parts.keys() | each.keys()
            if kind in (Playback, RootMotion) or KINDS[kind].restarts
        )
        if restarts:
            return before.placement
        added = before.spans.placement(reading) if before.spans else self._added_up(record, reading)
        return travel.compose(before.origin, added)

    def _is_only_steered(self, record: Record) -> bool:
        """Whether its Transform is all that has changed at this instant."""
        fields, packed = self._assigned.get(record), self._packed.get(record)
        if record in self._before:
            packed = before.packed if (before := self._before[record]) else None
        return (
            fields is not None
            and fields <= Transform.checks.keys()
            and packed is not None
            and packed.parts is record.parts
            and packed.line == self._clocks.line(record.handle)
            and not (record.rebind or SplinePath in record.parts)
        )

    def _steer(self, records: list[Record]) -> None:
        """A game steers in every tick, so these keep their spans and are worked out together."""
        handles = np.array([record.handle for record in records])
        rows, added = self.rows(handles), np.empty((len(handles), 4))
        readings = self._clocks.readings(self._clocks.rows(handles), self._store.time)
        others = np.ones(len(rows), bool)
        for runs in self._machines.runs.values():
            if (own := runs.rows(handles) >= 0).any():
                added[own], others[own] = runs.placements(handles[own], readings[own]), False
        if others.any():
            added[others] = self.travelled(rows[others], readings[others])
        origins = self["origin"][:, rows].T
        befores = zip(origins, self["spans"][rows], travel.compose(origins, added), strict=True)
        here = np.empty_like(added)
        for place, (record, state) in enumerate(zip(records, befores, strict=True)):
            packed = self._packed[record]
            before = self._before[record] = self._before.get(record) or _Before(packed, *state)
            here[place] = before.placement
            self._packed[record] = packed._replace(pose=copy.copy(record.parts[Transform]))
        here = self._steered(records, here)
        self["origin"][:, rows] = travel.compose(here, travel.inverse(added)).T

    def _steered(self, records: list[Record], placements: Array) -> Array:
        """The same places within their new Transforms, unless those were given translations."""
        olds = [before.packed.pose for record in records if (before := self._before[record])]
        news = [record.parts.get(Transform, REST) for record in records]
        old, new = (
            [np.array([getattr(pose, name) for pose in poses]) for name in _POSE]
            for poses in (olds, news)
        )
        moved, turned = (
            (was != now).any(axis=1) | [name in self._assigned.get(x, ()) for x in records]
            for name, was, now in zip(_POSE[:2], old, new, strict=False)
        )
        axes = self["axes"][..., self.rows([record.handle for record in records])]
        places = steered(placements[:, :3], axes, old[1:], new[1:]) * ~moved[:, None]
        return np.column_stack([places, placements[:, 3] * ~turned])

    def _added_up(self, record: Record, reading: float) -> Array:
        own: spans.Spans | None = self["spans"].item(int(self.rows(record.handle)))
        if own is None:
            runs = self._machines.runs_of[record.handle]
            return np.asarray(runs.placements([record.handle], [reading])[0])
        return own.placement(reading)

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

    def _facing(self, record: Record) -> Array:
        """The turn that takes the direction in which it walks to its path's forward axis."""
        character = self._blends.characters.get(record.handle)
        strides = (
            trajectory_of(x.clip).stride for x in (character.layers.values() if character else ())
        )
        if not (stride := next(filter(None, strides), 0)):
            problem = "neither travels nor takes steps, so its path cannot drive it"
            self._store.warn_about(record, "clip", problem)
            return quaternions.IDENTITY
        axes = self["axes"][..., self.rows(record.handle)]
        return facing(stride, axes, record.parts[SplinePath].forward)

    def _load(self, row: int, reading: float) -> None:
        own = self["spans"][row]
        span = own.span(reading)
        used = np.flatnonzero((span.playing["weight"] != 0) | (span.playing["slope"] != 0))
        if len(used) > len(self["playing"]):
            for name in ("playing", "clips"):
                old = self[name]
                self.add_column(name, old.dtype, (len(used),))
                self[name][: len(old)] = old
        clips = [own.clips[n] if trajectory_of(own.clips[n]).moves else _STILL for n in used]
        if new := [clip for clip in dict.fromkeys(clips) if clip not in self._clips]:
            self._clips |= {clip: n for n, clip in enumerate(new, len(self._clips))}
            self._paths = pooled(list(self._clips))
        self["playing"][:, row] = np.zeros((), travel.ACTIVE_CLIP)
        self["playing"][: len(used), row] = span.playing[used]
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
    animated = {*record.claims, *record.parts.get(KeyframeTrack, ())}
    if SplinePath in record.parts:
        return None
    if "rotation" in animated or LookAt in record.parts:
        how = "does not follow its LookAt" if LookAt in record.parts else _SWINGS
        return f"{how}; to steer it, assign its Transform's rotation"
    if "scale" in animated:
        return "lies within its animated scale, which stretches its whole route about its start"
    return None
