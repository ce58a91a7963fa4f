"""Borrowing esper's module-level current world."""

import itertools

import esper

from engine.errors import EngineError, unknown

_numbers = itertools.count(1)


class World:
    """An esper world that is current inside `with`, and gives the previous one back after."""

    def __init__(self, joined: str | None = None) -> None:
        """`joined` names a world of the user's, which is never deleted."""
        if joined is not None and joined not in esper.list_worlds():
            raise unknown("esper world", joined, esper.list_worlds())
        self.name = joined or f"engine scene {next(_numbers)}"
        self.owned = joined is None
        self._previous: list[str] = []
        self._closed = False

    def __enter__(self) -> None:
        if self._closed:
            raise EngineError("this scene has been closed")
        previous = esper.current_world
        self._previous.append(previous)
        if previous != self.name:
            esper.switch_world(self.name)

    def __exit__(self, *exception: object) -> None:
        previous = self._previous.pop()
        if previous != esper.current_world:
            esper.switch_world(previous)

    def close(self) -> None:
        if self._previous:
            raise EngineError("a scene cannot be closed inside its own tick or `with` block")
        self._closed = True
        self.delete()

    def delete(self) -> None:
        if self.owned and esper.current_world != self.name and self.name in esper.list_worlds():
            esper.delete_world(self.name)
