"""Find faults in motion: pops, long turns, overshoot, jumps and excess speed."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from engine.commands.source import Source, SourceLike
from engine.errors import unknown
from engine.formats.messages import option
from engine.formats.options import listed
from engine.motion.arrays import positive

if TYPE_CHECKING:
    from engine.checking.report import Finding


def check(
    source: SourceLike,
    *,
    max_speed: float | None = None,
    max_acceleration: float | None = None,
    max_angular_speed: float | None = None,
    max_angular_acceleration: float | None = None,
    ignore: str | Iterable[str] = (),
    **options: Any,
) -> "list[Finding]":
    """The faults in the motion, in order of time. A Scene is left as it was.

    Each has `kind`, `entity`, `name`, `attribute`, `time`, `size`, `message`, `count`, `times` and
    `shared_with`. The limits are in units or degrees, and seconds. `ignore` names kinds to leave
    out, and `options` are those of `load`.
    """
    from engine.checking.findings import check_scene
    from engine.checking.report import KINDS

    given = {
        "speed": max_speed,
        "acceleration": max_acceleration,
        "angular-speed": max_angular_speed,
        "angular-acceleration": max_angular_acceleration,
    }
    limits = {
        kind: positive(limit, option(f"max_{kind}".replace("-", "_")))
        for kind, limit in given.items()
        if limit is not None
    }
    ignored = listed(ignore, (str,), option("ignore"))
    for kind in ignored:
        if kind not in KINDS:
            raise unknown("kind of finding", kind, KINDS)
    with Source(source, options, check) as checked, checked.opened() as scene:
        return check_scene(scene, limits, ignored)
