"""The entities that have a shape: what to draw them with."""

import struct
from collections.abc import Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from engine.animation.attributes import ATTRIBUTES
from engine.components.figures import Arrow, Figure, Rectangle
from engine.components.material import ClassicMaterial, Material
from engine.components.placement import Parent
from engine.components.shapes import WHITE, Shape, VertexShape, material_of
from engine.components.skin import Morph, Skin
from engine.components.surface import Surface
from engine.ecs.records import Record
from engine.ecs.registry import Registry
from engine.ecs.store import Store
from engine.errors import EngineError, warn
from engine.geometry.skinning import joints_needed
from engine.geometry.vertices import Geometry
from engine.kernels.rows import Index, as_index, gather
from engine.motion.arrays import Array
from engine.storage.attributes import Attributes
from engine.storage.nodes import Nodes
from engine.storage.table import KeyedTable

MATERIAL_ATTRIBUTES = frozenset({"color", "opacity", "emissive", "roughness", "metallic"})
CLASSIC_ATTRIBUTES = frozenset({"specular", "shininess", "ambient"})
SIZE_ATTRIBUTES = frozenset({"radius", "height", "size"})
_OWN_FORM = ("vertices", "colors", "width", "size")
"""Where one of these has no column, an entity that animates it is drawn alone."""
STYLE_ATTRIBUTES = ("normal_scale", "occlusion_strength", "transmission")
"""The numbers of a material that all the instances of a batch share."""
_UV_ATTRIBUTES = ("texture_offset", "texture_scale", "texture_rotation", "texture_center")
_style_numbers = attrgetter(*STYLE_ATTRIBUTES)
_style_bytes = struct.Struct(f"{len(STYLE_ATTRIBUTES)}d").pack


def two_sided(shape: Shape, material: Material) -> bool:
    chosen = material.double_sided
    return isinstance(shape, VertexShape | Figure) if chosen is None else chosen


def textures_of(material: Material) -> tuple[Any, ...]:
    colors = material.texture, material.emissive_texture
    return *colors, material.roughness_texture, material.normal_texture, material.occlusion_texture


def cutoff_of(material: Material) -> float | None:
    """The least opacity that is drawn, and drawn solid; None where opacity blends."""
    return 0.0 if material.opaque else material.alpha_cutoff


def _material(record: Record) -> Material:
    painted = "colors" in record.loose and isinstance(record.parts[Shape], VertexShape)
    return WHITE if painted and Material not in record.parts else material_of(record.parts)


def _look(record: Record, shape: Shape, material: Material) -> tuple[int, ...]:
    """Numbers that are equal for the entities that can be drawn together."""
    unshared = shape.inputs if isinstance(shape, Surface) else _OWN_FORM
    unshared += STYLE_ATTRIBUTES
    # As bytes, since Python gives -1 and -2 the same hash.
    details: tuple[Any, ...] = (_style_bytes(*_style_numbers(material)),)
    if (dashes := getattr(shape, "dashes", None)) is not None:
        details += tuple(dashes)
    if any(textures := textures_of(material)):
        unshared = (*unshared, *_UV_ATTRIBUTES)
        placing = np.hstack([getattr(material, name, 0) for name in _UV_ATTRIBUTES])
        details += (*textures, placing.tobytes())
    if (cutoff := cutoff_of(material)) is not None:
        details += (cutoff,)
    if Skin in record.parts:
        details += (record.parts[Skin].inverse_binds.tobytes(),)
    alone = bool(record.loose) and any(name in record.loose for name in unshared)
    flags = material.unlit + 2 * two_sided(shape, material)
    flags += 4 * isinstance(material, ClassicMaterial) + 8 * ("drawn" in shape.checks)
    return (
        id(shape.base_geometry),
        int(1000 * shape.pixel_size),
        flags,
        hash(details),
        (record.handle + 1) * alone,
    )


class Skeletons(NamedTuple):
    """The joints of the members of a group."""

    rows: Array
    """(j, n), among the nodes."""
    inverse_binds: Array
    """(j, 4, 4) float32."""


