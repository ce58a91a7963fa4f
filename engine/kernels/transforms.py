"""Compose local matrices, and multiply them down a hierarchy. Matrices are (3, 4, n) float32."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.kernels.rows import (
    BLOCK,
    SHARED_BLOCK,
    SHORTEST_RUN,
    Index,
    Rows,
    as_index,
    as_rows,
    blocks,
    edges_of,
    gather,
    scatter,
)
from engine.kernels.threads import share_rows
from engine.motion.arrays import Array
from engine.motion.quaternions import to_matrix

_ONE = np.ones((), np.float32)
_IDENTITY = np.eye(3, 4, dtype=np.float32)[..., None]
# Past this depth, a long thin chain is cheaper to multiply by doubling than level by level.
_DEEP = 48


class Step(NamedTuple):
    """Multiply the matrices of `children` by those of `ancestors`."""

    children: Index
    ancestors: Index
    """One for each child, or one for all."""


class Levels(NamedTuple):
    """A hierarchy, in an order in which to multiply it."""

    roots: Index
    steps: list[Step]
    doubling: bool = False
    """Whether steps reach ever further up, rather than each taking one level."""


class Subtree(NamedTuple):
    """Some nodes and all below them."""

    rows: Rows
    levels: Levels
    """Its roots are only those that have no parent at all."""


def flat(count: int) -> Levels:
    return Levels(slice(0, count), [])


def compose(
    translation: Array, rotation: Array | None, scale: Array | None, levels: Levels, out: Array
) -> None:
    """Write world matrices from (3, n) translations, (4, n) rotations and any (3, n) scales.

    A flat hierarchy may have None for its rotations, and then only its last column is written.
    """
    if rotation is None:
        out[:, 3] = translation
        return
    # One thread does the inheriting, and must find the matrices in its own cache.
    shared = not levels.steps

    def work(begin: int, end: int) -> None:
        for rows in blocks(slice(begin, end), SHARED_BLOCK if shared else BLOCK):
            _turn(rotation[:, rows], None if scale is None else scale[:, rows], out[:, :3, rows])
            out[:, 3, rows] = translation[:, rows]

    share_rows(work, out.shape[2], weight=1 if shared else 0)
    inherit(out, levels.steps)


def compose_subtree(
    translation: Array,
    rotation: Array,
    scale: Array,
    subtree: Subtree,
    out: Array,
    pivots: tuple[Array, Array] | None = None,
) -> None:
    """The same for some of the rows. Only this twin takes `pivots`: centres and scale axes."""
    places, turns, sizes = (gather(each, subtree.rows) for each in (translation, rotation, scale))
    local = np.empty((3, 4, places.shape[1]), np.float32)
    compose(places, turns, sizes, flat(places.shape[1]), local)
    if pivots:
        pivot(local, turns, sizes, *(gather(each, subtree.rows) for each in pivots))
    scatter(out, subtree.rows, local)
    inherit(out, subtree.levels.steps)


def _turn(rotation: Array, scale: Array | None, out: Array) -> None:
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


def pivot(local: Array, rotation: Array, scale: Array, center: Array, axes: Array) -> None:
    """Turn matrices T R S into T C R O S O⁻¹ C⁻¹, for (3, n) centres C and (4, n) scale axes O."""
    skewed = np.flatnonzero(axes[:3].any(axis=0))
    if len(skewed):
        turn, frame = (to_matrix(each[:, skewed].T) for each in (rotation, axes))
        stretch = frame * scale[:, skewed].T[:, None] @ frame.swapaxes(1, 2)
        local[:, :3, skewed] = (turn @ stretch).transpose(1, 2, 0)
    local[:, 3] += center - np.einsum("ijn,jn->in", local[:, :3], center)


def inherit(world: Array, steps: list[Step]) -> None:
    """Turn local matrices into world matrices, in place."""
    for children, ancestors in steps:
        above = gather(world, ancestors)
        # The root of a placed asset is usually where it was made.
        if above.shape[2] == 1 and (above == _IDENTITY).all():
            continue
        product = np.einsum("ikn,kjn->ijn", above[:, :3], gather(world, children))
        product[:, 3] += above[:, 3]
        scatter(world, children, product)


def plan_levels(parents: Array) -> Levels:
    """From the (n,) row of each parent, or -1."""
    depths = _depths(parents)
    deepest = int(depths.max(initial=0))
    if deepest > _DEEP and np.count_nonzero(depths) < deepest * _DEEP:
        return Levels(np.flatnonzero(parents < 0), _doublings(parents), True)
    roots, *levels = _levels(depths)
    return Levels(
        as_index(roots), [step for each in levels for step in _steps(each, parents[each])]
    )


def plan_subtree(parents: Array, rows: Array) -> Subtree:
    """For ascending `rows`, which include all that is below any of them, and their `parents`."""
    places = np.searchsorted(rows, parents)
    inside = rows.take(places, mode="clip") == parents
    levels = (each[parents[each] >= 0] for each in levels_of(np.where(inside, places, -1)))
    steps = [step for each in levels if len(each) for step in _steps(rows[each], parents[each])]
    return Subtree(as_rows(rows), Levels(as_index(rows[parents < 0]), steps))


def nearest_above(steps: list[Step], count: int, rows: Array) -> Array:
    """For each of `count` nodes, the place in `rows` of itself or its nearest ancestor, or -1."""
    nearest = np.full(count, -1, np.intp)
    nearest[rows] = np.arange(len(rows))
    for children, ancestors in steps:
        own = gather(nearest, children)
        scatter(nearest, children, np.where(own < 0, gather(nearest, ancestors), own))
    return nearest


def levels_of(parents: Array) -> list[Array]:
    """The rows at each depth, roots first."""
    return _levels(_depths(parents))


def _levels(depths: Array) -> list[Array]:
    order, ends = depths.argsort(kind="stable"), np.bincount(depths).cumsum().tolist()
    return [order[begin:end] for begin, end in pairwise([0, *ends])] or [order]


def _steps(children: Array, parents: Array) -> list[Step]:
    """One level: its long stretches that need no gathering, and then all the rest."""
    if parents[0] == parents[-1] and (parents == parents[0]).all():
        return [Step(as_index(children), slice(int(parents[0]), int(parents[0]) + 1))]
    edges = edges_of((children[1:] - children[:-1] != 1) | (parents[1:] - parents[:-1] != 1))
    steps, rest = [], np.ones(len(children), bool)
    for run in (edges[1:] - edges[:-1] >= SHORTEST_RUN).nonzero()[0].tolist():
        begin, end = edges[run : run + 2].tolist()
        child, parent, count = int(children[begin]), int(parents[begin]), end - begin
        steps.append(Step(slice(child, child + count), slice(parent, parent + count)))
        rest[begin:end] = False
    if rest.any():
        steps.append(Step(as_index(children[rest]), as_index(parents[rest])))
    return steps


def _depths(parents: Array) -> Array:
    """Each node's depth, by pointer doubling. One entry more than there are nodes stands for -1."""
    depths, ancestors = np.append(parents >= 0, 0).astype(np.intp), np.append(parents, -1)
    while ancestors.max() >= 0:
        depths += depths.take(ancestors, mode="wrap")
        ancestors = ancestors.take(ancestors, mode="wrap")
    return depths[:-1]


def _doublings(parents: Array) -> list[Step]:
    ancestors, steps = parents.copy(), []
    while len(children := np.flatnonzero(ancestors >= 0)):
        steps.append(Step(children, ancestors[children]))
        ancestors[children] = ancestors[ancestors[children]]
    return steps
