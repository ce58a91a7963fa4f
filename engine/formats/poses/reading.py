"""Read a pose log, however it was saved."""

import math
from pathlib import Path

import numpy as np

from engine.errors import EngineError, unknown, warn
from engine.formats.poses.header import ADVICE, EULER, POSITION, QUATERNION, Columns, find_columns
from engine.formats.poses.log import Log, Recording
from engine.formats.poses.names import DEGREES, METRES
from engine.formats.poses.repair import RepairLog, repaired
from engine.formats.poses.rows import Rows, read_rows
from engine.formats.poses.stamps import frame_times, stamp_times
from engine.formats.poses.table import Table, damaged_start, find_table
from engine.formats.text import decode, ends_within_a_number
from engine.formats.vrml.files import unpacked
from engine.motion.arrays import Array

TIME_UNITS = ("s", "ms", "us", "ns", "ticks")
ANGLE_UNITS = {"degrees": "deg", "radians": "rad"}
_CLOCK = ("t", "date", "subsecond", "frame")


def read_log(
    path: Path,
    columns: str | None = None,
    rate: float | None = None,
    time_unit: str | None = None,
    angle_unit: str | None = None,
) -> Log:
    """The poses in a table, in seconds, metres and degrees.

    The options are those of --columns, --rate, --time-unit and --angle-unit. Whatever had to be
    skipped or reordered is told in one warning, and what is ambiguous raises EngineError.
    """
    if time_unit is not None and time_unit not in TIME_UNITS:
        raise EngineError(f"{path}: {unknown('--time-unit', time_unit, TIME_UNITS)}")
    if angle_unit is not None and angle_unit not in ANGLE_UNITS:
        raise EngineError(f"{path}: {unknown('--angle-unit', angle_unit, ANGLE_UNITS)}")
    if rate is not None and not 1e-12 < rate < math.inf:
        raise EngineError(f"{path}: --rate must be a positive number of hertz, not {rate}")
    try:
        text = decode(unpacked(Path(path).read_bytes(), str(path)))
    except OSError as error:
        raise EngineError(f"{path}: cannot be read: {error.strerror}") from None
    table, cut = find_table(text, str(path)), ends_within_a_number(text)
    del text
    chosen = find_columns(table, columns, rate is not None)
    if angle_unit is not None:
        _set_angle_unit(chosen, angle_unit)
    clock = _clock_roles(table, chosen, rate)
    roles = [role for role in chosen.places if role not in _CLOCK]
    stamps, values = ([chosen.places[role] for role in group] for group in (clock, roles))
    rows = read_rows(table, stamps, values, open_ended=columns is not None)
    repairs = RepairLog(chosen.notes)
    repairs.add("skipped lines that are not whole rows", np.array(damaged_start(table)))
    if cut and not rows.misshapen[-1]:
        repairs.add("the file may be cut short, as its last number lacks decimals", rows.lines[-1:])
    table.lines.clear()  # They take more memory than all that follows.
    times = _times(table, chosen, rows, clock, rate, time_unit)

    timed = np.isfinite(times)
    repairs.add("skipped rows cut short or with cells to spare", rows.lines[rows.misshapen])
    repairs.add("skipped rows without a readable time", rows.lines[~timed & ~rows.misshapen])
    by_role = dict(zip(roles, rows.values.T, strict=True))
    bodies = []
    for prefix, label in (("", ""), ("f", "follow: ")):
        with np.errstate(over="ignore", invalid="ignore"):
            raw = Recording(times, *_parts(chosen, by_role, prefix))
            body = repaired(raw, rows.lines, timed & ~rows.misshapen, repairs, label)
        if body is not None:
            _check_orientation(table, chosen, body, prefix)
        bodies.append(body)
    if bodies[0] is None:
        raise table.error(table.start, f"no row holds a pose: {'; '.join(chosen.notes)}; {ADVICE}")
    skipped = (f"{path}: {'; '.join(chosen.notes)}",) if chosen.notes else ()
    for message in skipped:
        warn(message)
    return Log(bodies[0], bodies[1], "xyz" if chosen.roll_pitch_yaw else None, skipped)


