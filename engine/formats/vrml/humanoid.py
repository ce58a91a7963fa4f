"""The skin of an H-Anim figure: weighted to its joints, and moved by displacers."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from engine.components.skin import Skin
from engine.components.surface import Deform, Surface
from engine.formats.vrml.draft import Draft, nodes_in, quaternion
from engine.formats.vrml.geometry import Built
from engine.geometry.vertices import Geometry
from engine.motion.arrays import Array
from engine.motion.quaternions import to_matrix
from engine.routes.graph import Node


def displaced(draft: Draft, built: Built, coordinate: Node, displacers: list[Node]) -> Built:
    """The shape with each displacer's offsets, times its weight, added to its points."""
    deform = built.shape.deform
    if deform is None or (coordinate, "point") not in built.inputs:
        return built
    rest = draft.array(coordinate, "point")
    names = {node: f"surface_displacer_{n}" for n, node in enumerate(displacers)}
    weights = {name: draft.number(node, "weight") for node, name in names.items()}
    moves = {
        name: _paired(draft, node, "coordIndex", draft.array(node, "displacements"), len(rest))
        for node, name in names.items()
    }
    displace = partial(_displace, deform, rest, moves, weights)
    shape = replace(
        built.shape, geometry=displace({}), inputs=(*built.shape.inputs, *moves), deform=displace
    )
    inputs = {(node, "weight"): name for node, name in names.items()}
    return Built(shape, built.solid, built.inputs | inputs)


def _displace(
    deform: Deform,
    rest: Array,
    moves: dict[str, tuple[Array, Array]],
    weights: dict[str, float],
    values: Mapping[str, Array],
) -> Geometry:
    points = np.array(values.get("vertices", rest), dtype=float)
    if points.shape == rest.shape:
        for name, (rows, offsets) in moves.items():
            np.add.at(points, rows, values.get(name, weights[name]) * offsets)
    return deform({**values, "vertices": points})


def _weighted(plain: Geometry, joints: Array, weights: Array) -> Geometry:
    points = slice(len(plain.positions)) if plain.sources is None else plain.sources
    return replace(plain, joints=joints[points], weights=weights[points])


def _deform_weighted(
    deform: Deform, joints: Array, weights: Array, values: Mapping[str, Array]
) -> Geometry:
    return _weighted(deform(values), joints, weights)


def _paired(draft: Draft, node: Node, field: str, values: Array, count: int) -> tuple[Array, Array]:
    """The numbers in `field` that name one of `count` points, each with its value."""
    points = np.asarray(node.fields[field], dtype=np.int64)
    if len(points) != len(values):
        draft.report(node, f"needs one value for each {field}; the extras are ignored")
        points, values = points[: len(values)], values[: len(points)]
    valid = (points >= 0) & (points < count)
    if not valid.all():
        draft.report(node, f"{field} names points that do not exist; they are ignored")
    return points[valid], values[valid]


class Rig:
    """One appearance of an HAnimHumanoid. Its skeleton is placed before its skin."""

    def __init__(self, draft: Draft, humanoid: Node, entity: int) -> None:
        self._draft, self._humanoid, self._entity = draft, humanoid, entity
        self.joints: dict[Node, int] = {}
        """The entity of each HAnimJoint."""
        self.coordinates = nodes_in(humanoid, "skinCoord")
        self._weighting: tuple[Skin, Array, Array] | None = None

    def skinned(self, geometry: Node, surface: Surface) -> tuple[object, ...]:
        """The components of a shape in the figure: skinned, if it is made of the skin's points."""
        coordinates = self.coordinates
        if not coordinates or nodes_in(geometry, "coord") != coordinates:
            return (surface,)
        if self._weighting is None:
            self._weighting = self._weigh(len(coordinates[0].fields.get("point", ())))
        skin, joints, weights = self._weighting
        deform = surface.deform
        return skin, replace(
            surface,
            geometry=_weighted(surface.geometry, joints, weights),
            deform=None if deform is None else partial(_deform_weighted, deform, joints, weights),
        )

    def _weigh(self, count: int) -> tuple[Skin, Array, Array]:
        """Each point's joints and weights. Joint 0 is the figure, and takes what weight is left."""
        pulls = [self._pull(joint, count) for joint in self.joints]
        points = np.concatenate([np.arange(count), *(pull[0] for pull in pulls)])
        amounts = np.concatenate([np.zeros(count), *(pull[1] for pull in pulls)])
        owners = np.repeat(np.arange(len(pulls) + 1), [count, *(len(pull[0]) for pull in pulls)])
        order = np.argsort(points, kind="stable")
        rows = points[order]
        columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
        shape = (count, int(columns.max(initial=0)) + 1)
        joints, weights = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        joints[rows, columns], weights[rows, columns] = owners[order], amounts[order]
        weights[:, 0] = np.maximum(1 - weights.sum(axis=1), 0)
        weights /= weights.sum(axis=1, keepdims=True)
        listed = {joint: n for n, joint in enumerate(nodes_in(self._humanoid, "joints"))}
        binds = [np.eye(4), *(self._binding(listed.get(joint)) for joint in self.joints)]
        return Skin((self._entity, *self.joints.values()), np.array(binds)), joints, weights

    def _pull(self, joint: Node, count: int) -> tuple[Array, Array]:
        """The points that a joint moves, and by how much."""
        amounts = self._draft.array(joint, "skinCoordWeight", 0)
        return _paired(self._draft, joint, "skinCoordIndex", amounts, count)

    def _binding(self, number: int | None) -> Array:
        """From the skin's space to a joint's. The last of a short list serves the later joints."""
        matrix = np.eye(4)
        if number is None:
            return matrix
        for field in ("jointBindingScales", "jointBindingRotations", "jointBindingPositions"):
            if not len(self._humanoid.fields.get(field, ())):
                continue
            values = self._draft.array(self._humanoid, field)
            value = values[min(number, len(values) - 1)]
            if field == "jointBindingScales":
                matrix[:3, :3] = np.diag(value)
            elif field == "jointBindingRotations":
                matrix[:3, :3] = to_matrix(np.array(quaternion(*value))) @ matrix[:3, :3]
            else:
                matrix[:3, 3] = value
        return matrix
