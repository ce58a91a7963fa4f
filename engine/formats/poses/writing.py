"""Write poses as CSV or TUM."""

from collections.abc import Sequence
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


def write_log(path: Path, times: Array, bodies: Sequence[tuple[Array, Array]]) -> None:
    """Write the positions and quaternions of a pose and, if given, a follow pose."""
    separator = SEPARATORS[path.suffix.lower()]
    names = [prefix + column for prefix in ("", "f")[: len(bodies)] for column in _COLUMNS]
    header = "# timestamp tx ty tz qx qy qz qw" if is_tum(path) else separator.join(["t", *names])
    columns = [part for p, q in bodies for part in (p, q * consistent_signs(q))]
    table = np.column_stack([times, *columns]) + 0.0  # Adding zero turns -0 into 0.
    line = separator.join(["%.9f", *["%.12g"] * len(names)]) + "\n"
    with whole_file(path) as file, progress("writing", len(table), "rows") as advance:
        file.write(f"{header}\n".encode())
        for begin in range(0, len(table), _ROWS_AT_ONCE):
            rows = table[begin : begin + _ROWS_AT_ONCE]
            file.write((line * len(rows) % tuple(rows.ravel().tolist())).encode())
            advance(len(rows))
