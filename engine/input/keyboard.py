"""Which keys are held, and the handlers of their pressing and release."""

from collections.abc import Callable

from engine.ecs.adapter import World
from engine.errors import EngineError
from engine.keys import MODIFIER_OF, SIDES, key_name
from engine.motion.arrays import flag


class Keyboard:
    """The pointer's buttons count as keys. A modifier such as "shift" is held while a side is."""

    def __init__(self, world: World) -> None:
        self.polled: set[str] = set()
        """The keys that `held` has been asked about."""
        self._world = world
        self._down: set[str] = set()
        self._handlers: dict[tuple[str, bool], list[Callable[[], object]]] = {}
        """By the key, and whether they wait for its release."""

    @property
    def used(self) -> list[str]:
        """The keys that have handlers, and then those that have been polled."""
        return list(dict.fromkeys([*(name for name, _ in self._handlers), *sorted(self.polled)]))

    def uses(self, key: str) -> bool:
        name = key_name(key, strict=False)
        return not {name, MODIFIER_OF.get(name)}.isdisjoint(self.used)

    def listen(self, key: str, handler: Callable[[], object], release: bool) -> None:
        if not callable(handler):
            raise EngineError(f"the handler for key {key!r} must be callable, not {handler!r}")
        self._handlers.setdefault((key_name(key), flag(release, "release")), []).append(handler)

    def held(self, key: str) -> bool:
        self.polled.add(name := key_name(key))
        return self._is_down(name)

    def press(self, key: str) -> bool:
        """Calls the handlers even if the key is held already. Returns whether there were any."""
        names = [name := key_name(key, strict=False)]
        if (modifier := MODIFIER_OF.get(name)) and (
            name in self._down or not self._is_down(modifier)
        ):
            names.append(modifier)
        self._down.add(name)
        return self._call(names, release=False)

    def release(self, key: str, strict: bool = True) -> bool:
        """Calls the handlers only if the key was held. Returns whether it called any."""
        name = key_name(key, strict)
        names = [*SIDES.get(name, ()), name]
        affected = [*names, MODIFIER_OF[name]] if name in MODIFIER_OF else names
        before = [each for each in affected if self._is_down(each)]
        self._down.difference_update(names)
        return self._call([each for each in before if not self._is_down(each)], release=True)

    def _is_down(self, name: str) -> bool:
        return name in self._down or not self._down.isdisjoint(SIDES.get(name, ()))

    def _call(self, names: list[str], release: bool) -> bool:
        handlers = [each for name in names for each in self._handlers.get((name, release), ())]
        with self._world:
            for handler in handlers:
                handler()
        return bool(handlers)
