"""The one place that touches esper's private tables.

esper keeps its current world in module variables, which all threads share. So the engine works on
a world's own tables, and makes it current, under a lock, only while code of the user's runs.
"""

import contextlib
import itertools
import threading
import weakref
from collections.abc import Callable, Iterable
from typing import Any

import esper

from engine.errors import EngineError, unknown

Components = dict[type, Any]

_COUNTER, _DIRTY = 0, 8
"""The places, in esper's tuple for a world, of the two things that it replaces as it goes."""
_numbers = itertools.count(1)
_switching = threading.RLock()


class _Probe:
    """A key in esper's cache of queries, which any change to the world empties."""


class _Handler(weakref.ref[Any]):
    """A reference to a handler that clears up in its own world, and not in the current one."""


class _MethodHandler(weakref.WeakMethod[Any]):
    """The same for a bound method."""


def delete_world(name: str) -> None:
    if esper.current_world != name:
        esper._context_map.pop(name, None)


class World:
    """One esper world. Inside `with`, it is current and other threads wait to make theirs so."""

    def __init__(self, joined: str | None = None) -> None:
        """`joined` names a world of the user's, which is never deleted."""
        self.name, self.owned = joined or f"engine scene {next(_numbers)}", joined is None
        self._previous: list[str] = []
        self._closed = False
        if joined is None:
            tables: Any = (itertools.count(1), {}, {}, set(), {}, {}, [], {}, False, {}, {})
            esper._context_map[self.name] = tables
        elif joined in esper.list_worlds():
            with _switching:
                esper.switch_world(esper.current_world)  # This stores the current one's tables.
        else:
            raise unknown("esper world", joined, esper.list_worlds())
        tables = esper._context_map[self.name]
        self._counter, self._holders = tables[:2]
        self.entities: dict[int, Components] = tables[2]
        self.dead: set[int] = tables[3]
        """The entities that are to be deleted when the next tick begins."""
        self._cache, self._joint_cache, self.processors, self._by_type = tables[4:8]
        self.handlers: dict[str, set[Any]] = tables[10]
        self._cache.pop(_Probe, None)

    def __enter__(self) -> None:
        self._stored()
        _switching.acquire()
        self._previous.append(esper.current_world)
        if esper.current_world != self.name:
            esper.switch_world(self.name)

    def __exit__(self, *exception: object) -> None:
        try:
            if self.handlers:
                self.adopt_handlers()
            if (previous := self._previous.pop()) != esper.current_world:
                esper.switch_world(previous)
        finally:
            _switching.release()

    def current(self) -> contextlib.AbstractContextManager[None]:
        """As `with world`, but if it is current already, a switch made inside is left to stand."""
        return contextlib.nullcontext() if esper._entities is self.entities else self

    def close(self) -> None:
        if self._previous:
            raise EngineError("a scene cannot be closed inside its own tick or `with` block")
        self._closed = True
        if self.owned:
            delete_world(self.name)

    def _stored(self) -> Any:
        if self._closed or (tables := esper._context_map.get(self.name)) is None:
            raise EngineError("this scene has been closed")
        return tables

    # Changes made by plain esper calls

    def has_changed(self) -> bool:
        current = esper._entities is self.entities and not self._closed
        dirty: bool = esper._cache_dirty if current else self._stored()[_DIRTY]
        return dirty or _Probe not in self._cache

    def acknowledge(self) -> bool:
        """Declare all changes seen. Returns whether the world was cleared, and so counts afresh."""
        tables, before = self._stored(), self._counter
        if esper._entities is self.entities:
            esper._cache_dirty, self._counter = False, esper._entity_count
        else:
            clean: Any = (*tables[:_DIRTY], False, *tables[_DIRTY + 1 :])
            esper._context_map[self.name] = clean
            self._counter = tables[_COUNTER]
        self._clear_caches()
        return self._counter is not before

    def _clear_caches(self) -> None:
        self._cache.clear()
        self._joint_cache.clear()
        self._cache[_Probe] = []

    # Changes of our own, which may be made only while no others are waiting to be seen

    def create(self, components: Components) -> int:
        entity: int = next(self._counter)
        self.entities[entity] = components.copy()
        self._hold(entity, components)
        return entity

    def create_alike(self, components: list[Components]) -> list[int]:
        """Create one entity or more, all with the same types of component."""
        entities = list(itertools.islice(self._counter, len(components)))
        self.entities.update(zip(entities, map(dict.copy, components), strict=True))
        self._hold(entities[0], components[0])
        for each in components[0]:
            self._holders[each].update(entities)
        return entities

    def write(self, entity: int, components: Components) -> None:
        """Give an entity exactly these components."""
        own = self.entities[entity]
        self._drop(entity, own.keys() - components.keys())
        self._hold(entity, components)
        own.clear()
        own.update(components)

    def destroy(self, entity: int) -> None:
        self._drop(entity, self.entities.pop(entity, ()))
        self.dead.discard(entity)
        if len(self._cache) > 1 or self._joint_cache:
            self._clear_caches()

    def _hold(self, entity: int, types: Iterable[type]) -> None:
        holders = self._holders
        for each in types:
            if each in holders:
                holders[each].add(entity)
            else:
                holders[each] = {entity}
        if len(self._cache) > 1 or self._joint_cache:
            self._clear_caches()

    def _drop(self, entity: int, types: Iterable[type]) -> None:
        for each in types:
            self._holders[each].discard(entity)
            if not self._holders[each]:
                del self._holders[each]

    def clear_dead(self) -> None:
        """Carry out deferred deletions, as a plain change."""
        if self.dead:
            with self:
                esper.clear_dead_entities()

    # Processors and handlers

    def add_processor(self, processor: esper.Processor, priority: int) -> None:
        processor.priority = priority
        self.processors.append(processor)
        self.processors.sort(key=lambda each: each.priority, reverse=True)
        self._by_type[type(processor)] = processor

    def remove_processor(self, processor: esper.Processor) -> None:
        if self._by_type.get(type(processor)) is processor:
            del self._by_type[type(processor)]
        if processor in self.processors:
            self.processors.remove(processor)

    def handlers_of(self, name: str) -> list[Callable[..., object]]:
        """The living handlers that `esper.set_handler` was given for an event."""
        alive = (reference() for reference in list(self.handlers.get(name, ())))
        return [handler for handler in alive if handler is not None]

    def adopt_handlers(self) -> None:
        """esper would clear a freed handler from whichever world is current, and so miss it."""
        for name, references in list(self.handlers.items()):
            if not all(isinstance(each, _Handler | _MethodHandler) for each in list(references)):
                adopted: set[Any] = set()
                for handler in self.handlers_of(name):
                    kind = _MethodHandler if hasattr(handler, "__func__") else _Handler
                    adopted.add(kind(handler, adopted.discard))
                self.handlers[name] = adopted
