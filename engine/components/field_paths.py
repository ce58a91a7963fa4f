"""Read and write the fields of the user's objects by dotted paths, such as "rect.center"."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.errors import EngineError, unknown

_ABSENT = (AttributeError, LookupError)


def field_name(owner: object, path: str) -> str:
    """The attribute that stands for a field of a class or an object. It is never a built-in one."""
    return f"{(owner if isinstance(owner, type) else type(owner)).__name__}.{path}"


def read_field(root: Any, path: str) -> Any:
    """None if the path leads nowhere."""
    try:
        return functools.reduce(_get, path.split("."), root)
    except _ABSENT:
        return None


def holder_of(root: Any, path: str) -> tuple[Any, str]:
    """The object that has the last step of a path, and that step."""
    above, _, step = path.rpartition(".")
    return read_field(root, above) if above else root, step


def write_field(root: Any, path: str, value: Any) -> None:
    step, _, rest = path.partition(".")
    if rest:
        child = _get(root, step)
        first, _, below = rest.partition(".")
        if isinstance(child, tuple) and not below:
            value = _replaced(child, first, value)
        else:
            is_copy = child is not _get(root, step)
            if isinstance(child, np.ndarray) and not child.flags.writeable:
                child, is_copy = child.copy(), True
            write_field(child, rest, value)
            if not is_copy:
                return
            # A property gave out a copy, so the change has yet to reach its owner.
            value = child
    if (key := _key(root, step)) is None:
        setattr(root, step, value)
    else:
        root[key] = value


def check_field(who: str, name: str, root: Any, path: str) -> None:
    """Raise unless the field exists and can be written."""
    value = root
    for step in path.split("."):
        try:
            value = _get(value, step)
        except _ABSENT:
            known = map(str, value if isinstance(value, Mapping) else dir(value))
            error = unknown("field", step, [each for each in known if each[:1] != "_"])
            raise EngineError(
                f"{who} animates {name}, but that {type(value).__name__} has no such field: {error}"
            ) from None
    try:
        write_field(root, path, value)
    except (AttributeError, TypeError, ValueError):
        raise EngineError(f"{who} animates {name}, but that field is read-only") from None


def _key(holder: Any, step: str) -> Any:
    """The key or index that a step stands for, or None if it is an attribute's name."""
    if not hasattr(holder, "__getitem__"):
        return None
    if hasattr(holder, "keys") and step in holder:
        return step
    return int(step) if step.removeprefix("-").isdecimal() else None


def _get(holder: Any, step: str) -> Any:
    return getattr(holder, step) if (key := _key(holder, step)) is None else holder[key]


def _replaced(items: Any, step: str, value: Any) -> Any:
    if (index := _key(items, step)) is None:
        return items._replace(**{step: value})
    changed = list(items)
    changed[index] = value
    return getattr(type(items), "_make", type(items))(changed)
