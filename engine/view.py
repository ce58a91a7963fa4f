"""A read-only view of a scene, for drawing it, checking it and writing it out."""

import contextlib
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from engine.components.placement import Name
from engine.storage.store import Storage
from engine.systems.base import System
from engine.systems.sampling import visiting

_views: "weakref.WeakKeyDictionary[object, weakref.ref[SceneView]]" = weakref.WeakKeyDictionary()


def view_of(scene: object) -> "SceneView":
    """The view of a Scene. It is valid for as long as the scene lives."""
    view = _views[scene]()
    assert view is not None
    return view


class SceneView:
    """Nothing done through it changes what the scene plays. Call `evaluate` before reading."""

    def __init__(self, scene: object, evaluation: System, keys: dict[str, Any]) -> None:
        _views[scene] = weakref.ref(self)
        self._evaluation = evaluation
        self.storage: Storage = evaluation.storage
        storage, registry = self.storage, self.storage.registry
        self.keys = keys.keys()
        self.records, self.record = registry.records, registry.record
        self.describe, self.family = registry.describe, registry.family
        self.nodes, self.drawables, self.clocks = storage.nodes, storage.drawables, storage.clocks
        self.animated, self.value, self.setting = storage.animated, storage.value, storage.setting
        self.holding = storage.holding

    def evaluate(self) -> None:
        with self.storage.world:
            self._evaluation.catch_up()

    @contextlib.contextmanager
    def visiting(self) -> Iterator[Callable[[float], None]]:
        """Gives a function that evaluates the scene at a time; the present comes back after."""
        with self.storage.world, visiting(self._evaluation) as visit:
            yield visit

    def named(self, name: str) -> list[int]:
        return list(self.storage.registry.named.get(name, ()))

    def name_of(self, entity: int) -> str | None:
        name = self.record(entity).parts.get(Name)
        return None if name is None else str(name.text)

    def rebind(self) -> None:
        """Have all channels made again, after curves were swapped inside tracks or clips."""
        for record in self.records.values():
            record.recurved = True
            self.storage.registry.pending[record.entity] = record
