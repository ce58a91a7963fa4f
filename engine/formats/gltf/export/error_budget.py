"""Share a tolerance in the world among the channels of a hierarchy."""

from collections.abc import Sequence

import numpy as np

from engine.components.shapes import Shape
from engine.components.skin import Skin
from engine.formats.gltf.export.ports import Port
from engine.formats.gltf.export.survey import Survey
from engine.kernels.transforms import levels_of
from engine.motion.arrays import Array
from engine.view import SceneView

_ROLES = ("", "translation", "rotation", "scale", "shape")


def sensitivities(view: SceneView, found: Survey, ports: Sequence[Port]) -> Array:
    """For each port, how far a unit of its error can move anything in the world.

    That is multiplied by how many of the ports lie on one chain with it, since errors add up.
    """
    nodes = view.nodes
    parents = nodes.parent_rows()
    levels = levels_of(parents)[1:]
    offset, scale, center = (
        found.largest[name][nodes["handle"]] for name in ("translation", "scale", "center")
    )
    rows = nodes.rows(np.array([port.record.handle for port in ports], np.intp))
    roles = np.array([_ROLES.index(port.rule.role) for port in ports], np.intp)
    above = np.bincount(rows[roles > 0], minlength=nodes.count)
    own, below = above.copy(), np.zeros_like(above)
    outer, reach = np.ones(nodes.count), _sizes(view) + center
    for level in levels:
        outer[level] = (outer * scale)[parents[level]]
        above[level] += above[parents[level]]
    for level in reversed(levels):
        up = parents[level]
        farthest = offset[level] + center[level] + scale[level] * reach[level]
        np.maximum.at(reach, up, farthest + center[up])
        np.maximum.at(below, up, below[level] + own[level])
    turning = outer * scale * reach
    arms = np.stack([outer, outer * np.maximum(scale, 1) ** (center > 0), turning, outer * reach])
    arms = np.vstack([arms, outer * scale]) * (above + below)
    arms[0] = 1
    return np.asarray(np.maximum(arms[roles, rows], 1e-6))


def _sizes(view: SceneView) -> Array:
    """By row, how far what a node carries lies from it; at least 1, the length of its axes."""
    nodes, known = view.nodes, view.records
    sizes = np.ones(nodes.count)
    for group in view.drawables.groups():
        positions = group.geometry.positions
        radius = np.linalg.norm(positions, axis=1).max(initial=0)
        extents = np.abs(view.drawables.extents(group)).max(axis=0)
        sizes[group.nodes] = np.maximum(radius * extents, 1)
    reaches: dict[tuple[object, int], Array] = {}
    for record in known.values():
        if Skin in record.parts and Shape in record.parts:
            skin, geometry = record.parts[Skin], record.parts[Shape].base_geometry
            key = geometry, hash(skin.inverse_binds.tobytes())
            if geometry.joints is None:
                continue
            if key not in reaches:
                vertex, slot = np.nonzero(geometry.weights)
                joints = geometry.joints[vertex, slot]
                binds = skin.inverse_binds[joints, :3]
                local = np.einsum("nij,nj->ni", binds[..., :3], geometry.positions[vertex])
                reaches[key] = np.zeros(len(skin.joints))
                np.maximum.at(reaches[key], joints, np.linalg.norm(local + binds[..., 3], axis=1))
            handles = np.array([known.get(joint, record).handle for joint in skin.joints], np.intp)
            np.maximum.at(sizes, nodes.rows(handles), reaches[key])
    return sizes
