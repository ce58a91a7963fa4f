"""What Switches, Levels and Billboards make of a scene, for one position of the eye."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from engine.components.grouping import Billboard, Levels, Switch
from engine.components.placement import Parent
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.storage.nodes import Nodes
from engine.storage.records import Record
from engine.storage.store import Storage
from engine.storage.table import gather, scatter


class Layout(NamedTuple):
    """By the rows of the scene's nodes."""

    world: Array
    """(4, 4, n): where each is drawn."""
    hidden: Array | None
    """(n,), or None where the scene has nothing that hides."""


def camera_matrix(storage: Storage) -> Array | None:
    """The active camera's place and direction, without the scale of its parents."""
    camera = storage.active_camera()
    if camera is None:
        return None
    row = storage.nodes.rows(storage.registry.records[camera].handle)
    world = storage.nodes["world"][..., row].astype(np.float64)
    backward = normalized(world[:3, 2])
    right = normalized(np.cross(world[:3, 1], backward))
    axes = np.column_stack([right, np.cross(backward, right), backward])
    world[:3, :3] = axes if right.any() else np.eye(3)
    return world


def lay_out(storage: Storage, eye: Array | None, turn_billboards: bool = True) -> Layout:
    """`eye` is a camera's matrix. Without one, Levels show their first child and nothing turns."""
    world = storage.nodes["world"]
    if eye is not None and turn_billboards and (billboards := storage.holding(Billboard)):
        world = _facing(storage, billboards, eye)
    choices = [
        (record, int(np.floor(storage.value(record, "choice"))))
        for record in storage.holding(Switch)
    ]
    choices += [(record, _level(storage, record, world, eye)) for record in storage.holding(Levels)]
    if not choices:
        return Layout(world, None)
    unchosen = [
        child.handle
        for record, choice in choices
        for number, child in enumerate(_children(storage, record))
        if number != choice
    ]
    return Layout(world, nearest_above(storage.nodes, rows_of(storage.nodes, unchosen)) >= 0)


def rows_of(nodes: Nodes, handles: Collection[int]) -> Array:
    return nodes.rows(np.fromiter(handles, np.intp, len(handles)))


def nearest_above(nodes: Nodes, rows: Array) -> Array:
    """For each node, the place in `rows` of itself or its nearest ancestor there, or -1."""
    nearest = np.full(nodes.count, -1, np.intp)
    nearest[rows] = np.arange(len(rows))
    for children, ancestors in nodes.steps():
        own = gather(nearest, children)
        scatter(nearest, children, np.where(own < 0, gather(nearest, ancestors), own))
    return nearest


def enclosing(nodes: Nodes, rows: Array, nearest: Array) -> list[list[int]]:
    """For each of `rows`, the places in `rows` of itself and its ancestors, innermost first."""
    parents = nodes.parent_rows()[rows]
    outer = np.where(parents < 0, -1, nearest[parents]).tolist()
    chains = [[place] for place in range(len(rows))]
    for chain in chains:
        while outer[chain[-1]] >= 0:
            chain.append(outer[chain[-1]])
    return chains


def _children(storage: Storage, record: Record) -> list[Record]:
    registry = storage.registry
    children = (
        registry.records[child] for child in sorted(registry.children.get(record.entity, ()))
    )
    return [child for child in children if Parent in child.parts]


def _level(storage: Storage, record: Record, world: Array, eye: Array | None) -> int:
    if eye is None:
        return 0
    matrix = world[..., storage.nodes.rows(record.handle)].astype(np.float64)
    local = np.linalg.pinv(matrix[:3, :3]) @ (eye[:3, 3] - matrix[:3, 3])
    distance = np.linalg.norm(local - storage.setting(record, Levels, "center"))
    passed = np.count_nonzero(record.parts[Levels].ranges <= distance)
    return min(int(passed), len(_children(storage, record)) - 1)


def _facing(storage: Storage, billboards: list[Record], eye: Array) -> Array:
    """The world matrices with every billboard turned, and its descendants with it."""
    nodes = storage.nodes
    world: Array = nodes["world"].copy()
    rows = rows_of(nodes, [record.handle for record in billboards])
    nearest = nearest_above(nodes, rows)
    moves = np.tile(np.eye(4), (len(rows), 1, 1))
    for place, *outer in sorted(enclosing(nodes, rows, nearest), key=len):
        inherited = moves[outer[0]] if outer else np.eye(4)
        matrix = inherited @ world[..., rows[place]]
        linear, origin = matrix[:3, :3], matrix[:3, 3]
        to_local = np.linalg.pinv(linear)
        axis = storage.value(billboards[place], "axis")
        turn = _turn(axis, to_local @ (eye[:3, 3] - origin), to_local @ eye[:3, 1])
        move = np.eye(4)
        move[:3, :3] = linear @ turn @ to_local
        move[:3, 3] = origin - move[:3, :3] @ origin
        moves[place] = move @ inherited
    moved = np.flatnonzero(nearest >= 0)
    world[..., moved] = np.einsum("nik,kjn->ijn", moves[nearest[moved]], world[..., moved])
    return world


def _turn(axis: Array, to_eye: Array, up: Array) -> Array:
    """A billboard's rotation, in its own axes; none where the eye gives it no direction."""
    if axis.any():
        wanted, resting = _basis(axis, to_eye), _basis(axis, np.array([0.0, 0.0, 1.0]))
    else:
        wanted, resting = _basis(to_eye, up), _basis(*np.eye(3)[[2, 1]])
    return np.eye(3) if wanted is None or resting is None else wanted.T @ resting


def _basis(first: Array, second: Array) -> Array | None:
    """Orthonormal rows that start along `first` and lean towards `second`."""
    first = normalized(first)
    across = np.cross(first, normalized(second))
    if np.linalg.norm(across) < 1e-9:
        return None
    across = normalized(across)
    return np.array([first, np.cross(across, first), across])
