"""Turn local transforms into world matrices, aiming look-ats on the way."""

import numpy as np

from engine.motion.arrays import Array
from engine.motion.quaternions import to_matrix
from engine.storage.nodes import Nodes, Step
from engine.storage.table import Index, blocks, gather, scatter
from engine.systems import aiming
from engine.systems.base import System

_ONE = np.ones((), np.float32)
_IDENTITY = np.eye(3, 4, dtype=np.float32)[..., None]


class Hierarchy(System):
    priority = 100

    def run(self) -> None:
        nodes, look_ats = self.storage.nodes, self.storage.look_ats
        if not nodes.changed:
            return
        if look_ats.count:
            aiming.relax(look_ats, nodes)
            nodes.changed.add("rotation")
        _update_all(nodes)
        for wave in look_ats.waves() if look_ats.count else ():
            aiming.aim(look_ats, nodes, wave)
            if wave.has_children:
                _update_all(nodes)
            else:
                _update_leaves(nodes, wave.nodes, wave.parents)
        nodes.changed.clear()


def _update_all(nodes: Nodes) -> None:
    steps = nodes.steps()
    world = nodes["world"]
    if steps or "center" in nodes or nodes.changed != {"translation"}:
        rotation, scale = nodes["rotation"], nodes["scale"]
        if "scale" in nodes.changed:
            # A glance at a few rows settles most scenes that do scale things.
            nodes.unscaled = not (scale[0, :8] != 1).any() and bool((scale == 1).all())
        for rows in blocks(nodes.count):
            _compose(
                rotation[:, rows], None if nodes.unscaled else scale[:, rows], world[:3, :3, rows]
            )
    world[:3, 3] = nodes["translation"]
    if "center" in nodes:
        _pivot(nodes, slice(None), world[:3])
    for step in steps:
        _inherit(world[:3], step)


def _update_leaves(nodes: Nodes, rows: Array, parents: Array) -> None:
    local = np.empty((3, 4, len(rows)), np.float32)
    _compose(gather(nodes["rotation"], rows), gather(nodes["scale"], rows), local[:, :3])
    local[:, 3] = gather(nodes["translation"], rows)
    if "center" in nodes:
        _pivot(nodes, rows, local)
    scatter(nodes["world"][:3], rows, local)
    _inherit(nodes["world"][:3], Step(rows[parents >= 0], parents[parents >= 0]))


def _pivot(nodes: Nodes, rows: Index, local: Array) -> None:
    """Turn (3, 4, n) matrices T R S into T C R O S O⁻¹ C⁻¹, C the centre, O the scale's axes."""
    axes = gather(nodes["scale_orientation"], rows)
    skewed = np.flatnonzero(axes[:3].any(axis=0))
    if len(skewed):
        turn, frame = (
            to_matrix(each[:, skewed].T) for each in (gather(nodes["rotation"], rows), axes)
        )
        stretch = frame * gather(nodes["scale"], rows)[:, skewed].T[:, None] @ frame.swapaxes(1, 2)
        local[:, :3, skewed] = (turn @ stretch).transpose(1, 2, 0)
    center = gather(nodes["center"], rows)
    local[:, 3] += center - np.einsum("ijn,jn->in", local[:, :3], center)


def _compose(rotation: Array, scale: Array | None, out: Array) -> None:
    """Write rotation times scale into (3, 3, n)."""
    vector = rotation[:3]
    twice = vector + vector
    # Indexing, because unpacking an array ends in an exception, which a small scene notices.
    squares, turns, mixed = twice * vector, twice * rotation[3], vector[1:] * twice[0]
    xx, yy, zz, wx, wy, wz = squares[0], squares[1], squares[2], turns[0], turns[1], turns[2]
    xy, xz, yz = mixed[0], mixed[1], vector[2] * twice[1]
    np.add(xy, wz, out=out[1, 0])
    np.subtract(xy, wz, out=out[0, 1])
    np.add(xz, wy, out=out[0, 2])
    np.subtract(xz, wy, out=out[2, 0])
    np.add(yz, wx, out=out[2, 1])
    np.subtract(yz, wx, out=out[1, 2])
    rest = np.subtract(_ONE, xx, out=wx)
    np.subtract(rest, zz, out=out[1, 1])
    np.subtract(rest, yy, out=out[2, 2])
    yy += zz
    np.subtract(_ONE, yy, out=out[0, 0])
    if scale is not None:
        out *= scale


def _inherit(world: Array, step: Step) -> None:
    above = gather(world, step.ancestors)
    # The root of a placed asset is usually where it was made.
    if above.shape[2] == 1 and (above == _IDENTITY).all():
        return
    local = gather(world, step.children)
    product = np.einsum("ikn,kjn->ijn", above[:, :3], local)
    product[:, 3] += above[:, 3]
    scatter(world, step.children, product)
