"""A read-only view of a scene, for drawing it, checking it and writing it out."""

import contextlib
import weakref
from collections.abc import Iterator, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import esper
import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES, Priority
from engine.animation.clip import Clip
from engine.animation.layers import LayerClip
from engine.components.camera import Camera
from engine.components.instance import TimelinePlayer
from engine.components.track import KeyframeTrack
from engine.ecs.dispatch import Dispatcher
from engine.ecs.pipeline import Pipeline
from engine.ecs.records import Record
from engine.input.keyboard import Keyboard
from engine.input.pointer import Pointer
from engine.input.schedule import TimedPresses
from engine.motion.arrays import Array, frozen
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.motion.splicing import Piece, splice
from engine.routes.graph import Touch
from engine.routes.nodes import TouchSensor
from engine.routes.table import Routes
from engine.storage.annotations import Arrows, Ghosted, Trails
from engine.storage.appearances import Appearances
from engine.storage.attributes import Attributes
from engine.storage.blends import Blends
from engine.storage.clocks import Clocks
from engine.storage.constraint_order import ConstraintOrder
from engine.storage.constraints import Limbs
from engine.storage.drawables import Drawables
from engine.storage.events import Events
from engine.storage.machines import Machines
from engine.storage.nodes import Nodes
from engine.storage.overrides import Overrides
from engine.storage.players import Players
from engine.storage.texts import Texts
from engine.storage.tweens import Tweens

_views: "weakref.WeakKeyDictionary[object, weakref.ref[SceneView]]" = weakref.WeakKeyDictionary()
_QUERIES = frozenset(
    {"count", "rows", "rows_of", "parent_rows", "nearest_above", "groups", "group_of", "extents"}
    | {"eased", "local", "reading", "rows_of_entities"}
)


def view_of(scene: object) -> "SceneView":
    """The view of a Scene. It is valid for as long as the scene lives."""
    view = _views[scene]()
    assert view is not None
    return view


class Playing(NamedTuple):
    """Curves that one clock plays."""

    priority: Priority
    clock: int
    """Its handle."""
    easing: Easing | None
    channels: list[tuple[int, str, Curve]]
    """Each with its entity and its attribute."""


class Opened(NamedTuple):
    """The data file that a scene was made to show."""

    root: int
    is_capture: bool
    """Whether it comes from motion capture or an animation program, and not as a finished model."""
    up_is_given: bool


class _ReadOnly:
    """A table's columns, which cannot be written, and its queries."""

    def __init__(self, table: Any) -> None:
        self._table = table

    def __getitem__(self, name: str) -> Array:
        return frozen(self._table[name].view())

    def __contains__(self, name: str) -> bool:
        return name in self._table

    def __getattr__(self, name: str) -> Any:
        if name not in _QUERIES:
            raise AttributeError(f"a view of a table has no {name!r}")
        found = getattr(self._table, name)
        return frozen(found.view()) if isinstance(found, np.ndarray) else found


