"""Easings: functions that reshape progress from 0 to 1."""

import functools
import inspect
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import EngineError, unknown
from engine.motion import easing_kernels as kernels
from engine.motion.arrays import finite, numbers, positive, within
from engine.motion.easing_functions import function_recipe
from engine.motion.easing_kernels import PARAMETERS, Kernel, Recipe, bezier_parameter, linear
from engine.motion.immutable import Immutable

__all__ = ["PARAMETERS", "Easing", "Kernel", "Recipe", "bezier_parameter", "linear"]

# For each position: the jumps at the very start, and how many more jumps there are than steps.
_JUMPS = {
    "jump-end": (0, 0),
    "jump-start": (1, 0),
    "jump-none": (0, -1),
    "jump-both": (1, 1),
    "end": (0, 0),
    "start": (1, 0),
}
_LONG_NAMES = {
    "quadratic": "quad",
    "quartic": "quart",
    "quintic": "quint",
    "sinusoidal": "sine",
    "exponential": "expo",
    "circular": "circ",
}
_CSS_ARGUMENTS = {"cubic-bezier": ("x1", "y1", "x2", "y2"), "steps": ("count", "position")}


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
        return kernels.sine, ()
    return kernels.sine_ramps, _ramp_times(t1, t2, s1, s2, 2 / math.pi)


def _parabolic_recipe(
    t1: float | None = None,
    t2: float | None = None,
    s1: float | None = None,
    s2: float | None = None,
) -> Recipe:
    return kernels.parabolic, _ramp_times(t1, t2, s1, s2, 1 / 2)


def _bezier_recipe(x1: float, y1: float, x2: float, y2: float) -> Recipe:
    heights = within(y1, -1e6, 1e6, "y1"), within(y2, -1e6, 1e6, "y2")
    return kernels.cubic_bezier, (within(x1, 0, 1, "x1"), within(x2, 0, 1, "x2"), *heights)


def _steps_recipe(count: float, position: str = "jump-end") -> Recipe:
    if not isinstance(position, str) or position not in _JUMPS:
        raise unknown("position", position, _JUMPS)
    at_start, extra = _JUMPS[position]
    count, fewest = finite(count, "count"), 2 if extra < 0 else 1
    if count % 1 or not fewest <= count <= 1e6:
        raise EngineError(f"count must be a whole number from {fewest} to a million, not {count:g}")
    return kernels.steps, (count, at_start, count + extra)


def _spring_recipe(
    stiffness: float = 100.0,
    damping: float = 10.0,
    mass: float = 1.0,
    velocity: float = 0.0,
    duration: float | None = None,
) -> Recipe:
    mass = within(mass, 1e-9, 1e9, "mass")
    squared = within(stiffness, 1e-9, 1e9, "stiffness") / mass
    decay = within(damping, 0, 1e9, "damping") / (2 * mass)
    gap = squared - decay * decay
    rate = math.copysign(math.sqrt(abs(gap)), gap)
    slowest = decay if gap > 0 else squared / (decay - rate)
    weight = decay - within(velocity, -1e9, 1e9, "velocity")
    if duration is not None:
        seconds = within(positive(duration, "duration"), 0, 1e9, "duration")
    elif decay < 1e-9:
        raise EngineError("a spring with no damping never settles; give it a duration")
    else:
        times = np.linspace(0, 40, 2001) / slowest
        moving = np.abs(kernels.spring_offset(times, (slowest, rate, weight))) > 1e-3
        seconds = max(float(times[moving][-1]), math.log(1000) / slowest)
    packed = (slowest * seconds, rate * seconds, weight * seconds)
    return kernels.spring, (*packed, float(kernels.spring_offset(1.0, packed)))


def _fixed(kernel: Kernel, *packed: float) -> Callable[[], Recipe]:
    return lambda: (kernel, packed)


def _penner_recipe(family: str, direction: str) -> Callable[..., Recipe]:
    kernel, halved = kernels.PENNER[family][direction], direction == "in-out"

    def back(overshoot: float = 1.70158) -> Recipe:
        # Each half covers half the distance, and needs more to overshoot by the same tenth.
        return kernel, (within(overshoot, 0, 1e6, "overshoot") * (1.525 if halved else 1),)

    def elastic(amplitude: float = 1.0, period: float = 0.45 if halved else 0.3) -> Recipe:
        lean = math.sqrt(within(amplitude, 1, 1e3, "amplitude") ** 2 - 1)
        return kernel, (math.tau / within(period, 1e-3, 1e3, "period"), lean)

    return back if family == "back" else elastic if family == "elastic" else _fixed(kernel)


_RECIPES: dict[str, Callable[..., Recipe]] = {
    "linear": _fixed(linear),
    "sinusoidal": _sinusoidal_recipe,
    "parabolic": _parabolic_recipe,
    "smoothstep": _fixed(kernels.smoothstep),
    "smootherstep": _fixed(kernels.smootherstep),
    "spring": _spring_recipe,
    "cubic-bezier": _bezier_recipe,
    "ease": lambda: _bezier_recipe(0.25, 0.1, 0.25, 1),
    "ease-in": lambda: _bezier_recipe(0.42, 0, 1, 1),
    "ease-out": lambda: _bezier_recipe(0, 0, 0.58, 1),
    "ease-in-out": lambda: _bezier_recipe(0.42, 0, 0.58, 1),
    "steps": _steps_recipe,
    "step-start": lambda: _steps_recipe(1, "start"),
    "step-end": lambda: _steps_recipe(1, "end"),
    **{
        f"{family}-{direction}": _penner_recipe(family, direction)
        for family, directions in kernels.PENNER.items()
        for direction in directions
    },
}


