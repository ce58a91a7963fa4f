"""What is particular to the tables that are exported from ROS bags."""

import re

from engine.formats.poses import cells
from engine.formats.poses.names import read_name
from engine.formats.poses.table import Table

_AXES = ("x", "y", "z", "w")
_HEADER = re.compile(r"\W*(%time\W+field|rosbagTimestamp)")


def qualified(table: Table, row: list[str]) -> list[str]:
    """A nested header, such as `position,x,y,z`, with each axis named after its message.

    There, a message's own name heads a column that is empty.
    """
    parents = [
        place
        for place, has in enumerate(table.valued[: len(row) - 1])
        if not has and row[place + 1].lower() == "x" and row[place]
    ]
    if all(read_name(row[place]).kind in ("bare", "other", "time") for place in parents):
        return row
    names = list(row)
    for parent in parents:
        for place, axis in zip(range(parent + 1, len(row)), _AXES, strict=False):
            if row[place].lower() == axis:
                names[place] = f"{row[parent]}.{axis}"
    return names


def is_in_nanoseconds(table: Table, place: int) -> bool:
    """Whether the column is one of ROS 1's stamps, whose size tells nothing in a simulation."""
    header = next(filter(_HEADER.match, table.lines[: table.start]), "")
    names = cells.fields(header, table.delimiter[0])
    if not header or place >= min(len(names), table.width):
        return False
    if place and not names[place].endswith(".stamp"):
        return False
    # Someone may have divided them into seconds and left the header.
    whole = [row[place].isdecimal() for row in table.sample()]
    return 2 * sum(whole) > len(whole)


def is_unset(table: Table, place: int) -> bool:
    """Whether a stamp is 0 throughout, as when a publisher never filled its header in."""
    rows = table.sample()
    return len(rows) > 1 and not any(row[place].strip("0.") for row in rows)


def mixed_frames(table: Table, row: list[str]) -> list[str]:
    """A note, if the rows are of several bodies, as those of the topic /tf are."""
    places = [place for place, name in enumerate(row) if name.endswith("child_frame_id")]
    if not places or places[0] >= table.width:
        return []
    frames = sorted({each[places[0]].strip("\"'") for each in table.sample()})
    if len(frames) < 2:
        return []
    return [f"read the rows of several frames as one pose ({', '.join(frames[:6])}); keep only one"]
