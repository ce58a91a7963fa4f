"""Kernels made from the user's own functions."""

import io
import pickle
import threading
from collections.abc import Callable, Hashable
from numbers import Real
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import LARGEST, Array
from engine.motion.easing_kernels import PARAMETERS, Recipe

Function = Callable[..., Any]

_GRID = np.linspace(0, 1, 1025)
_TOLERANCE = 5e-8
_MOST_SAMPLES = 500_000

# Weak, so that a function is forgotten along with the last Easing that uses it.
_KERNELS: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_ADDING_TABLE = threading.Lock()


def function_recipe(function: Function, parameters: dict[str, Any]) -> Recipe:
    """Easings of one function share a kernel, whatever their parameters."""
    identity = function if isinstance(function, Hashable) else id(function)
    expected = _on_array(function, _GRID, parameters)
    if expected is not None and _agrees_with_scalars(function, expected, parameters):
        _checked(_GRID, expected)
        if _takes_parameter_arrays(function, expected, parameters):
            names = tuple(sorted(parameters))
            kernel = _KERNELS.setdefault((identity, names), _Direct(function, names))
            return kernel, tuple(float(parameters[name]) for name in names)
        on_arrays = True
    else:
        on_arrays = False
    tables = _KERNELS.setdefault((identity, None), _Tables(function))
    return tables, (float(tables.number(parameters, on_arrays)),)


class _FunctionKernel:
    """A kernel that can be pickled if its function can."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.__name__ = str(getattr(function, "__name__", type(function).__name__))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> dict[str, Any]:
        try:
            _TrialPickler(io.BytesIO()).dump(self.function)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise EngineError(
                f"easing {self.__name__!r} cannot be pickled, because its function cannot; "
                f"define the function with `def` at the top level of a module ({error})"
            ) from error
        return vars(self).copy()


class _TrialPickler(pickle.Pickler):
    def persistent_id(self, value: object) -> int | None:
        # A method's object may hold the very easing that is being tried.
        return 0 if isinstance(value, _FunctionKernel) else None


class _Direct(_FunctionKernel):
    """Calls the function on arrays of progress and of parameters."""

    def __init__(self, function: Function, names: tuple[str, ...]) -> None:
        super().__init__(function)
        self.names = names

    def __call__(self, u: Array, p: Any) -> Array:
        parameters = {name: np.array(p[i], np.float64) for i, name in enumerate(self.names)}
        with np.errstate(all="ignore"):
            eased = np.array(self.function(u.astype(np.float64), **parameters), np.float64)
        return _checked(u, eased).astype(u.dtype, copy=False)


class _Tables(_FunctionKernel):
    """Straight pieces that follow the function: a table for each set of parameters, p[0] picks."""

    def __init__(self, function: Function) -> None:
        super().__init__(function)
        self._numbers: dict[Hashable, int] = {}
        self._tables: list[tuple[Array, Array, Array]] = []
        self._joined: tuple[int, list[Array]] = (0, [])
        """How many tables have been joined, and their columns."""

    def __getstate__(self) -> dict[str, Any]:
        # The tables go too, since packed segments name them by number.
        return super().__getstate__() | {"_numbers": {}, "_joined": (0, [])}

    def number(self, parameters: dict[str, Any], on_arrays: bool) -> int:
        key: Any = tuple((name, type(x), x) for name, x in sorted(parameters.items()))
        try:
            hash(key)
        except TypeError:
            key = object()
        if key not in self._numbers:
            sample = _on_array if on_arrays else _one_by_one
            u, eased = _fit(lambda at: _checked(at, sample(self.function, at, parameters)))
            slopes = np.append(np.diff(eased) / np.diff(u), 0)
            with _ADDING_TABLE:
                number = len(self._tables)
                # Complex numbers sort by their real part first: one search finds table and piece.
                self._tables.append((number + 1j * u, eased, slopes))
                self._numbers[key] = number
        return self._numbers[key]

    def __call__(self, u: Array, p: Any) -> Array:
        count, columns = self._joined
        if count != len(self._tables):
            tables = self._tables.copy()
            columns = [np.concatenate(column) for column in zip(*tables, strict=True)]
            self._joined = len(tables), columns
        starts, values, slopes = columns
        piece = np.searchsorted(starts, p[0] + 1j * u.clip(0, 1), side="right") - 1
        eased: Array = values[piece] + slopes[piece] * (u - starts.imag[piece])
        return eased.astype(u.dtype, copy=False)


def _fit(sample: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Halve the pieces until they fit. A jump ends up between two neighbouring floats."""
    values = sample(_GRID)
    places, results = [_GRID], [values]
    left, right, first, last = _GRID[:-1], _GRID[1:], values[:-1], values[1:]
    count = 0
    while len(left):
        count += 2 * len(left)
        if count > _MOST_SAMPLES:
            raise EngineError(
                f"the function is too rough to tabulate near progress {np.median(left):.6g}; "
                "it must be bounded and depend on its arguments alone"
            )
        # The second probe is off centre, since a staircase can meet its chord in the middle.
        middle, aside = (left + right) / 2, left + (right - left) * 0.381966
        centre = sample(middle)
        chord = first + (last - first) * ((aside - left) / (right - left))
        error = np.maximum(np.abs(centre - (first + last) / 2), np.abs(sample(aside) - chord))
        split = error > _TOLERANCE * np.maximum(np.abs(centre), 1)
        split &= (left < middle) & (middle < right) & (right > 1e-30)
        middle, centre = middle[split], centre[split]
        places.append(middle)
        results.append(centre)
        left, right = np.append(left[split], middle), np.append(middle, right[split])
        first, last = np.append(first[split], centre), np.append(centre, last[split])
    u = np.concatenate(places)
    order = u.argsort()
    return u[order], np.concatenate(results)[order]


