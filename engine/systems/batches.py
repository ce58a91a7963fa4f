"""What a scene shows at its present time: instances of geometry, and the box around them."""

from collections.abc import Iterator

import numpy as np

from engine.components.material import ClassicMaterial
from engine.components.shapes import Shape, VertexShape
from engine.components.skin import Skin
from engine.components.surface import Surface
from engine.geometry.skinning import skinned
from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch, Style
from engine.motion.arrays import Array
from engine.storage.drawables import CLASSIC_ATTRIBUTES, MATERIAL_ATTRIBUTES, Group, two_sided
from engine.storage.records import Record
from engine.storage.store import Storage
from engine.storage.table import gather
from engine.systems.layout import Layout, camera_matrix, lay_out, rows_of
from engine.systems.lighting import Scopes
from engine.systems.texturing import uv_transform, with_uvs

_VERTICES_AT_ONCE = 1 << 20


def batches_of(
    storage: Storage, layout: Layout | None = None, scopes: Scopes | None = None
) -> list[Batch]:
    """Without a layout: what the scene's camera would choose to show, with no billboard turned."""
    if layout is None:
        layout = lay_out(storage, camera_matrix(storage), turn_billboards=False)
    return [
        _batch(storage, layout, part, lamps)
        for group in storage.drawables.groups()
        for part, lamps in _shown(group, layout, scopes)
    ]


def _shown(
    group: Group, layout: Layout, scopes: Scopes | None
) -> Iterator[tuple[Group, tuple[int, ...] | None]]:
    """The group without its hidden members, split by the lamps that reach them."""
    if layout.hidden is not None:
        hidden = layout.hidden[group.nodes]
        if hidden.all():
            return
        if hidden.any():
            group = group.only(~hidden)
    if scopes is None:
        yield group, None
        return
    members = scopes.of_node[group.nodes]
    present = np.unique(members)
    for scope in present:
        yield group.only(members == scope) if len(present) > 1 else group, scopes.lamps[scope]


def _batch(storage: Storage, layout: Layout, group: Group, lamps: tuple[int, ...] | None) -> Batch:
    drawables, record = storage.drawables, storage.registry.records[group.entity]
    shape, material, geometry = group.shape, group.material, group.geometry
    world, positions = gather(layout.world, group.nodes), None
    if not isinstance(shape, VertexShape):
        world = world.copy()
        world[:3, :3] *= drawables.extents(group)
    elif "vertices" in record.loose or "vertices" in record.driven:
        positions = storage.value(record, "vertices").astype(np.float32)
    if isinstance(shape, Surface):
        geometry = _deformed(storage, record, shape)
        if Skin in record.parts and geometry.joints is not None:
            geometry = _posed(storage, layout, record, geometry)
            world = np.eye(4, dtype=np.float32)[..., None]
    textured, classic = material.texture is not None, isinstance(material, ClassicMaterial)
    sides = two_sided(shape, material)
    names = MATERIAL_ATTRIBUTES | CLASSIC_ATTRIBUTES if classic else MATERIAL_ATTRIBUTES
    return Batch(
        with_uvs(geometry, shape) if textured else geometry,
        Style(material.unlit, sides, shape._pixels, material.texture, classic),
        world.transpose(2, 0, 1),
        positions=positions,
        fleeting=geometry is not group.geometry,
        entities=gather(storage.nodes["entity"], group.nodes),
        uv_transform=uv_transform(storage, record) if textured else None,
        lamps=lamps,
        **{name: gather(drawables[name], group.rows).T for name in names},
    )


def _deformed(storage: Storage, record: Record, surface: Surface) -> Geometry:
    values = {
        name: storage.value(record, name)
        for name in surface.inputs
        if name in record.loose or name in record.driven
    }
    return surface.deform(values) if values and surface.deform else surface.geometry


def _posed(storage: Storage, layout: Layout, record: Record, geometry: Geometry) -> Geometry:
    """The skinned geometry, in the world. The entity stands in for any joint that has gone."""
    skin, known = record.parts[Skin], storage.registry.records
    rows = rows_of(storage.nodes, [known.get(joint, record).handle for joint in skin.joints])
    rows = np.where(rows < 0, storage.nodes.rows(record.handle), rows)
    matrices = layout.world[..., rows].transpose(2, 0, 1) @ skin.inverse_binds
    matrices[..., :3] *= record.parts[Shape]._extent
    return skinned(geometry, matrices)


def vertices_of(batch: Batch) -> Array:
    return batch.geometry.positions if batch.positions is None else batch.positions


def exact_bounds(batches: list[Batch]) -> Array | None:
    """The (2, 3) world box around every vertex, or None if there are none."""
    corners = []
    for batch in batches:
        vertices = vertices_of(batch).T.astype(np.float64)
        if not vertices.size:
            continue
        step = max(1, _VERTICES_AT_ONCE // vertices.shape[1])
        for begin in range(0, len(batch.world), step):
            world = batch.world[begin : begin + step].astype(np.float64)
            turned = (world[:, :3, :3].reshape(-1, 3) @ vertices).reshape(len(world), 3, -1)
            corners.append((turned.min(axis=2) + world[:, :3, 3]).min(axis=0))
            corners.append((turned.max(axis=2) + world[:, :3, 3]).max(axis=0))
    return _around(corners)


def rough_bounds(batches: list[Batch]) -> Array | None:
    """A (2, 3) world box that holds everything, found from each geometry's own box."""
    corners = []
    for batch in batches:
        vertices = vertices_of(batch)
        if len(vertices):
            low, high = vertices.min(axis=0), vertices.max(axis=0)
            world = batch.world.transpose(1, 2, 0)[:3]
            middle = np.einsum("ijn,j->in", world[:, :3], (low + high) / 2) + world[:, 3]
            reach = np.einsum("ijn,j->in", np.abs(world[:, :3]), (high - low) / 2)
            corners += [(middle - reach).min(axis=1), (middle + reach).max(axis=1)]
    return _around(corners)


def _around(points: list[Array]) -> Array | None:
    return np.array([np.min(points, 0), np.max(points, 0)], np.float64) if points else None
