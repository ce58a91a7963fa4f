"""Array types, and the checks that turn a user's numbers into them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import EngineError

Array = NDArray[Any]


def frozen(array: Array) -> Array:
    """The same array, made read-only."""
    array.setflags(write=False)
    return array


def restore_frozen(owner: object, state: Any) -> None:
    """`__setstate__` for an immutable object, whose arrays pickle and deepcopy make writable."""
    # With slots, the state is a pair: the instance's dictionary or None, then the slots.
    for members in state if isinstance(state, tuple) else [state]:
        for name, value in (members or {}).items():
            object.__setattr__(owner, name, frozen_if_array(value))


def frozen_if_array(value: Any) -> Any:
    return frozen(value) if isinstance(value, np.ndarray) else value


def numbers(values: object, what: str) -> Array:
    """A new float64 array of `values`, which may hold NaN or infinities."""
    if values is None:
        raise EngineError(f"{what} must be numbers, not None")
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise EngineError(
            f"{what} must be numbers in rows of equal length, not {_brief(values)}"
        ) from None


# Values are packed as float32, so differences and cubic terms need headroom below 3.4e38.
LARGEST = 1e36


def finite_array(values: object, what: str) -> Array:
    """A new read-only float64 array of `values`; the error names the first bad one."""
    array = numbers(values, what)
    if array.size and not np.maximum.reduce(np.abs(array), axis=None) <= LARGEST:
        index = tuple(np.argwhere(~(np.abs(array) <= LARGEST))[0])
        place = "".join(f"[{i}]" for i in index)
        raise EngineError(f"{what}{place} is {array[index]}; it must be finite and under 1e36")
    return frozen(array)


def vector(values: object, size: int, what: str) -> Array:
    """A read-only array of exactly `size` finite numbers."""
    array = finite_array(values, what)
    if array.shape != (size,):
        raise EngineError(f"{what} must be {size} numbers, not {_brief(values)}")
    return array


def points_3d(values: object, what: str) -> Array:
    """A read-only (..., 3) array from 2D or 3D points; 2D points get z = 0."""
    array = finite_array(values, what)
    if array.ndim == 0 or array.shape[-1] not in (2, 3):
        raise EngineError(f"{what} must be given as (x, y) or (x, y, z), not {_brief(values)}")
    if array.shape[-1] == 2:
        array = frozen(np.concatenate([array, np.zeros_like(array[..., :1])], axis=-1))
    return array


def point(values: object, what: str) -> Array:
    """One read-only 3D point, from two or three numbers."""
    array = points_3d(values, what)
    if array.ndim != 1:
        raise EngineError(f"{what} must be one point, not {_brief(values)}")
    return array


def finite(value: Any, what: str) -> float:
    """`value` as a finite float."""
    try:
        number = math.nan if isinstance(value, str) else float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise EngineError(f"{what} must be a finite number, not {_brief(value)}")
    return number


def positive(value: object, what: str) -> float:
    """`value` as a finite float above zero."""
    number = finite(value, what)
    if number <= 0:
        raise EngineError(f"{what} must be greater than 0, not {number:g}")
    return number


def within(value: object, low: float, high: float, what: str) -> float:
    """`value` as a finite float from `low` to `high`, both included."""
    number = finite(value, what)
    if not low <= number <= high:
        span = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise EngineError(f"{what} must be {span}, not {number:g}")
    return number


def flag(value: object, what: str) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise EngineError(f"{what} must be True or False, not {value!r}")
    return bool(value)


def _brief(value: object) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= 80 else text[:77] + "..."