def _on_array(function: Function, u: Array, parameters: dict[str, Any]) -> Array | None:
    """The function's values, or None if it cannot give them for a whole array."""
    try:
        with np.errstate(all="ignore"):
            eased = np.asarray(function(u.copy(), **parameters))
    except Exception:
        return None
    return (
        eased.astype(np.float64) if eased.shape == u.shape and eased.dtype.kind in "biuf" else None
    )


def _one_by_one(function: Function, u: Array, parameters: dict[str, Any]) -> Array:
    values = []
    with np.errstate(all="ignore"):
        for progress in u.tolist():
            try:
                value = function(progress, **parameters)
                if isinstance(value, str):
                    raise TypeError(f"{value!r} is not a number")
                values.append(float(value))
            except Exception as error:
                raise EngineError(
                    f"the function gives no number at progress {progress:g}: {error}"
                ) from error
    return np.array(values)


def _agrees_with_scalars(function: Function, expected: Array, parameters: dict[str, Any]) -> bool:
    """False for a function that accepts an array but mixes its items, as np.max([u, 0]) would."""
    try:
        return _same(_one_by_one(function, _GRID[73::219], parameters), expected[73::219])
    except EngineError:
        return True


def _takes_parameter_arrays(
    function: Function, expected: Array, parameters: dict[str, Any]
) -> bool:
    if len(parameters) > PARAMETERS or not all(isinstance(x, Real) for x in parameters.values()):
        return False
    arrays = {name: np.full(len(_GRID), float(x)) for name, x in parameters.items()}
    eased = _on_array(function, _GRID, arrays)
    return eased is not None and _same(eased, expected)


def _same(first: Array, second: Array) -> bool:
    return bool((np.abs(first - second) <= 1e-9).all())


def _checked(u: Array, eased: Array | None) -> Array:
    """The results if all are finite, with ends that miss 0 or 1 by mere rounding put right."""
    if eased is None:
        raise EngineError("the function gives numbers for some progress but not for all")
    usable = np.abs(eased) <= LARGEST
    if not usable.all():
        bad = usable.argmin()
        raise EngineError(
            f"an easing function must be finite, but gives {eased.flat[bad]} "
            f"at progress {u.flat[bad]:g}"
        )
    return np.where(((u == 0) | (u == 1)) & (np.abs(eased - u) < 1e-12), u, eased)
