"""What the engine's components share: checked fields, and edits that reach their scenes."""

import math
import threading
import weakref
from collections.abc import Callable
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from engine.errors import EngineError, unknown
from engine.motion.arrays import Array, finite_array, restore_frozen, vector, within

Check = Callable[[Any, str], Any]
"""(a value, what to call it in an error) -> the value to store."""


class Watcher(Protocol):
    def edited(self, entity: int, thing: object, field: str | None = None) -> None: ...


Holder = tuple["weakref.ref[Watcher]", int]
# Scenes on different threads may share a component.
_watching = threading.Lock()


class Watched:
    """Something editable that tells each entity holding it, in any scene, when it changes."""

    # Nearly always one holder, and a set for each would cost more memory than the component.
    holders: Holder | set[Holder] | None = None

    def _announce(self, field: str | None = None) -> None:
        holders = self.holders
        if holders is None:
            return
        for holder in list(holders) if isinstance(holders, set) else [holders]:
            watcher = holder[0]()
            if watcher is None:
                unwatch(self, holder)
            else:
                watcher.edited(holder[1], self, field)

    def __getstate__(self) -> dict[str, Any]:
        # A copy belongs to no entity.
        return {name: value for name, value in vars(self).items() if name != "holders"}


def watch(thing: Watched, holder: Holder) -> None:
    with _watching:
        holders = thing.holders
        if isinstance(holders, set):
            holders.add(holder)
        else:
            object.__setattr__(thing, "holders", holder if holders is None else {holders, holder})


def watch_many(things: Watched | list[Watched], holders: list[Holder]) -> None:
    """Give all the holders to one thing, or one to each of some new things."""
    if isinstance(things, list):
        for thing, holder in zip(things, holders, strict=True):
            object.__setattr__(thing, "holders", holder)
        return
    with _watching:
        old = things.holders
        if isinstance(old, set):
            old.update(holders)
        else:
            object.__setattr__(things, "holders", {*holders, old} if old else set(holders))


def unwatch(thing: Watched, holder: Holder) -> None:
    with _watching:
        if isinstance(thing.holders, set):
            thing.holders.discard(holder)
        elif thing.holders == holder:
            object.__setattr__(thing, "holders", None)


class Component(Watched):
    """A dataclass whose fields are checked on every assignment, so that none is ever ignored."""

    checks: ClassVar[dict[str, Check]] = {}
    writable: ClassVar[bool] = True

    def __setattr__(self, name: str, value: Any) -> None:
        owner, check = type(self).__name__, self.checks.get(name)
        if check is not None:
            if not self.writable and name in vars(self):
                raise EngineError(f"{owner}.{name} cannot be changed; add a new {owner} instead")
            value = check(value, f"{owner} {name}")
        elif type(self).__module__.startswith("engine.") and not hasattr(type(self), name):
            raise unknown(f"field of {owner}:", name, self.checks)
        object.__setattr__(self, name, value)
        if self.holders is not None:
            self._announce(name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An edit within an array would reach no scene, so a copy's arrays are read-only too.
        restore_frozen(self, {name: state[name] for name in state if name in self.checks})
        vars(self).update(state)

    def __copy__(self) -> Self:
        # Placing copies many, and a shallow copy's arrays are read-only already.
        other = object.__new__(type(self))
        vars(other).update(self.__getstate__())
        return other


def optional(check: Check) -> Check:
    return lambda value, what: None if value is None else check(value, what)


def in_range(low: float, high: float = math.inf) -> Check:
    return lambda value, what: within(value, low, high, what)


fraction = in_range(0, 1)


def pair(value: object, what: str) -> Array:
    """Two numbers, from two or from one for both."""
    array = finite_array(value, what)
    return vector([array, array] if array.ndim == 0 else array, 2, what)


def one_of(*choices: str) -> Check:
    def check(value: object, what: str) -> object:
        if not isinstance(value, str) or value not in choices:
            raise unknown(what, value, choices)
        return value

    return check


def whole_number(least: int) -> Check:
    def check(value: Any, what: str) -> int:
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, int | np.integer) or isinstance(value, bool) or value < least:
            raise EngineError(f"{what} must be a whole number of at least {least}, not {value!r}")
        return int(value)

    return check
