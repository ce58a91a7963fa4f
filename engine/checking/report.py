"""What a check reports: the kinds of fault, and the record of one finding."""

from dataclasses import dataclass, field

LIMITS = {
    "speed": ("translation", 1),
    "acceleration": ("translation", 2),
    "angular-speed": ("rotation", 1),
    "angular-acceleration": ("rotation", 2),
}
"""The attribute that each limit applies to, and which derivative of it."""
_MESSAGES = {
    "seam": "pops by {size} as the loop starts again",
    "long-way": "turns {size}, the long way round",
    "overshoot": "goes {size} past its keys",
    "jump": "jumps by {size}",
    "velocity": "changes at once by {size} per second",
}
_EXCESSES = {1: "reaches {size} per second", 2: "reaches {size} per second squared"}
KINDS = (*_MESSAGES, *LIMITS)


@dataclass(frozen=True)
class Finding:
    """All the faults of one kind that `check` found on one attribute of one entity.

    `str(finding)` gives the line that the command prints.
    """

    kind: str
    """One of seam, long-way, overshoot, jump and velocity, or the limit that was passed."""
    entity: int
    name: str | None
    """The entity's name, if it has one."""
    attribute: str
    time: float
    """The scene time of the worst fault."""
    size: float
    """The size of the worst fault, in the attribute's units, or in degrees for a rotation."""
    message: str
    count: int = field(init=False)
    times: list[float]
    """The scene times of all `count` faults."""
    shared_with: list[int]
    """Other entities that play the same motion, and so have the same faults."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "count", len(self.times))

    def __str__(self) -> str:
        who = self.name or f"entity {self.entity}"
        line = f"{who}, {self.attribute}, {self.time:.6g} s: {self.kind}: {self.message}"
        if self.count > 1:
            line += f" (the worst of {self.count:,})"
        if others := len(self.shared_with):
            line += f" (shared with {others:,} other{'s' * (others > 1)})"
        return line


def message_for(kind: str, size: float, angular: bool) -> str:
    message = _MESSAGES.get(kind) or _EXCESSES[LIMITS[kind][1]]
    return message.format(size=f"{size:.4g} degrees" if angular else f"{size:.4g}")
