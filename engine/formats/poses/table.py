"""How a table is laid out: its delimiter, its decimal mark and where its rows begin."""

import re
import unicodedata
from collections import Counter
from itertools import islice
from typing import NamedTuple

from engine.errors import EngineError
from engine.formats.poses import cells
from engine.formats.poses.cells import COMMENTS, SPACES
from engine.limits import check_limit

_SAMPLE = 120
_DIGIT = re.compile(r"\d")


class Table(NamedTuple):
    name: str
    lines: list[str]
    start: int = 0
    """The index of the first row; titles and the header come before it."""
    delimiter: str = SPACES
    decimal: str = "."
    spans: tuple[int, ...] = ()
    """How many cells each field of a row holds: 3 for "(x, y, z)"."""
    valued: tuple[bool, ...] = ()
    """For each cell, whether rows have numbers or stamps there."""
    noun: str = "line"
    """What messages count to name a place."""

    def error(self, index: int, cause: str) -> EngineError:
        return EngineError(f"{self.name}, {self.noun} {index + 1}: {cause}")

    @property
    def width(self) -> int:
        """The number of cells up to the last one with values."""
        return max((place + 1 for place, has in enumerate(self.valued) if has), default=0)

    def row(self, line: str) -> list[str]:
        return _spread(cells.fields(line, self.delimiter), self.spans)

    def sample(self) -> list[list[str]]:
        """The first whole rows, and some from all over the table."""
        stride = len(self.lines) // 20 + 1
        lines = self.lines[self.start : self.start + 10] + self.lines[self.start + 10 :: stride]
        rows = (self.row(line) for line in lines if len(line) < 100_000 and not is_blank(line))
        return [row for row in rows if len(row) >= self.width]


def damaged_start(table: Table) -> list[int]:
    """The numbers of the lines just above the first row that look like rows too."""
    numbers = []
    for index in range(table.start - 1, max(-1, table.start - 1000), -1):
        if not is_blank(line := table.lines[index][:100_000]):
            row = table.row(line)
            values = sum(map(cells.is_value, row))
            if not values or (values < 2 and not cells.is_value(row[0])):
                break
            numbers.append(index + 1)
    return numbers


def is_blank(line: str) -> bool:
    """Whether the line is empty, a comment or a rule."""
    text = line.lstrip(' \t"')
    if text.startswith(COMMENTS) and not text.startswith("#N/A"):
        return True
    return not text.strip(' \t,;|"-=_*`')


def split_lines(text: str, name: str) -> list[str]:
    check_limit("elements", text.count("\n"), f"{name}: the number of lines")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("\u2212", "-").replace("\ufeff", "")
    return text.split("\n")


