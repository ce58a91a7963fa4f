"""Write many numbers in one of Python's formats, the common ones by array arithmetic."""

import math
import re

import numpy as np

from engine.errors import EngineError
from engine.motion.arrays import Array

_COMMON = re.compile(r"(\+?)(0?)(\d{0,2})(?:\.(\d)([f%])|d)")
_WHOLE = tuple("bdoxX")
_MOST_DIGITS = 15
_NO_VALUE = "\N{EN DASH}"
# As wide as a digit, so that a padded number stands still.
_PADDING = "\N{FIGURE SPACE}"


def check_format(spec: str, field: str) -> str:
    try:
        _formatted(1.0, spec)
    except ValueError as error:
        raise EngineError(f"{field} has no valid format for a number: {error}") from None
    return spec


def characters_of(values: Array, spec: str) -> Array:
    """(n, k) code points, among which zeros stand for nothing.

    Unlike Python, it rounds for the formats of whole numbers, never writes -0, and writes a dash
    for NaN.
    """
    if common := _COMMON.fullmatch(spec):
        codes, done = _fixed_point(values, *common.groups(""))
    else:
        codes, done = np.zeros((len(values), 0), np.uint32), np.zeros(len(values), bool)
    if done.all():
        return codes
    strings = np.array([_formatted(value, spec) for value in values[~done].tolist()])
    rest = strings.view(np.uint32).reshape(len(strings), -1)
    codes = np.pad(codes * done[:, None], ((0, 0), (rest.shape[1], 0)))
    codes[~done, : rest.shape[1]] = rest
    return codes


def _fixed_point(
    values: Array, plus: str, zero: str, width: str, places: str, kind: str
) -> tuple[Array, Array]:
    """The code points, and for which of the values they are right."""
    decimals, percent = int(places or 0), kind == "%"
    scaled = np.abs(np.nan_to_num(values, nan=np.inf).clip(-1e99, 1e99)) * 100**percent
    scaled *= 10**decimals
    # What looks like a tie may be none, had the product been exact.
    done = (scaled < 10**_MOST_DIGITS) & (scaled % 1 != 0.5)
    whole = np.rint(np.where(done, scaled, 0)).astype(np.int64)
    signs = np.where((values < 0) & (whole > 0), ord("-"), ord(plus or "\0"))
    room = int(width or 0) - (signs > 0) - (decimals > 0) - percent
    counts = np.searchsorted(10 ** np.arange(_MOST_DIGITS + 1), whole, "right").clip(decimals + 1)
    counts = np.maximum(counts, room) if zero else counts
    powers = np.arange(counts.max(initial=decimals + 1))[::-1]
    digits = whole[:, None] // 10 ** powers.clip(0, _MOST_DIGITS + 1) % 10 + ord("0")
    digits *= powers < counts[:, None]
    if decimals:
        digits = np.insert(digits, -decimals, ord("."), axis=1)
    padding = ord(_PADDING) * (np.arange(int(width or 0)) < (room - counts)[:, None])
    suffix = np.full((len(values), int(percent)), ord("%"))
    return np.hstack([padding, signs[:, None], digits, suffix]).astype(np.uint32), done


def _formatted(value: float, spec: str) -> str:
    if not math.isfinite(value):
        return _NO_VALUE if math.isnan(value) else "-∞" if value < 0 else "∞"
    if spec.endswith(_WHOLE):
        text = format(round(value), spec)
    elif (text := format(value, spec)) == format(-0.0, spec):
        text = format(0.0, spec)
    return text.replace(" ", _PADDING)
