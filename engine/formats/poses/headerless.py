"""What the columns of a table without names hold, judged by their number and their values."""

import re

import numpy as np

from engine.formats.poses import cells
from engine.formats.poses.columns import (
    ADVICE,
    EULER,
    MATRICES,
    POSITION,
    QUATERNION,
    SCALAR_FIRST,
    Columns,
    flag_for,
)
from engine.formats.poses.matrices import are_poses, stacked
from engine.formats.poses.table import Table
from engine.motion.arrays import Array

# ORB-SLAM3 puts six zeros after such stamps, and is known to write w last.
_NANOSECONDS = re.compile(r"[1-4]\d{18}(\.0{1,5})?")
_FIVE_DECIMALS = re.compile(r"-?\d+[.,]\d{5}")
_VINS_WITH_VELOCITY, _EUROC_STATE = 11, 17
_ROS_POSE, _ROS_ODOMETRY = 9, 87
_LAST_FRAME = 1e8


def from_shape(table: Table, has_rate: bool, line: int) -> Columns:
    places = [place for place, has in enumerate(table.valued) if has]
    rows = [[row[place] for place in places] for row in table.sample()]
    values = np.array([[cells.number(cell, table.decimal) for cell in row] for row in rows])
    values = values.reshape(len(rows), len(places))
    vectors = [span for span in table.spans if span > 1]
    clock = "frame" if has_rate else "t"
    shapes = {4: (clock, *POSITION), 8: (clock, *POSITION, *QUATERNION)}
    if vectors == [3, 3]:
        shapes[7] = (clock, *POSITION, *EULER)
    if has_rate:
        shapes[3] = POSITION
    if len(places) in (_ROS_POSE, _ROS_ODOMETRY) and places[:2] == [0, 1] and places[2] > 2:
        # `ros2 topic echo --csv` puts the frame's name between the stamp and the pose.
        shapes[len(places)] = ("t", "subsecond", *POSITION, *QUATERNION)
    stamps = [cells.plain(row[0], table.decimal) for row in rows]
    in_nanoseconds = 2 * sum(bool(_NANOSECONDS.fullmatch(each)) for each in stamps) > len(rows)
    if in_nanoseconds and (
        len(places) in (_VINS_WITH_VELOCITY, _EUROC_STATE)
        or (len(places) == 8 and _is_vins(table, rows, values))
    ):
        shapes[len(places)] = ("t", *POSITION, *SCALAR_FIRST)

    roles = _matrix_roles(values) or (None if vectors[:1] == [4] else shapes.get(len(places)))
    if roles is None:
        cause = f"no known header says what the {len(places)} columns of numbers hold"
        raise table.error(line, f"{cause}; {ADVICE}")
    columns = Columns(dict(zip(roles, places, strict=False)), line, "shape")
    if "subsecond" in roles:
        columns.units = {"t": "s", "subsecond": "ns"}
    if len(places) == 8 and (in_nanoseconds or _starts_with_scalar(values)):
        columns.notes.append(guessed_order(columns.places, ""))
    return columns


def guessed_order(places: dict[str, int], prefix: str) -> str:
    """A note that the quaternion may be in the other order, with the flag that reads it so."""
    own = sorted(places[prefix + role] for role in QUATERNION)
    is_first = places[prefix + "qw"] == own[0]
    rival = [prefix + role for role in (QUATERNION if is_first else SCALAR_FIRST)]
    named = {role: place for role, place in places.items() if role not in ("date", "subsecond")}
    taken = "first, as VINS and EuRoC do" if is_first else "last, as TUM and ROS do"
    return (
        f"guessed that the quaternion has w {taken}; if it comes "
        f"{'last' if is_first else 'first'}, give --columns "
        + flag_for(named | dict(zip(rival, own, strict=True)))
    )


def _is_vins(table: Table, rows: list[list[str]], values: Array) -> bool:
    """VINS writes five decimals, and a comma after the last."""
    if table.delimiter != cells.SPACES and len(table.valued) == table.width + 1:
        return True
    fixed = sum(all(map(_FIVE_DECIMALS.fullmatch, row[1:])) for row in rows)
    return 2 * fixed > len(rows) or _starts_with_scalar(values)


def _starts_with_scalar(values: Array) -> bool:
    """An estimate mostly starts unturned, and hardly ever exactly upside down."""
    return bool(len(values) and values[0, 4] == 1 and not values[0, 5:8].any())


def _matrix_roles(values: Array) -> tuple[str, ...] | None:
    """A matrix, after a frame's number, a time, both or neither."""
    for roles in (MATRICES["3x4"], MATRICES["4x4"]):
        if not 0 <= (leading := values.shape[1] - len(roles)) <= 2:
            continue
        matrices = stacked(dict(zip(roles, values.T[leading:], strict=True)))
        tracked = matrices[
            np.isfinite(matrices).all(axis=(1, 2)) & matrices[:, :3].any(axis=(1, 2))
        ]
        if 2 * are_poses(tracked).sum() < max(1, len(tracked)):
            continue
        numbers = np.nan_to_num(values[:, :leading], posinf=0, neginf=0)
        counts = ((numbers % 1 == 0) & (numbers < _LAST_FRAME)).all(axis=0)
        clock = tuple("frame" if each else "t" for each in counts)
        if len(set(clock)) == leading:
            return (*clock, *roles)
    return None
