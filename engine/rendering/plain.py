"""Batches of plain colour, for what is worked out afresh in each frame."""

import numpy as np
from numpy.typing import ArrayLike

from engine.geometry.vertices import Geometry
from engine.graphics.frame import Batch, Style
from engine.motion.arrays import Array


def plain_batch(
    geometry: Geometry,
    rgba: ArrayLike = (1, 1, 1, 1),
    pixels: float = 1.0,
    world: Array | None = None,
    entities: Array | None = None,
) -> Batch:
    """Unlit. Without `world` matrices, the geometry is in the world and lasts for one frame."""
    matrices = np.eye(4)[None] if world is None else world
    colors = np.broadcast_to(np.asarray(rgba, np.float32).clip(0, 1), (len(matrices), 4))
    zeros = np.zeros((len(matrices), 3), np.float32)
    return Batch(
        geometry,
        Style(unlit=True, pixels=pixels),
        matrices.astype(np.float32),
        color=colors[:, :3],
        opacity=colors[:, 3],
        emissive=zeros,
        roughness=zeros[:, 0] + 1,
        metallic=zeros[:, 0],
        transient=world is None,
        entities=entities,
    )
