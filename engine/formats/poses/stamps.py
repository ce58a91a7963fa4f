"""Time stamps as seconds since the earliest, with no digit lost on the way."""

import math
import re
from datetime import date
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.formats.poses import cells
from engine.formats.poses.columns import Columns
from engine.formats.poses.names import PER_SECOND
from engine.formats.poses.table import Table
from engine.motion.arrays import Array
from engine.progress import progress

_BLOCK = 16384
_DAY = 86400
_LARGEST = 4.6e18
"""Two stamps below this differ by less than an int64 holds."""
_MOMENT = re.compile(
    r"(?:(.{6,20}?)(?:T|_|,? +))??(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,:](\d+))?"
    r" ?([AP]M)? ?(?:Z|UTC|GMT)?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.I,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_PLACES = re.compile(r"[-+]?\d*(?:\.(\d*))?(?:[eE]([-+]?\d+))?")
_DECIMALS = {"ms": 3, "us": 6, "ticks": 7, "ns": 9}
_DAY_OF_1970 = date(1970, 1, 1).toordinal()
_YEAR_1_TO_1970 = (_DAY_OF_1970 - 1) * _DAY
_ADVICE = "say which with --time-unit s, ms, us, ns or ticks"


class Stamps(NamedTuple):
    times: Array
    """Seconds since the earliest row, and NaN where a stamp cannot be read."""
    first: Decimal | None = None
    """The earliest, in seconds, with as many decimals as the log gives. Dates count from 1970."""


def frame_numbers(table: Table, texts: Array) -> tuple[Array, float]:
    """How many frames after the earliest each row is, and the earliest's number."""
    frames, first = _since_earliest(*_numbers(table, texts))
    return frames, float(first)


def stamp_times(
    table: Table, columns: Columns, texts: dict[str, Array], lines: Array, unit: str | None
) -> Stamps:
    stamps = texts["t"]
    sample = stamps[:: len(stamps) // 50 + 1]
    if 2 * sum(b":" in text for text in sample) > sum(text != b"" for text in sample):
        if "date" in texts:
            stamps = np.array(
                [b" ".join(pair).strip() for pair in zip(texts["date"], stamps, strict=True)]
            )
        elapsed, first = _since_earliest(*_moments(table, stamps, lines))
        return Stamps(elapsed, _decimal(first, 9).normalize() + 0)
    whole, part = _numbers(table, stamps)
    if "subsecond" in texts:
        small = np.add(*_numbers(table, texts["subsecond"]))
        fraction = small / PER_SECOND[columns.units["subsecond"]]
        # Where the second column holds a second or more, it is a stamp of its own.
        if not (fraction >= 1).any() and not (np.abs((whole + part) % 1) > 0).any():
            elapsed, first = _since_earliest(whole, part + fraction)
            return Stamps(elapsed, _decimal(first, _DECIMALS[columns.units["subsecond"]]))
    elapsed, first = _since_earliest(whole, part)
    known = np.flatnonzero(np.isfinite(elapsed))
    if not len(known):
        return Stamps(elapsed)
    unit = unit or columns.units.get("t") or ""
    if unit not in PER_SECOND:
        size = float(np.median(whole[known] + part[known]))
        unit = _guess_unit(table, columns, size, elapsed[known], int(lines[known[0]]))
    first /= Fraction(PER_SECOND[unit]).limit_denominator(3600)
    if unit == "ticks" and first > _YEAR_1_TO_1970:
        first -= _YEAR_1_TO_1970
    written = max(
        _decimals(text, table.decimal) for text in (*sample, stamps[np.nanargmin(elapsed)])
    )
    decimals = min(written, 15) if unit == "s" else min(written + _DECIMALS.get(unit, 0), 9)
    return Stamps(elapsed / PER_SECOND[unit], _decimal(first, decimals))


def _since_earliest(whole: Array, part: Array) -> tuple[Array, Fraction]:
    """Each number less the least, and the least."""
    known = np.flatnonzero(np.isfinite(part))
    if not len(known):
        return part, Fraction(0)
    first = known[np.argmin((whole[known] - whole[known[0]]) + part[known])]
    elapsed: Array = (whole - whole[first]) + (part - part[first])
    return elapsed, int(whole[first]) + Fraction(part[first])


def _decimals(text: bytes, decimal: str) -> int:
    """How many places after the point a number was written to."""
    match = _PLACES.fullmatch(cells.plain(text.decode("latin-1").strip(), decimal))
    return max(0, len(match[1] or "") - int(match[2] or 0)) if match else 0


def _decimal(seconds: Fraction, decimals: int) -> Decimal:
    return Decimal(f"{round(seconds * 10**decimals)}e-{decimals}")


def _guess_unit(table: Table, columns: Columns, size: float, elapsed: Array, line: int) -> str:
    steps = np.diff(np.sort(elapsed))
    if not steps.any():
        return "s"
    step = float(np.median(steps[steps > 0]))
    if 6.2e17 < size < 6.6e17:
        return "ticks"
    for unit in ("s", "ms", "us", "ns"):
        # Since 1970, these are the years 1995 to 2103.
        if 8e8 < size / PER_SECOND[unit] < 4.2e9 and step / PER_SECOND[unit] <= 600:
            return unit
    cause = f"the stamps rise by {step:g} a row, which may not be seconds; {_ADVICE}"
    if size > 1e10 or step > 60 or (step >= 4 and len(elapsed) > 20):
        raise table.error(line - 1, cause)
    # A few keys written by hand are often several seconds apart.
    if step > 10:
        columns.notes.append(f"read times as seconds from line {line}, but {cause}")
    return "s"


def _numbers(table: Table, texts: Array) -> tuple[Array, Array]:
    """Each number as an integer and a remainder, which is NaN if the text is no number."""
    whole, part = np.zeros(len(texts), np.int64), np.empty(len(texts))
    with progress("reading times", len(texts), "rows") as advance:
        for start in range(0, len(texts), _BLOCK):
            block = slice(start, start + _BLOCK)
            split = _unsigned_decimals(np.char.strip(texts[block]))
            if split is None:
                pairs = [_exact(text, table.decimal) for text in texts[block].tolist()]
                whole[block], part[block] = zip(*pairs, strict=True)
            else:
                whole[block], part[block] = split
            advance(len(part[block]))
    return whole, part


def _unsigned_decimals(texts: Array) -> tuple[Array, Array] | None:
    """Digit by digit across all the rows; None unless each is digits with at most one point."""
    length = int(np.char.str_len(texts).max())
    letters = np.ascontiguousarray(texts.view(np.uint8).reshape(len(texts), -1)[:, :length].T)
    digits, points = letters - np.uint8(48), letters == 46
    is_digit = digits < 10
    if not (is_digit | points | (letters == 0)).all() or not is_digit.any(axis=0).all():
        return None
    if points.sum(axis=0).max() > 1:
        return None
    whole, after = np.zeros(len(texts), np.int64), np.zeros(len(texts), bool)
    fraction, scale = np.zeros(len(texts)), np.ones(len(texts))
    for digit, counts, point in zip(digits, is_digit, points, strict=True):
        after |= point
        if (before := counts & ~after).any():
            if (before & (whole >= _LARGEST // 10)).any():
                return None
            whole = np.where(before, whole * 10 + digit, whole)
        if (behind := counts & after).any():
            fraction = np.where(behind, fraction * 10 + digit, fraction)
            scale = np.where(behind, scale * 10, scale)
    return whole, fraction / scale


def _exact(text: bytes, decimal: str) -> tuple[int, float]:
    cell = text.decode("latin-1").strip()
    try:
        value = Decimal(cell)
    except ArithmeticError:
        if math.isnan(cells.number(cell, decimal)):
            return 0, math.nan
        cell = cells.plain(cell, decimal)
        value = Decimal(cell) if 0 < abs(float(cell)) < _LARGEST else Decimal(float(cell))
    if not value.is_finite() or abs(float(value)) >= _LARGEST or "_" in cell:
        return 0, math.nan
    whole = int(value) if float(value) else 0
    return whole, float(value - whole)


def _moments(table: Table, texts: Array, lines: Array) -> tuple[Array, Array]:
    """Dates and clock times as whole seconds and remainders."""
    whole, part = np.zeros(len(texts), np.int64), np.full(len(texts), np.nan)
    days: dict[str, int] = {}
    day_of = np.zeros(len(texts), np.int64)
    with progress("reading times", len(texts), "rows") as advance:
        for row, text in enumerate(texts):
            advance(1)
            if not (match := _MOMENT.fullmatch(text.decode("latin-1").strip())):
                continue
            day, hour, minute, second, digits, half, sign, zone, zone_minutes = match.groups("")
            if not hour and (day or half):
                hour, minute, second = minute, second, "0"
            if int(second) > 60 or (hour and int(minute) > 59):
                continue
            hours = int(hour or 0)
            if half:
                hours = hours % 12 + 12 * (half.upper() == "PM")
            minutes = hours * 60 + int(minute)
            if sign:
                minutes -= int(f"{sign}1") * (int(zone) * 60 + int(zone_minutes or 0))
            whole[row], part[row] = minutes * 60 + int(second), float(f"0.{digits}")
            if digits and len(digits) != 3 and match.string[match.start(5) - 1] == ":":
                cause = f"{match.string!r} may end in frames or in a fraction of a second"
                raise table.error(lines[row] - 1, f"{cause}; skip it with --columns, give --rate")
            day_of[row] = days.setdefault(day, len(days))
    known = np.flatnonzero(np.isfinite(part))
    if set(days) <= {""}:
        # A clock without a date starts again at midnight.
        jumps = np.diff(whole[known])
        wraps = (jumps < -0.75 * _DAY).astype(int) - (jumps > 0.75 * _DAY)
        whole[known[1:]] += _DAY * np.cumsum(wraps)
        return whole, part
    readings = [np.array([_day_number(day, first) for day in days]) for first in (True, False)]
    most = max(np.isfinite(reading).sum() for reading in readings)
    readings = [reading for reading in readings if np.isfinite(reading).sum() == most]
    spans = [reading - reading[np.argmax(np.isfinite(reading))] for reading in readings]
    if not np.array_equal(spans[0], spans[-1], equal_nan=True):
        # Across one midnight, only one of the two readings makes consecutive days.
        pairs = zip(readings, spans, strict=True)
        readings = [reading for reading, span in pairs if np.nanmax(np.abs(span)) < len(days)]
        if len(readings) != 1:
            cause = f"it is unclear whether the day or the month is first in {next(iter(days))!r}"
            raise table.error(lines[known[0]] - 1, f"{cause}; write dates as year-month-day")
    # Where the date could be either of two, only the time since its midnight is known.
    is_sure = np.array_equal(readings[0], readings[-1], equal_nan=True)
    offsets = (readings[0] - _DAY_OF_1970 if is_sure else spans[0])[day_of]
    part[np.isnan(offsets)] = np.nan
    return whole + np.nan_to_num(offsets).astype(np.int64) * _DAY, part


@lru_cache(maxsize=64)
def _day_number(text: str, day_first: bool) -> float:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    named = [number for number, month in enumerate(_MONTHS, 1) if month in text.lower()]
    try:
        if named:
            day, year = numbers[::-1] if numbers and numbers[0] > 31 else numbers
            month = named[0]
        elif len(numbers) == 1:
            return date.fromisoformat(text).toordinal()
        elif numbers and numbers[0] > 31:
            year, month, day = numbers
        else:
            day, month, year = numbers
            if not day_first:
                day, month = month, day
        return date(year + 2000 * (year < 100), month, day).toordinal()
    except (ValueError, OverflowError):
        return math.nan
