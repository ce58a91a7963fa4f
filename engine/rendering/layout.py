"""What Switches, Levels and Billboards make of a scene, for one position of the eye."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from engine.components.grouping import Billboard, Levels, Switch
from engine.components.placement import Parent
from engine.ecs.records import Record
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.storage.nodes import Nodes
from engine.view import SceneView


class Layout(NamedTuple):
    """By the rows of the scene's nodes."""

    world: Array
    """(4, 4, n): where each is drawn."""
    hidden: Array | None
    """(n,), or None where the scene has nothing that hides."""


def camera_matrix(view: SceneView, camera: Record | None) -> Array | None:
    """A camera's place and direction, without the scale of its parents."""
    if camera is None:
        return None
    row = view.nodes.rows(camera.handle)
    world = view.nodes["world"][..., row].astype(np.float64)
    backward = normalized(world[:3, 2])
    right = normalized(np.cross(world[:3, 1], backward))
    axes = np.column_stack([right, np.cross(backward, right), backward])
    world[:3, :3] = axes if right.any() else np.eye(3)
    return world


def lay_out(view: SceneView, eye: Array | None, turn_billboards: bool = True) -> Layout:
    """`eye` is a camera's matrix. Without one, Levels show their first child and nothing turns."""
    world = view.nodes["world"]
    if eye is not None and turn_billboards and (billboards := view.holding(Billboard)):
        world = _facing(view, billboards, eye)
    choices = [
        (record, int(np.floor(view.value(record, "choice")))) for record in view.holding(Switch)
    ]
    choices += [(record, _level(view, record, world, eye)) for record in view.holding(Levels)]
    if not choices:
        return Layout(world, None)
    unchosen = [
        child.handle
        for record, choice in choices
        for number, child in enumerate(_children(view, record))
        if number != choice
    ]
    return Layout(world, view.nodes.nearest_above(rows_of(view.nodes, unchosen)) >= 0)


def rows_of(nodes: Nodes, handles: Collection[int]) -> Array:
    return nodes.rows(np.fromiter(handles, np.intp, len(handles)))


def enclosing(nodes: Nodes, rows: Array, nearest: Array) -> list[list[int]]:
    """For each of `rows`, the places in `rows` of itself and its ancestors, innermost first."""
    parents = nodes.parent_rows()[rows]
    outer = np.where(parents < 0, -1, nearest[parents]).tolist()
    chains = [[place] for place in range(len(rows))]
    for chain in chains:
        while outer[chain[-1]] >= 0:
            chain.append(outer[chain[-1]])
    return chains


def _children(view: SceneView, record: Record) -> list[Record]:
    children = (view.records[child] for child in sorted(view.children.get(record.entity, ())))
    return [child for child in children if Parent in child.parts]


def _level(view: SceneView, record: Record, world: Array, eye: Array | None) -> int:
    if eye is None:
        return 0
    matrix = world[..., view.nodes.rows(record.handle)].astype(np.float64)
    local = np.linalg.pinv(matrix[:3, :3]) @ (eye[:3, 3] - matrix[:3, 3])
    distance = np.linalg.norm(local - view.setting(record, Levels, "center"))
    passed = np.count_nonzero(record.parts[Levels].ranges <= distance)
    return min(int(passed), len(_children(view, record)) - 1)


def _facing(view: SceneView, billboards: list[Record], eye: Array) -> Array:
    """The world matrices with every billboard turned, and its descendants with it."""
    nodes = view.nodes
    world: Array = nodes["world"].copy()
    rows = rows_of(nodes, [record.handle for record in billboards])
    nearest = nodes.nearest_above(rows)
    moves = np.tile(np.eye(4), (len(rows), 1, 1))
    for place, *outer in sorted(enclosing(nodes, rows, nearest), key=len):
        inherited = moves[outer[0]] if outer else np.eye(4)
        matrix = inherited @ world[..., rows[place]]
        linear, origin = matrix[:3, :3], matrix[:3, 3]
        to_local = np.linalg.pinv(linear)
        axis = view.value(billboards[place], "axis")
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
