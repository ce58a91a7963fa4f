"""Components that decide how an entity's descendants are shown. World matrices ignore them."""

from dataclasses import dataclass
from typing import Any, ClassVar

from engine.components.base import Check, Component, whole_number
from engine.components.environment import number_list
from engine.motion.arrays import point


@dataclass(eq=False)
class Switch(Component):
    """Shows one child, counting from 0 in order of creation; none if there is no such child."""

    choice: int = -1

    checks: ClassVar[dict[str, Check]] = {"choice": whole_number(-(2**31))}


@dataclass(eq=False)
class Levels(Component):
    """Shows the first child while the eye is within `ranges[0]` of `center`, and so on outwards."""

    ranges: Any = ()
    center: Any = (0.0, 0.0, 0.0)

    checks: ClassVar[dict[str, Check]] = {"ranges": number_list, "center": point}


@dataclass(eq=False)
class Billboard(Component):
    """Turns about `axis` until +Z is towards the eye. With a zero axis it turns freely, upright."""

    axis: Any = (0.0, 1.0, 0.0)

    checks: ClassVar[dict[str, Check]] = {"axis": point}
