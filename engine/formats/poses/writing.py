"""Write poses as CSV or TUM."""

import math
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import numpy as np

from engine.formats.output import whole_file
from engine.motion.arrays import Array
from engine.motion.quaternions import consistent_signs
from engine.progress import progress

SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": " ", ".tum": " "}
_COLUMNS = ("x", "y", "z", "qx", "qy", "qz", "qw")
_ROWS_AT_ONCE = 10_000


def is_tum(path: Path) -> bool:
    return SEPARATORS[path.suffix.lower()] == " "


def write_log(
    path: Path, times: Array, bodies: Sequence[tuple[Array, Array]], first_stamp: Decimal | None
) -> None:
    """Write the positions and quaternions of a pose and, if given, a follow pose.

    Each row's stamp is its time, plus `first_stamp` if there is one.
    """
    separator = SEPARATORS[path.suffix.lower()]
    names = [prefix + column for prefix in ("", "f")[: len(bodies)] for column in _COLUMNS]
    header = "# timestamp tx ty tz qx qy qz qw" if is_tum(path) else separator.join(["t", *names])
    columns = [part for p, q in bodies for part in (p, q * consistent_signs(q))]
    style, stamps = ("%.9f", [times]) if first_stamp is None else _stamps(times, first_stamp)
    table = np.column_stack([*stamps, *columns]) + 0.0  # Adding zero turns -0 into 0.
    line = separator.join([style, *["%.12g"] * len(names)]) + "\n"
    with whole_file(path) as file, progress("writing", len(table), "rows") as advance:
        file.write(f"{header}\n".encode())
        for begin in range(0, len(table), _ROWS_AT_ONCE):
            rows = table[begin : begin + _ROWS_AT_ONCE]
            file.write((line * len(rows) % tuple(rows.ravel().tolist())).encode())
            advance(len(rows))


def _stamps(times: Array, first: Decimal) -> tuple[str, list[Array]]:
    """A format and its columns: seconds and their fraction apart, as no float holds both."""
    whole = math.floor(first)
    rest = times + float(first - whole)
    # Times were rounded when they became floats, and decimals beyond that would be noise.
    noise = 2 * float(np.spacing(max(1.0, np.abs(rest).max())))
    most = max(0, math.floor(-math.log10(2 * noise)))
    decimals = min(max(0, -int(first.as_tuple().exponent)), most)
    while decimals < min(9, most) and np.abs(rest.round(decimals) - rest).max() > noise:
        decimals += 1
    if not decimals or whole + rest.min() < 0:
        return f"%.{decimals}f", [whole + rest]
    seconds, fraction = np.divmod(np.rint(rest * 10**decimals), 10**decimals)
    return f"%d.%0{decimals}d", [whole + seconds, fraction]
