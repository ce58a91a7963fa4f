"""Grouping nodes: what each holds, and the components that it becomes."""

from collections.abc import Iterator

import numpy as np

from engine.components.grouping import Billboard, Levels, Switch
from engine.components.placement import Transform
from engine.formats.vrml.draft import Draft, Link, links_of, nodes_in
from engine.formats.vrml.environment import NodeComponents
from engine.routes.graph import Node, Touch

_TRANSFORMS = ("Transform", "CADPart", "HAnimHumanoid", "HAnimJoint", "HAnimSite")
_PLAIN = (
    *("Group", "StaticGroup", "Anchor", "Collision", "Inline", "Switch", "LOD", "Billboard"),
    *("CADAssembly", "CADLayer", "HAnimSegment", "Layer"),
)
GROUPS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*_TRANSFORMS, *_PLAIN), ("children",)),
    "CADFace": ("shape",),
    "HAnimHumanoid": ("skeleton", "skin", "viewpoints"),
    "LayerSet": ("layers",),
}
"""For each type, the fields that hold what it draws."""
CHOOSERS = ("Switch", "LOD")
"""These count their children, so each child must be exactly one entity."""


def children_of(node: Node) -> list[Node]:
    children = nodes_in(node, *GROUPS.get(node.type, ()))
    if node.type == "LayerSet":
        # Layers count from 1; layer 0 is whatever stands outside the set.
        order = dict.fromkeys(np.asarray(node.fields["order"]).tolist())
        return [children[n - 1] for n in order if 0 < n <= len(children)] or children
    return children


def group(draft: Draft, node: Node, children: list[Node]) -> NodeComponents:
    components: list[object] = []
    links: list[Link] = []
    if node.type in _TRANSFORMS:
        components.append(_transform(draft, node))
        if node in draft.routed:
            links = links_of(node, translation="translation", rotation="rotation", scale="scale")
            links += links_of(node, center="center", scaleOrientation="scale_orientation")
    else:
        components.append(Transform())
    if node.type == "Switch":
        components.append(Switch(max(int(node.fields["whichChoice"]), -1)))
        links = links_of(node, whichChoice="choice")
    elif node.type == "LOD":
        ranges = draft.array(node, "range", 0)
        if (np.diff(ranges) < 0).any():
            draft.report(node, "range decreases; each is raised to the one before")
        components.append(Levels(np.maximum.accumulate(ranges), draft.array(node, "center")))
        links = links_of(node, center="center")
    elif node.type == "Billboard":
        components.append(Billboard(draft.array(node, "axisOfRotation")))
        links = links_of(node, axisOfRotation="axis")
    elif node.type == "LayerSet" and len(children) > 1:
        draft.report(node, "draws all its layers in one space, seen from the active layer")
    if sensors := tuple(child for child in children if child.type == "TouchSensor"):
        components.append(Touch(sensors))
    return NodeComponents(tuple(components), links)


def _transform(draft: Draft, node: Node) -> Transform:
    return Transform(
        translation=draft.array(node, "translation"),
        rotation=draft.rotation(node, "rotation"),
        scale=draft.array(node, "scale"),
        center=draft.array(node, "center"),
        scale_orientation=draft.rotation(node, "scaleOrientation"),
    )


def children_and_size(draft: Draft, top: Node, limit: int) -> tuple[dict[Node, list[Node]], int]:
    """Each group's children, less any that would contain itself, and the size with USE expanded.

    The size stops growing just past `limit`. Each node is visited once.
    """
    children: dict[Node, list[Node]] = {top: []}
    sizes: dict[Node, int] = {}
    stack: list[tuple[Node, Iterator[Node]]] = [(top, iter(children_of(top)))]
    while stack:
        node, remaining = stack[-1]
        child = next(remaining, None)
        if child is None:
            sizes[node] = min(1 + sum(sizes.get(each, 1) for each in children[node]), limit + 1)
            stack.pop()
        elif child in children and child not in sizes:
            draft.report(child, "contains itself; the inner USE is left out")
        else:
            children[node].append(child)
            if child.type in GROUPS and child not in children:
                children[child] = []
                stack.append((child, iter(children_of(child))))
    return children, sizes[top]
