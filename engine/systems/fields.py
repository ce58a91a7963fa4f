"""Write animated values to the fields of the user's own components and objects."""

from engine.components.target import Target
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.fields import FieldTable


class Fields(System):
    """Copies each such attribute that is still moving from its row to its field."""

    stage = "fields"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._table = store[FieldTable]

    def run(self) -> None:
        store, table = self.store, self._table
        self.writes = frozenset()
        if table.fields:
            played = store.advancing and store.time != table.time
            table.resume()
            if table.active:
                self._write(played)
            if played:
                table.forget_freed()
        table.time = store.time

    def _write(self, played: bool) -> None:
        store, table = self.store, self._table
        # A field may be a property that makes plain esper calls.
        with store.world.current():
            ends = {x: table.write(x, played) for x in list(table.active) if x in table.active}
        if played:
            table.retire({x: t for x, t in ends.items() if t <= store.time and x in table.active})
        # Or it may belong to one of the engine's components, whose edit must show at once.
        store.registry.reconcile()
        if store.registry.pending:
            self.writes = frozenset({"bindings"})


register(Feature(Target, FieldTable, Fields))
