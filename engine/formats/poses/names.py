"""What one column's name says: the quantity, the body, the axis and the unit."""

import math
import re
from typing import NamedTuple

METRES = {"m": 1.0, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "km": 1e3, "um": 1e-6}
METRES |= {"in": 0.0254, "ft": 0.3048}
DEGREES = {"deg": 1.0, "rad": 180 / math.pi}
PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "ticks": 1e7, "min": 1 / 60, "h": 1 / 3600}
TURNS = {"roll": "x", "pitch": "y", "yaw": "z"}

_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|millisec(ond)?s?",
    "us": "us|usecs?|micros|microsec(ond)?s?",
    "ns": "ns|nsecs?|nanos|nanosec(ond)?s?",
    "ticks": "ticks",
    "min": "min|minutes",
    "h": "h|hours",
    "m": "m|met(er|re)s?",
    "mm": "mm|millimet(er|re)s?",
    "cm": "cm|centimet(er|re)s?",
    "dm": "dm",
    "km": "km|kilomet(er|re)s?",
    "um": "um",
    "in": "in|inch(es)?",
    "ft": "ft|feet",
    "deg": "deg|degs|degrees?",
    "rad": "rad|rads|radians?",
}
_OTHER = re.compile(
    r"vel(?!o[^c])|acc|gyr|twist|scale|cov|std|sigma|force|torque|rate$|speed|mag|bias|angular"
    r"|linear|err|delta|gaze|forward|direction|gravity|size|pixel|variance|dot$"
)
_KINDS = (
    ("quaternion", re.compile("quaternions?|quat")),
    ("rotation", re.compile("(local)?(euler(angles?)?|rotation|orientation|attitude|angles?)")),
    ("position", re.compile("(local)?(position|translation|location|coord(inate)?s?)")),
    ("rotation", re.compile("rot(?!or)|orient|ori$|^att$")),
    ("position", re.compile("pos(?!e)|trans(?!form)|loc(?!al)")),
)
_LETTERS = {"p": "position", "t": "position", "q": "quaternion", "r": "rotation", "o": "rotation"}
_FILLER = re.compile("field|pose|transform|world|global|local|data|value|axis")
_TIME = re.compile("time|stamp|^(t|ts|utc|epoch|unix|clock|zeit|temps|tiempo)$|elapsed")
_NOT_TIME = re.compile("delta|zone|duration|step|diff|exposure|latency|scale|^frametime$")
_FRAME = re.compile("frames?(number|num|no|nr|index|idx|count|id)?|sample|index|idx|seq")
_NUMBERS = re.compile(r"([0-9]+)(?:\.([0-9]+))?")
_CELL = re.compile(r"([a-z][a-z_. ]*?)[_\[(]?([0-4])[_,\]\[ ]{0,2}([0-4])[\])]?")


class Name(NamedTuple):
    kind: str
    """time, date, frame, position, rotation, quaternion, turn, bare (only an axis) or other."""
    body: str = ""
    axis: str = ""
    unit: str = ""


def unit_named(text: str) -> str:
    word = text.strip(" []()").lower().replace("\u03bc", "u").replace("\u00b0", "deg")
    word = word.removeprefix("in ")
    return next((unit for unit, forms in _SPELLINGS.items() if re.fullmatch(forms, word)), "")


def picture_order(names: list[str]) -> list[int]:
    """Their indices, with 2.png before 10.png, and the stamp 83.15.png before 83.2.png."""
    split = [_NUMBERS.split(name.casefold()) for name in names]
    fractions = [f for parts in split for f in parts[2::3] if f and len(f) > 1]
    # In 1.9 and 1.10 a second number counts: a stamp of varying width never ends in a spare 0.
    counts = any(f[-1] == "0" for f in fractions) and not any(f[0] == "0" for f in fractions)

    def key(parts: list[str]) -> list[tuple[int, str]]:
        return [
            (len(digits := (part or "").lstrip("0")), digits)
            if n % 3 == 1 or (n % 3 == 2 and counts)
            else (0, part or "")
            for n, part in enumerate(parts)
        ]

    return sorted(range(len(names)), key=lambda index: key(split[index]))


