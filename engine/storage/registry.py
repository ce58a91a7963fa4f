"""Which components each entity has, kept in step with an esper world."""

import contextlib
import operator
import weakref
from collections.abc import Iterator
from itertools import compress
from typing import Any

import esper

from engine.components.animation_curve import AnimationCurve
from engine.components.base import Watched
from engine.components.blend import Blend
from engine.components.instance import ClipPlayer, Instance, Member
from engine.components.kinds import HELD_KINDS, Parts, kind_of, parts_of
from engine.components.placement import Name, Parent
from engine.components.shapes import Shape
from engine.components.track import KeyframeTrack
from engine.errors import EngineError
from engine.storage.records import NOTHING, Handles, Record

Components = dict[type, Any]
_STRETCH = 256


class _Unused:
    """No entity has one, so querying for it costs nothing."""


def esper_entities() -> dict[int, Components]:
    """esper's own table for the current world. Its public calls would copy every entry."""
    return esper._entities


def _write_to_esper(entity: int, components: Components) -> None:
    for component_type in esper_entities()[entity].keys() - components.keys():
        esper.remove_component(entity, component_type)
    for component_type, component in components.items():
        esper.add_component(entity, component, component_type)


class Registry:
    """Notes structural changes and edits in constant time, for the storage to pack in bulk.

    Methods that read or change esper need the scene's world to be current.
    """

    def __init__(self) -> None:
        self.records: dict[int, Record] = {}
        self.handles = Handles()
        self.children: dict[int, dict[int, None]] = {}
        self.named: dict[str, dict[int, None]] = {}
        self.holders: dict[type, dict[int, None]] = {kind: {} for kind in HELD_KINDS}
        self.pending: dict[int, Record] = {}
        """Entities whose arrays are out of date."""
        self._mirror: dict[int, Components] = {}
        self._edited_tracks: set[KeyframeTrack] = set()
        self._probe: object = None
        self._newest = 0
        self._weak: weakref.ref[Any] = weakref.ref(self)

    def edited(self, entity: int, component: object, field: str | None = None) -> None:
        record = self.pending[entity] = self.records[entity]
        if field in record.tweens:
            self._end_tweens(record, [field])
        if isinstance(component, AnimationCurve):
            record.recurved = True
            self._edited_tracks.add(record.parts[KeyframeTrack])

    def has_changes(self) -> bool:
        waiting = self.pending or self.handles.retired
        return bool(waiting) or esper.get_component(_Unused) is not self._probe

    def reconcile(self) -> None:
        """Take in edits to curves, and whatever plain esper calls have changed."""
        while self._edited_tracks:
            self._edited_tracks.pop()._refresh()
        # esper returns the same list from a query until the world changes.
        if esper.get_component(_Unused) is self._probe:
            return
        live = esper_entities()
        changed = self._differences(live)
        new = [entity for entity in changed if entity not in self._mirror]
        deleted = self._mirror.keys() - live if len(self._mirror) + len(new) > len(live) else set()
        for entity in deleted:
            if entity in self.records:
                self._forget(entity)
        changed = [entity for entity in changed if entity in live]
        unseen = range(self._newest + 1, max(new, default=0))
        for entity in new:
            self._enrol(entity)
        for entity in changed:
            # Its parent may have been deleted, or even made and deleted, since we last looked.
            parent = getattr(live[entity].get(Parent), "entity", 0)
            if parent not in live and (parent in deleted or parent in unseen):
                esper.remove_component(entity, Parent)
        # Old links go first, or swapping a parent with its child would look like a cycle.
        former = {entity: self._mirror[entity] for entity in changed}
        for entity in changed:
            self._unlink_if_moved(entity, live[entity])
        errors = [error for e in changed if (error := self._adopt(e, live[e], former[e]))]
        self.acknowledge()
        if errors:
            raise errors[0]

    def acknowledge(self) -> None:
        """Declare that everything in esper has been taken in."""
        self._probe = esper.get_component(_Unused)

    def check(self, entity: int | None, components: Components) -> Parts:
        """Raise unless `entity`, or a new one, could have these components."""
        parts = parts_of(components)
        parent = parts.get(Parent)
        if parent is not None:
            if parent.entity not in self.records:
                raise EngineError(f"Parent({parent.entity}) names no entity of this scene")
            if entity == parent.entity or entity in self.children:
                chain: list[Any] = [entity, parent.entity]
                while chain[-1] != entity and Parent in (above := self.records[chain[-1]].parts):
                    chain.append(above[Parent].entity)
                if chain[-1] == entity:
                    cycle = " -> ".join(map(self.describe, chain))
                    raise EngineError(f"Parent({parent.entity}) would make a cycle: {cycle}")
        return parts

    def update(self, entity: int, components: Components, parts: Parts) -> None:
        """Note an entity's checked components. Neither dictionary may change afterwards."""
        record = self.records.get(entity) or self._enrol(entity)
        self._mirror[entity] = components
        self._swap_parts(record, parts)
        self.pending[entity] = record

    def create_alike(self, count: int, shared: Components, own: dict[type, list[Any]]) -> list[int]:
        """Create entities that differ only in the values of their `own` components."""
        first = {**shared, **{kind: each[0] for kind, each in own.items()}}
        parts = self.check(None, first)
        kinds = [kind_of(component_type) for component_type in own]
        shared_parts = {kind: part for kind, part in parts.items() if kind not in kinds}
        watched = [kind for kind, part in parts.items() if isinstance(part, Watched)]
        plain = _INDEXED.isdisjoint(parts) and Blend not in parts
        plain &= KeyframeTrack not in parts or not parts[KeyframeTrack]._editable
        entities = []
        for row in zip(*own.values(), strict=True) if own else [()] * count:
            components = shared.copy()
            components.update(zip(own, row, strict=True))
            entity = esper.create_entity(*components.values())
            entities.append(entity)
            mine: Any = components
            if parts is not first:
                mine = shared_parts | dict(zip(kinds, row, strict=True))
            if plain:
                record = self.pending[entity] = self._enrol(entity)
                self._mirror[entity], record.parts = components, mine
                for kind in watched:
                    mine[kind].hold((self._weak, entity))
            else:
                self.update(entity, components, mine)
        self.acknowledge()
        return entities

    def replace(self, entity: int, components: Components, added: type | None = None) -> None:
        """Give an entity exactly these components, in esper too."""
        entity = self.record(entity).entity
        parts = self.check(entity, components)
        _write_to_esper(entity, components)
        self.update(entity, components, parts)
        self.acknowledge()
        # Adding the very same track again must still count as adding it.
        record = self.records[entity]
        if added in record.packed:
            if added in _MOVING_KINDS:
                self._recast(record)
            record.packed = {**record.packed, added: NOTHING}

    def components(self, entity: int) -> Components:
        self.record(entity)
        return self._mirror[entity]

    def record(self, entity: Any) -> Record:
        try:
            return self.records[entity]
        except (KeyError, TypeError):
            hint = "; look names up with scene.find" if isinstance(entity, str) else ""
            raise EngineError(f"there is no entity {entity!r} in this scene{hint}") from None

    def describe(self, entity: Any) -> str:
        name = self.records[entity].parts.get(Name)
        return f"entity {entity}" if name is None else f"entity {entity} ({name.text!r})"

    def family(self, entity: int) -> Iterator[int]:
        """An entity and its descendants, each before its children."""
        generation = [entity]
        while generation:
            yield from generation
            generation = [child for each in generation for child in self.children.get(each, ())]

    def delete(self, entity: int) -> None:
        """Delete an entity and its descendants, from esper too."""
        if entity in self.children:
            for member in list(self.family(entity))[:0:-1]:
                self.delete(member)
        if entity in esper._entities:
            esper.delete_entity(entity, immediate=True)
        # esper would trip over one that was already waiting for its deferred deletion.
        esper._dead_entities.discard(entity)
        self._forget(entity)

    def _differences(self, live: dict[int, Components]) -> list[int]:
        mirrored = self._mirror.get
        try:
            # Both keep entities in order of creation, so long stretches compare equal in one call.
            entities, theirs, ours = list(live), list(live.values()), list(self._mirror.values())
            aligned = entities[: len(ours)] == list(self._mirror)
            changed: list[int] = []
            for begin in range(0, len(entities), _STRETCH):
                part = slice(begin, begin + _STRETCH)
                if not aligned or theirs[part] != ours[part]:
                    differs = map(operator.ne, theirs[part], map(mirrored, entities[part]))
                    changed += compress(entities[part], differs)
            return changed
        except Exception:
            # A user's replaced component was compared, and its __eq__ raised, as numpy's does.
            return [
                entity
                for entity, components in live.items()
                if entity not in self._mirror
                or list(map(id, components.values()))
                != list(map(id, self._mirror[entity].values()))
            ]

    def _unlink_if_moved(self, entity: int, components: Components) -> None:
        parent = self.records[entity].parts.get(Parent)
        if parent is not None and all(each is not parent for each in components.values()):
            self._unlink(entity)

    def _unlink(self, child: int) -> None:
        components = {t: c for t, c in self._mirror[child].items() if not isinstance(c, Parent)}
        self.update(child, components, parts_of(components))

    def _adopt(self, entity: int, components: Components, former: Components) -> EngineError | None:
        """Take in one entity, or undo its change in esper and say what was wrong with it."""
        components = components.copy()
        try:
            self.update(entity, components, self.check(entity, components))
        except EngineError as error:
            with contextlib.suppress(EngineError):
                self.update(entity, former, self.check(entity, former))
            _write_to_esper(entity, self._mirror[entity])
            return EngineError(f"{self.describe(entity)}: {error}; the change was undone")
        return None

    def _enrol(self, entity: int) -> Record:
        record = self.records[entity] = Record(entity, self.handles.take())
        self._mirror[entity], self._newest = NOTHING, entity
        return record

    def _forget(self, entity: int) -> None:
        record = self.records[entity]
        if entity in self.children:
            for member in list(self.children[entity]):
                if Member in self.records[member].parts:
                    self.delete(member)
            # A placed asset is one thing, so its parts go with its root.
            for member in record.parts[Instance].entities if Instance in record.parts else ():
                if member in self.children.get(entity, ()):
                    self.delete(member)
            for child in list(self.children.get(entity, ())):
                self._orphan(child, entity)
        if record.driven:
            self._release_driven(record)
        if record.directors:
            # Pose rows need every joint, so what is left of the character goes by single channels.
            for director in map(self.records.__getitem__, record.directors):
                if director.parts[ClipPlayer].shared:
                    self.pending[director.entity], director.recurved = director, True
            record.directors = ()
        self._swap_parts(record, NOTHING)
        self.handles.retired.append(record.handle)
        if record.loose:
            self.handles.retired += [location.handle for location in record.loose.values()]
        del self.records[entity], self._mirror[entity]
        self.pending.pop(entity, None)

    def _orphan(self, child: int, parent: int) -> None:
        """Make a root of a child whose parent a plain esper call deleted."""
        for component_type, component in list(esper_entities().get(child, NOTHING).items()):
            if isinstance(component, Parent) and component.entity == parent:
                esper.remove_component(child, component_type)
        self._unlink(child)

    def _swap_parts(self, record: Record, parts: Parts) -> None:
        entity, old = record.entity, record.parts
        holder = (self._weak, entity)
        for kind, component in old.items():
            if parts.get(kind) is not component:
                if isinstance(component, Watched):
                    component.release(holder)
                elif kind is KeyframeTrack:
                    for _, curve in component._editable:
                        curve.release(holder)
                elif kind is Blend:
                    for layer in component.layers:
                        layer.release(holder)
                if kind in _INDEXED:
                    self._index(entity, kind, component, present=False)
        for kind, component in parts.items():
            if old.get(kind) is not component:
                if isinstance(component, Watched):
                    component.hold(holder)
                elif kind is KeyframeTrack and component._editable:
                    component._refresh()
                    for _, curve in component._editable:
                        curve.hold(holder)
                elif kind is Blend:
                    for layer in component.layers:
                        layer.hold(holder)
                if record.tweens:
                    names = component if kind is KeyframeTrack else getattr(component, "checks", ())
                    self._end_tweens(record, [name for name in names if name in record.tweens])
                if kind in _INDEXED:
                    self._index(entity, kind, component, present=True)
        record.parts = parts
        if record.driven and any(parts.get(k) is not old.get(k) for k in _MOVING_KINDS):
            self._recast(record)

    def _end_tweens(self, record: Record, names: list[Any]) -> None:
        """A value given to an attribute outright replaces what tweens have made of it."""
        for name in names:
            del record.tweens[name]
        if names:
            self._recast(record)

    def _cast(self, director: int, performance: ClipPlayer, present: bool) -> None:
        for entity in dict.fromkeys(performance.entities):
            member = self.records.get(entity)
            if member is not None and present:
                for other in map(self.records.__getitem__, member.directors):
                    # A timeline that was the only writer may now have another below it.
                    if other.entity != director and other.parts[ClipPlayer].uncontested:
                        self.pending[other.entity], other.recurved = other, True
                member.directors += (director,)
                self.pending[entity] = member
            elif member is not None and director in member.directors:
                member.directors = tuple(each for each in member.directors if each != director)
                self._recast(member)

    def _recast(self, member: Record) -> None:
        """Put an entity back to rest, and have the clips that play on it bound again."""
        self._release_driven(member)
        self.pending[member.entity] = member
        for director in member.directors:
            self.pending[director] = self.records[director]
            self.records[director].recurved = True

    def _release_driven(self, member: Record) -> None:
        own = {member.handle, *(location.handle for location in member.loose.values())}
        handles = [location.handle for location in member.driven.values()]
        self.handles.retired += [handle for handle in handles if handle not in own]
        member.driven = NOTHING

    def _index(self, entity: int, kind: type, component: Any, present: bool) -> None:
        index: dict[Any, dict[int, None]]
        if kind is ClipPlayer:
            self._cast(entity, component, present)
            return
        if kind is Parent or kind is Member:
            index, key = self.children, component.entity
            # Being a parent gives an entity a place.
            if len(index.get(key, ())) == (0 if present else 1):
                self.pending[key] = self.records[key]
        elif kind is Name:
            index, key = self.named, component.text
        else:
            index, key = self.holders, kind
        if present:
            index.setdefault(key, {})[entity] = None
        else:
            del index[key][entity]
            if not index[key] and index is not self.holders:
                del index[key]


# A change to one of these can move where attributes such as colour are kept.
_MOVING_KINDS = (Shape, KeyframeTrack)
_INDEXED = frozenset({Parent, Member, Name, ClipPlayer, *HELD_KINDS})
