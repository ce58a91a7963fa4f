"""Read a pose log, however it was saved."""

import math
import re
from pathlib import Path

import numpy as np

from engine.errors import EngineError, unknown, warn
from engine.formats.gzipped import unpacked
from engine.formats.poses.colmap import is_colmap, read_colmap
from engine.formats.poses.columns import ADVICE, EULER, POSITION, QUATERNION, Columns
from engine.formats.poses.header import find_columns
from engine.formats.poses.headerless import unread_quaternion
from engine.formats.poses.log import Log, Recording
from engine.formats.poses.matrices import are_poses, rotations_of, stacked
from engine.formats.poses.matrix_blocks import SIZES, block_size, read_blocks
from engine.formats.poses.motive import find_motive, motive_columns
from engine.formats.poses.names import DEGREES, METRES
from engine.formats.poses.nerf import read_nerf
from engine.formats.poses.repair import RepairLog, repaired
from engine.formats.poses.rows import Rows, read_rows
from engine.formats.poses.table import Table, damaged_start, find_table
from engine.formats.poses.timing import clock_roles, row_times
from engine.formats.text import decode, ends_within_a_number, suffix_of
from engine.motion.arrays import Array

TIME_UNITS = ("s", "ms", "us", "ns", "ticks")
ANGLE_UNITS = {"degrees": "deg", "radians": "rad"}
_CLOCK = ("t", "date", "subsecond", "frame")
_ENOUGH_TEXT = 1_000_000


def read_log(
    path: Path,
    columns: str | None = None,
    rate: float | None = None,
    time_unit: str | None = None,
    angle_unit: str | None = None,
) -> Log:
    """The poses in a log, in seconds, metres and degrees.

    The options are those of --columns, --rate, --time-unit and --angle-unit. Whatever had to be
    skipped or reordered is told in one warning, and what is ambiguous raises EngineError.
    """
    if time_unit is not None and time_unit not in TIME_UNITS:
        raise EngineError(f"{path}: {unknown('--time-unit', time_unit, TIME_UNITS)}")
    if angle_unit is not None and angle_unit not in ANGLE_UNITS:
        raise EngineError(f"{path}: {unknown('--angle-unit', angle_unit, ANGLE_UNITS)}")
    if rate is not None and not 1e-12 < rate < math.inf:
        raise EngineError(f"{path}: --rate must be a positive number of hertz, not {rate}")
    table, chosen, rows = _read_rows(Path(path), columns, rate)
    if angle_unit is not None:
        _set_angle_unit(chosen, angle_unit)
    table.lines.clear()  # They take more memory than all that follows.
    times, clock = row_times(table, chosen, rows, rate, time_unit)

    repairs, timed = RepairLog(chosen.notes, table.noun), np.isfinite(times)
    repairs.add("skipped rows cut short or with cells to spare", rows.lines[rows.misshapen])
    repairs.add("skipped rows without a readable time", rows.lines[~timed & ~rows.misshapen])
    by_role = dict(zip(_value_roles(chosen), rows.values.T, strict=True))
    usable = timed & ~rows.misshapen
    bodies: dict[str, Recording] = {}
    pose_name = None
    with np.errstate(over="ignore", invalid="ignore"):
        if "m00" in by_role:
            usable &= _unpack_matrices(table, by_role, rows.lines, repairs)
        for prefix, name in chosen.bodies.items():
            raw = Recording(times, *_parts(chosen, by_role, prefix))
            body = repaired(raw, rows.lines, usable, repairs, f"{name}: " if prefix else "")
            if body is not None:
                _check_orientation(table, chosen, body, prefix)
                if not bodies and not chosen.needs_pose:
                    name, pose_name = "pose", name
                bodies[name] = body
    if "pose" not in bodies:
        raise table.error(table.start, f"no row holds a pose: {'; '.join(chosen.notes)}; {ADVICE}")
    skipped = (f"{path}: {'; '.join(chosen.notes)}",) if chosen.notes else ()
    for message in skipped:
        warn(message)
    return Log(bodies, chosen.euler_order, skipped, clock, pose_name)


