"""What an entity looks like. It has at most one shape; give it children for more."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from engine.components.animation_curve import AnimationCurve
from engine.components.base import Check, Component, fraction, optional, pair
from engine.components.material import DEFAULT_MATERIAL, Material
from engine.components.placement import per_axis
from engine.errors import EngineError
from engine.geometry import primitives
from engine.geometry.vertices import Geometry, Mode
from engine.motion.arrays import Array, finite_array, flag, frozen, points_3d, positive
from engine.motion.colors import as_color
from engine.motion.curve import Curve, shape_of
from engine.motion.easing import Easing
from engine.motion.quaternions import normalized
from engine.motion.segments import subdivide
from engine.motion.spline import Spline

WHITE = Material((1, 1, 1))


class Shape(Component):
    """Geometry, and how far to stretch it on each axis."""

    @property
    def base_geometry(self) -> Geometry:
        """For the engine's use: the vertices to draw, before `stretch` is applied."""
        raise NotImplementedError

    @property
    def stretch(self) -> Any:
        """For the engine's use: how far `base_geometry` is scaled along x, y and z."""
        return (1.0, 1.0, 1.0)

    @property
    def pixel_size(self) -> float:
        """For the engine's use: the width of the shape's lines or points, in pixels."""
        return 1.0

    @property
    def default_material(self) -> Material:
        """For the engine's use: the material of an entity that has no Material."""
        return DEFAULT_MATERIAL


def material_of(parts: Mapping[type, Any]) -> Material:
    """That of an entity with a shape."""
    material: Material = parts.get(Material) or parts[Shape].default_material
    return material


def dash_pattern(value: object, what: str) -> Array:
    """The lengths of a dash and of a gap, from both or from one for both."""
    lengths = pair(value, what)
    if lengths.min() <= 0:
        raise EngineError(f"{what} must be lengths above 0, not {value!r}")
    return lengths


@dataclass(eq=False)
class Sphere(Shape):
    """A ball of this `radius`, centred on its entity's origin."""

    radius: float = 0.5

    checks: ClassVar[dict[str, Check]] = {"radius": positive}

    @property
    def base_geometry(self) -> Geometry:
        return primitives.unit_sphere()

    @property
    def stretch(self) -> Any:
        return (self.radius,) * 3


def _box_size(value: object, what: str) -> Array:
    size = per_axis(value, what)
    if size.min() < 0 or not size.any():
        raise EngineError(f"{what} must be positive, not {value!r}")
    return size


@dataclass(eq=False)
class Box(Shape):
    """A box centred on its entity's origin. `size` is one length for all sides, or (x, y, z)."""

    size: Any = 1.0

    checks: ClassVar[dict[str, Check]] = {"size": _box_size}

    @property
    def base_geometry(self) -> Geometry:
        return primitives.unit_box()

    @property
    def stretch(self) -> Any:
        return self.size / 2


@dataclass(eq=False)
class _Upright(Shape):
    radius: float = 0.5
    height: float = 1.0

    checks: ClassVar[dict[str, Check]] = {"radius": positive, "height": positive}

    @property
    def stretch(self) -> Any:
        return (self.radius, self.height / 2, self.radius)


class Cylinder(_Upright):
    """A cylinder of this `radius` and `height` along Y, centred on its entity's origin."""

    @property
    def base_geometry(self) -> Geometry:
        return primitives.unit_cylinder()


class Cone(_Upright):
    """A cone of this `radius` and `height`, centred on its entity's origin, with its tip at +Y."""

    @property
    def base_geometry(self) -> Geometry:
        return primitives.unit_cone()


def _vertex_colors(value: object, what: str) -> Array:
    if isinstance(value, list | tuple) and any(isinstance(each, str) for each in value):
        value = [as_color(each, what) for each in value]
    return finite_array(value, what)


def with_opacity(colors: Array) -> Array:
    """(n, 4) float32, from colours with or without one."""
    return np.column_stack([colors, np.ones(len(colors))])[:, :4].astype(np.float32)


def _vertices(value: object, what: str) -> Array:
    points = points_3d(value, what)
    if points.ndim != 2 or not len(points):
        raise EngineError(f"{what} must be a list of points, not of shape {points.shape}")
    return points


class VertexShape(Shape):
    """A shape given vertex by vertex. A track can animate its `vertices` and its `colors`."""

    vertices: Any
    colors: Any
    writable: ClassVar[bool] = False

    def __post_init__(self) -> None:
        _ = self.base_geometry  # Faults are reported here, where the user's line is still in view.

    @property
    def default_material(self) -> Material:
        return DEFAULT_MATERIAL if self.colors is None else WHITE

    def _assemble(self, mode: Mode, indices: Array, normals: Array | None = None) -> Geometry:
        count, colors = len(self.vertices), self.colors
        if colors is not None:
            if colors.shape not in ((count, 3), (count, 4)):
                raise EngineError(
                    f"{type(self).__name__} colors must be (r, g, b) or (r, g, b, opacity) for "
                    f"each of its {count} vertices, not of shape {colors.shape}"
                )
            colors = with_opacity(colors)
        return Geometry(
            mode, self.vertices.astype(np.float32), indices.astype(np.uint32), normals, colors
        )

    def _indices(self, indices: Array, corners: int, field: str) -> Array:
        what, count = f"{type(self).__name__} {field}", len(self.vertices)
        if indices.ndim > 2 or indices.size % corners or indices.shape[1:] not in ((), (corners,)):
            raise EngineError(
                f"{what} must be rows of {corners} vertex numbers, not of shape {indices.shape}"
            )
        rows = indices.reshape(-1, corners)
        bad = (rows < 0) | (rows >= count) | (rows % 1 != 0)
        if bad.any():
            row, corner = np.argwhere(bad)[0]
            raise EngineError(
                f"{what}[{row}] names vertex {rows[row, corner]:g}, "
                f"but the vertices are numbered 0 to {count - 1}"
            )
        return rows


