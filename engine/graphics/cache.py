"""Copies on the GPU, kept for as long as their originals live."""

import weakref
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar


class _Deletable(Protocol):
    def delete(self) -> None: ...


_Original = TypeVar("_Original")
_Copy = TypeVar("_Copy", bound=_Deletable)


class GpuCache(Generic[_Original, _Copy]):
    def __init__(self, make: Callable[[_Original], _Copy]) -> None:
        self._make = make
        self._copies: dict[weakref.ref[_Original], _Copy] = {}
        self._dead: list[weakref.ref[_Original]] = []

    def of(self, original: _Original) -> _Copy:
        copy = self._copies.get(weakref.ref(original))
        if copy is None:
            # An original may die while another context is current, so its death is only noted.
            copy = self._copies[weakref.ref(original, self._dead.append)] = self._make(original)
        return copy

    def sweep(self) -> None:
        """Free the copies of the originals that have died."""
        while self._dead:
            self._copies.pop(self._dead.pop()).delete()