class SceneView:
    """It cannot edit the scene, but can tick it and give it input. `evaluate` before reading."""

    nodes: Nodes
    drawables: Drawables
    clocks: Clocks
    markers: Events
    texts: Texts
    appearances: Appearances
    arrows: Arrows
    trails: Trails
    ghosted: Ghosted

    def __init__(self, scene: object, pipeline: Pipeline, events: Dispatcher) -> None:
        _views[scene] = weakref.ref(self)
        self._pipeline, self._store = pipeline, pipeline.store
        store, registry = pipeline.store, pipeline.store.registry
        self.evaluate = pipeline.evaluate
        self.visiting = pipeline.visiting
        self.visit = pipeline.visit
        self.timed_tick = pipeline.timed_tick
        self._events = events
        self.opened: Opened | None = None
        self.keyboard, self.pointer = Keyboard(store.world), Pointer()
        self.schedule = TimedPresses(store.world, self.keyboard)
        self.records = MappingProxyType(registry.records)
        self.children = MappingProxyType(registry.children)
        self.record = registry.record
        self.name_of = registry.name_of
        self.describe = registry.describe
        self.family, self.holding = registry.family, registry.holding
        self.components, self.tweened = registry.components, store[Tweens].tweened.keys()
        attributes = store[Attributes]
        self.animated, self.value = attributes.animated, attributes.value
        self.constrained = store[ConstraintOrder].constrained
        tables: list[Any] = [_ReadOnly(store[kind]) for kind in (Nodes, Drawables, Clocks, Events)]
        self.nodes, self.drawables, self.clocks, self.markers = tables
        tables = [_ReadOnly(store[kind]) for kind in (Appearances, Arrows, Trails, Ghosted, Texts)]
        self.appearances, self.arrows, self.trails, self.ghosted, self.texts = tables

    @property
    def time(self) -> float:
        return self._store.time

    @property
    def revision(self) -> int:
        """Changes whenever entities or their components do."""
        return self._store.revision

    @property
    def edits(self) -> int:
        """Changes whenever the motion may have, which the passing of time does not do."""
        return self._store.edits

    @property
    def reference_height(self) -> float | None:
        return self._store.reference_height

    @property
    def caption(self) -> str:
        return self._store.caption

    @property
    def background(self) -> Array:
        return self._store.background

    @property
    def camera(self) -> Record | None:
        """The entity that is looked through."""
        cameras = self.holding(Camera)
        chosen = self._store.camera
        return chosen if chosen in cameras else min(cameras, key=lambda x: x.entity, default=None)

    @property
    def chosen_camera(self) -> Record | None:
        """The one that was assigned to `scene.camera`."""
        return self._store.camera

    def event_kinds(self) -> list[str]:
        """The kinds of event that have handlers. A tween's `on_finish` is one."""
        own = ["finish"] if self._store[Events].has_callbacks() else []
        return list(dict.fromkeys([*self._events.kinds(), *own]))

    def named(self, name: str) -> list[int]:
        return list(self._store.registry.named.get(name, ()))

    def setting(self, record: Record, kind: type, name: str) -> Any:
        """The present value of a field of one component, though another has one of that name."""
        if name in record.loose or name in self.animated(record):
            return self.value(record, name)
        return getattr(record.parts[kind], name)

    def values(self, records: Sequence[Record], name: str) -> Array:
        """(n, ...) float32: one attribute of many entities, or their "world" matrices."""
        if name != "world" and name not in TRANSFORM_ATTRIBUTES:
            return self._store[Attributes].values(records, name)
        nodes = self._store[Nodes]
        return np.ascontiguousarray(np.moveaxis(nodes[name], -1, 0)[nodes.rows_of(records)])

    def playing(self, owner: Record) -> Iterator[Playing]:
        """The keyframed motion that an entity's clocks play; for routes, what they play now."""
        store, known, parts = self._store, self.records, owner.parts
        easing, players = parts.get(Easing), store[Players].playing

        def on(entities: Any, clip: Any) -> list[tuple[int, str, Curve]]:
            return [(entities[n], name, c) for n, name, c in clip.channels if entities[n] in known]

        for clock in (owner.handle, *store[Routes].clocks.get(owner, {}).values()):
            if clock in players:
                _, clip, entities = players[clock]
                own_easing = easing if clock == owner.handle else None
                yield Playing(Priority.CLIP, clock, own_easing, on(entities, clip))
        if character := store[Blends].characters.get(owner.handle):
            store[Blends].bind_past(character)
            self.evaluate()
            for clock, layer in character.layers.items():
                if layer.key is not layer.clip:
                    yield Playing(
                        Priority.LAYER, clock, layer.easing, on(character.entities, layer.clip)
                    )
        if (track := parts.get(KeyframeTrack)) is not None:
            channels = [(owner.entity, name, track[name]) for name in track]
            yield Playing(Priority.TRACK, owner.handle, easing, channels)
        if (player := parts.get(TimelinePlayer)) is not None:
            channels = [
                (*key, c) for key in player.pieces if key[0] in known for c in player.curves(*key)
            ]
            yield Playing(Priority.TIMELINE, owner.handle, easing, channels)
        if histories := store[Tweens].histories(owner).items():
            channels = [(owner.entity, n, c) for n, x in histories for c in splice(x.pieces, False)]
            yield Playing(Priority.TWEEN, store[Tweens].clock, None, channels)

    def tweens_of(self, record: Record) -> list[Sequence[Piece]]:
        """For each attribute that has been tweened, all its moves in scene time."""
        return [each.pieces for each in self._store[Tweens].histories(record).values()]

    def layers_of(self, owner: Record) -> dict[int, LayerClip]:
        """Those of its layers that are bound, in order, by the handles of their clocks."""
        character = self._store[Blends].characters.get(owner.handle)
        return dict(character.layers) if character else {}

    def machine_clips(
        self, owner: Record, low: float, high: float
    ) -> Iterator[tuple[Clip, Array, float, float]]:
        """What its state machine plays between two readings of its clock, if nobody interferes.

        Each clip has its `ACTIVE_CLIP`, and the readings at which that begins and ends.
        """
        if (runs := self._store[Machines].runs_of.get(owner.handle)) is None:
            return
        row = runs.rows(owner.handle)
        lows, highs = runs.readings.copy(), np.full(runs.count, -np.inf)
        lows[row], highs[row] = max(low, float(runs["earliest"][row])), high
        for rows, segments, ends, _ in runs.between(lows, highs):
            own = segments[rows == row]
            playing, end = runs.graph.playing(own), float(ends[rows == row][0])
            for clip, motion in zip(playing.clips, playing.motion, strict=True):
                yield runs.graph.clips[clip], motion, float(own["begin"][0]), end

    def states(self) -> tuple[Array, Array]:
        """The handles of all the entities that have a state machine, and their states' names."""
        handles, names = [np.empty(0, np.intp)], [np.empty(0, str)]
        for runs, machine in self._store[Machines].machine_of.items():
            handles.append(runs["handle"])
            names.append(np.array(list(machine.states))[runs.graph.states_of(runs["now"])])
        return np.concatenate(handles), np.concatenate(names)

    def parameters(self, owner: Record) -> dict[str, float]:
        """The present parameters of an entity's state machine."""
        machines = self._store[Machines]
        runs = machines.runs_of[owner.handle]
        values = runs["now"]["parameters"][runs.rows(owner.handle)].tolist()
        return dict(zip(machines.machine_of[runs].parameters, values, strict=True))

    def limbs(self) -> Iterator[tuple[Array, Array, Array]]:
        """IKs, n alike at a time: (n, joints) node rows from the top, and (n, 3) targets and poles.

        A pole is NaN where there is none.
        """
        for wave in self._store[ConstraintOrder].waves():
            for table, rows, joints, _, named in wave.batches:
                if isinstance(table, Limbs):
                    targets, poles = (table.present(x, rows, named.get(x)).T for x in table.targets)
                    yield joints[1:].T.copy(), targets.copy(), poles.copy()

    def spans(self) -> tuple[Array, Array]:
        """For each running clock: when it finishes or first repeats, and whether it repeats."""
        self.evaluate()
        for character in (blends := self._store[Blends]).characters.values():
            blends.bind_past(character)
        self.evaluate()
        return self._store[Clocks].spans()

    def movers_of(self, record: Record) -> list[Record]:
        """The entity itself, and those whose clips, layers or timelines write to it."""
        clocks = self._store[Clocks]
        claims = (claim for each in record.claims.values() for claim in each)
        rows = clocks.rows(
            np.array([x.writer for x in claims if x.priority < Priority.TWEEN], np.intp)
        )
        sources = clocks["source"][rows]
        owners = clocks["entity"][np.where(sources < 0, rows, clocks.rows(sources))].tolist()
        return list(dict.fromkeys([record, *map(self.records.__getitem__, owners)]))

    @property
    def has_touch_sensors(self) -> bool:
        """Whether any TouchSensor waits for the pointer."""
        return bool(
            self._store.registry.holders[Touch] or self._store.registry.holders[TouchSensor]
        )

    @property
    def has_tick_handlers(self) -> bool:
        return bool(self._events.tick_handlers)

    @property
    def has_user_processors(self) -> bool:
        return len(self._store.world.processors) > len(self._pipeline.systems)

    @contextlib.contextmanager
    def without_overrides(self) -> Iterator[None]:
        """Within the block, the scene shows its motion alone."""
        self.evaluate()
        try:
            with self._store[Overrides].suspended():
                self._pipeline.invalidate()
                yield
        finally:
            self._pipeline.invalidate()

    def rebind(self) -> None:
        """Have all channels made again, after curves were swapped inside tracks or clips."""
        for record in self.records.values():
            self._store.registry.refresh(record, rebind=True)

    @contextlib.contextmanager
    def watched_by(self, processor: esper.Processor) -> Iterator[None]:
        """Within the block, every tick runs this processor too."""
        self._store.world.add_processor(processor, processor.priority)
        try:
            yield
        finally:
            self._store.world.remove_processor(processor)
