"""Shapes that explain motion: circles, rectangles, arrows and axes."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from engine.components.base import Check, fraction, optional, pair
from engine.components.constraints import point_or_entity
from engine.components.material import Material
from engine.components.shapes import Shape, dash_pattern
from engine.errors import EngineError
from engine.geometry import axes, strokes
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array, finite_array, flag, frozen, positive

_INK = Material((0.36, 0.39, 0.45))
"""A grey that shows on light and on dark backgrounds."""


class Figure(Shape):
    """Drawn in its exact colour, with lines that are `width` pixels wide."""

    width: float
    drawn: float

    checks: ClassVar[dict[str, Check]] = {"width": positive, "drawn": fraction}

    @property
    def pixel_size(self) -> float:
        return self.width

    @property
    def default_material(self) -> Material:
        return _INK


_OUTLINE: dict[str, Check] = {**Figure.checks, "filled": flag, "dashes": optional(dash_pattern)}


@dataclass(eq=False)
class Circle(Figure):
    """A circle in its entity's XY plane, drawn without lighting, or a disc if `filled`.

    `width` is the outline's, in pixels. `dashes` is the length in the world of each dash and gap,
    or a pair of those. `drawn` is the fraction of the outline that shows, and fades a disc in.
    """

    radius: float = 0.5
    _: KW_ONLY
    filled: bool = False
    width: float = 2.0
    dashes: Any = None
    drawn: float = 1.0

    checks: ClassVar[dict[str, Check]] = {"radius": positive, **_OUTLINE}

    @property
    def base_geometry(self) -> Geometry:
        return strokes.unit_circle(self.filled)

    @property
    def stretch(self) -> Any:
        return (self.radius,) * 3


def _sides(value: object, what: str) -> Array:
    sides = pair(value, what)
    if sides.min() < 0:
        raise EngineError(f"{what} must be positive, not {value!r}")
    return sides


@dataclass(eq=False)
class Rectangle(Figure):
    """A rectangle centred in its entity's XY plane, drawn without lighting, and solid if `filled`.

    `size` is the length of both sides, or a pair for x and y. `width` is the outline's, in pixels.
    `dashes` is the length in the world of each dash and gap, or a pair of those. `drawn` is the
    fraction of the outline that shows, and fades a filled one in.
    """

    size: Any = 1.0
    _: KW_ONLY
    filled: bool = False
    width: float = 2.0
    dashes: Any = None
    drawn: float = 1.0

    checks: ClassVar[dict[str, Check]] = {"size": _sides, **_OUTLINE}

    @property
    def base_geometry(self) -> Geometry:
        return strokes.unit_square(self.filled)

    @property
    def stretch(self) -> Any:
        return (*(self.size / 2), 1.0)


_OTHER_REACH = {"end": "velocity_seconds", "velocity_seconds": "end"}


@dataclass(eq=False)
class Arrow(Figure):
    """An arrow from `start` to `end`, each of which is an entity or a point in its own space.

    With `velocity_seconds` in place of `end`, it shows a velocity: it reaches to where `start`
    would be after that many seconds. Assigning to either of the two clears the other. `width` is in
    pixels, and `drawn` is the fraction of its length that shows.
    """

    start: Any = (0.0, 0.0, 0.0)
    end: Any = None
    _: KW_ONLY
    velocity_seconds: float | None = None
    width: float = 3.0
    drawn: float = 1.0

    checks: ClassVar[dict[str, Check]] = {
        "start": point_or_entity,
        "end": optional(point_or_entity),
        "velocity_seconds": optional(positive),
        **Figure.checks,
    }

    def __post_init__(self) -> None:
        if (self.end is None) == (self.velocity_seconds is None):
            raise EngineError("an Arrow needs a `start` and one of `end` and `velocity_seconds`")

    def __setattr__(self, name: str, value: Any) -> None:
        other = _OTHER_REACH.get(name) if name in vars(self) else None
        if other and value is None and getattr(self, other) is None:
            raise EngineError(f"an Arrow needs its `{name}`, unless you assign `{other}` instead")
        super().__setattr__(name, value)
        if other and value is not None and getattr(self, other) is not None:
            super().__setattr__(other, None)

    @property
    def base_geometry(self) -> Geometry:
        return strokes.unit_segment()


def _range(value: object, what: str) -> Array:
    given = finite_array(value, what)
    if given.shape not in ((2,), (3,)) or given[0] >= given[1] or (given[2:] <= 0).any():
        raise EngineError(f"{what} must be (low, high) or (low, high, step), not {value!r}")
    if len(given) == 3 and given[1] - given[0] > axes.MOST_TICKS * given[2]:
        raise EngineError(f"{what} has more than {axes.MOST_TICKS} ticks; give a larger step")
    return frozen(given)


def _labels(value: Any, what: str) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(x, str) for x in value):
        raise EngineError(f'{what} must be a name for each axis, such as ("t", "s"), not {value!r}')
    return tuple(value)


@dataclass(eq=False)
class Axes(Figure):
    """The axes of a graph, with numbered ticks.

    Each of `x`, `y` and `z` is (low, high), (low, high, step between ticks), or None to leave that
    axis out. `labels` names the axes in order. `width` is in pixels, and `drawn` is the fraction
    that shows. Scale the entity to size the graph, and give it children to plot in the units of its
    ticks.
    """

    x: Any = (0.0, 1.0)
    y: Any = (0.0, 1.0)
    z: Any = None
    _: KW_ONLY
    labels: Any = ()
    width: float = 2.0
    drawn: float = 1.0

    checks: ClassVar[dict[str, Check]] = {
        **dict.fromkeys("xyz", optional(_range)),
        "labels": _labels,
        **Figure.checks,
    }
    writable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        count = sum(each is not None for each in (self.x, self.y, self.z))
        if not count or len(self.labels) > count:
            raise EngineError(f"Axes has {count} axes for {len(self.labels)} labels")

    @cached_property
    def base_geometry(self) -> Geometry:
        return strokes.segments(np.array([each.ends for each in axes_of(self)]))


def axes_of(shape: Axes) -> list[axes.Axis]:
    return axes.lay_out((shape.x, shape.y, shape.z))