def layout_of(path: Path) -> object:
    """What two logs share if the same flags suit both: the columns, and the line above them."""
    if suffix_of(path) == ".json":
        return "JSON"
    table = find_table(_text(path)[:_ENOUGH_TEXT], str(path))
    above = [line for line in table.lines[: table.start] if line.strip()]
    return table.valued[: table.width], re.findall(r"[^\W\d]+", "".join(above[-1:]).lower())


def _text(path: Path) -> str:
    try:
        return decode(unpacked(path.read_bytes(), str(path)))
    except OSError as error:
        raise EngineError(f"{path}: cannot be read: {error.strerror}") from None


def _read_rows(path: Path, flag: str | None, rate: float | None) -> tuple[Table, Columns, Rows]:
    """The cells of the clock's roles, and of the others, from whichever kind of log it is."""
    text = _text(path)
    if suffix_of(path) == ".json":
        if flag is not None:
            raise EngineError(f"{path}: JSON has no columns for --columns to name")
        return read_nerf(text, str(path), rate is not None)
    if flag is None and is_colmap(text):
        return read_colmap(text, str(path), rate is not None)
    table, cut = find_table(text, str(path)), ends_within_a_number(text)
    del text
    if flag in (None, *SIZES) and (size := block_size(table)):
        return read_blocks(table, size, rate is not None)
    table, motive = find_motive(table) or (table, None)
    if motive and flag is None:
        columns = motive_columns(table, motive)
    else:
        columns = find_columns(table, flag, rate is not None)
    if motive and flag is not None:
        stated = motive_columns(table, motive)
        units = {stated.places.get(role): unit for role, unit in stated.units.items()}
        named = {role: place for role, place in columns.places.items() if role != "subsecond"}
        columns.units |= {role: units.get(place, "") for role, place in named.items()}
        columns.euler_order = stated.euler_order
    if columns.source == "header" and not motive:
        columns.notes += unread_quaternion(table, columns.places)
    groups = clock_roles(table, columns, rate), _value_roles(columns)
    stamps, values = ([columns.places[role] for role in group] for group in groups)
    rows = read_rows(table, stamps, values, open_ended=flag is not None)
    repairs = RepairLog(columns.notes, table.noun)
    repairs.add("skipped lines that are not whole rows", np.array(damaged_start(table)))
    if cut and not rows.misshapen[-1]:
        repairs.add("the file may be cut short, as its last number lacks decimals", rows.lines[-1:])
    return table, columns, rows


def _value_roles(columns: Columns) -> list[str]:
    return [role for role in columns.places if role not in _CLOCK]


def _unpack_matrices(
    table: Table, by_role: dict[str, Array], lines: Array, repairs: RepairLog
) -> Array:
    """Add the roles of a position and a quaternion. Gives the rows that are not ruled out."""
    matrices = stacked(by_role)
    sound, whole = are_poses(matrices), np.isfinite(matrices).all(axis=(1, 2))
    if not sound.any():
        cause = "no matrix holds a rotation: they mirror, shear or are something else"
        raise table.error(int(lines[0]) - 1, cause)
    repairs.add("skipped matrices that hold no rotation", lines[whole & ~sound])
    by_role |= zip(QUATERNION, rotations_of(matrices, sound, lines, repairs).T, strict=True)
    if "m03" in by_role:
        by_role |= zip(POSITION, matrices[:, :3, 3].T, strict=True)
    kept: Array = sound | ~whole
    return kept


def _set_angle_unit(columns: Columns, name: str) -> None:
    roles = [role for role in columns.places if role.endswith(EULER)]
    if not roles:
        columns.notes.append("--angle-unit is unused, as no column is read as an angle")
    if {columns.units.get(role) for role in roles} & (DEGREES.keys() - {ANGLE_UNITS[name]}):
        columns.notes.append(f"read the angles as {name}, though the header gives another unit")
    columns.units |= dict.fromkeys(roles, ANGLE_UNITS[name])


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
