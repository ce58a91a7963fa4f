"""What a scene shows at its present time: instances of geometry, and the box around them."""

from collections.abc import Iterable, Iterator

import numpy as np

from engine.components.figures import Arrow, Figure
from engine.components.material import ClassicMaterial
from engine.components.shapes import Points, Shape
from engine.ecs.records import Record
from engine.geometry.skinning import deformed_positions
from engine.graphics.frame import Batch, Style
from engine.kernels.rows import gather
from engine.motion.arrays import Array
from engine.rendering.deforming import deformation_of
from engine.rendering.layout import Layout, default_layout
from engine.rendering.lighting import Scopes
from engine.rendering.strokes import in_part
from engine.rendering.texturing import uv_transform, with_uvs
from engine.storage.drawables import (
    CLASSIC_ATTRIBUTES,
    MATERIAL_ATTRIBUTES,
    STYLE_ATTRIBUTES,
    Group,
    cutoff_of,
    textures_of,
    two_sided,
)
from engine.view import SceneView

_VERTICES_AT_ONCE = 1 << 20


def batches_of(
    view: SceneView, layout: Layout | None = None, scopes: Scopes | None = None
) -> list[Batch]:
    """The shapes that show, without arrows, trails and ghosts."""
    layout = layout or default_layout(view)
    return [
        batch
        for group in view.drawables.groups()
        if not isinstance(group.shape, Arrow)
        for part, lights in _shown(group, layout, scopes)
        for batch in _as_drawn(view, part, _batch(view, layout, part, lights))
    ]


def _as_drawn(view: SceneView, group: Group, batch: Batch) -> Iterable[Batch]:
    if "drawn" not in group.shape.checks:
        return [batch]
    drawn = gather(view.drawables["drawn"], group.rows)
    return in_part(batch, drawn, getattr(group.shape, "dashes", None))


def _shown(
    group: Group, layout: Layout, scopes: Scopes | None
) -> Iterator[tuple[Group, tuple[int, ...] | None]]:
    """The group without its hidden members, split by the lights that reach them."""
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
        yield group.only(members == scope) if len(present) > 1 else group, scopes.lights[scope]


def _batch(view: SceneView, layout: Layout, group: Group, lights: tuple[int, ...] | None) -> Batch:
    drawables, record = view.drawables, view.records[group.entity]
    shape, material = group.shape, group.material
    geometry, world, positions, weights, palettes = deformation_of(view, layout.world, group)
    textured, classic = any(textures_of(material)), isinstance(material, ClassicMaterial)
    names = MATERIAL_ATTRIBUTES | CLASSIC_ATTRIBUTES if classic else MATERIAL_ATTRIBUTES
    settings = {
        name: float(view.value(record, name)) if name in record.loose else getattr(material, name)
        for name in STYLE_ATTRIBUTES
    }
    style = Style(
        material.unlit or isinstance(shape, Figure),
        two_sided(shape, material),
        _pixels(view, record),
        material.texture,
        classic,
        cutoff_of(material),
        material.emissive_texture,
        material.roughness_texture,
        normal_texture=material.normal_texture,
        occlusion_texture=material.occlusion_texture,
        **settings,
    )
    return Batch(
        with_uvs(geometry, shape) if textured else geometry,
        style,
        world,
        weights=weights,
        palettes=palettes,
        positions=positions,
        transient=geometry is not group.geometry,
        entities=gather(view.nodes["entity"], group.nodes),
        uv_transform=uv_transform(view, record) if textured else None,
        lights=lights,
        fade=None if layout.fade is None else gather(layout.fade, group.nodes),
        fade_group=None if layout.fade_group is None else gather(layout.fade_group, group.nodes),
        **{
            name: layout.material_of(name, gather(drawables[name], group.rows), group.nodes).T
            for name in names
        },
    )


def _pixels(view: SceneView, record: Record) -> float:
    shape = record.parts[Shape]
    name = "size" if isinstance(shape, Points) else "width"
    animated = name in record.loose and name in shape.checks
    return float(view.value(record, name) if animated else shape.pixel_size)


def vertices_of(batch: Batch) -> Array:
    return batch.geometry.positions if batch.positions is None else batch.positions


def posed_vertices(batch: Batch) -> Iterator[Array]:
    """The world vertices of each instance of a deformed batch."""
    for instance, world in enumerate(batch.world.astype(np.float64)):
        local = deformed_positions(batch.geometry, *batch.pose(instance))
        yield local @ world[:3, :3].T + world[:3, 3]


def exact_bounds(batches: list[Batch]) -> Array | None:
    """The (2, 3) world box around every vertex, or None if there are none."""
    corners = []
    for batch in batches:
        vertices = vertices_of(batch).T.astype(np.float64)
        if not vertices.size:
            continue
        if batch.is_deformed:
            for posed in posed_vertices(batch):
                corners += [posed.min(axis=0), posed.max(axis=0)]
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
        if len(vertices_of(batch)) and len(batch.world):
            world = batch.world.transpose(1, 2, 0)[:3]
            middles, halves = batch.boxes.transpose(0, 2, 1)
            middle = np.einsum("ijn,jn->in", world[:, :3], middles) + world[:, 3]
            reach = np.einsum("ijn,jn->in", np.abs(world[:, :3]), halves)
            corners += [(middle - reach).min(axis=1), (middle + reach).max(axis=1)]
    return _around(corners)


def _around(points: list[Array]) -> Array | None:
    return np.array([np.min(points, 0), np.max(points, 0)], np.float64) if points else None
