"""Turn local transforms into world matrices."""

import numpy as np

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.components.placement import Transform
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.rows import gather, scatter
from engine.kernels.transforms import compose, inherit, pivot
from engine.storage.nodes import PIVOT_ATTRIBUTES, Nodes, Subtree

_PIVOT_INPUTS = ("rotation", "scale", *PIVOT_ATTRIBUTES)


class Hierarchy(System):
    """From the nodes' translations, rotations and scales, writes their (4, 4, nodes) `world`."""

    stage = "hierarchy"
    reads = TRANSFORM_ATTRIBUTES.union(PIVOT_ATTRIBUTES)
    writes = frozenset({"world"})

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._nodes, self._unscaled = store[Nodes], True

    def run(self) -> None:
        nodes, changed = self._nodes, self.store.changed
        steps, world, kernels = nodes.steps(), nodes["world"][:3], self.store.kernels
        rotation = scale = None
        if steps or "center" in nodes or not changed.isdisjoint(_PIVOT_INPUTS):
            rotation, scale = nodes["rotation"], nodes["scale"]
            if "scale" in changed:
                # A glance at a few rows settles most scenes that do scale things.
                self._unscaled = set(scale[0, :8].tolist()) <= {1} and bool((scale == 1).all())
        kernels.compose(nodes["translation"], rotation, None if self._unscaled else scale, world)
        if "center" in nodes:
            rotation, scale, center, axes = (nodes[name] for name in _PIVOT_INPUTS)
            pivot(rotation, scale, center, axes, world)
        if steps:
            kernels.inherit(world, steps)


def update_subtree(nodes: Nodes, subtree: Subtree) -> None:
    """Make the world matrices of some nodes again, after their transforms have changed."""
    rows, above, steps = subtree
    matrices = np.empty((3, 4, len(rows) + len(above)), np.float32)
    local, matrices[..., len(rows) :] = (
        matrices[..., : len(rows)],
        gather(nodes["world"][:3], above),
    )
    compose(*(gather(nodes[name], rows) for name in ("translation", "rotation", "scale")), local)
    if "center" in nodes:
        rotation, scale, center, axes = (gather(nodes[name], rows) for name in _PIVOT_INPUTS)
        pivot(rotation, scale, center, axes, local)
    inherit(matrices, steps)
    scatter(nodes["world"][:3], rows, local)


register(Feature(Transform, Nodes, Hierarchy, places=True))
