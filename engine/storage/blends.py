"""Every Blend: the rig that each character is in, and the clocks and weights of its layers."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from engine.animation.asset import Shapes
from engine.animation.attributes import Priority
from engine.animation.flips import Corrections
from engine.animation.layers import LayerClip, Slot
from engine.components.blend import Blend
from engine.components.instance import Instance
from engine.components.playback import Playback
from engine.ecs.records import Record
from engine.ecs.store import Store
from engine.kernels.blending import fade_weights
from engine.motion.arrays import Array
from engine.motion.curve import Curve
from engine.motion.easing import Easing
from engine.storage.attributes import Attributes
from engine.storage.channels import Channels
from engine.storage.clocks import DEFAULT_PLAYBACK, Clocks
from engine.storage.events import Events
from engine.storage.layer_clips import Phases, layer_clips, shapes_of
from engine.storage.layers import Layout, Rig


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


class Blends:
    """Packs each Blend into a row of a `Rig`, with a layer and a clock for each clip."""

    def __init__(self, store: Store) -> None:
        self.rigs: dict[Layout, Rig] = {}
        self.characters: dict[int, Character] = {}
        """By handle."""
        self._store, self._attributes, self._clocks = store, store[Attributes], store[Clocks]
        self._channels, self._events = store[Channels], store[Events]
        self._phases: dict[Record, tuple[object, Phases, Phases]] = {}
        """An instant, with the phases before the edits then and after them."""
        self._unplaced: set[int] = set()
        for kind in (Blend, Instance):
            store.registry.on_swap[kind].append(self._follow_components)

    def _follow_components(self, record: Record) -> None:
        blend, instance = record.parts.get(Blend), record.parts.get(Instance)
        if blend is None:
            self._attributes.claim(Priority.LAYER, record.handle, None, {})
            return
        character = self.characters.setdefault(record.handle, Character(record))
        entities = (*(instance.entities if instance else ()), record.entity)
        shapes = shapes_of(blend, instance and instance.asset)
        if (entities, shapes) != (character.entities, character.shapes):
            character.entities, character.shapes = entities, shapes
            self._unplaced.add(record.handle)
        self._attributes.claim(Priority.LAYER, record.handle, entities, shapes)

    def pack(self, records: list[Record]) -> None:
        if not self.characters:
            return
        moved = {
            writer for priority, writer in self._attributes.moved if priority == Priority.LAYER
        }
        edited = [r for r in records if r.handle in self.characters and (r.edited or r.rebind)]
        for record in edited:
            if record.rebind and Blend in record.parts:
                self._follow_components(record)  # An editable curve may have got its first key.
        moved, self._unplaced = moved | self._unplaced, set()
        rows: dict[Rig, list[tuple[int, int, int, LayerClip]]] = defaultdict(list)
        characters, new = [], []
        for handle in sorted(
            (moved | {record.handle for record in edited}) & self.characters.keys()
        ):
            character = self.characters[handle]
            if Blend not in character.record.parts:
                self._phases_for(character.record, {})
                self._remove(handle)
            else:
                if handle in moved or character.rig is None:
                    self._place(character)
                new += self._set_layers(character)
                characters.append(character)
                assert character.rig is not None
                layers = enumerate(character.layers.items())
                rows[character.rig] += [(own, handle, depth, each) for depth, (own, each) in layers]
        for rig, members in rows.items():
            for _, name in rig.set_layers(members):
                self._channels.warn_of_misfit(name)
        if characters:
            self._set_clocks(characters, new)

    def _place(self, character: Character) -> None:
        """Put a character in the rig for the attributes that it has now."""
        layout, targets, known = [], {}, self._store.registry.records
        for slot, shape in character.shapes.items():
            record = known.get(character.entities[slot[0]])
            if record is not None and slot[1] in record.claims:
                table, column, handle, kept = self._attributes.locate(record, slot[1])
                if kept == shape:
                    layout.append((slot, table, column, shape))
                    targets[slot] = handle, self._attributes.rest(record, slot[1], shape, 0.0)
        key = tuple(sorted(layout, key=lambda each: each[0]))
        rig = self.rigs.get(key) or self.rigs.setdefault(key, Rig(key, self._clocks))
        if character.rig not in (None, rig):
            self._leave_rig(character)
        character.rig, character.rests = rig, {slot: rest for slot, (_, rest) in targets.items()}
        rig.set_character(character.record.handle, targets)

    def _set_layers(self, character: Character) -> list[int]:
        """Work out a character's layers. Returns the handles of those that are new."""
        record, handles = character.record, self._store.registry.handles
        parts, phases = record.parts, self._phases_for(record)
        asset = parts[Instance].asset if Instance in parts else None
        reading = self._clocks.reading(record.handle, self._store.time)
        timing = parts.get(Playback, DEFAULT_PLAYBACK), parts.get(Easing)
        layers = layer_clips(parts[Blend], asset, *timing, phases, reading)
        if phases:
            self._phases_for(record, {k: v for k, v in phases.items() if k in parts[Blend].layers})
        layers += character.corrections.layers_for(layers, character.rests)
        old = {layer.key: handle for handle, layer in character.layers.items()}
        new = {layer.key: handles.take() for layer in layers if layer.key not in old}
        character.layers = {old.pop(x.key) if x.key in old else new[x.key]: x for x in layers}
        handles.retired += old.values()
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
        clocks, events = self._clocks, self._events
        members = [(h, x, c.record) for c in characters for h, x in c.layers.items()]
        rows = clocks.ensure([handle for handle, _, _ in members])
        roots = clocks.rows([record.handle for _, _, record in members])
        speeds, offsets = np.array([(layer.speed, layer.offset) for _, layer, _ in members]).T
        clocks["anchor"][rows], clocks["speed"][rows] = (
            clocks["anchor"][roots],
            clocks["speed"][roots] * speeds,
        )
        for name in ("base", "offset", "start_reading"):
            clocks[name][rows] = clocks[name][roots] * speeds + offsets
        clocks["backwards"][rows] = clocks["backwards"][roots] != (speeds < 0)
        clocks["at_start"][rows] |= clocks["at_start"][roots]
        clocks["at_start"][clocks.rows(new)], clocks.any_at_start = True, True
        has_events = [isinstance(layer.key, tuple) for _, layer, _ in members]
        clocks["entity"][rows] = clocks["entity"][roots] * has_events

        firsts = [next(iter(character.layers)) for character in characters]
        self._channels.unbind(Priority.LAYER, "clock", firsts)
        extents = {handle: (x.clip.duration, x.clip.endless) for handle, x, _ in members}
        for first, character in zip(firsts, characters, strict=True):
            extents[first] = self._bind_weights(first, character)
            for depth, (handle, layer) in enumerate(character.layers.items(), 1):
                events.layers[handle] = partial(
                    self._event_source, character.record.handle, layer, depth
                )
        self._channels.flush()
        durations, endless = zip(*extents.values(), strict=True)
        wraps, easings = zip(*((layer.wrap, layer.easing) for _, layer, _ in members), strict=True)
        clocks.shape(rows, wraps, durations, endless, easings)
        fresh = set(new)
        events.add({handle: x.clip.markers for handle, x, _ in members if handle in fresh})

    def _bind_weights(self, clock: int, character: Character) -> tuple[float, bool]:
        """Bind keyframed weights and phases. Returns how long they and the fades last."""
        assert character.rig is not None
        duration, endless = 0.0, False
        for handle, layer in character.layers.items():
            duration = max(duration, min(layer.fade[0] + layer.fade[1], layer.fade[2]))
            for name, curve in (("weight", layer.weight), ("phase", layer.phase)):
                if isinstance(curve, Curve):
                    table = character.rig.layers
                    self._channels.bind_column(Priority.LAYER, table, name, handle, curve, clock)
                    duration, endless = (
                        max(duration, curve.duration),
                        endless or curve.form.after != "clamp",
                    )
        return duration, endless

    def _event_source(
        self, root: int, layer: LayerClip, depth: int, time: float
    ) -> tuple[str, int] | None:
        # Where a weight just reaches 0, rounding must not decide.
        around = self._clocks.reading(root, time) + np.array([-5e-10, 5e-10])
        weight = layer.weight(around.clip(0)) if isinstance(layer.weight, Curve) else layer.weight
        weights = fade_weights(around, np.asarray(weight), np.array(layer.fade))
        return (layer.clip.name, depth) if weights.min() > 0 else None

    def _leave_rig(self, character: Character) -> None:
        if (rig := character.rig) is not None:
            rig.discard([character.record.handle])
            rig.discard_layers(np.array(list(character.layers), np.intp))
            if not rig.count:
                del self.rigs[rig.layout]

    def _remove(self, handle: int) -> None:
        character = self.characters.pop(handle)
        self._leave_rig(character)
        self._store.registry.handles.retired += character.layers

    def discard(self, handles: Array) -> None:
        for record in self._store.registry.deleted if self.characters or self._phases else ():
            self._phases.pop(record, None)
            if record.handle in self.characters:
                self._remove(record.handle)
        for rig in self.rigs.values():
            rig.discard_layers(handles)
        for handle in handles.tolist() if self._events.layers else ():
            self._events.layers.pop(handle, None)
