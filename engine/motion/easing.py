"""Easings: functions that reshape progress from 0 to 1."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError, unknown
from engine.motion.arrays import Array, numbers, within

Kernel = Callable[[Array, Any], Array]
"""Eased progress from progress u in [0, 1] and parameters p.

Each p[i] is a number or an array like u, so one call serves entities whose parameters differ.
A kernel keeps the dtype of u and leaves u unchanged.
"""

PARAMETERS = 4
Recipe = tuple[Kernel, tuple[float, ...]]


def linear(u: Array, p: Any) -> Array:
    return u


def _sine(u: Array, p: Any) -> Array:
    # The same as (1 - cos πu) / 2, without its cancellation near 0.
    eased: Array = np.sin(u * (math.pi / 2))
    eased *= eased
    return eased


def _sine_ramps(u: Array, p: Any) -> Array:
    t1, t2 = p[0], p[1]
    quarter = math.pi / 2
    rising = t1 * (1 - np.cos(quarter * _ramp(u, t1))) / quarter
    falling = (1 - t2) * np.sin(quarter * _ramp(u - t2, 1 - t2)) / quarter
    total = t1 / quarter + (t2 - t1) + (1 - t2) / quarter
    return np.where(u < 1, (rising + (np.clip(u, t1, t2) - t1) + falling) / total, 1)


def _parabolic(u: Array, p: Any) -> Array:
    t1, t2 = p[0], p[1]
    rising = t1 * _ramp(u, t1) ** 2 / 2
    falling = (1 - t2) * (1 - (1 - _ramp(u - t2, 1 - t2)) ** 2) / 2
    top_speed = 2 / (1 + t2 - t1)
    return np.where(u < 1, top_speed * (rising + (np.clip(u, t1, t2) - t1) + falling), 1)


def _ramp(elapsed: Array, length: Any) -> Array:
    """How far through a ramp, from 0 to 1; the ramp may have no length."""
    fraction: Array = np.clip(elapsed / np.maximum(length, 1e-30), 0, 1)
    return fraction


def _ramp_times(
    t1: float | None, t2: float | None, s1: float | None, s2: float | None, mean_speed: float
) -> tuple[float, float]:
    """When the constant-speed middle starts and ends; a ramp averages `mean_speed` of its speed."""
    by_distance = s1 is not None or s2 is not None
    if by_distance and (t1 is not None or t2 is not None):
        raise EngineError("give the ramps by time (t1, t2) or by distance (s1, s2), not both")
    letter, first, second = ("s", s1, s2) if by_distance else ("t", t1, t2)
    first = within(1 / 6 if first is None else first, 0, 1, f"{letter}1")
    second = within(5 / 6 if second is None else second, 0, 1, f"{letter}2")
    if first > second:
        raise EngineError(f"{letter}1 ({first:g}) must not be after {letter}2 ({second:g})")
    if not by_distance:
        return first, second
    rising, middle, falling = first / mean_speed, second - first, (1 - second) / mean_speed
    total = rising + middle + falling
    return rising / total, (rising + middle) / total


def _sinusoidal_recipe(
    t1: float | None = None,
    t2: float | None = None,
    s1: float | None = None,
    s2: float | None = None,
) -> Recipe:
    if (t1, t2, s1, s2) == (None,) * 4:
        return _sine, ()
    return _sine_ramps, _ramp_times(t1, t2, s1, s2, 2 / math.pi)


def _parabolic_recipe(
    t1: float | None = None,
    t2: float | None = None,
    s1: float | None = None,
    s2: float | None = None,
) -> Recipe:
    return _parabolic, _ramp_times(t1, t2, s1, s2, 1 / 2)


_RECIPES: dict[str, Callable[..., Recipe]] = {
    "linear": lambda: (linear, ()),
    "sinusoidal": _sinusoidal_recipe,
    "parabolic": _parabolic_recipe,
}


class Easing:
    """Reshapes an entity's time, for its track and path alike. Immutable and shareable.

    Calling it maps progress, clamped to 0..1, to eased progress.
    """

    __slots__ = ("_kernel", "_name", "_packed", "_parameters")

    def __init__(self, name_or_function: str, **parameters: Any) -> None:
        name = name_or_function
        if not isinstance(name, str) or name not in _RECIPES:
            raise unknown("easing", name, _RECIPES)
        recipe = _RECIPES[name]
        if parameters:
            valid = inspect.signature(recipe).parameters
            for parameter in parameters.keys() - valid:
                raise unknown(f"parameter of easing {name!r}:", parameter, valid)
        try:
            self._kernel, packed = recipe(**parameters)
        except EngineError as error:
            raise EngineError(f"easing {name!r}: {error}") from None
        self._name, self._parameters = name, parameters
        self._packed = packed + (0.0,) * (PARAMETERS - len(packed))

    @property
    def name(self) -> str:
        return self._name

    def __call__(self, progress: ArrayLike) -> Any:
        u = numbers(progress, "progress")
        if np.isnan(u).any():
            raise EngineError("an easing cannot be evaluated at nan")
        return self._kernel(np.clip(u.ravel(), 0, 1), self._packed).reshape(u.shape)[()]

    def __repr__(self) -> str:
        parameters = "".join(f", {key}={value!r}" for key, value in self._parameters.items())
        return f"Easing({self._name!r}{parameters})"


def recipe_of(easing: Easing) -> Recipe:
    """The kernel, and exactly PARAMETERS numbers for it."""
    return easing._kernel, easing._packed