def _set_angle_unit(columns: Columns, name: str) -> None:
    roles = [role for role in columns.places if role.removeprefix("f") in EULER]
    if not roles:
        columns.notes.append("--angle-unit is unused, as no column is read as an angle")
    if {columns.units.get(role) for role in roles} & (DEGREES.keys() - {ANGLE_UNITS[name]}):
        columns.notes.append(f"read the angles as {name}, though the header gives another unit")
    columns.units |= dict.fromkeys(roles, ANGLE_UNITS[name])


def _clock_roles(table: Table, columns: Columns, rate: float | None) -> list[str]:
    places = columns.places
    if "frame" in places and rate is not None:
        return ["frame"]
    if "t" in places:
        if rate is not None:
            columns.notes.append("--rate is unused, as rows have times; --columns can say frame")
        return [role for role in ("t", "date", "subsecond") if role in places]
    if rate is None:
        cause = "frames are numbered but not timed" if "frame" in places else "no column holds time"
        advice = "give the frames a second with --rate, or name a column t with --columns"
        raise table.error(columns.line, f"{cause}; {advice}")
    return []


def _times(
    table: Table,
    columns: Columns,
    rows: Rows,
    clock: list[str],
    rate: float | None,
    unit: str | None,
) -> Array:
    texts = dict(zip(clock, rows.stamps.T, strict=True))
    if rate is None or "t" in texts:
        return stamp_times(table, columns, texts, rows.lines, unit)
    if "frame" in texts:
        return frame_times(table, texts["frame"], rate)
    return np.arange(len(rows.lines)) / rate


def _parts(columns: Columns, by_role: dict[str, Array], prefix: str) -> list[Array | None]:
    """Positions, quaternions and Euler angles, with 0 for an axis that has no column."""
    parts: list[Array | None] = []
    for group, factors in ((POSITION, METRES), (QUATERNION, {}), (EULER, DEGREES)):
        roles = {axis: prefix + r for axis, r in enumerate(group) if prefix + r in by_role}
        if not roles:
            parts.append(None)
            continue
        units = {axis: columns.units.get(role, "") for axis, role in roles.items()}
        # A unit written once, as in "x, y, z [mm]", holds for the whole group.
        shared = next((factors[unit] for unit in units.values() if unit in factors), 1.0)
        part = np.zeros((len(next(iter(by_role.values()))), len(group)))
        for axis, role in roles.items():
            part[:, axis] = by_role[role] * factors.get(units[axis], shared)
        parts.append(part)
        if group is POSITION and columns.source == "header" and not {0, 1} <= set(roles):
            lacking = " and ".join(prefix + r for r in group if prefix + r not in by_role)
            columns.notes.append(f"line {columns.line + 1} names no {lacking}, so that is 0")
    return parts


def _check_orientation(table: Table, columns: Columns, body: Recording, prefix: str) -> None:
    if body.quaternions is not None:
        length = float(np.median(np.linalg.norm(body.quaternions[:10_000], axis=1)))
        if abs(length - 1) > 0.1:
            cause = f"the quaternions have length {length:.3g} and not 1, so may be something else"
            if columns.source == "shape":
                raise table.error(table.start, f"{cause}; {ADVICE}")
            columns.notes.append(f"from line {table.start + 1}, {cause}")
    stated = any(columns.units.get(prefix + role) in DEGREES for role in EULER)
    if body.euler_degrees is None or stated or columns.source == "flag":
        return
    largest = float(np.abs(body.euler_degrees).max())
    cause = (
        f"no angle exceeds {largest:.3g}, so they may be radians or degrees; say which with "
        "--angle-unit radians or degrees, or write [rad] or [deg] after their names"
    )
    if columns.roll_pitch_yaw and 0 < largest < 6.3:
        raise table.error(columns.line, cause)
    if 0 < largest < 6.3 and len(body.times) > 20:
        columns.notes.append(f"read the angles of line {columns.line + 1} as degrees, but {cause}")
