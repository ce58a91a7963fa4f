"""Which components each entity has, kept in step with an esper world."""

import contextlib
import itertools
import operator
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from engine.components.base import Watched, unwatch, watch, watch_many
from engine.components.placement import Member, Name, Parent
from engine.ecs.adapter import Components, World
from engine.ecs.features import KINDS, kind_of, parts_of
from engine.ecs.records import NOTHING, Handles, Parts, Record
from engine.errors import EngineError, unknown

_STRETCH = 256


class Registry:
    """Notes each change in constant time, for the tables to pack in bulk.

    Call `reconcile` before reading or changing it, so that plain esper calls are taken in first.
    """

    def __init__(self, world: World) -> None:
        self.world, self.handles = world, Handles()
        self.records: dict[int, Record] = {}
        self.children: dict[int, dict[int, None]] = {}
        self.named: dict[str, dict[int, None]] = {}
        self.holders: dict[type, dict[int, None]] = defaultdict(dict)
        """The entities that have each `listed` kind of component."""
        self.pending: dict[int, Record] = {}
        """The entities whose rows are out of date."""
        self.deleted: list[Record] = []
        """The entities whose rows have yet to go."""
        self.on_swap: dict[type, list[Callable[[Record], None]]] = defaultdict(list)
        """Called at once when an entity's component of a kind comes, goes or is replaced."""
        self.on_assign: list[Callable[[Record, str], None]] = []
        """Called for each edit to a component, with the field that it assigned to, if any."""
        self._mirror: dict[int, Components] = {}
        self._edits: dict[tuple[Record, str | None], bool] = {}
        self._newest = 0
        self._weak: weakref.ref[Any] = weakref.ref(self)
        hash(self._weak)  # Components keep it in sets, and it could not be hashed once it is dead.

    # Reading

    def record(self, entity: Any) -> Record:
        try:
            return self.records[entity]
        except (KeyError, TypeError):
            hint = "; look names up with scene.find" if isinstance(entity, str) else ""
            raise EngineError(f"there is no entity {entity!r} in this scene{hint}") from None

    def is_alive(self, record: Record | None) -> bool:
        return record is not None and self.records.get(record.entity) is record

    def components(self, entity: int) -> Components:
        return self._mirror[self.record(entity).entity]

    def name_of(self, entity: int) -> str | None:
        name = self.record(entity).parts.get(Name)
        return None if name is None else str(name.text)

    def describe(self, entity: int) -> str:
        name = self.name_of(entity)
        return f"entity {entity}" if name is None else f"entity {entity} ({name!r})"

    def find(self, name: str, under: int | None = None) -> int:
        if under is None:
            if name in self.named:
                return next(iter(self.named[name]))
            raise unknown("entity", name, self.named)
        names = []
        for entity in itertools.islice(self.family(self.record(under).entity), 1, None):
            if (own := self.name_of(entity)) == name:
                return entity
            if own is not None:
                names.append(own)
        raise unknown(f"entity under {self.describe(under)}:", name, names)

    def select(self, entities: Any) -> list[Record]:
        """One entity or many, each given by its number or its name."""
        many = isinstance(entities, Iterable) and not isinstance(entities, str)
        chosen = (
            self.find(x) if isinstance(x, str) else x for x in (entities if many else [entities])
        )
        return list(map(self.record, chosen))

    def holding(self, kind: type) -> list[Record]:
        return [self.records[entity] for entity in self.holders[kind]]

    def family(self, entity: int) -> Iterator[int]:
        """An entity and its descendants, each before its children."""
        generation = [entity]
        while generation:
            yield from generation
            generation = [child for each in generation for child in self.children.get(each, ())]

    def has_changes(self) -> bool:
        return bool(self.world.has_changed() or self.pending or self._edits or self.handles.retired)

    # Changing

    def create(self, components: Components, parts: Parts) -> int:
        """A new entity, from components that `check` gave `parts` for. Neither may change after."""
        record = self._add_record(self.world.create(components))
        self._update(record, components, parts)
        return record.entity

    def create_alike(self, count: int, shared: Components, own: dict[type, list[Any]]) -> list[int]:
        """Create entities that differ only in the values of their `own` components."""
        first = {**shared, **{kind: each[0] for kind, each in own.items()}}
        parts = self.check(None, first)
        plain = not any(
            KINDS[kind].listed
            or self.on_swap.get(kind)
            or ((watches := KINDS[kind].watches) and watches(part))
            for kind, part in parts.items()
        )
        components = _copies(first, count, own)
        by_kind = dict(zip(map(kind_of, own), own.values(), strict=True))
        mine = components if parts is first else _copies(parts, count, by_kind)
        entities = self.world.create_alike(components)
        records = list(map(Record, entities, self.handles.take_many(count)))
        self.records.update(zip(entities, records, strict=True))
        self._newest = entities[-1]
        if not plain:
            for each in zip(records, components, mine, strict=True):
                self._update(*each)
            return entities
        self._mirror.update(zip(entities, components, strict=True))
        self.pending.update(zip(entities, records, strict=True))
        for record, own_parts in zip(records, mine, strict=True):
            record.parts = own_parts
        holders = list(zip(itertools.repeat(self._weak), entities))
        for kind, part in parts.items():
            if isinstance(part, Watched):
                watch_many(by_kind.get(kind, part), holders)
        return entities

    def replace(self, entity: int, components: Components) -> None:
        """Give an entity exactly these components."""
        record = self.record(entity)
        parts = self.check(record, components)
        self.world.write(record.entity, components)
        self._update(record, components, parts)

    def delete(self, entity: int) -> None:
        """Delete an entity and its descendants, but for those below one that is deleted already."""
        family = [entity]
        for each in family:
            if each == entity or each not in self.world.dead:
                family += self.children.get(each, ())
        for each in reversed(family):
            self.world.destroy(each)
            self._forget(self.records[each])

    def check(self, record: Record | None, components: Components) -> Parts:
        """Raise unless this entity, or a new one, could have these components."""
        parts = parts_of(components)
        parent = parts.get(Parent)
        if parent is None or (record is not None and record.parts.get(Parent) is parent):
            return parts
        if parent.entity not in self.records:
            raise EngineError(f"Parent({parent.entity}) names no entity of this scene")
        if record and (record.entity == parent.entity or record.entity in self.children):
            chain = [record.entity, parent.entity]
            while chain[-1] != chain[0] and Parent in (above := self.records[chain[-1]].parts):
                chain.append(above[Parent].entity)
            if chain[-1] == chain[0]:
                cycle = " -> ".join(map(self.describe, chain))
                raise EngineError(f"Parent({parent.entity}) would make a cycle: {cycle}")
        return parts

    def refresh(self, record: Record, rebind: bool = False) -> None:
        """Have an entity packed again, though the user has not changed it."""
        if self.records.get(record.entity) is record:
            self.pending[record.entity] = record
            record.rebind |= rebind

    def edited(self, entity: int, thing: object, field: str | None = None) -> None:
        """Hear, from any thread, of an edit to a component or to something inside one."""
        if (record := self.records.get(entity)) is not None:
            own = self.world.entities.get(entity, NOTHING)
            if own.get(type(thing)) is thing or any(thing is each for each in list(own.values())):
                self._edits.setdefault((record, field), False)
            else:
                self._edits[record, None] = True

    # Taking in edits to fields and plain esper calls

    def reconcile(self) -> None:
        """Take in edits to fields, and whatever plain esper calls have changed."""
        while self._edits:
            (record, field), inside = self._edits.popitem()
            if self.is_alive(record):
                self.pending[record.entity], record.edited = record, True
                record.rebind |= inside
                record.assigned |= field is not None
                for listener in self.on_assign:
                    listener(record, field or "")
        if self.world.has_changed():
            self._compare_with_esper()

    def _compare_with_esper(self) -> None:
        live = self.world.entities
        if self.world.acknowledge():
            self._forget_all()
        changed = _differences(live, self._mirror)
        new = [entity for entity in changed if entity not in self._mirror]
        gone = self._mirror.keys() - live if len(self._mirror) + len(new) > len(live) else set()
        unseen = range(self._newest + 1, 1 << 62)
        for entity in new:
            self._add_record(entity)
        former = {entity: self._mirror[entity] for entity in changed}
        # Old links go first, or swapping a parent with its child would look like a cycle.
        for entity in (*changed, *gone):
            own, parent = live.get(entity, NOTHING), self.records[entity].parts.get(Parent)
            if parent is not None and all(each is not parent for each in own.values()):
                self._unlink(self.records[entity])
            # Its parent may have been made and deleted since we last looked.
            wanted = getattr(own.get(Parent), "entity", 0)
            if wanted in unseen and wanted not in live and wanted < max(new, default=0):
                self.world.write(entity, _without_parent(own))
        errors = [error for e in changed if (error := self._adopt(self.records[e], former[e]))]
        for entity in gone:
            if entity in self.records:
                self._forget(self.records[entity])
        if errors:
            raise errors[0]

    def _adopt(self, record: Record, former: Components) -> EngineError | None:
        """Take in one entity, or undo its change in esper and say what was wrong with it."""
        components = self.world.entities[record.entity].copy()
        try:
            self._update(record, components, self.check(record, components))
        except EngineError as error:
            with contextlib.suppress(EngineError):
                self._update(record, former, self.check(record, former))
            self.world.write(record.entity, self._mirror[record.entity])
            return EngineError(f"{self.describe(record.entity)}: {error}; the change was undone")
        return None

    def _forget_all(self) -> None:
        """The world was cleared, so any entity in it is a new one, whatever its number."""
        for record in self.records.values():
            self._swap_parts(record, NOTHING)
        for record in list(self.records.values()):
            self._forget(record)
        self._newest = 0

    # Bookkeeping

    def _add_record(self, entity: int) -> Record:
        record = self.records[entity] = Record(entity, self.handles.take())
        self._mirror[entity], self._newest = NOTHING, entity
        return record

    def _update(self, record: Record, components: Components, parts: Parts) -> None:
        self._mirror[record.entity] = components
        self._swap_parts(record, parts)
        self.pending[record.entity], record.edited = record, True

    def _unlink(self, child: Record) -> None:
        self._update(
            child, _without_parent(self._mirror[child.entity]), _without_parent(child.parts)
        )

    def _forget(self, record: Record) -> None:
        entity = record.entity
        if entity in self.children:
            owns = ((KINDS[kind].owns, part) for kind, part in record.parts.items())
            owned = {child for find, part in owns if find for child in find(part)}
            for child in map(self.records.__getitem__, list(self.children[entity])):
                if child.entity in owned or Member in child.parts:
                    self.delete(child.entity)
                    continue
                if (own := self.world.entities.get(child.entity)) is not None:
                    self.world.write(child.entity, _without_parent(own))
                self._unlink(child)
        self._swap_parts(record, NOTHING)
        self.handles.retired.append(record.handle)
        self.deleted.append(record)
        del self.records[entity], self._mirror[entity]
        self.pending.pop(entity, None)

    def _swap_parts(self, record: Record, parts: Parts) -> None:
        old, record.parts = record.parts, parts
        holder = (self._weak, record.entity)
        listeners: list[Callable[[Record], None]] = []
        for these, those, follow in ((old, parts, unwatch), (parts, old, watch)):
            for kind, component in these.items():
                if those.get(kind) is not component:
                    if isinstance(component, Watched):
                        follow(component, holder)
                    feature = KINDS[kind]
                    if feature.watches:
                        for thing in feature.watches(component):
                            follow(thing, holder)
                    if feature.listed:
                        self._index(record.entity, kind, component, present=these is parts)
                    if kind in self.on_swap:
                        listeners += self.on_swap[kind]
        if listeners:
            for listener in dict.fromkeys(listeners):
                listener(record)

    def _index(self, entity: int, kind: type, component: Any, present: bool) -> None:
        index: dict[Any, dict[int, None]]
        if kind is Parent or kind is Member:
            index, key = self.children, component.entity
        else:
            index, key = (self.named, component.text) if kind is Name else (self.holders, kind)
        members = index.setdefault(key, {})
        if present:
            members[entity] = None
        else:
            del members[entity]
        if index is self.children and len(members) == present:
            # Being a parent gives an entity a place.
            self.pending[key] = self.records[key]
        if not members:
            del index[key]