def _letters(name: str) -> str:
    return re.sub(r"[-_.\s]", "", name.lower())


@functools.cache
def _spellings() -> dict[str, str]:
    """Canonical names, by the letters of every spelling."""
    names = {_letters(name): name for name in _RECIPES}
    for word in [*kernels.PENNER, *_LONG_NAMES]:
        family = _LONG_NAMES.get(word, word)
        for way in kernels.PENNER[family]:
            for form in (word + way, way + word, f"ease{way}{word}", f"{word}ease{way}"):
                names[_letters(form)] = names[_letters("ease" + form)] = f"{family}-{way}"
    return names


def _parse(text: object) -> tuple[str, dict[str, Any]]:
    """The canonical name, and any parameters written after it as in CSS."""
    match = re.fullmatch(r"([^()]*)(?:\(([^()]*)\)\s*)?", text) if isinstance(text, str) else None
    name = _spellings().get(_letters(match[1])) if match else None
    if match is None or name is None:
        raise unknown("easing", text, _RECIPES)
    if match[2] is None:
        return name, {}
    names, words = _CSS_ARGUMENTS.get(name, ()), match[2].lower().split(",")
    if len(words) > len(names):
        takes = f"takes only {', '.join(names)}" if names else "takes nothing"
        raise EngineError(f"easing {text!r}: {name} {takes} in brackets")
    parameters: dict[str, Any] = {}
    for parameter, word in zip(names, words, strict=False):
        try:
            parameters[parameter] = float(word)
        except ValueError:
            parameters[parameter] = word.strip()
    return name, parameters


@functools.cache
def _valid_parameters(name: str) -> dict[str, bool]:
    """For each parameter of a built-in easing, whether it must be given."""
    parameters = inspect.signature(_RECIPES[name]).parameters
    return {key: each.default is each.empty for key, each in parameters.items()}


def _named_recipe(name: str, parameters: dict[str, Any]) -> Recipe:
    valid = _valid_parameters(name)
    for parameter in parameters.keys() - valid:
        raise unknown("parameter", parameter, valid)
    if missing := [key for key, needed in valid.items() if needed and key not in parameters]:
        raise EngineError(f"it needs {', '.join(missing)}")
    return _RECIPES[name](**parameters)


class Easing(Immutable):
    """A way of speeding up and slowing down, such as `Easing("quad-in-out")`.

    As a component, it reshapes its entity's time, for a track and a path alike. Tweens and curves
    take one too. Calling it maps progress from 0 to 1 to eased progress.

    The names include "linear", "sinusoidal", "smoothstep", "spring", and those of CSS, such as
    "ease" and "steps(4)". There are also "quad", "cubic", "quart", "quint", "sine", "expo", "circ",
    "back", "elastic" and "bounce", each followed by "-in", "-out" or "-in-out". `parameters` tune
    some of them, as in `Easing("spring", damping=5)`. In place of a name, it takes your own
    function `f(progress, **parameters)`.
    """

    __slots__ = ("_name", "_parameters", "_recipe")

    def __init__(self, name_or_function: str | Callable[..., Any], **parameters: Any) -> None:
        if callable(name_or_function):
            name = str(getattr(name_or_function, "__name__", type(name_or_function).__name__))
            make = functools.partial(function_recipe, name_or_function)
        else:
            name, written = _parse(name_or_function)
            for twice in written.keys() & parameters:
                raise EngineError(f"easing {name_or_function!r}: {twice} is given twice")
            parameters = written | parameters
            make = functools.partial(_named_recipe, name)
        try:
            kernel, packed = make(parameters)
        except EngineError as error:
            raise EngineError(f"easing {name!r}: {error}") from error.__cause__
        self._name, self._parameters = name, parameters
        self._recipe = kernel, packed + (0.0,) * (PARAMETERS - len(packed))

    @property
    def name(self) -> str:
        """The easing's name in its standard spelling, or the name of its function."""
        return self._name

    @property
    def recipe(self) -> Recipe:
        """For the engine's use: its kernel, and exactly PARAMETERS numbers for that kernel."""
        return self._recipe

    def __call__(self, progress: ArrayLike) -> Any:
        """Return the eased progress for a number or an array, which is first clamped to 0..1."""
        u = numbers(progress, "progress")
        if np.isnan(u).any():
            raise EngineError("an easing cannot be evaluated at nan")
        kernel, packed = self._recipe
        return kernel(np.clip(u.ravel(), 0, 1), packed).reshape(u.shape)[()]

    def __repr__(self) -> str:
        parameters = "".join(f", {key}={value!r}" for key, value in self._parameters.items())
        return f"Easing({self._name!r}{parameters})"
