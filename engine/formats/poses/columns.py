"""The roles that a table's columns can have, and how --columns gives them out."""

from dataclasses import dataclass, field

from engine.errors import unknown
from engine.formats.poses.table import Table

POSITION, QUATERNION, EULER = ("x", "y", "z"), ("qx", "qy", "qz", "qw"), ("rx", "ry", "rz")
SCALAR_FIRST = ("qw", "qx", "qy", "qz")
MATRICES = {
    f"{height}x{width}": tuple(f"m{row}{cell}" for row in range(height) for cell in range(width))
    for height, width in ((3, 3), (3, 4), (4, 4))
}
"""The roles of a matrix's cells, row by row."""
ADVICE = "name the columns with --columns, such as t,x,y,z,qx,qy,qz,qw (_ skips one)"

_POSE = (*POSITION, *QUATERNION, *EULER)
_SPLIT_STAMP = {"sec": "t", "nanosec": "subsecond"}
_STAMP_UNITS = {"sec": "s", "nanosec": "ns"}
_CLOCK = ("t", *_SPLIT_STAMP, "frame")
_ROLES = (*_CLOCK, *_POSE, *(f"f{role}" for role in _POSE), "_", *MATRICES, *MATRICES["4x4"])


@dataclass
class Columns:
    places: dict[str, int]
    """Each role's cell. `date` and `subsecond`, which --columns calls nanosec, complete `t`."""
    line: int
    source: str
    """flag, header or shape."""
    units: dict[str, str] = field(default_factory=dict)
    roll_pitch_yaw: bool = False
    euler_order: str | None = None
    notes: list[str] = field(default_factory=list)
    bodies: dict[str, str] = field(default_factory=lambda: {"": "pose", "f": "follow"})
    """The name of each body, by the prefix of its roles."""
    needs_pose: bool = True
    """If not, the first body that was ever tracked becomes `pose`."""


def has_orientation(places: dict[str, int]) -> bool:
    return not places.keys().isdisjoint((*QUATERNION, *EULER, "m00"))


def flag_for(places: dict[str, int]) -> str:
    """The value of --columns that gives these roles."""
    names = {role: name for name, role in _SPLIT_STAMP.items() if "subsecond" in places}
    roles = {place: names.get(role, role) for role, place in places.items() if role != "date"}
    return ",".join(roles.get(place, "_") for place in range(max(roles) + 1))


def from_flag(table: Table, flag: str) -> Columns:
    places: dict[str, int] = {}
    parts = [part.strip().lower() for part in flag.split(",")]
    for place, name in enumerate(name for part in parts for name in MATRICES.get(part, (part,))):
        if name not in _ROLES:
            raise table.error(table.start, f"--columns: {unknown('column', name, _ROLES)}")
        if (role := _SPLIT_STAMP.get(name, name)) in places:
            raise table.error(table.start, f"--columns names {name} twice")
        if role != "_":
            places[role] = place
    if (needed := max(places.values(), default=0) + 1) > (count := len(table.valued)):
        raise table.error(table.start, f"--columns names {needed} columns, but rows have {count}")
    for prefix in ("", "f"):
        given = [role for role in QUATERNION if prefix + role in places]
        if 0 < len(given) < 4:
            lacking = ", ".join(prefix + role for role in QUATERNION if role not in given)
            raise table.error(table.start, f"--columns: the quaternion lacks {lacking}")
        if given and any(prefix + role in places for role in EULER):
            cause = "--columns names both a quaternion and Euler angles; skip one with _"
            raise table.error(table.start, cause)
    if any(role in places for role in MATRICES["4x4"]):
        _check_matrix(table, places)
    elif not any(role in places for role in _POSE):
        raise table.error(table.start, "--columns names no position or orientation for the pose")
    if "subsecond" in places and "t" not in places:
        raise table.error(table.start, "--columns names nanosec without sec")
    stated = {_SPLIT_STAMP[part]: _STAMP_UNITS[part] for part in parts if part in _SPLIT_STAMP}
    return Columns(places, table.start, "flag", stated)


def _check_matrix(table: Table, places: dict[str, int]) -> None:
    cells = places.keys() & MATRICES["4x4"]
    size = next(size for size, roles in MATRICES.items() if cells <= set(roles))
    if lacking := [role for role in MATRICES[size] if role not in places]:
        raise table.error(table.start, f"--columns: the {size} matrix lacks {', '.join(lacking)}")
    rivals = (*QUATERNION, *EULER) if size == "3x3" else _POSE
    if both := [role for role in rivals if role in places]:
        cause = f"--columns names both a {size} matrix and {both[0]}; skip one with _"
        raise table.error(table.start, cause)
