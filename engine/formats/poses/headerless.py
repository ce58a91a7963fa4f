"""What columns without known names hold, judged by their number and their values."""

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
    has_orientation,
)
from engine.formats.poses.matrices import are_poses, stacked
from engine.formats.poses.table import Table
from engine.motion.arrays import Array

# ORB-SLAM3 puts six zeros after such stamps, and is known to write w last.
_NANOSECONDS = re.compile(r"[1-4]\d{18}(\.0{1,5})?")
_FIVE_DECIMALS = re.compile(r"-?\d+[.,]\d{5}")
_VINS_WITH_VELOCITY, _EUROC_STATE = 11, 17
_ROS_MESSAGES = (9, 45, 87)
"""How many numbers a stamped pose has, one with its covariance, and odometry."""
_LAST_FRAME = 1e8
_NEARLY_UNIT = 0.005


def from_shape(table: Table, has_rate: bool, line: int) -> Columns:
    places = [place for place, has in enumerate(table.valued) if has]
    rows = [[row[place] for place in places] for row in table.sample()]
    values = np.array([[cells.number(cell, table.decimal) for cell in row] for row in rows])
    values = values.reshape(len(rows), len(places))
    vectors = [span for span in table.spans if span > 1]
    clock = "frame" if has_rate and _are_frames(values[:, :1]).all() else "t"
    shapes = {4: (clock, *POSITION), 8: (clock, *POSITION, *QUATERNION)}
    if vectors == [3, 3]:
        shapes[7] = (clock, *POSITION, *EULER)
    if has_rate:
        shapes[3] = POSITION
    if len(places) in _ROS_MESSAGES and places[:2] == [0, 1] and places[2] > 2:
        # `ros2 topic echo --csv` puts the frame's name between the stamp and the pose.
        shapes[len(places)] = ("t", "subsecond", *POSITION, *QUATERNION)
    stamps = [cells.plain(row[0], table.decimal) for row in rows]
    simulated = _are_simulated_nanoseconds(values[:, 0])
    matches = sum(bool(_NANOSECONDS.fullmatch(stamp)) for stamp in stamps)
    in_nanoseconds = simulated or 2 * matches > len(rows)
    like_vins = len(places) in (8, _VINS_WITH_VELOCITY) and _is_written_as_vins(table, rows)
    if len(places) == 8:
        scalar_first = in_nanoseconds and (like_vins or _starts_with_scalar(values))
    else:
        is_state = len(places) in (_VINS_WITH_VELOCITY, _EUROC_STATE)
        scalar_first = is_state and (in_nanoseconds or like_vins)
    if scalar_first:
        shapes[len(places)] = ("t", *POSITION, *SCALAR_FIRST)

    roles = _matrix_roles(values) or (None if vectors[:1] == [4] else shapes.get(len(places)))
    if roles is None:
        cause = f"no known header says what the {len(places)} columns of numbers hold"
        raise table.error(line, f"{cause}; {ADVICE}")
    columns = Columns(dict(zip(roles, places, strict=False)), line, "shape")
    if "subsecond" in roles:
        columns.units = {"t": "s", "subsecond": "ns"}
    if scalar_first and simulated and "qw" in roles:
        columns.units = {"t": "ns"}
        columns.notes.append("read the stamps as nanoseconds, unless --time-unit says otherwise")
    is_doubtful = len(places) == 8 and (
        in_nanoseconds
        or _starts_with_scalar(values)
        or (like_vins and table.delimiter != cells.SPACES)
    )
    if "qw" in roles and (scalar_first or is_doubtful):
        columns.notes.append(guessed_order(columns.places, ""))
    return columns


def guessed_order(places: dict[str, int], prefix: str) -> str:
    """A note that the quaternion may be in the other order, with the flag that reads it so."""
    own = sorted(places[prefix + role] for role in QUATERNION)
    is_first = places[prefix + "qw"] == own[0]
    rival = [prefix + role for role in (QUATERNION if is_first else SCALAR_FIRST)]
    taken = "first, as VINS and EuRoC do" if is_first else "last, as TUM and ROS do"
    return (
        f"guessed that the quaternion has w {taken}; if it comes "
        f"{'last' if is_first else 'first'}, give --columns "
        + flag_for(places | dict(zip(rival, own, strict=True)))
    )


def unread_quaternion(table: Table, places: dict[str, int]) -> list[str]:
    """A note, if no orientation is read though four neighbouring columns have length 1."""
    if has_orientation(places):
        return []
    free = {place for place, has in enumerate(table.valued) if has} - set(places.values())
    rows = table.sample()
    errors = {}
    for first in (place for place in sorted(free) if free >= set(range(place, place + 4))):
        four = [[cells.number(c, table.decimal) for c in row[first : first + 4]] for row in rows]
        known = np.array([each for each in four if all(abs(x) < 2 for x in each)])
        # Four switches of which one is on have length 1 too.
        if 2 * len(known) > len(rows) and (known % 1).any():
            errors[first] = float(np.median(np.abs(np.linalg.norm(known, axis=1) - 1)))
    if not errors or errors[first := min(errors, key=errors.__getitem__)] > _NEARLY_UNIT:
        return []
    last, leading = (
        flag_for(places | dict(zip(order, range(first, first + 4), strict=True)))
        for order in (QUATERNION, SCALAR_FIRST)
    )
    return [
        f"columns {first + 1} to {first + 4} are not read, but look like a quaternion; "
        f"give --columns {last}, or {leading} if w is first"
    ]


def _are_frames(numbers: Array) -> Array:
    """For each column, whether it could count frames."""
    numbers = np.nan_to_num(numbers, posinf=0, neginf=0)
    return np.asarray(((numbers % 1 == 0) & (numbers < _LAST_FRAME)).all(axis=0))


def _are_simulated_nanoseconds(stamps: Array) -> bool:
    """Whole numbers, over a million apart, and too small to count microseconds since 1970."""
    stamps = stamps[:10][np.isfinite(stamps[:10])]
    if len(stamps) < 2 or (stamps % 1).any() or np.abs(stamps).max() > 8e14:
        return False
    return bool(np.median(np.diff(np.sort(stamps))) > 1e6)


def _is_written_as_vins(table: Table, rows: list[list[str]]) -> bool:
    """VINS writes five decimals, and a comma after the last."""
    if table.delimiter != cells.SPACES and len(table.valued) == table.width + 1:
        return True
    fixed = sum(all(map(_FIVE_DECIMALS.fullmatch, row[1:])) for row in rows)
    return 2 * fixed > len(rows)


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
        clock = tuple("frame" if each else "t" for each in _are_frames(values[:, :leading]))
        if len(set(clock)) == leading:
            return (*clock, *roles)
    return None
