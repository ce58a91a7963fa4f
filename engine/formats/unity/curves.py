"""Unity's keys, and the curves that play them."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.formats.unity.document import Fields
from engine.motion.arrays import LARGEST, Array
from engine.motion.curve import Curve
from engine.motion.keys import UNWEIGHTED

Report = Callable[[str, str], None]
"""Takes a place, and what is not played there."""

_WRAPS = {0.0: "pingpong", 1.0: "loop", 2.0: "clamp"}
_ORDERS = dict(enumerate(("xyz", "xzy", "yzx", "yxz", "zxy", "zyx")))
_MIRRORS = {"translation": (-1, 1, 1), "euler": (1, -1, -1), "rotation": (1, -1, -1, 1)}
_PIECES = 16


class Keys(NamedTuple):
    """One curve, in Unity's axes."""

    times: Array
    values: Array
    """(k, width)."""
    slopes: Array
    """(2, k, width): in, then out. The weights are laid out alike."""
    weights: Array
    wraps: tuple[str, ...] = ("clamp", "clamp")
    order: str = "zxy"

    @property
    def weighted(self) -> bool:
        used = np.concatenate([self.weights[0, 1:], self.weights[1, :-1]])
        return bool((np.abs(used - UNWEIGHTED) > 1e-7).any())


def read_keys(curve: Fields, axes: str, report: Report, euler: bool = False) -> Keys | None:
    """The keys of a curve with these components, or none for a scalar. None if it cannot play."""
    entries = curve.entries("m_Curve")
    if not entries:
        return None

    def numbers(key: Fields, name: str) -> list[float]:
        return list(map(key.mapping(name).number, axes)) if axes else [key.number(name)]

    def weight(key: Fields, name: str, counts: bool) -> list[float]:
        return numbers(key, name) if counts else [UNWEIGHTED] * (len(axes) or 1)

    times = np.array([key.number("time") for key in entries])
    values = np.array([numbers(key, "value") for key in entries])
    slopes = np.array([[numbers(key, side) for key in entries] for side in ("inSlope", "outSlope")])
    modes = [key.number("weightedMode", "0") for key in entries]
    weights = np.array(
        [
            [weight(key, side, mode in (bit, 3)) for key, mode in zip(entries, modes, strict=True)]
            for side, bit in (("inWeight", 1), ("outWeight", 2))
        ]
    )

    def first(flags: Any) -> Fields:
        return entries[int(flags.argmax())]

    if (bad := ~(np.abs(np.column_stack([times, values])) <= LARGEST).all(axis=1)).any():
        report(first(bad).place(), "a key's time or value is not finite; its curve is not played")
        return None
    if (bad := np.diff(times, prepend=times[0]) < 0).any():
        raise first(bad).error("this key is earlier than the one before it", "time")

    # No segment uses the outer sides of the end keys, and they often hold rubbish.
    slopes[0, 0] = slopes[1, -1] = 0
    weights[0, 0] = weights[1, -1] = UNWEIGHTED
    if (bad := np.isnan(slopes).any(axis=(0, 2))).any():
        report(first(bad).place(), "a slope is not a number; it is played as a step")
    slopes[~(np.abs(slopes) <= LARGEST)] = np.inf
    if (bad := ~((weights >= 0) & (weights <= 1)).all(axis=(0, 2))).any():
        report(first(bad).place(), "a weight is outside 0 to 1; it is limited to that range")
        weights = np.nan_to_num(weights, nan=UNWEIGHTED).clip(0, 1)

    def choice(name: str, choices: dict[Any, str], usual: int) -> str:
        code = curve.number(name, str(usual))
        if code not in choices:
            report(curve.place(name), f"{name} {code:g} is unknown; {choices[usual]} is used")
        return choices.get(code, choices[usual])

    wraps = (choice("m_PreInfinity", _WRAPS, 2), choice("m_PostInfinity", _WRAPS, 2))
    order = choice("m_RotationOrder", _ORDERS, 4) if euler else "zxy"
    return Keys(times, values, slopes, weights, wraps, order)


def to_curve(keys: Keys, kind: str = "float") -> Curve:
    """A right-handed "translation", "euler", "rotation" or "scale" curve, or a raw "float" one."""

    def shaped(array: Array) -> Array:
        return array[..., 0] if kind == "float" else array

    mirror = np.array(_MIRRORS.get(kind, 1))
    values, slopes = shaped(keys.values * mirror + 0.0), shaped(keys.slopes * mirror)
    options: dict[str, Any] = {"before": keys.wraps[0], "after": keys.wraps[1]}
    options["in_slopes"], options["out_slopes"] = slopes
    if keys.weighted:
        options["in_weights"], options["out_weights"] = shaped(keys.weights)
    if kind == "euler":
        return Curve.from_euler_degrees(keys.times, values, "hermite", order=keys.order, **options)
    space = "quaternion" if kind == "rotation" else None
    return Curve(keys.times, values, "hermite", space=space, **options)


def combine(parts: Sequence[Keys | None], rest: Sequence[float], end: float) -> Keys:
    """One vector curve from scalar ones. A missing component stays at its `rest` value."""
    given = [part for part in parts if part is not None]
    times, wraps = given[0].times, given[0].wraps
    if not all(np.array_equal(part.times, times) and part.wraps == wraps for part in given):
        times = np.unique(np.concatenate([part.times for part in given]))
        if len({(part.times[0], part.times[-1], part.wraps) for part in given}) > 1:
            wraps = ("clamp", "clamp")
        rewrapped = any(part.wraps != wraps for part in given)
        if rewrapped:
            times = np.union1d(times, np.linspace(0, end, int(min(60 * end, 10_000)) + 2))
        if any(part.weighted for part in given):
            # A piece of a cubic is a cubic, but a weighted segment has to be followed closely.
            pieces = np.linspace(times[:-1], times[1:], _PIECES, endpoint=False)
            times = np.union1d(times, pieces)
        parts = [part and _rekeyed(part, times, wraps) for part in parts]
        times = times.repeat(2)
    flat = np.zeros((2, len(times), 1))
    columns = [
        part or Keys(times, flat[0] + value, flat, flat + UNWEIGHTED)
        for part, value in zip(parts, rest, strict=True)
    ]
    values, slopes, weights = (
        np.concatenate([getattr(column, name) for column in columns], axis=-1)
        for name in ("values", "slopes", "weights")
    )
    return Keys(times, values, slopes, weights, wraps, given[0].order)


def _rekeyed(keys: Keys, times: Array, wraps: tuple[str, ...]) -> Keys:
    """Two keys at each time, one for either side of it, so that steps survive."""
    curve = to_curve(keys._replace(wraps=("clamp", "clamp")) if keys.wraps == wraps else keys)
    margin = 1e-9 * np.maximum(1, np.abs(times))
    sides = np.column_stack([times - margin, times + margin]).ravel()
    slopes = np.nan_to_num(curve.velocity(sides))
    values = curve(sides)
    if keys.weighted:
        # A handle of no length can make the slope at a key enormous.
        chords = np.repeat(np.abs(values[2::2] - values[1:-1:2]) / np.diff(times), 2)
        slopes[1:-1] = slopes[1:-1].clip(-6 * chords, 6 * chords)
    both = np.stack([slopes, slopes])[..., None]
    return Keys(times.repeat(2), values[:, None], both, np.full_like(both, UNWEIGHTED))