@dataclass(eq=False)
class Mesh(VertexShape):
    """A shape made of your own triangles.

    `vertices` is (n, 3). `faces` has a row of three vertex numbers for each triangle,
    counter-clockwise from the front. Without it, the vertices are taken three by three.

    The others have one row for each vertex. Without `normals`, shading is smooth across shared
    vertices. `colors` are names, RGB or RGBA. `uvs` place a texture, with (0, 0) at its bottom
    left; without them it covers the mesh's two longest sides.
    """

    vertices: Any
    faces: Any = None
    normals: Any = None
    colors: Any = None
    uvs: Any = None

    checks: ClassVar[dict[str, Check]] = {
        "vertices": _vertices,
        "faces": optional(finite_array),
        "normals": optional(_vertices),
        "colors": optional(_vertex_colors),
        "uvs": optional(finite_array),
    }

    @cached_property
    def base_geometry(self) -> Geometry:
        count = len(self.vertices)
        faces = self._indices(np.arange(count) if self.faces is None else self.faces, 3, "faces")
        if self.normals is None:
            normals = primitives.vertex_normals(self.vertices, faces.astype(np.uint32))
        elif len(self.normals) == count:
            normals = normalized(self.normals)
        else:
            raise EngineError(f"Mesh has {count} vertices but {len(self.normals)} normals")
        geometry = self._assemble("triangles", faces, frozen(normals.astype(np.float32)))
        if self.uvs is None:
            return geometry
        if self.uvs.shape != (count, 2):
            raise EngineError(
                f"Mesh uvs must be (u, v) for each of its {count} vertices, "
                f"not of shape {self.uvs.shape}"
            )
        return replace(geometry, uvs=self.uvs.astype(np.float32))


@dataclass(eq=False)
class Points(VertexShape):
    """A round dot, `size` pixels across, at each of the 2D or 3D `vertices`.

    `colors` gives one colour for each. `drawn` is the fraction of the dots that show, from the
    first on.
    """

    vertices: Any
    size: float = 8.0
    colors: Any = None
    drawn: float = field(default=1.0, kw_only=True)

    checks: ClassVar[dict[str, Check]] = {
        "vertices": _vertices,
        "size": positive,
        "drawn": fraction,
        "colors": optional(_vertex_colors),
    }

    @cached_property
    def base_geometry(self) -> Geometry:
        return self._assemble("points", np.arange(len(self.vertices))[:, None])

    @property
    def pixel_size(self) -> float:
        return self.size


@dataclass(eq=False)
class Lines(VertexShape):
    """A line, `width` pixels wide, through the 2D or 3D `vertices` in order.

    `closed` joins the last to the first. With `edges`, it joins those pairs of vertex numbers
    instead. `colors` gives one colour for each vertex. `dashes` is the length in the world of each
    dash and gap, or a pair of those. `drawn` is the fraction of its length that shows.
    """

    vertices: Any
    width: float = 2.0
    closed: bool = False
    edges: Any = None
    colors: Any = None
    dashes: Any = field(default=None, kw_only=True)
    drawn: float = field(default=1.0, kw_only=True)

    checks: ClassVar[dict[str, Check]] = {
        "vertices": _vertices,
        "width": positive,
        "closed": flag,
        "dashes": optional(dash_pattern),
        "drawn": fraction,
        "edges": optional(finite_array),
        "colors": optional(_vertex_colors),
    }

    @classmethod
    def along(
        cls,
        source: Spline | Curve | AnimationCurve | Easing,
        width: float = 2.0,
        *,
        dashes: Any = None,
        drawn: float = 1.0,
    ) -> Self:
        """Make the Lines that trace a spline, a curve or an easing.

        A curve of 2D or 3D values gives its route. A curve of single numbers, or an easing, gives
        its graph, with time along x. The other arguments are those of Lines.
        """
        return cls(_points_along(source), width, dashes=dashes, drawn=drawn)

    @cached_property
    def base_geometry(self) -> Geometry:
        count = len(self.vertices)
        if count < 2:
            raise EngineError(f"Lines needs at least 2 vertices, not {count}")
        if self.edges is not None:
            return self._assemble("lines", self._indices(self.edges, 2, "edges"))
        starts = np.arange(count if self.closed else count - 1)
        return self._assemble("lines", np.column_stack([starts, (starts + 1) % count]))

    @property
    def pixel_size(self) -> float:
        return self.width


def _points_along(source: object) -> Array:
    if isinstance(source, Spline):
        # Cells are short where the spline bends, and their edges include its corners.
        return np.asarray(source.point_at(subdivide(source.arc_length_table.cells.starts[1:-1])))
    if isinstance(source, Easing):
        progress = np.linspace(0, 1, 513)
        return np.column_stack([progress, source(progress)])
    curve = source.to_curve() if isinstance(source, AnimationCurve) else source
    if not isinstance(curve, Curve) or shape_of(curve) not in ((), (2,), (3,)):
        raise EngineError(
            f"Lines.along draws splines, easings and 1D, 2D or 3D curves, not {source!r}"
        )
    # Just before each key too, so that a step is drawn upright.
    times = np.union1d(subdivide(curve.times), np.nextafter(curve.times, -np.inf))
    values = curve(times)
    return np.asarray(values if values.ndim > 1 else np.column_stack([times, values]))
