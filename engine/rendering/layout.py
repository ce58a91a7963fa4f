"""What each node takes from those above it: whether it shows, its look, and its turn to the eye."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from engine.components.grouping import Billboard, Levels, Switch
from engine.components.material import DEFAULT_MATERIAL
from engine.components.placement import Parent
from engine.ecs.records import Record
from engine.kernels.rows import Index, gather
from engine.motion.arrays import Array
from engine.motion.quaternions import normalized
from engine.storage.drawables import MATERIAL_ATTRIBUTES
from engine.storage.nodes import Nodes
from engine.view import SceneView

_ORANGE = np.array([1, 0.45, 0.1, 1], np.float32)
_FULL_TINT = 0.1
"""How far from its default a root's number must be to replace its parts' own entirely."""


class Layout(NamedTuple):
    """By the rows of the scene's nodes."""

    world: Array
    """(4, 4, n): where each is drawn."""
    hidden: Array | None
    """(n,), or None where the scene has nothing that hides."""
    fade: Array | None
    """(n,): the product of the opacities of the groups above each, if any has one."""
    fade_group: Array | None
    """(n,): a number for the nearest of those groups."""
    material: dict[str, Array]
    """(..., n) numbers that stand in for those of each one's own material, where not NaN."""

    def shows(self, nodes: Array) -> Array:
        return np.ones(len(nodes), bool) if self.hidden is None else np.asarray(~self.hidden[nodes])

    def hides(self, node: Array | int) -> bool:
        return self.hidden is not None and bool(self.hidden[node])

    def only(self, view: SceneView, tops: Array) -> "Layout":
        """With all hidden but the entities that have these handles, and their descendants."""
        rows = view.nodes.rows(tops)
        outside = view.nodes.nearest_above(rows[rows >= 0]) < 0
        return self._replace(hidden=outside if self.hidden is None else outside | self.hidden)

    def material_of(self, name: str, own: Array, nodes: Index) -> Array:
        """From the (..., n) numbers of some nodes' own materials, those that show."""
        if name not in self.material:
            return own
        given = gather(self.material[name], nodes)
        # It takes over gradually, so that a tween from the default does not begin with a jump.
        change = np.abs(np.atleast_2d(given).T - getattr(DEFAULT_MATERIAL, name)).max(axis=1)
        share = np.minimum(change / _FULL_TINT, 1).astype(own.dtype)
        return np.where(np.isnan(given), own, given * share + own * (1 - share))


def colors_of(view: SceneView, layout: Layout, nodes: Array) -> Array:
    """(n, 4): the colour and opacity of some nodes' shapes; orange for those that have none."""
    colors = np.tile(_ORANGE, (len(nodes), 1))
    rows = view.drawables.rows(view.nodes["handle"][nodes])
    colors[rows >= 0, :3] = view.drawables["color"][:, rows[rows >= 0]].T
    colors[rows >= 0, 3] = view.drawables["opacity"][rows[rows >= 0]]
    colors[:, :3] = layout.material_of("color", colors[:, :3].T, nodes).T
    colors[:, 3] *= 1 if layout.fade is None else layout.fade[nodes]
    return colors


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
    unchosen = [
        child.handle
        for record, choice in choices
        for number, child in enumerate(_children(view, record))
        if number != choice
    ]
    nodes, hiding, material = view.nodes, rows_of(view.nodes, unchosen), {}
    fade = fade_group = None
    if view.appearances.count:
        rows, visible = _given(view, "visible")
        hiding = np.append(hiding, rows[visible < 0.5])
        fade, fade_group = _fades(nodes, *_given(view, "opacity"))
        for name in MATERIAL_ATTRIBUTES - {"opacity"}:
            rows, values = _given(view, name)
            if len(rows):
                nearest = nodes.nearest_above(rows)
                material[name] = np.where(nearest < 0, np.nan, values[..., nearest])
    hidden = nodes.nearest_above(hiding) >= 0 if len(hiding) else None
    return Layout(world, hidden, fade, fade_group, material)


def default_layout(view: SceneView) -> Layout:
    """What the scene's camera would choose to show, with no billboard turned."""
    return lay_out(view, camera_matrix(view, view.camera), turn_billboards=False)


def _given(view: SceneView, name: str) -> tuple[Array, Array]:
    """The nodes that hand an attribute down, and its (..., n) values there."""
    values, rows = view.appearances[name], view.nodes.rows(view.appearances["handle"])
    given = (rows >= 0) & ~np.isnan(np.atleast_2d(values)[0])
    return rows[given], values[..., given]


def _fades(nodes: Nodes, rows: Array, opacities: Array) -> tuple[Array | None, Array | None]:
    rows, opacities = rows[opacities < 1], opacities[opacities < 1].clip(0)
    if not len(rows):
        return None, None
    nearest, parents = nodes.nearest_above(rows), nodes.parent_rows()[rows]
    # The last place stands for no group at all.
    outer = np.append(np.where(parents < 0, -1, nearest[parents]), -1)
    products = np.append(opacities, np.float32(1))
    while (outer >= 0).any():
        products, outer = products * products[outer], outer[outer]
    return products[nearest], nearest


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
