"""One line of a table as fields, and one field as numbers."""

import math
import re
from functools import cache

SPACES = " "
"""The delimiter that stands for any run of white space."""
COMMENTS = ("#", "//", "%")

_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
_ONE_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPREADSHEET_NEGATIVE = re.compile(r"\((\d+(?:\.\d+)?)\)|(\d[\d.,]*)-")
_MISSING = re.compile(r"[-+]?(?:nan(?:\(\w*\))?|inf(?:inity)?)|#?n/?a|null|none|-*|\?", re.I)
_CLOCK = re.compile(r"\d:\d\d|\d[-/.]\d\d?[-/.]\d")
_VECTOR = re.compile(r"\w{0,12}[(\[{<](.*)[)\]}>]")
_REMARK = re.compile(r"\s(?:#|//)\s.*")
_HALF_DAY = re.compile(r"[AP]M|Z|UTC|[-+]\d\d:\d\d", re.I)


def plain(cell: str, decimal: str) -> str:
    """A number as Python writes it, given the table's decimal mark; other text is unchanged."""
    if negative := _SPREADSHEET_NEGATIVE.fullmatch(cell):
        cell = f"-{negative[1] or negative[2]}"
    if _ONE_GROUP.fullmatch(cell):
        return cell.replace(",", "" if decimal == "." else ".")
    if grouped := _GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    pointed = cell.replace(",", ".")
    return pointed if _NUMBER.fullmatch(pointed) else cell


def number(cell: str, decimal: str) -> float:
    """The cell's value, or NaN if it has none."""
    if _NUMBER.fullmatch(cell) or _NUMBER.fullmatch(cell := plain(cell, decimal)):
        return float(cell)
    return math.nan


def is_value(cell: str) -> bool:
    """Whether the cell is a number or looks like a time stamp."""
    if not math.isnan(number(cell, ",")):
        return True
    return len(cell) < 48 and bool(_CLOCK.search(cell)) and len(re.split("[,;\t ]+", cell)) < 6


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def may_be_thousands(cell: str) -> bool:
    return bool(_ONE_GROUP.fullmatch(cell))


@cache
def _field(delimiter: str) -> re.Pattern[str]:
    end = r"\s+" if delimiter == SPACES else re.escape(delimiter)
    group = r"\([^()]{0,200}\)|\[[^\[\]]{0,200}\]|\{[^{}]{0,200}\}"
    return re.compile(rf' ?"((?:[^"]|"")*)" ?({end}|$)|((?:{group}|(?!{end}).)*)({end}|$)')


def fields(line: str, delimiter: str) -> list[str]:
    """Split at delimiters outside quotes and brackets, without a remark at the end."""
    if ("#" in line or "//" in line) and '"' not in line:
        line = _REMARK.sub("", line)
    if delimiter == SPACES:
        line = line.strip()
    if '"' in line or "(" in line or "[" in line or "{" in line:
        found = []
        for match in _field(delimiter).finditer(line):
            found.append((match[1] or match[3] or "").strip())
            if not (match[2] or match[4]):
                break
    elif delimiter == SPACES:
        found = line.split()
    else:
        found = [field.strip() for field in line.split(delimiter)]
    return _with_whole_stamps(found) if delimiter == SPACES and ":" in line else found


def _with_whole_stamps(words: list[str]) -> list[str]:
    joined = words[:1]
    for word in words[1:]:
        follows_date = ":" in word and word[0].isdigit() and ":" not in joined[-1]
        if _CLOCK.search(joined[-1]) and (follows_date or _HALF_DAY.fullmatch(word)):
            joined[-1] += f" {word}"
        else:
            joined.append(word)
    return joined


def components(field: str) -> list[str]:
    """The parts of a field such as "(1, 2, 3)"; any other field is its own only part."""
    vector = _VECTOR.fullmatch(field)
    if not vector and ((", " not in field and field.count(",") < 2) or _GROUPED.fullmatch(field)):
        return [field]
    inside = vector[1].strip() if vector else field
    for separator in (";", r",\s", r"\s", ","):
        parts = [part for part in map(str.strip, re.split(separator, inside)) if part]
        if 2 <= len(parts) <= 4 and all(
            is_missing(part) or not math.isnan(number(part, ",")) for part in parts
        ):
            return parts
    return [field]
