"""The objects of a glTF file's JSON, read with checks that name the place of a fault."""

import reprlib
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import LARGEST, Array

T = TypeVar("T")


class Element:
    """A JSON object. A member that is null counts as absent."""

    def __init__(self, members: object, place: str = "", index: int = 0) -> None:
        if not isinstance(members, dict):
            raise EngineError(f"{place or 'the JSON'} must be an object, not {_brief(members)}")
        self.members: dict[str, Any] = members
        self.place, self.index = place, index

    def __contains__(self, key: str) -> bool:
        return self.members.get(key) is not None

    @property
    def name(self) -> str | None:
        name = self.members.get("name")
        # JSON can hold half of a surrogate pair, which could not be printed.
        return name.encode(errors="replace").decode() if name and isinstance(name, str) else None

    def at(self, key: str) -> str:
        return f"{self.place}.{key}" if self.place else key

    def error(self, problem: str) -> EngineError:
        return EngineError(f"{self.place} {problem}")

    def child(self, key: str) -> "Element":
        """An empty one if it is absent."""
        return Element(self._get(key, {}), self.at(key))

    def children(self, key: str) -> list["Element"]:
        place = self.at(key)
        return [Element(each, f"{place}[{i}]", i) for i, each in enumerate(self.items(key))]

    def extension(self, name: str) -> "Element":
        return self.child("extensions").child(name)

    def items(self, key: str) -> list[Any]:
        value = self._get(key, [])
        if not isinstance(value, list):
            raise self._wrong(key, "a list")
        return value

    def text(self, key: str, default: str | None = None) -> str:
        value = self._get(key, default)
        if not isinstance(value, str):
            raise self._wrong(key, "text")
        return value

    def choice(self, key: str, meanings: dict[Any, T], default: object = None) -> T:
        value = self._get(key, default)
        if isinstance(value, list | dict | bool) or value not in meanings:
            raise self._wrong(key, f"one of {', '.join(map(str, meanings))}")
        return meanings[value]

    def flag(self, key: str, default: bool = False) -> bool:
        value = self._get(key, default)
        if value not in (False, True):
            raise self._wrong(key, "true or false")
        return bool(value)

    def whole(self, key: str, default: int | None = None) -> int:
        value = self._get(key, default)
        if not _is_whole(value) or not 0 <= value < 2**53:
            raise self._wrong(key, "a whole number from 0")
        return int(value)

    def number(self, key: str, default: float | None = None) -> float:
        value = self._get(key, default)
        if not _is_number(value):
            raise self._wrong(key, "a finite number")
        return float(value)

    def numbers(self, key: str, default: Sequence[float] | None = None) -> Array:
        """As many as `default` has; without one, any count."""
        values = self.items(key) if key in self else default or ()
        if not all(map(_is_number, values)) or (default and len(values) != len(default)):
            raise self._wrong(key, f"{len(default) if default else 'a list of'} finite numbers")
        return np.array(values, np.float64)

    def follow(self, key: str, among: Sequence[T]) -> T:
        """What the index under `key` refers to."""
        return pick(self._get(key, None), among, self.at(key))

    def follow_all(self, key: str, among: Sequence[T]) -> list[T]:
        place = self.at(key)
        return [pick(each, among, f"{place}[{i}]") for i, each in enumerate(self.items(key))]

    def _get(self, key: str, default: object) -> Any:
        value = self.members.get(key)
        if value is None and default is None:
            raise EngineError(f"{self.at(key)} is missing")
        return default if value is None else value

    def _wrong(self, key: str, wanted: str) -> EngineError:
        return EngineError(f"{self.at(key)} must be {wanted}, not {_brief(self.members[key])}")


def pick(index: Any, among: Sequence[T], place: str) -> T:
    if not _is_whole(index) or not 0 <= index < len(among):
        valid = f"it must be from 0 to {len(among) - 1}" if among else "the file has none"
        raise EngineError(f"{place} is {_brief(index)}, which is out of range: {valid}")
    return among[int(index)]


def _is_whole(value: object) -> bool:
    return type(value) is int or (type(value) is float and value.is_integer())


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) <= LARGEST


def _brief(value: object) -> str:
    return reprlib.repr(value)
