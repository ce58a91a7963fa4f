"""The entity's side of an animated Python object."""

import contextlib
import sys
import weakref
from collections.abc import Callable
from typing import Any


class Target:
    """On an entity that stands for an object, which it keeps alive only until it is released."""

    def __init__(self, thing: object, on_freed: Callable[[], object]) -> None:
        self.key, self._strong = id(thing), thing
        self._weak: Callable[[], Any] | None = None
        with contextlib.suppress(TypeError):
            self._weak = weakref.ref(thing, lambda _: on_freed())

    @property
    def thing(self) -> Any:
        """None once it has been freed."""
        return self._strong if self._weak is None else self._weak()

    def hold(self) -> None:
        self._strong = self.thing

    def release(self) -> bool:
        """Let go of it, and say whether that was possible: not every type has weak references."""
        if self._weak is not None:
            self._strong = None
        return self._weak is not None

    def is_abandoned(self) -> bool:
        """Whether nothing else refers to an object that could not be released."""
        return self._references() <= _UNSHARED

    def _references(self) -> int:
        return sys.getrefcount(self._strong)


# Python's versions differ in whether an argument counts as a reference.
_UNSHARED = Target([], list)._references()  # noqa: SLF001
