"""Convert between arrays and the types that the user's fields have."""

import contextlib
import dataclasses
import inspect
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from engine.motion.arrays import Array
from engine.motion.colors import as_color


def to_numbers(value: Any) -> Array | None:
    """A float64 copy of a number, of a sequence or of a dataclass; None of anything else."""
    if type(value) in (float, int):
        return np.array(value, np.float64)
    if value is None or isinstance(value, str | bytes | Mapping):
        return None
    try:
        if _is_dataclass(value):
            value = dataclasses.astuple(value)
        elif not isinstance(value, Real | np.ndarray) and hasattr(value, "__len__"):
            value = list(value)
        return np.array(value, np.float64)
    except (TypeError, ValueError, OverflowError):
        return None


def from_numbers(values: Array, like: Any, whole: bool = True) -> Any:
    """`values` in the type of `like`. Without `whole`, Python's ints give way to floats."""
    if not values.ndim and type(like) in (float, int):
        return round(float(values)) if whole and type(like) is int else float(values)
    if isinstance(like, bool | np.bool_) and not values.ndim:
        return type(like)(values >= 0.5)
    if isinstance(like, np.ndarray | np.generic):
        if like.dtype.kind in "iu":
            limits = np.iinfo(like.dtype.name)
            values = np.rint(values).clip(limits.min, limits.max)
        array = np.array(values >= 0.5 if like.dtype.kind == "b" else values, like.dtype)
        return array.view(type(like)) if isinstance(like, np.ndarray) else array[()]
    if not values.ndim:
        return round(float(values)) if whole and isinstance(like, int) else float(values)
    if is_byte_color(like) and values.shape in ((3,), (4,)):
        return type(like)(*np.rint(values).clip(0, 255).astype(int).tolist(), *like[len(values) :])
    if _is_dataclass(like):
        names = [field.name for field in dataclasses.fields(like)]
        parts = [getattr(like, name) for name in names]
    else:
        names = getattr(like, "_fields", None) or []
        parts = list(like) if hasattr(like, "__len__") and not isinstance(like, str) else []
    if len(parts) != len(values):
        return values.copy()
    wholes = [declares_int(like, name, whole) for name in names] or [whole] * len(parts)
    items = [from_numbers(*each) for each in zip(values, parts, wholes, strict=True)]
    if names:
        return type(like)(**dict(zip(names, items, strict=True)))
    try:
        return type(like)(items)
    except TypeError:
        return type(like)(*items)


def is_byte_color(value: Any) -> bool:
    """Whether it is like `pygame.Color`: r, g, b and a, as whole numbers up to 255."""
    return (
        not isinstance(value, tuple)
        and all(type(getattr(value, channel, None)) is int for channel in "rgba")
        and hasattr(value, "__getitem__")
    )


def declares_int(holder: Any, field: str, otherwise: bool) -> bool:
    """By its annotation, since `points: float = 100` holds an int but is no whole number."""
    for kind in type(holder).__mro__[:-1]:
        if (annotation := inspect.get_annotations(kind).get(field)) is not None:
            words = re.findall(r"\w+", str(annotation))
            return "float" not in words and ("int" in words or otherwise)
    return otherwise


def given_for(like: Any, value: Any, relative: bool) -> Any:
    """A tween's value as numbers for a field. A colour may be a name, or leave out its alpha."""
    present = to_numbers(like)
    if present is None or present.shape not in ((3,), (4,)):
        return value
    if isinstance(value, str):
        if is_byte_color(like):
            with contextlib.suppress(TypeError, ValueError):
                return np.array(list(type(like)(value)), np.float64)
        whole = all(isinstance(each, int | np.integer) for each in like)
        color = as_color(value, "a tween's colour")
        return np.concatenate([np.rint(color * 255) if whole else color, present[3:]])
    if is_byte_color(like) and np.shape(value) == (3,):
        return np.append(value, 0 if relative else present[3])
    return value


def _is_dataclass(value: Any) -> bool:
    return hasattr(type(value), "__dataclass_fields__")
