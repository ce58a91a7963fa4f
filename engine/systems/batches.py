"""What a scene shows at its present time: instances of geometry, and the box around them."""

import numpy as np

from engine.components.shapes import VertexShape
from engine.graphics.frame import Batch, Style
from engine.motion.arrays import Array
from engine.storage.drawables import MATERIAL_ATTRIBUTES, two_sided
from engine.storage.store import Storage
from engine.storage.table import gather

_VERTICES_AT_ONCE = 1 << 20


def batches_of(storage: Storage) -> list[Batch]:
    drawables, batches = storage.drawables, []
    for group in drawables.groups():
        world = gather(storage.nodes["world"], group.nodes)
        positions = None
        if isinstance(group.shape, VertexShape):
            record = storage.registry.records[group.entity]
            if "vertices" in record.loose or "vertices" in record.driven:
                positions = storage.value(record, "vertices").astype(np.float32)
        else:
            world = world.copy()
            world[:3, :3] *= drawables.extents(group)
        material = group.material
        style = Style(material.unlit, two_sided(group.shape, material), group.shape._pixels)
        numbers = {name: gather(drawables[name], group.rows).T for name in MATERIAL_ATTRIBUTES}
        batches.append(
            Batch(group.geometry, style, world.transpose(2, 0, 1), positions=positions, **numbers)
        )
    return batches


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
