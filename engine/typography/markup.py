"""Split a Text's string into lines of words, formulas and fields."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from engine.errors import EngineError
from engine.typography.numbers import check_format

_FIELD = r"\{(?P<name>[^\W\d][\w.]*)(?:\[(?P<element>\d+)\])?(?::(?P<format>[^{}]*))?\}"
# Two dollars that each stand before a number are prices.
_FORMULA = r"\$(?![\d{][^$]*\$[\d{])(?P<formula>(?:\\.|[^$\\])+)\$"
_TOKEN = re.compile(rf"(?P<escaped>\\\$|\{{\{{|\}}\}})|{_FORMULA}|{_FIELD}")
_TOKEN_BUT_FIELDS = re.compile(rf"(?P<escaped>\\\$)|{_FORMULA}")
_FIELD_IN_FORMULA = re.compile(r"(?=\{[^{}:]+:[^{}]*[\d.][^{}]*[efg%]\}|\{[^{}:]+:\d*d\})" + _FIELD)
# What is left of \alpha, \beta, \frac, \vec, \rho and \theta in a string that is not raw.
_PYTHON_ESCAPE = re.compile(r"\$[^$\n]*?([\a\b\f\v]|\r(?=ho|ight)|\t(?=heta|au|imes|an|ext))")


class Formula(NamedTuple):
    source: str


class Field(NamedTuple):
    """A live number: an attribute, or one element of it."""

    name: str
    element: int | None
    format: str


Piece = str | Formula | Field
Lines = tuple[tuple[Piece, ...], ...]


@lru_cache(maxsize=4096)
def parse(text: str, fields: bool = True) -> Lines:
    """Braces that hold no name, and a dollar with no partner on its line, stand for themselves."""
    if escape := _PYTHON_ESCAPE.search(text):
        raise EngineError(
            f"Python has read {repr(escape[1])[1:-1]} in {text!r} as a control character; "
            'write a formula as a raw string, such as r"$\\frac{a}{b}$"'
        )
    return tuple(tuple(_pieces(line, fields)) for line in text.splitlines() or [""])


def fields_of(lines: Lines) -> list[Field]:
    return [piece for line in lines for piece in line if isinstance(piece, Field)]


def _pieces(line: str, fields: bool) -> Iterator[Piece]:
    """It ends with words, though they may be empty, so that no line is without a piece."""
    words, done = "", 0
    for token in (_TOKEN if fields else _TOKEN_BUT_FIELDS).finditer(line):
        words, done = words + line[done : token.start()], token.end()
        if token["escaped"]:
            words += token["escaped"][-1]
            continue
        if words:
            yield words
        if source := token["formula"]:
            yield from _formula_pieces(source) if fields else [Formula(source)]
        else:
            yield _field(token)
        words = ""
    yield words + line[done:]


def _formula_pieces(source: str) -> Iterator[Piece]:
    """Here braces are TeX's, unless they hold a name and a number's format."""
    done = 0
    for token in _FIELD_IN_FORMULA.finditer(source):
        if (before := source[done : token.start()]).strip():
            # The empty group makes mathtext leave its usual room after a last "=".
            yield Formula(before + "{}")
        yield _field(token)
        done = token.end()
    if source[done:].strip():
        yield Formula("{}" * bool(done) + source[done:])


def _field(token: re.Match[str]) -> Field:
    element = None if token["element"] is None else int(token["element"])
    return Field(token["name"], element, check_format(token["format"] or ".2f", token[0]))
