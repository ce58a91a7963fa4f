"""The entities that have a shape: what to draw them with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.components.material import Material
from engine.components.shapes import Shape, VertexShape
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.storage.nodes import Nodes
from engine.storage.table import Index, KeyedTable, as_index, gather

DEFAULT_MATERIAL = Material()
MATERIAL_ATTRIBUTES = frozenset({"color", "opacity", "emissive", "roughness", "metallic"})
SIZE_ATTRIBUTES = frozenset({"radius", "height", "size"})


def two_sided(shape: Shape, material: Material) -> bool:
    chosen = material.double_sided
    return isinstance(shape, VertexShape) if chosen is None else chosen


class Group(NamedTuple):
    """Drawables that differ only in their per-instance numbers."""

    shape: Shape
    material: Material
    geometry: Geometry
    rows: Index
    nodes: Index
    entity: int
    """The first of them."""


class Drawables(KeyedTable):
    def __init__(self, nodes: Nodes) -> None:
        super().__init__()
        for name in MATERIAL_ATTRIBUTES:
            self.add_column(name, np.float32, np.shape(getattr(DEFAULT_MATERIAL, name)))
        self.add_column("extent", np.float32, (3,))
        self.add_column("shape", object, default=None)
        self.add_column("material", object, default=None)
        self.add_column("look", np.int64, (4,))
        self._nodes = nodes
        self._groups: list[Group] = []
        self._groups_version = -1

    def dress(
        self,
        handles: Sequence[int],
        shapes: Sequence[Shape],
        materials: Sequence[Material],
        deforming: Sequence[bool],
    ) -> None:
        """Add these entities, or put them back to their components' values."""
        rows = self.ensure(handles)
        for name in MATERIAL_ATTRIBUTES:
            self[name][..., rows] = np.array([getattr(each, name) for each in materials]).T
        self["extent"][:, rows] = np.array([shape._extent for shape in shapes]).T
        for name in SIZE_ATTRIBUTES:
            if name in self:
                self[name][..., rows] = np.nan
        self["shape"][rows], self["material"][rows] = shapes, materials
        looks = np.array(
            [
                # An entity with vertices of its own is drawn alone.
                (id(s._geometry), 1000 * s._pixels, m.unlit + 2 * two_sided(s, m), (h + 1) * alone)
                for h, s, m, alone in zip(handles, shapes, materials, deforming, strict=True)
            ],
            np.int64,
        ).T
        self["look"][:, rows] = looks
        self._groups_version = -1

    def animate_size(self, name: str) -> None:
        """Give `radius`, `height` or `size` a column, which is NaN where it is not animated."""
        if name not in self:
            self.add_column(name, np.float32, (3,) if name == "size" else (), np.nan)

    def extents(self, group: Group) -> Array:
        """(3, n): how far each instance's geometry is stretched."""
        extents = gather(self["extent"], group.rows)
        for name, axes, factor in (
            ("radius", [0, 2] if "height" in group.shape._checks else [0, 1, 2], 1.0),
            ("height", [1], 0.5),
            ("size", [0, 1, 2], 0.5),
        ):
            if name in self:
                animated = gather(self[name], group.rows) * factor
                extents = extents.copy()
                extents[axes] = np.where(np.isnan(animated), extents[axes], animated)
        return extents

    def groups(self) -> list[Group]:
        version = self.version + self._nodes.version
        if self._groups_version != version:
            self._groups, self._groups_version = self._find_groups(), version
        return self._groups

    def _find_groups(self) -> list[Group]:
        if not self.count:
            return []
        order = np.lexsort(self["look"])
        changes = np.flatnonzero(np.diff(self["look"][:, order]).any(axis=0)) + 1
        groups = []
        for rows in np.split(order, changes):
            nodes = self._nodes.rows(self["handle"][rows])
            shape, material = self["shape"][rows[0]], self["material"][rows[0]]
            entity = int(self._nodes["entity"][nodes[0]])
            groups.append(
                Group(shape, material, shape._geometry, as_index(rows), as_index(nodes), entity)
            )
        # Geometries are told apart by address, which must not decide the order of drawing.
        return sorted(groups, key=lambda group: group.entity)
