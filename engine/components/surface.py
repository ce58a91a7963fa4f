"""The shape that file readers make: geometry that is already checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from engine.components.base import Check
from engine.components.shapes import Shape
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array

Deform = Callable[[Mapping[str, Array]], Geometry]


@dataclass(eq=False)
class Surface(Shape):
    """`deform` gives the geometry for the present values of those of `inputs` that are animated."""

    geometry: Geometry
    extent: Any = (1.0, 1.0, 1.0)
    pixels: float = 1.0
    inputs: tuple[str, ...] = ()
    deform: Deform | None = None

    checks: ClassVar[dict[str, Check]] = dict.fromkeys(
        ("geometry", "extent", "pixels", "inputs", "deform"), lambda value, what: value
    )
    writable: ClassVar[bool] = False

    @property
    def base_geometry(self) -> Geometry:
        return self.geometry

    @property
    def stretch(self) -> Any:
        return self.extent

    @property
    def pixel_size(self) -> float:
        return self.pixels
