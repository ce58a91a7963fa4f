"""Turn local transforms into world matrices."""

import numpy as np

from engine.motion.arrays import Array
from engine.storage.nodes import Step
from engine.storage.table import gather, scatter
from engine.systems.base import System

# Rows handled at once, so that the working arrays stay in the processor's cache.
_BLOCK = 16384


class Hierarchy(System):
    priority = 100

    def run(self) -> None:
        nodes = self.storage.nodes
        if not nodes.changed:
            return
        steps = nodes.steps()
        world = nodes["world"]
        if steps or nodes.changed != {"translation"}:
            rotation, scale = nodes["rotation"], nodes["scale"]
            for begin in range(0, nodes.count, _BLOCK):
                rows = slice(begin, begin + _BLOCK)
                _compose(rotation[:, rows], scale[:, rows], world[:3, :3, rows])
        world[:3, 3] = nodes["translation"]
        for step in steps:
            _inherit(world[:3], step)
        nodes.changed.clear()


def _compose(rotation: Array, scale: Array, out: Array) -> None:
    """Write rotation times scale into (3, 3, n)."""
    vector = rotation[:3]
    twice = vector + vector
    xx, yy, zz = twice * vector
    wx, wy, wz = twice * rotation[3]
    xy, xz = vector[1:] * twice[0]
    yz = vector[2] * twice[1]
    np.add(xy, wz, out=out[1, 0])
    np.subtract(xy, wz, out=out[0, 1])
    np.add(xz, wy, out=out[0, 2])
    np.subtract(xz, wy, out=out[2, 0])
    np.add(yz, wx, out=out[2, 1])
    np.subtract(yz, wx, out=out[1, 2])
    rest = np.subtract(np.float32(1), xx, out=wx)
    np.subtract(rest, zz, out=out[1, 1])
    np.subtract(rest, yy, out=out[2, 2])
    yy += zz
    np.subtract(np.float32(1), yy, out=out[0, 0])
    out *= scale


def _inherit(world: Array, step: Step) -> None:
    above, local = gather(world, step.ancestors), gather(world, step.children)
    product = np.einsum("ikn,kjn->ijn", above[:, :3], local)
    product[:, 3] += above[:, 3]
    scatter(world, step.children, product)
