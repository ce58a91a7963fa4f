"""Field values from their text. Faults are ValueErrors, to which the parsers add the place."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.limits import check_limit, limit

_WIDTHS = {"Float": 1, "Double": 1, "Time": 1, "Int32": 1, "Color": 3, "ColorRGBA": 4}
_WIDTHS |= {"Rotation": 4}
_WIDTHS |= {f"Vec{n}{precision}": n for n in (2, 3, 4) for precision in "fd"}
_WIDTHS |= {f"Matrix{n}{precision}": n * n for n in (3, 4) for precision in "fd"}
TYPES = frozenset(
    count + kind for count in ("SF", "MF") for kind in (*_WIDTHS, "Bool", "String", "Node", "Image")
)

_SHORT = 200
_CHUNK = 1 << 22
_END = 918273645
_NUMBER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")
_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)(?:"|\\?\Z)', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')
_TRUTHS = {"true": True, "false": False, "1": True, "0": False}


class TooFewError(ValueError):
    """A single value that lacks some of its numbers."""


def empty(type: str) -> Any:
    """The value of a field that has no other default."""
    if type.endswith("Node"):
        return None if type == "SFNode" else []
    zeros = "0 " * _WIDTHS.get(type[2:], 0) if type[0] == "S" else ""
    special = {"SFRotation": "0 0 1 0", "SFBool": "false", "SFImage": "0 0 0"}
    return from_text(type, special.get(type, zeros), lambda _: None)


def from_text(type: str, text: str, report: Callable[[str], None]) -> Any:
    """A value as an XML attribute spells it. Numbers are the same in both encodings."""
    kind = type[2:]
    if kind in _WIDTHS:
        return _numeric(type, text, report)
    if kind == "String":
        return text if type == "SFString" else _strings(text)
    if kind == "Bool":
        words = text.replace(",", " ").lower().split()
        if not set(words) <= _TRUTHS.keys() or (type == "SFBool" and len(words) != 1):
            raise ValueError(f"expected TRUE or FALSE, found {text.strip()[:30]!r}")
        truths = [_TRUTHS[word] for word in words]
        return truths[0] if type == "SFBool" else np.array(truths, dtype=bool)
    if kind == "Image":
        _check_count(text, 1, "image_pixels", header=3)
        return _image(_numbers(text, whole=True), report) if type == "SFImage" else ()
    if text.strip() not in ("", "NULL", "null"):
        raise ValueError(f"expected a node, found {text.strip()[:30]!r}")
    return empty(type)


def unescape(text: str) -> str:
    """What stands between a string's quotes, with its two escapes undone."""
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _strings(text: str) -> tuple[str, ...]:
    if text.lstrip().startswith('"'):
        return tuple(unescape(each) for each in _QUOTED.findall(text))
    return (text,) if text.strip() else ()


def _numeric(type: str, text: str, report: Callable[[str], None]) -> Any:
    width = _WIDTHS[type[2:]]
    _check_count(text, width, "elements")
    numbers = _numbers(text, whole=type.endswith("Int32"))
    count = len(numbers)
    if type[0] == "M":
        if count % width:
            report(f"{count} numbers do not divide by {width}; the rest are left out")
        return numbers if width == 1 else numbers[: count - count % width].reshape(-1, width)
    if count != width:
        fault = f"expected {width} number{'s' * (width > 1)}, found {count}"
        if count < width:
            raise TooFewError(fault)
        report(f"{fault}; the rest are left out")
        numbers = numbers[:width]
    return numbers.item() if width == 1 else numbers


def _check_count(text: str, width: int, name: str, header: int = 0) -> None:
    """Count a long list before it is converted, which takes four times the memory."""
    if len(text) <= limit(name) * width:
        return
    count = -header
    for start in range(0, len(text), _CHUNK):
        codes = np.frombuffer(text[start : start + _CHUNK + 1].encode("ascii", "replace"), np.uint8)
        inside = (codes > ord(" ")) & (codes != ord(","))
        count += int(np.count_nonzero(inside[1:] > inside[:-1])) + int(start == 0 and inside[0])
        check_limit(name, count // width, "the number of its values")


def _numbers(text: str, whole: bool) -> NDArray[Any]:
    text = text.replace(",", " ")
    numbers: NDArray[Any]
    try:
        if len(text) > _SHORT:
            numbers = _in_bulk(text, whole)
        else:
            few = list(map(float, text.split()))
            if not whole and math.isfinite(sum(few)):
                return np.array(few)
            numbers = np.array(few)
    except (ValueError, DeprecationWarning):
        numbers = np.array([number for word in text.split() for number in _unusual(word)])
    if not np.isfinite(numbers).all():
        raise ValueError(f"{numbers[~np.isfinite(numbers)][0]} is not a finite number")
    if not whole:
        return numbers
    integers = numbers.clip(-(1 << 31), (1 << 32) - 1).astype(np.int64)
    if (integers != numbers).any():
        raise ValueError(f"{numbers[integers != numbers][0]} is not a 32-bit whole number")
    return integers


def _in_bulk(text: str, whole: bool) -> NDArray[Any]:
    # Some numpy versions stop at a fault without raising; the last number shows that none did.
    dtype = np.int64 if whole and "." not in text else np.float64
    numbers: NDArray[Any] = np.fromstring(f"{text} {_END}", dtype=dtype, sep=" ")
    if not len(numbers) or numbers[-1] != _END:
        raise ValueError
    return numbers[:-1]


def _unusual(word: str) -> list[float]:
    """Hexadecimal numbers, and numbers that only a sign keeps apart, as in "1-2"."""
    parts = _NUMBER.findall(word)
    if "".join(parts) != word or any(part[0] not in "+-" for part in parts[1:]):
        raise ValueError(f"{word[:30]!r} is not a finite number")
    try:
        return [float.fromhex(part) if "x" in part.lower() else float(part) for part in parts]
    except OverflowError:
        return [math.inf]


def _image(numbers: NDArray[Any], report: Callable[[str], None]) -> NDArray[np.uint8]:
    if len(numbers) < 3:
        raise TooFewError("an image starts with its width, height and number of components")
    width, height, components = numbers[:3].tolist()
    count = width * height
    if min(width, height) < 0 or not 0 <= components <= 4:
        raise ValueError(f"an image cannot be {width} by {height} with {components} components")
    if not count * components:
        return np.zeros((0, 0, components), np.uint8)
    check_limit("image_pixels", count, f"an image of {width} by {height} pixels")
    given = numbers[3:]
    if len(given) != count:
        report(f"an image of {width} by {height} has {len(given)} pixels")
    pixels = np.zeros(count, ">u4")
    pixels[: len(given)] = given[:count] & 0xFFFFFFFF
    return pixels.view(np.uint8).reshape(height, width, 4)[..., 4 - components :].copy()
