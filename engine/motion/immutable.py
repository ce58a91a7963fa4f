"""A clear error for assigning to an object that cannot be changed."""

from typing import TYPE_CHECKING, ClassVar

from engine.errors import EngineError


class ImmutableError(EngineError, AttributeError):
    """Also an AttributeError, which is what Python raises for an attribute that is read-only."""


class Immutable:
    """For a class with `__slots__` and read-only properties: a refused assignment gets advice."""

    __slots__ = ()
    _advice: ClassVar[str] = "make a new {} instead"

    if not TYPE_CHECKING:

        def __setattr__(self, name, value):
            try:
                object.__setattr__(self, name, value)
            except AttributeError:
                owner = type(self).__name__
                advice = self._advice.format(owner)
                raise ImmutableError(f"{owner}.{name} cannot be changed; {advice}") from None
