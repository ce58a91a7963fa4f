"""The present form of shapes: stretched, animated by vertex, morphed and skinned."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.components.figures import Rectangle
from engine.components.shapes import Shape, VertexShape, with_opacity
from engine.components.surface import Surface
from engine.ecs.records import Record
from engine.errors import EngineError
from engine.geometry.skinning import deformed_positions
from engine.geometry.vertices import Geometry
from engine.kernels.rows import gather
from engine.motion.arrays import Array
from engine.storage.drawables import Group, Skeletons
from engine.view import SceneView


class Deformation(NamedTuple):
    """Where a group's vertices are. The fields are those of a Batch."""

    geometry: Geometry
    world: Array
    positions: Array | None
    weights: Array | None
    palettes: Array | None


def world_vertices(view: SceneView, record: Record) -> Array:
    """(v, 3) float64: an entity's vertices in the world, after morphing and skinning."""
    if Shape not in record.parts:
        owner, known = view.describe(record.entity), view.records
        children = view.children.get(record.entity, ())
        shaped = [str(child) for child in children if Shape in known[child].parts]
        hint = f"; these of its children have: {', '.join(shaped[:20])}" if shaped else ""
        raise EngineError(f"{owner} has no shape, and so no vertices{hint}")
    group = view.drawables.group_of(view.drawables.rows([record.handle]))
    geometry, world, positions, weights, palettes = deformation_of(view, view.nodes["world"], group)
    if positions is None:
        positions = deformed_positions(
            geometry,
            None if weights is None else weights[0],
            None if palettes is None else palettes[0],
        )
    matrix = world[0].astype(np.float64)
    vertices: Array = positions @ matrix[:3, :3].T + matrix[:3, 3]
    return vertices


def deformation_of(view: SceneView, matrices: Array, group: Group) -> Deformation:
    """`matrices`, (4, 4, nodes), say where every node is."""
    record, shape, geometry = view.records[group.entity], group.shape, group.geometry
    world, positions, palettes = gather(matrices, group.nodes), None, None
    if isinstance(shape, Surface):
        geometry = surface_geometry(view, record, shape)
    elif isinstance(shape, VertexShape) and "colors" in record.loose:
        geometry = replace(geometry, colors=_animated_colors(view, record, len(shape.vertices)))
    if group.skeletons is not None and geometry.joints is not None:
        world, palettes = _palettes(matrices, group.skeletons, view.drawables.extents(group))
    elif isinstance(shape, Rectangle) and "size" in record.loose:
        world = _stretched(world, np.append(view.value(record, "size") / 2, 1)[:, None])
    elif not isinstance(shape, VertexShape):
        world = _stretched(world, view.drawables.extents(group))
    elif "vertices" in record.loose:
        positions = view.value(record, "vertices").astype(np.float32)
    weights = None
    if group.morphs is not None and geometry.morphs is not None:
        weights = group.morphs.weights()[group.members]
    return Deformation(geometry, world.transpose(2, 0, 1), positions, weights, palettes)


def _animated_colors(view: SceneView, record: Record, count: int) -> Array | None:
    if (colors := view.value(record, "colors")) is None:
        return None
    if colors.shape not in ((count, 3), (count, 4)):
        raise EngineError(
            f"the colors of {view.describe(record.entity)} need one colour for each of its {count} "
            f"vertices, not values of shape {colors.shape}"
        )
    return with_opacity(colors).clip(0, 1)


def _stretched(world: Array, extents: Array) -> Array:
    stretched = np.empty(world.shape, world.dtype)
    np.multiply(world[:, :3], extents, out=stretched[:, :3])
    stretched[:, 3] = world[:, 3]
    return stretched


def surface_geometry(view: SceneView, record: Record, surface: Surface) -> Geometry:
    """A Surface's geometry, made anew if any of its inputs is animated."""
    values = {name: view.value(record, name) for name in surface.inputs if name in record.loose}
    return surface.deform(values) if values and surface.deform else surface.geometry


def _palettes(matrices: Array, skeletons: Skeletons, extents: Array) -> tuple[Array, Array]:
    """(4, 4, n) moves to each first joint, and (n, j, 3, 4) palettes measured from there.

    That keeps a character's detail when it is far from the origin.
    """
    joints, count = skeletons.rows.shape
    placed = np.empty((joints, 4, 3, count), np.float32)
    for row, column in np.ndindex(3, 4):
        placed[:, column, row] = matrices[row, column].take(skeletons.rows)
    world = np.repeat(np.eye(4, dtype=np.float32)[..., None], count, axis=2)
    world[:3, 3] = placed[0, 3]
    placed[:, 3] -= world[:3, 3]
    bound = skeletons.inverse_binds.transpose(0, 2, 1) @ placed.reshape(joints, 4, -1)
    palettes = bound.reshape(placed.shape)
    palettes[:, :3] *= extents[:, None]
    return world, palettes.transpose(3, 0, 2, 1)
