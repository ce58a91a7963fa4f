"""What reading a pose log gives, before any curve is made from it."""

from typing import NamedTuple

from engine.animation.clip import LogClock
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
    bodies: dict[str, Recording]
    """By the name of each one's entity. The first is `pose`."""
    euler_order: str | None = None
    """The order that the file's own header implies, if it does."""
    skipped: tuple[str, ...] = ()
    """The text of each warning that reading gave."""
    clock: LogClock = LogClock()
    pose_name: str | None = None
    """The file's own name for the body that is `pose`, if it has one."""

    @property
    def pose(self) -> Recording:
        return self.bodies["pose"]