class MorphWeights:
    """The morph weights of the members of a group, each from the entity that holds them."""

    def __init__(self, owners: Sequence[Record | None], targets: int, registry: Registry) -> None:
        self._still = np.zeros((len(owners), targets), np.float32)
        animated: dict[tuple[KeyedTable, str], list[tuple[int, int]]] = {}
        for member, owner in enumerate(owners):
            if owner is None:
                continue
            if location := owner.loose.get("weights"):
                given = len(location.table[location.column])
                key = (location.table, location.column)
                animated.setdefault(key, []).append((member, location.handle))
            else:
                given = len(weights := owner.parts[Morph].weights)
                self._still[member, :given] = weights[:targets]
            if given != targets:
                warn(
                    f"{registry.describe(owner.entity)} has {given} morph weights for {targets} "
                    "targets; missing weights count as 0, and extra ones do nothing"
                )
        self._animated = {key: np.array(pairs).T for key, pairs in animated.items()}

    def weights(self) -> Array:
        """(n, t), at present."""
        weights = self._still.copy()
        for (table, column), (members, handles) in self._animated.items():
            values = gather(table[column][: weights.shape[1]], table.rows(handles))
            weights[members, : len(values)] = values.T
        return weights


class Group(NamedTuple):
    """Drawables that differ only in their per-instance numbers."""

    shape: Shape
    material: Material
    geometry: Geometry
    rows: Index
    nodes: Index
    entity: int
    """The first of them, which stands for the look of all."""
    skeletons: Skeletons | None = None
    morphs: MorphWeights | None = None
    members: Index = slice(None)
    """Which rows of `morphs` are theirs."""

    def only(self, chosen: Array) -> "Group":
        """Part of a whole group, or of a part, by a mask."""
        members, skeletons = np.flatnonzero(chosen), self.skeletons
        return self._replace(
            rows=np.r_[self.rows][members],
            nodes=np.r_[self.nodes][members],
            skeletons=skeletons and skeletons._replace(rows=skeletons.rows[:, members]),
            members=members if isinstance(self.members, slice) else self.members[members],
        )


