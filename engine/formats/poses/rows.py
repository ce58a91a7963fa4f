"""The chosen columns of a table as arrays: whole blocks at once, irregular ones line by line."""

import math
import re
from typing import NamedTuple

import numpy as np

from engine.formats.poses import cells
from engine.formats.poses.table import Table, is_blank
from engine.motion.arrays import Array
from engine.progress import progress

_BLOCK = 4096
STAMP = "S48"
_GROUPED = re.compile(r"\.\d{3},\d")


class Rows(NamedTuple):
    lines: Array
    """(n,) line numbers, from 1."""
    stamps: Array
    """(n, k) as text, which keeps every digit."""
    values: Array
    """(n, m); NaN where a cell holds no number, and in all of a misshapen row."""
    misshapen: Array
    """(n,) whether the row has too few or too many cells."""


def read_rows(table: Table, stamps: list[int], values: list[int], open_ended: bool) -> Rows:
    """`stamps` and `values` are cell numbers. Rows may run on if `open_ended`."""
    kinds = dict.fromkeys(stamps, STAMP) | dict.fromkeys(values, "f8")
    record = np.dtype([(f"c{n}", kinds.get(n, "U1")) for n in range(len(table.valued))])
    blocks = []
    with progress(f"reading {table.name}", len(table.lines) - table.start, "lines") as advance:
        for start in range(table.start, len(table.lines), _BLOCK):
            lines = table.lines[start : start + _BLOCK]
            numbers = np.arange(start + 1, start + 1 + len(lines))
            advance(len(lines))
            parsed = _regular(table, lines, record)
            if parsed is None:
                kept = [n for n, line in enumerate(lines) if not is_blank(line)]
                lines, numbers = [lines[n] for n in kept], numbers[kept]
                parsed = _regular(table, lines, record, fill=True)
            if parsed is None:
                blocks.append(Rows(numbers, *_irregular(table, lines, stamps, values, open_ended)))
                continue
            texts = np.empty((len(lines), len(stamps)), STAMP)
            for column, place in enumerate(stamps):
                texts[:, column] = parsed[f"c{place}"]
            floats = np.column_stack([parsed[f"c{place}"] for place in values])
            blocks.append(Rows(numbers, texts, floats, np.zeros(len(lines), bool)))
    return Rows(*(np.concatenate(part) for part in zip(*blocks, strict=True)))


def _regular(
    table: Table, lines: list[str], record: np.dtype[np.void], fill: bool = False
) -> Array | None:
    """The block as records, if each line is a whole row."""
    text, delimiter = "\n".join(lines), table.delimiter
    original = text
    if not text.strip() or any(mark in text for mark in "#%\0") or "//" in text:
        return None
    if delimiter == ", ":
        text, delimiter = text.replace(", ", ";"), ";"
    if len(table.spans) < len(table.valued):
        if text.count("(") != len(lines) * sum(span > 1 for span in table.spans):
            return None
        text = text.replace(", " if table.decimal == "," else ",", delimiter)
        text = text.replace("(", "").replace(")", "").replace('"', "")
    if table.decimal == "," and (delimiter != "," or '"' in text):
        if _GROUPED.search(text) and delimiter != ",":
            return None
        text = text.replace(",", ".") if delimiter != "," else _pointed_in_quotes(text)
    if fill and delimiter != cells.SPACES:
        gap, filled = delimiter * 2, f"{delimiter}nan{delimiter}"
        text = f"{text}\n".replace(gap, filled).replace(gap, filled)
        text = text.replace(f"{delimiter}\n", f"{delimiter}nan\n")[:-1]
    try:
        parsed: Array = np.loadtxt(
            lines if text is original else text.split("\n"),
            record,
            comments=None,
            delimiter=None if delimiter == cells.SPACES else delimiter,
            quotechar='"',
            ndmin=1,
        )
    except ValueError:
        return None
    return parsed if len(parsed) == len(lines) else None


def _pointed_in_quotes(text: str) -> str:
    parts = text.split('"')
    parts[1::2] = [part.replace(",", ".") for part in parts[1::2]]
    return '"'.join(parts)


def _irregular(
    table: Table, lines: list[str], stamps: list[int], values: list[int], open_ended: bool
) -> tuple[Array, Array, Array]:
    texts, floats, misshapen = [], [], []
    width, count = table.width, len(table.valued)
    for line in lines:
        row = table.row(line) if width // 4 <= len(line) < 100_000 else []
        # A cell too many or too few may have moved the others into the wrong columns.
        wrong = len(row) < width or (
            len(row) > count and not open_ended and any(map(cells.is_value, row[width:]))
        )
        if not wrong:
            row += [""] * (count - len(row))
        misshapen.append(wrong)
        texts += ["" if wrong else row[place] for place in stamps]
        floats += [math.nan if wrong else cells.number(row[p], table.decimal) for p in values]
    return (
        np.array([text.encode("ascii", "replace") for text in texts], STAMP).reshape(
            len(lines), len(stamps)
        ),
        np.array(floats, float).reshape(len(lines), len(values)),
        np.array(misshapen, bool),
    )
