"""The keywords that say how a file or an asset is opened, and their checks."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from engine.animation.asset import Asset
from engine.animation.clip import Clip, JointMap
from engine.components.base import one_of, whole_number
from engine.components.playback import WRAPS
from engine.errors import EngineError, unknown
from engine.formats.messages import option
from engine.motion.arrays import finite, flag, positive

FilePath = str | os.PathLike[str]

UP_AXES = ("y", "z")
FORWARD_AXES = ("x", "y", "z", "-x", "-y", "-z")
DEFAULT_REDUCTION = (0.005, 1.0)
"""A distance in the data's own units, and degrees."""

POSE_OPTIONS = (
    "columns",
    "rate",
    "time_unit",
    "euler_order",
    "axes",
    "rotation",
    "interpolation",
    "angle_unit",
)
READER_OPTIONS = (*POSE_OPTIONS, "scene", "allow_outside", "trigger")
EDITING_OPTIONS = (
    *("trim", "then", "smooth", "smooth_window", "reverse", "mirror", "loop", "onto"),
    *("joints", "plant_feet", "in_place", "duration", "constant_speed", "reduce"),
)
"""In the order in which they apply."""
FILE_OPTIONS = ("then", "onto", "joints", "with_", "model")
"""Those that may name files, which a worker on another machine must be sent."""


class Options(NamedTuple):
    """Checked values of the keywords of `load`. Each is the command's flag of that name."""

    reader: dict[str, Any]
    """Those of READER_OPTIONS that were given. The file's reader checks what they mean."""
    limits: Mapping[str, float] | None = None
    smooth: bool = False
    smooth_window: float | None = None
    reduce: tuple[float, float] | None = None
    constant_speed: bool = False
    duration: float | None = None
    trim: tuple[float | None, float | None] | None = None
    then: tuple[FilePath | Asset | Clip, ...] = ()
    reverse: bool = False
    mirror: bool = False
    onto: FilePath | Asset | None = None
    joints: JointMap = None
    plant_feet: bool = False
    loop: bool = False
    in_place: bool = False
    up: str | None = None
    clip: Clip | int | str | None = 0
    wrap: str | None = None
    press: tuple[str, ...] = ()
    with_: FilePath | Asset | None = None
    ride: bool = False
    forward: str | None = None
    model: FilePath | Asset | None = None

    def given(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that ask for something other than the default."""
        # Everything is Y-up by default, so saying so only stops the guess for a character.
        defaults = Options._field_defaults | ({"up": "y"} if self.up else {})
        return [
            name
            for name in names
            if name in self.reader or (name in defaults and getattr(self, name) != defaults[name])
        ]


LOAD_OPTIONS = (*Options._fields[1:], *READER_OPTIONS)
READ_OPTIONS = ("limits", *EDITING_OPTIONS, "up", *READER_OPTIONS)


def check_options(function: str, keywords: Mapping[str, Any], known: Iterable[str]) -> Options:
    """`known` lists all the keywords of `function`, to offer in place of a mistaken one."""
    known, reader, checked = list(known), {}, {}
    for name, value in keywords.items():
        if name not in known:
            raise unknown(f"option of {function}:", name, known)
        if name == "clip":
            checked[name] = _clip(value)
        elif name in READER_OPTIONS:
            if value is not None and value is not False:
                reader[name] = _CHECKS[name](value, option(name))
        elif value is not None:
            checked[name] = _CHECKS[name](value, option(name))
    return Options({name: x for name, x in reader.items() if x is not False}, **checked)


def listed(value: Any, kinds: tuple[type, ...], what: str) -> tuple[Any, ...]:
    """The values of a flag that may be repeated, from one value, several or None."""
    if value is None:
        return ()
    values = (
        tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    )
    for each in values:
        if not isinstance(each, kinds):
            wanted = "a name" if kinds == (str,) else "a name or a number"
            raise EngineError(f"{what} takes {wanted}, or a list of them, not {each!r}")
    return values


def _clip(value: Any) -> Any:
    if not isinstance(value, Clip | int | np.integer | str | None):
        raise EngineError(f"{option('clip')} must be a number or name, or a Clip, not {value!r}")
    return value


def _limits(value: object, what: str) -> object:
    if not isinstance(value, Mapping):
        raise EngineError(f"{what} must be a mapping such as {{'entities': 5e6}}, not {value!r}")
    return value


def _reduction(value: Any, what: str) -> tuple[float, float] | None:
    if isinstance(value, bool | np.bool_):
        return DEFAULT_REDUCTION if value else None
    if not isinstance(value, tuple | list | np.ndarray):
        return positive(value, what), DEFAULT_REDUCTION[1]
    if len(value) != 2:
        raise EngineError(f"{what} must be True, a distance, or (distance, degrees), not {value!r}")
    return positive(value[0], what), positive(value[1], what)


def _path_or_asset(value: object, what: str) -> object:
    if not isinstance(value, str | os.PathLike | Asset):
        raise EngineError(f"{what} takes a path or an Asset, not a {type(value).__name__}")
    return value


def _span(value: Any, what: str) -> tuple[float | None, float | None]:
    """Text such as "0.5:2", or a pair. Either end may be left out."""
    ends = [each.strip() or None for each in value.split(":")] if isinstance(value, str) else value
    try:
        start, end = (None if each is None else finite(float(each), what) for each in ends)
    except (TypeError, ValueError):
        raise EngineError(
            f"{what} must be a start and an end in seconds, such as 0.5:2 or 0.5:, not {value!r}"
        ) from None
    return start, end


def _next_clips(value: Any, what: str) -> tuple[object, ...]:
    values = tuple(value) if isinstance(value, list | tuple) else (value,)
    return tuple(each if isinstance(each, Clip) else _path_or_asset(each, what) for each in values)


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise EngineError(f"{what} takes a name, not {value!r:.80}")
    return value


def _names(value: Any, what: str) -> str:
    """Text such as "t,x,y,z", from that or from a list."""
    return ",".join(listed(value, (str,), what))


def _interpolation(value: Any, what: str) -> object:
    """As for a Curve: one name, or one for each row."""
    return value if isinstance(value, str) else listed(value, (str,), what)


def _choice(noun: str, choices: tuple[str, ...]) -> Callable[[Any, str], object]:
    return lambda value, what: one_of(*choices)(value, f"{noun} for {what}:")


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "limits": _limits,
    "smooth": flag,
    "smooth_window": positive,
    "reduce": _reduction,
    "constant_speed": flag,
    "duration": positive,
    "trim": _span,
    "then": _next_clips,
    "onto": _path_or_asset,
    "joints": lambda value, what: value,
    **dict.fromkeys(("reverse", "mirror", "plant_feet", "loop", "in_place"), flag),
    "up": _choice("axis", UP_AXES),
    "wrap": _choice("mode", WRAPS),
    "press": lambda value, what: tuple(map(str, listed(value, (str, int), what))),
    "with_": _path_or_asset,
    "ride": flag,
    "model": _path_or_asset,
    "forward": _choice("axis", FORWARD_AXES),
    "columns": _names,
    "rate": finite,
    **dict.fromkeys(("time_unit", "euler_order", "axes", "rotation", "angle_unit"), _text),
    "interpolation": _interpolation,
    "scene": whole_number(0),
    **dict.fromkeys(("allow_outside", "trigger"), flag),
}
