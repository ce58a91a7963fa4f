"""Write animated values to the fields of the user's own components."""

from engine.components.track import KeyframeTrack
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.storage.attributes import Attributes
from engine.storage.tracks import Tracks


class Fields(System):
    """Copies each such attribute, as a float or an array, from its row to its object."""

    stage = "fields"

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._writers, self._attributes = store[Tracks].field_writers, store[Attributes]

    def run(self) -> None:
        if not self._writers:
            return
        # A field may be a property that makes plain esper calls.
        with self.store.world.current():
            for record in self._writers.values():
                components = self.store.world.entities[record.entity]
                for name, owner, field in record.parts[KeyframeTrack].fields:
                    if owner in components:
                        value = self._attributes.value(record, name)
                        setattr(components[owner], field, value if value.ndim else float(value))


register(Feature(system=Fields))
