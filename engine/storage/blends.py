"""All that is played as layers: the rig that each is in, and each Blend's clocks and weights."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES, Priority
from engine.animation.clip import Shapes
from engine.animation.flips import Corrections
from engine.animation.layers import LayerClip, Slot
from engine.components.blend import Blend
from engine.components.instance import ClipPlayer, Instance
from engine.components.placement import REST, Transform
from engine.components.root_motion import RootMotion
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.storage.attributes import Attributes
from engine.storage.channels import Channels
from engine.storage.clocks import Clocks
from engine.storage.events import Events
from engine.storage.layer_clips import Phases, layer_clips, layers_given, recent_layers, shapes_of
from engine.storage.layers import Layout, Rig
from engine.storage.machine_runs import Runs
from engine.storage.machines import Machines
from engine.storage.nodes import Nodes
from engine.storage.players import LAYERING
from engine.storage.windows import Windows


@dataclass
class Character:
    """What is bound for one entity's Blend."""

    record: Record
    entities: tuple[int, ...] = ()
    """The entity of each node: its asset's, and then itself."""
    shapes: Shapes = field(default_factory=dict)
    rig: Rig | None = None
    rests: dict[Slot, Array] = field(default_factory=dict)
    layers: dict[int, LayerClip] = field(default_factory=dict)
    """In order, by the handle of each one's clock. The first clock reads as the entity's does."""
    corrections: Corrections = field(default_factory=Corrections)
    since: float = -math.inf
    """The reading from which `layers` are enough."""
    wants_past: bool = False


