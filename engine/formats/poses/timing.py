"""When each row of a log happened: by its stamp, by its frame's number, or by its place."""

from decimal import Decimal

import numpy as np

from engine.animation.clip import LogClock
from engine.formats.poses.columns import Columns
from engine.formats.poses.rows import Rows
from engine.formats.poses.stamps import frame_numbers, stamp_times
from engine.formats.poses.table import Table
from engine.motion.arrays import Array

# Now and then a frame is logged twice. Numbers that repeat more than this count something else.
_MOST_REPEATED_FRAMES = 0.25


def clock_roles(table: Table, columns: Columns, rate: float | None) -> list[str]:
    places = columns.places
    if "frame" in places and rate is not None:
        return ["frame"]
    if "t" in places:
        return [role for role in ("t", "date", "subsecond") if role in places]
    if rate is None:
        cause = "frames are numbered but not timed" if "frame" in places else "no column holds time"
        advice = "give the frames a second with --rate, or name a column t with --columns"
        raise table.error(columns.line, f"{cause}; {advice}")
    return []


def row_times(
    table: Table, columns: Columns, rows: Rows, rate: float | None, unit: str | None
) -> tuple[Array, LogClock]:
    """Seconds since the earliest row, with NaN where they cannot be read, and the log's clock."""
    texts = dict(zip(clock_roles(table, columns, rate), rows.stamps.T, strict=True))
    if rate is None or "t" in texts:
        times, first = stamp_times(table, columns, texts, rows.lines, unit)
        if rate is not None and _repeated(times):
            return _evenly(times, rate, columns), LogClock()
        if rate is not None:
            columns.notes.append("--rate is unused, as rows have times; --columns can say frame")
        return times, LogClock(first)
    if "frame" not in texts:
        return np.arange(len(rows.lines)) / rate, LogClock(Decimal(0), counts_frames=True)
    frames, start = frame_numbers(table, texts["frame"])
    if _repeated(frames) > max(1, _MOST_REPEATED_FRAMES * len(frames)):
        return _evenly(frames, rate, columns), LogClock()
    return frames / rate, LogClock(Decimal(start / rate), counts_frames=True)


def _repeated(times: Array) -> int:
    return int((np.diff(np.sort(times)) == 0).sum())


def _evenly(times: Array, rate: float, columns: Columns) -> Array:
    columns.notes.append("stamps are repeated, so --rate spaced all the rows evenly")
    ranks = np.argsort(np.argsort(times, kind="stable"))
    return np.where(np.isfinite(times), ranks / rate, np.nan)