def matrix_cells(row: list[str]) -> dict[tuple[int, int], int]:
    """The places of names such as m00 or R_1_1, by row and column from 0, if they make a matrix."""
    matrices: dict[str, dict[tuple[int, int], int]] = {}
    for place, text in enumerate(row):
        if (match := _CELL.fullmatch(text[:200].lower())) and not _OTHER.search(match[1]):
            matrices.setdefault(match[1], {}).setdefault((int(match[2]), int(match[3])), place)
    for found in matrices.values():
        base = min(found)[0]
        cells = {(i - base, j - base): place for (i, j), place in found.items()}
        if all((i, j) in cells for i in range(3) for j in range(3)):
            return cells
    return {}


def _words(text: str) -> tuple[list[str], str]:
    """The name's words in lower case, and its unit."""
    unit = ""
    for inside in re.findall(r"[(\[]([^()\[\]]*)[)\]]", text):
        if "/" in inside and not re.search("[:y]", inside.lower()):
            return ["speed"], ""
        if inside.strip().lower() not in (*"xyzw0123", *TURNS):
            unit = unit or unit_named(inside)
            text = text.replace(f"({inside})", " ").replace(f"[{inside}]", " ")
    text = text.replace("\u03bc", "u").replace("\u00b0", " deg")
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())
    if words and not unit and (unit := unit_named(words[-1])):
        words.pop()
        if words[-1:] == ["in"]:
            words.pop()
    return words, unit


def read_name(text: str) -> Name:
    words, unit = _words(text[:200])
    key = "".join(words)
    if not key:
        is_time = unit in PER_SECOND and unit not in ("h", "min")
        return Name("time" if is_time else "other", unit=unit)
    if _FRAME.fullmatch(key):
        return Name("frame", key)
    if _TIME.search(key) and not _NOT_TIME.search(key):
        if not unit and (glued := re.fullmatch("(.*(?:time|stamp))(.+)", key)) and glued[2] != "s":
            unit = unit_named(glued[2])
        return Name("time", key, unit=unit)
    if key == "date":
        return Name("date")
    if _OTHER.search(key) or unit in PER_SECOND:
        return Name("other", unit=unit)
    if turn := re.fullmatch("(.*?)((?<!cont)(?<!sc)roll|pitch|yaw)(angle)?(deg|rad)?", key):
        body = _classify([turn[1]]).body
        return Name("turn", body, TURNS[turn[2]], unit or turn[4] or "")
    if words[-1] in ("x", "y", "z", "w"):
        axis, stem = words[-1], words[:-1]
    elif words[0] in ("x", "y", "z", "w"):
        axis, stem = words[0], words[1:]
    elif len(words) > 2 and words[-2] in ("x", "y", "z", "w"):
        axis, stem = words[-2], [*words[:-2], words[-1]]
    elif key[-1] in "xyzw01234":
        axis, stem = key[-1], [*words[:-1], words[-1][:-1]]
        # As in HMDPX or fqw, one letter before the axis may name the quantity.
        if stem[-1][-1:] in ("p", "q", "r") and _classify(stem).kind == "bare":
            stem = [*stem[:-1], stem[-1][:-1], stem[-1][-1]]
    elif key[0] in "xyzw" and _classify([key[1:]]).kind != "bare":
        axis, stem = key[0], [key[1:]]
    else:
        axis, stem = "", words
    return _classify([word for word in stem if word])._replace(axis=axis, unit=unit)


def _classify(stem: list[str]) -> Name:
    key = "".join(stem)
    for kind, pattern in _KINDS:
        if pattern.search(key):
            for _, other in _KINDS:
                key = other.sub("", key)
            return Name(kind, _FILLER.sub("", key))
    if stem and stem[0] in set("vawgbmsdn"):
        return Name("other")
    if len(stem) > 1 and stem[0] in ("p", "q"):
        # EuRoC names its frames here, as in p_RS_R_x and q_RS_w.
        return Name(_LETTERS[stem[0]], stem[1].removeprefix("rs"))
    if stem and stem[-1] in _LETTERS:
        return Name(_LETTERS[stem[-1]], _FILLER.sub("", "".join(stem[:-1])))
    return Name("bare", _FILLER.sub("", key))