def _copies(first: Components, count: int, own: dict[Any, list[Any]]) -> list[Components]:
    copies = [first.copy() for _ in range(count)]
    for kind, components in own.items():
        if kind:
            for each, component in zip(copies, components, strict=True):
                each[kind] = component
    return copies


def _without_parent(components: Components) -> Components:
    return {kind: each for kind, each in components.items() if not isinstance(each, Parent)}


def _differences(live: dict[int, Components], mirror: dict[int, Components]) -> list[int]:
    """The entities whose components in esper are not those that were last seen."""
    try:
        # Both keep entities in order of creation, so long stretches compare equal in one call.
        entities, theirs, ours = list(live), list(live.values()), list(mirror.values())
        aligned = entities[: len(ours)] == list(mirror)
        changed: list[int] = []
        for begin in range(0, len(entities), _STRETCH):
            part = slice(begin, begin + _STRETCH)
            if not aligned or theirs[part] != ours[part]:
                differs = map(operator.ne, theirs[part], map(mirror.get, entities[part]))
                changed += itertools.compress(entities[part], differs)
        return changed
    except Exception:
        # A user's replaced component was compared, and its __eq__ raised, as numpy's does.
        return [
            entity
            for entity, components in live.items()
            if entity not in mirror
            or list(map(id, components.values())) != list(map(id, mirror[entity].values()))
        ]
