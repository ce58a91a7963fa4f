"""Apply the values that were set by hand."""

from engine.animation.attributes import Priority
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.blending import Mode
from engine.storage.overrides import Overrides


class Overriding(System):
    """Writes the (..., n) values of `Overrides` to their columns, over all that was animated."""

    stage = "overrides"
    reads = frozenset({"time"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._overrides = store[Overrides]

    def run(self) -> None:
        # An override that has expired gives up its row.
        self.writes = written = {"bindings"}
        if self.store.looking_back:
            return
        for name, column, rows, values in self._overrides.present():
            self.store.write(Priority.OVERRIDE, Mode.REPLACE, name, column, rows, values)
            written.add(name)


register(Feature(table=Overrides, system=Overriding))
