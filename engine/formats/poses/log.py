"""What reading a pose log gives, before any curve is made from it."""

from typing import NamedTuple

from engine.motion.arrays import Array


class Recording(NamedTuple):
    """The usable rows of one tracked body, in the log's own axes. All numbers are finite."""

    times: Array
    """(n,) seconds since the log's first row, strictly increasing; n is at least 1."""
    positions: Array | None
    """(n, 3)."""
    quaternions: Array | None = None
    """(n, 4) as x, y, z, w; none is zero."""
    euler_degrees: Array | None = None
    """(n, 3) about x, y and z. A recording has quaternions, these, or neither."""


class Log(NamedTuple):
    pose: Recording
    follow: Recording | None = None
    euler_order: str | None = None
    """The order that the file's own column names imply, if they do."""
    skipped: tuple[str, ...] = ()
    """The text of each warning that reading gave."""