def find_table(text: str, name: str) -> Table:
    lines = split_lines(text, name)
    if '"' in text:
        _join_quoted_breaks(lines)
    candidates = (
        index
        for index, line in enumerate(lines)
        if len(line) < 100_000 and _DIGIT.search(line) and not is_blank(line)
    )
    early = list(islice(candidates, _SAMPLE))
    # Rows from all over the file outvote a long preamble, or a start without tracking.
    spread = range(early[-1] + 1, len(lines), len(lines) // _SAMPLE + 1) if early else ()
    sample = [lines[i] for i in (*early, *spread) if len(lines[i]) < 100_000]
    sample = [line for line in sample if not is_blank(line)]
    delimiter = _delimiter(sample[-24:], next(filter(str.strip, lines), ""))
    split = [[cells.components(f) for f in cells.fields(line, delimiter)] for line in sample]
    rows = [(row, sum(cells.is_value(cell) for parts in row for cell in parts)) for row in split]
    most = max((count for _, count in rows), default=0)
    if not most:
        line = early[0] + 1 if early else 1
        raise EngineError(f"{name}, line {line}: found no rows of numbers, so no poses")
    votes: Counter[int] = Counter()
    for row, count in rows:
        votes[len(row)] += count
    length = max(votes, key=lambda n: (votes[n], n))
    usual = [row for row, count in rows if len(row) == length and count]
    counts = [count for row, count in rows if len(row) == length and count]
    typical = sorted(counts)[len(counts) // 2]
    usual = [row for row, count in zip(usual, counts, strict=True) if 2 * count > typical]
    spans = tuple(max(len(row[place]) for row in usual) for place in range(length))
    flat = [
        [cell for parts, span in zip(row, spans, strict=True) for cell in (parts + [""] * 3)[:span]]
        for row in usual
    ]
    valued = tuple(
        any(map(cells.is_value, column))
        and 2 * sum(cells.is_value(c) or cells.is_missing(c) for c in column) >= len(column)
        for column in zip(*flat, strict=True)
    )
    table = Table(name, lines, 0, delimiter, _decimal(flat), spans, valued)
    return table._replace(start=_first_row(table))


def _join_quoted_breaks(lines: list[str]) -> None:
    """Mend rows that a line break inside quotes has split, keeping the other lines' numbers."""
    odd = [index for index, line in enumerate(lines) if line.count('"') % 2]
    for first, last in zip(odd[::2], odd[1::2], strict=False):
        opens = re.search(r'(^|[,;\t])"[^"\d,;\t][^"]*$', lines[first])
        closes = re.match(r'[^"]*"($|[,;\t])', lines[last])
        if opens and closes and last - first < 4 and not is_blank(lines[first]):
            lines[first : last + 1] = [" ".join(lines[first : last + 1]), *[""] * (last - first)]


def _delimiter(sample: list[str], first_line: str) -> str:
    if declared := re.fullmatch(r'"?sep=([^\w"])"?[,; ]*', first_line, re.I):
        return declared[1]

    def values(delimiter: str) -> int:
        split = (field for line in sample for field in cells.fields(line, delimiter))
        parts = (part for field in split for part in cells.components(field))
        return sum(cells.is_value(part) for part in parts if delimiter not in part or ":" in part)

    def usual(mark: str) -> bool:
        return 2 * sum(mark in line for line in sample) > len(sample)

    # A comma may be a decimal mark, and a semicolon never is.
    found = [mark for mark in ("\t", ";", "|", ",") if usual(mark)]
    best = max([*found, SPACES], key=lambda mark: values(mark) * (2 if mark == ";" else 1))
    if best == "," and usual(", "):
        pieces = [piece for line in sample[-3:] for piece in cells.fields(line, ", ")]
        with_comma = [piece for piece in pieces if "," in piece]
        if with_comma and all(re.fullmatch(r"-?\d+,\d+([eE][-+]?\d+)?", p) for p in with_comma):
            return ", "
    return best


def _decimal(rows: list[list[str]]) -> str:
    """The mark that "1,234" is read with: a point only where the file shows that it is one."""
    sure = [
        cell
        for row in rows
        for cell in row
        if re.fullmatch(r"[-+]?[\d.,]*[.,]\d+([eE].*)?", cell) and not cells.may_be_thousands(cell)
    ]
    marks = {"." if cell.rfind(".") > cell.rfind(",") else "," for cell in sure}
    return "." if marks == {"."} else ","


def _first_row(table: Table) -> int:
    places = [place for place, has in enumerate(table.valued) if has]
    for index, line in enumerate(table.lines):
        if not len(places) // 8 <= len(line) < 100_000 or is_blank(line) or not _DIGIT.search(line):
            continue
        row = table.row(line)
        present = [row[place] for place in places if place < len(row)]
        values = sum(map(cells.is_value, present))
        words = len(present) - values - sum(map(cells.is_missing, present))
        whole = 2 * len(present) > len(places)
        if whole and values and (not words or (values > 2 * words and len(row) >= table.width)):
            return index
    raise table.error(0, "found no rows of numbers, so no poses")


def _spread(fields: list[str], spans: tuple[int, ...]) -> list[str]:
    if len(spans) == sum(spans):
        return fields
    row: list[str] = []
    for field, span in zip(fields, spans, strict=False):
        parts = cells.components(field) if span > 1 else [field]
        row += parts if len(parts) == span else [""] * span
    return row + fields[len(spans) :]