class Blends:
    """Packs each Blend into a row of a `Rig`, with a layer and a clock for each clip.

    The layers that earlier fades have hidden are bound only once time goes back to them, or
    someone asks for them by `bind_past`.
    """

    def __init__(self, store: Store) -> None:
        self.rigs: dict[tuple[Layout, Runs | None], Rig] = {}
        self.characters: dict[int, Character] = {}
        """By handle."""
        self._machines = store[Machines]
        self._store, self._attributes, self._clocks = store, store[Attributes], store[Clocks]
        self._channels, self._events = store[Channels], store[Events]
        self._phases: dict[Record, tuple[object, Phases, Phases]] = {}
        """An instant, with the phases before the edits then and after them."""
        self._unplaced: set[int] = set()
        self._windows = Windows(self._clocks)
        self._keyed: set[int] = set()
        """The clocks on which weights or phases are keyframed."""
        for kind in (*LAYERING, ClipPlayer, Instance):
            # Claiming before a clip lets go spares its joints from being packed again.
            store.registry.on_swap[kind].insert(0, self._follow_components)

    def _follow_components(self, record: Record) -> None:
        blend, instance = layers_given(record.parts), record.parts.get(Instance)
        if blend is None:
            if record.handle in self.characters:
                self._attributes.claim(Priority.LAYER, record.handle, None, {})
            return
        character = self.characters.get(record.handle) or Character(record)
        self.characters[record.handle] = character
        entities = (*(instance.entities if instance else ()), record.entity)
        shapes = shapes_of(blend, record.parts)
        if (entities, shapes) != (character.entities, character.shapes):
            character.entities, character.shapes = entities, shapes
            self._unplaced.add(record.handle)
        self._attributes.claim(Priority.LAYER, record.handle, character.entities, shapes)

    def reach(self, time: float) -> None:
        """Have all layers bound that show at a scene time."""
        if self._windows.count:
            for record in self._windows["record"][self._windows.left(time)]:
                self.bind_past(self.characters[record.handle])

    def bind_past(self, character: Character) -> None:
        """Have all of a character's layers bound, until it is next edited."""
        if character.since > -math.inf:
            character.wants_past = True
            self._store.registry.refresh(character.record, rebind=True)

    def pack(self, records: list[Record]) -> None:
        if not self.characters:
            return
        moved = {
            writer for priority, writer in self._attributes.moved if priority == Priority.LAYER
        }
        edited = [r for r in records if r.handle in self.characters and (r.edited or r.rebind)]
        for record in edited:
            if record.rebind:
                self._follow_components(record)  # An editable curve may have got its first key.
        moved, self._unplaced = moved | self._unplaced, set()
        rows: dict[Rig, list[tuple[int, int, int, LayerClip]]] = defaultdict(list)
        placed: dict[Any, dict[int, dict[Slot, tuple[int, Array]]]] = defaultdict(dict)
        characters, new = [], []
        changed = sorted(filter(self.characters.__contains__, moved | {r.handle for r in edited}))
        for handle in changed:
            character = self.characters[handle]
            given, runs = layers_given(character.record.parts), self._machines.runs_of.get(handle)
            if given is None:
                self._phases_for(character.record, {})
                self._remove(handle)
            else:
                if handle in moved or character.rig is None or character.rig.runs is not runs:
                    targets = self._place(character, runs)
                    placed[character.rig][handle] = targets
                if not isinstance(given, Blend):
                    self._drop_layers(character)
                    continue
                new += self._set_layers(character, given)
                characters.append(character)
                assert character.rig is not None
                layers = enumerate(character.layers.items())
                rows[character.rig] += [(own, handle, depth, each) for depth, (own, each) in layers]
        for rig, targets_by_handle in placed.items():
            rig.set_characters(targets_by_handle)
        if len(characters) < len(changed) or placed:
            self._drop_empty_rigs()
        self._events.discard(new)
        for rig, members in rows.items():
            for _, name in rig.set_layers(members, set(new)):
                self._channels.warn_of_misfit(name)
        if characters:
            window = self._clocks.window_from
            self._windows.set({x.record: window(x.record.handle, x.since) for x in characters})
            self._set_clocks(characters, new)

    def _place(self, character: Character, runs: Runs | None) -> dict[Slot, tuple[int, Array]]:
        """Choose the rig for the attributes that a character has now, and find their targets."""
        layout: list[Any] = []
        targets, known, nodes = {}, self._store.registry.records, self._store[Nodes]
        for slot, shape in character.shapes.items():
            record = known.get(character.entities[slot[0]])
            if record is None or slot[1] not in record.claims:
                continue
            if slot[1] in TRANSFORM_ATTRIBUTES and not record.loose:
                # As below, but quicker, for the many joints of a crowd.
                layout.append((slot, nodes, slot[1], shape))
                targets[slot] = record.handle, getattr(record.parts.get(Transform, REST), slot[1])
            else:
                table, column, handle, kept = self._attributes.locate(record, slot[1])
                if kept == shape:
                    layout.append((slot, table, column, shape))
                    targets[slot] = handle, self._attributes.rest(record, slot[1], shape, 0.0)
        key = tuple(sorted(layout)), runs
        rig = self.rigs.get(key) or self.rigs.setdefault(key, Rig(*key, self._clocks))
        if character.rig not in (None, rig):
            self._leave_rig(character)
        character.rig, character.rests = rig, {slot: rest for slot, (_, rest) in targets.items()}
        return targets

    def _set_layers(self, character: Character, blend: Blend) -> list[int]:
        """Work out a character's layers. Returns the handles of those that are new."""
        record, handles = character.record, self._store.registry.handles
        parts, phases = record.parts, self._phases_for(record)
        reading = self._clocks.reading(record.handle, self._store.time)
        given, since = recent_layers(blend)
        # A phase follows each edit of its layer, and root motion adds up all of them.
        if character.wants_past or reading < since or phases or RootMotion in parts:
            given, since = blend.layers, -math.inf
        character.since, character.wants_past = since, False
        layers = layer_clips(given, parts, phases, reading)
        if phases:
            self._phases_for(record, {k: v for k, v in phases.items() if k in blend.layers})
        if not any(layer.gait for layer in layers):
            layers += character.corrections.layers_for(layers, character.rests, since)
        old = {layer.key: handle for handle, layer in character.layers.items()}
        kept = {layer.key: old.pop(layer.key) for layer in layers if layer.key in old}
        # A new layer takes over the rows of one that goes, so that no table need grow or shrink.
        spare = list(old.values())
        new = {x.key: spare.pop() if spare else handles.take() for x in layers if x.key not in kept}
        own = kept | new
        character.layers = {own[layer.key]: layer for layer in layers}
        handles.retired += spare
        return list(new.values())

    def _phases_for(self, record: Record, result: Phases | None = None) -> Phases:
        """The phases to go on from: those before this instant's edits. `result` is kept."""
        instant, before, after = self._phases.get(record, (None, {}, {}))
        if instant != record.instant:
            before = after
        if result or record in self._phases:
            self._phases[record] = record.instant, before, after if result is None else result
        return dict(before if record.edited else after)

    def _set_clocks(self, characters: list[Character], new: list[int]) -> None:
        """Each layer's clock is its root's, scaled and shifted."""
        clocks, events, fresh = self._clocks, self._events, set(new)
        members = [(h, x, c.record) for c in characters for h, x in c.layers.items()]
        handles, layers, records = zip(*members, strict=True)
        clocks.follow(
            rows := clocks.ensure(handles),
            clocks.rows([record.handle for record in records]),
            np.array([layer.speed for layer in layers]),
            np.array([layer.offset for layer in layers]),
            [handle in fresh for handle in handles],
            [isinstance(layer.key, tuple) for layer in layers],
        )
        firsts = [next(iter(character.layers)) for character in characters]
        self._channels.unbind(Priority.LAYER, "clock", [*self._keyed.intersection(firsts)])
        self._keyed.difference_update(firsts)
        extents = {handle: (x.clip.duration, x.clip.endless) for handle, x, _ in members}
        for first, character in zip(firsts, characters, strict=True):
            extents[first] = self._bind_weights(first, character)
            for depth, (handle, layer) in enumerate(character.layers.items(), 1):
                events.layers[handle] = character.record.handle, layer, depth
        self._channels.flush()
        durations, endless = zip(*extents.values(), strict=True)
        clocks.shape(rows, [x.wrap for x in layers], durations, endless, [x.easing for x in layers])
        events.add({h: x.clip.markers for h, x, _ in members if h in fresh and x.clip.markers})

    def _bind_weights(self, clock: int, character: Character) -> tuple[float, bool]:
        """Bind keyframed weights and phases. Returns how long they and the fades last."""
        assert character.rig is not None
        duration, endless = 0.0, False
        for handle, layer in character.layers.items():
            duration = max(duration, min(layer.fade[0] + layer.fade[1], layer.fade[2]))
            for name, curve in (("weight", layer.weight), ("phase", layer.phase)):
                if isinstance(curve, Curve):
                    table = character.rig.layers
                    self._keyed.add(clock)
                    self._channels.bind_column(Priority.LAYER, table, name, handle, curve, clock)
                    duration = max(duration, curve.duration)
                    endless = endless or curve.form.after != "clamp"
        return duration, endless

    def _leave_rig(self, character: Character) -> None:
        if (rig := character.rig) is not None:
            rig.discard([character.record.handle])
            rig.discard_layers(np.array(list(character.layers), np.intp))

    def _drop_empty_rigs(self) -> None:
        for layout in [layout for layout, rig in self.rigs.items() if not rig.count]:
            del self.rigs[layout]

    def _remove(self, handle: int) -> None:
        character = self.characters.pop(handle)
        self._leave_rig(character)
        self._drop_layers(character)

    def _drop_layers(self, character: Character) -> None:
        self._windows.discard([character.record.handle])
        self._store.registry.handles.retired += character.layers
        character.layers, character.since = {}, -math.inf

    def discard(self, handles: Array) -> None:
        if self.characters or self._phases:
            for record in self._store.registry.deleted:
                self._phases.pop(record, None)
                if record.handle in self.characters:
                    self._remove(record.handle)
                    self._drop_empty_rigs()
        for rig in self.rigs.values():
            rig.discard_layers(handles)
        if self._events.layers:
            for handle in handles.tolist():
                self._events.layers.pop(handle, None)