class Drawables(KeyedTable):
    """A float32 column for each number of a material, and the (3,) `extent` of each shape.

    Rows with the same `look` can be drawn together.
    """

    def __init__(self, store: Store) -> None:
        super().__init__()
        for name in MATERIAL_ATTRIBUTES:
            self.add_column(name, np.float32, ATTRIBUTES[name].shape or ())
        for name in ("drawn", "width"):
            self.add_column(name, np.float32, default=1)
        self.add_column("extent", np.float32, (3,))
        self.add_column("shape", object, default=None)
        self.add_column("material", object, default=None)
        self.add_column("look", np.int64, (5,))
        self.add_column("joints", object, default=None)
        store[Attributes].providers.append(self)
        self._nodes, self._registry = store[Nodes], store.registry
        self._morphing_parents: set[int] = set()
        """The handles of the entities that the groups have looked to for morph weights."""
        self._groups: list[Group] = []
        self._groups_version = -1

    def has_column(self, record: Record, name: str) -> bool:
        """Few scenes animate sizes or have classic materials, so those columns come on demand."""
        shape = record.parts.get(Shape)
        if shape is None:
            return False
        if name in ("drawn", "width"):
            return name in shape.checks and (name == "drawn" or isinstance(shape, Arrow))
        if name in SIZE_ATTRIBUTES.intersection(shape.checks) and not isinstance(
            shape, VertexShape | Rectangle
        ):
            if name not in self:
                # NaN where it is not animated.
                self.add_column(name, np.float32, (3,) if name == "size" else (), np.nan)
            return True
        if name in CLASSIC_ATTRIBUTES and isinstance(record.parts.get(Material), ClassicMaterial):
            self._add_classic()
            return True
        return name in MATERIAL_ATTRIBUTES

    def pack(self, records: list[Record]) -> None:
        if not (records := self.keep(records, [Shape in record.parts for record in records])):
            return
        rows = self.ensure([record.handle for record in records])
        shapes = [record.parts[Shape] for record in records]
        materials = list(map(_material, records))
        if classic := [i for i, each in enumerate(materials) if isinstance(each, ClassicMaterial)]:
            self._add_classic()
            for name in CLASSIC_ATTRIBUTES:
                values = [getattr(materials[i], name) for i in classic]
                self[name][..., rows[classic]] = np.array(values).T
        for name in MATERIAL_ATTRIBUTES:
            self[name][..., rows] = np.array([getattr(each, name) for each in materials]).T
        for name in ("drawn", "width"):
            self[name][rows] = [getattr(shape, name, 1) for shape in shapes]
        self["extent"][:, rows] = np.array([shape.stretch for shape in shapes]).T
        for name in SIZE_ATTRIBUTES:
            if name in self:
                self[name][..., rows] = np.nan
        self["shape"][rows], self["material"][rows] = shapes, materials
        self["look"][:, rows] = np.array(list(map(_look, records, shapes, materials)), np.int64).T
        for row, record in zip(rows.tolist(), records, strict=True):
            if Skin in record.parts:
                self["joints"][row] = np.array(record.parts[Skin].joints, np.int64)
        self._groups_version = -1

    def discard(self, handles: Any) -> None:
        """Every changed entity that has no shape comes here, though its children may have."""
        super().discard(handles)
        if self._morphing_parents and not self._morphing_parents.isdisjoint(handles):
            self._groups_version = -1

    def _add_classic(self) -> None:
        for name in CLASSIC_ATTRIBUTES:
            if name not in self:
                self.add_column(name, np.float32, (3,) if name == "specular" else ())

    def extents(self, group: Group) -> Array:
        """(3, n): how far each instance's geometry is stretched."""
        extents = gather(self["extent"], group.rows)
        for name, axes, factor in (
            ("radius", [0, 2] if "height" in group.shape.checks else [0, 1, 2], 1.0),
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
        self._morphing_parents.clear()
        if not self.count:
            return []
        order = np.lexsort(self["look"])
        changes = np.flatnonzero(np.diff(self["look"][:, order]).any(axis=0)) + 1
        groups = map(self.group_of, np.split(order, changes))
        # Geometries are told apart by address, which must not decide the order of drawing.
        return sorted(groups, key=lambda group: group.entity)

    def group_of(self, rows: Array) -> Group:
        """These rows, which must look alike."""
        nodes = self._nodes.rows(self["handle"][rows])
        shape, material = self["shape"][rows[0]], self["material"][rows[0]]
        geometry, entities = shape.base_geometry, self._nodes["entity"][nodes]
        record, skeletons, morphs = self._registry.records[int(entities[0])], None, None
        if Skin in record.parts and geometry.joints is not None and len(geometry.positions):
            skeletons = self._skeletons(record, rows, nodes)
        if geometry.morphs is not None and geometry.morphs.positions.size:
            owners = list(map(self._weights_owner, entities.tolist()))
            morphs = MorphWeights(owners, len(geometry.morphs.positions), self._registry)
        indices = as_index(rows), as_index(nodes)
        return Group(shape, material, geometry, *indices, record.entity, skeletons, morphs)

    def _skeletons(self, first: Record, rows: Array, nodes: Array) -> Skeletons:
        skin, needed = first.parts[Skin], max(joints_needed(first.parts[Shape].base_geometry), 1)
        if len(skin.joints) < needed:
            raise EngineError(
                f"the shape of {self._registry.describe(first.entity)} needs {needed} joints, "
                f"but its Skin has {len(skin.joints)}"
            )
        found = self._nodes.rows_of_entities(np.array(self["joints"][rows].tolist()))
        # The entity stands in for any joint that has gone.
        found = np.where(found >= 0, found, nodes[:, None])
        return Skeletons(np.ascontiguousarray(found.T), skin.inverse_binds.astype(np.float32))

    def _weights_owner(self, entity: int) -> Record | None:
        record = self._registry.records[entity]
        if not _has_weights(record) and Parent in record.parts:
            record = self._registry.records[record.parts[Parent].entity]
            self._morphing_parents.add(record.handle)
        return record if _has_weights(record) else None


def _has_weights(record: Record) -> bool:
    return Morph in record.parts or "weights" in record.loose
