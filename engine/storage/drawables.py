"""The entities that have a shape: what to draw them with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.components.material import ClassicMaterial, Material
from engine.components.shapes import Shape, VertexShape
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.storage.nodes import Nodes
from engine.storage.records import Record
from engine.storage.table import Index, KeyedTable, as_index, gather

DEFAULT_MATERIAL = Material()
MATERIAL_ATTRIBUTES = frozenset({"color", "opacity", "emissive", "roughness", "metallic"})
CLASSIC_ATTRIBUTES = frozenset({"specular", "shininess", "ambient"})
SIZE_ATTRIBUTES = frozenset({"radius", "height", "size"})
_UV_ATTRIBUTES = ("texture_offset", "texture_scale", "texture_rotation", "texture_center")


def two_sided(shape: Shape, material: Material) -> bool:
    chosen = material.double_sided
    return isinstance(shape, VertexShape) if chosen is None else chosen


def _look(record: Record, shape: Shape, material: Material) -> tuple[int, ...]:
    """Numbers that are equal for the entities that can be drawn together."""
    unshared = shape.inputs if isinstance(shape, Surface) else ("vertices",)
    texture = 0
    if material.texture is not None:
        unshared = (*unshared, *_UV_ATTRIBUTES)
        placing = np.hstack([getattr(material, name, 0) for name in _UV_ATTRIBUTES])
        texture = hash((material.texture, placing.tobytes()))
    alone = Skin in record.parts or (
        bool(record.loose or record.driven)
        and any(name in record.loose or name in record.driven for name in unshared)
    )
    flags = material.unlit + 2 * two_sided(shape, material)
    flags += 4 * isinstance(material, ClassicMaterial)
    return (
        id(shape._geometry),
        int(1000 * shape._pixels),
        flags,
        texture,
        (record.handle + 1) * alone,
    )


class Group(NamedTuple):
    """Drawables that differ only in their per-instance numbers."""

    shape: Shape
    material: Material
    geometry: Geometry
    rows: Index
    nodes: Index
    entity: int
    """The first of them, which stands for the look of all."""

    def only(self, chosen: Array) -> "Group":
        return self._replace(rows=np.r_[self.rows][chosen], nodes=np.r_[self.nodes][chosen])


class Drawables(KeyedTable):
    def __init__(self, nodes: Nodes) -> None:
        super().__init__()
        for name in MATERIAL_ATTRIBUTES:
            self.add_column(name, np.float32, np.shape(getattr(DEFAULT_MATERIAL, name)))
        self.add_column("extent", np.float32, (3,))
        self.add_column("shape", object, default=None)
        self.add_column("material", object, default=None)
        self.add_column("look", np.int64, (5,))
        self._nodes = nodes
        self._groups: list[Group] = []
        self._groups_version = -1

    def dress(self, records: Sequence[Record]) -> None:
        """Add these entities, or put them back to their components' values."""
        rows = self.ensure([record.handle for record in records])
        shapes = [record.parts[Shape] for record in records]
        materials = [record.parts.get(Material, DEFAULT_MATERIAL) for record in records]
        if classic := [i for i, each in enumerate(materials) if isinstance(each, ClassicMaterial)]:
            self.add_classic()
            for name in CLASSIC_ATTRIBUTES:
                values = [getattr(materials[i], name) for i in classic]
                self[name][..., rows[classic]] = np.array(values).T
        for name in MATERIAL_ATTRIBUTES:
            self[name][..., rows] = np.array([getattr(each, name) for each in materials]).T
        self["extent"][:, rows] = np.array([shape._extent for shape in shapes]).T
        for name in SIZE_ATTRIBUTES:
            if name in self:
                self[name][..., rows] = np.nan
        self["shape"][rows], self["material"][rows] = shapes, materials
        self["look"][:, rows] = np.array(list(map(_look, records, shapes, materials)), np.int64).T
        self._groups_version = -1

    def add_classic(self) -> None:
        """Add the columns that only a ClassicMaterial needs."""
        for name in CLASSIC_ATTRIBUTES:
            if name not in self:
                self.add_column(name, np.float32, (3,) if name == "specular" else ())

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
