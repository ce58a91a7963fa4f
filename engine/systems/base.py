"""What the evaluating systems share."""

from typing import Any

import esper

from engine.storage.packing import pack_changes
from engine.storage.store import Storage


class System(esper.Processor):
    """One stage of evaluation. It reads what the stages before it wrote.

    A user's processor may change the scene between two of them, so each first makes sure that
    the earlier ones are still valid.
    """

    def __init__(self, storage: Storage, earlier: "list[System]") -> None:
        self.storage = storage
        self._stages = [*earlier, self]

    def process(self, *args: Any, **kwargs: Any) -> None:
        self.catch_up()

    def catch_up(self) -> None:
        """Run whichever of the stages up to this one are out of date."""
        storage = self.storage
        if storage.registry.has_changes():
            pack_changes(storage)
        while storage.settled < len(self._stages):
            self._stages[storage.settled].run()
            storage.settled += 1

    def run(self) -> None:
        raise NotImplementedError
