"""Turn local transforms into world matrices."""

from engine.animation.attributes import TRANSFORM_ATTRIBUTES
from engine.components.placement import Transform
from engine.ecs.features import Feature, register
from engine.ecs.pipeline import System
from engine.ecs.store import Store
from engine.kernels.selection import Kernels
from engine.kernels.transforms import Subtree, compose_subtree, flat, inherit, pivot
from engine.storage.nodes import PIVOT_ATTRIBUTES, Nodes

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
        levels, world = nodes.levels(), nodes["world"][:3]
        rotation = scale = None
        if levels.steps or "center" in nodes or not changed.isdisjoint(_PIVOT_INPUTS):
            rotation, scale = nodes["rotation"], nodes["scale"]
            if "scale" in changed:
                # A glance at a few rows settles most scenes that do scale things.
                self._unscaled = set(scale[0, :8].tolist()) <= {1} and bool((scale == 1).all())
        transforms = nodes["translation"], rotation, None if self._unscaled else scale
        if "center" in nodes:
            self.store.kernels.compose(*transforms, flat(nodes.count), world)
            pivot(world, *(nodes[name] for name in _PIVOT_INPUTS))
            inherit(world, levels.steps)
        else:
            self.store.kernels.compose(*transforms, levels, world)


def update_subtree(kernels: Kernels, nodes: Nodes, subtree: Subtree) -> None:
    """Make the world matrices of some nodes again, after their transforms have changed."""
    arguments = nodes["translation"], nodes["rotation"], nodes["scale"], subtree, nodes["world"][:3]
    if "center" in nodes:
        compose_subtree(*arguments, (nodes["center"], nodes["scale_orientation"]))
    else:
        kernels.compose_subtree(*arguments)


register(Feature(Transform, Nodes, Hierarchy, places=True))
