"""Turn a Z-up asset upright, by one node above all its others.

The curves are not rewritten, so the turn is exact for every kind of curve and can be taken off.
"""

import copy
import dataclasses
import math

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.animation.node import Node
from engine.components.placement import Transform
from engine.components.skin import Skin
from engine.ecs.features import PLACING, kind_of

Z_UP_TO_Y_UP = (-math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5))


class _TurnNode(Node):
    """Its type tells it from any node of a file."""

    __slots__ = ()


def turned_upright(asset: Asset) -> Asset:
    """The asset with a new node 0 that turns +Z to +Y, whatever its root is given when placed."""
    turn = _TurnNode(components=(Transform(rotation=Z_UP_TO_Y_UP),))
    nodes = (
        dataclasses.replace(node, parent=0) if node.parent is None and _has_place(node) else node
        for node in (_renumbered_node(each, 1) for each in asset.nodes)
    )
    return _with_nodes(asset, (turn, *nodes), upright=True)


def declared_upright(asset: Asset) -> Asset:
    """The same asset, whose up is +Y however its character lies."""
    return asset if asset.upright else _with_nodes(asset, asset.nodes, upright=True)


def as_recorded(asset: Asset) -> tuple[Asset, str]:
    """The asset without the node that `turned_upright` added, and the axis that is up in it."""
    if not asset.nodes or not isinstance(asset.nodes[0], _TurnNode):
        return asset, "y"
    nodes = (
        dataclasses.replace(node, parent=None) if node.parent == 0 else node
        for node in asset.nodes[1:]
    )
    return _with_nodes(asset, tuple(_renumbered_node(n, -1) for n in nodes), upright=False), "z"


def _has_place(node: Node) -> bool:
    return any(kind_of(type(component)) in PLACING for component in node.components)


def _with_nodes(asset: Asset, nodes: tuple[Node, ...], upright: bool) -> Asset:
    """Nodes have come or gone at the front, so clips and routes must refer to the rest anew."""
    wiring, shift = copy.copy(asset.wiring), len(nodes) - len(asset.nodes)
    if wiring is not None:
        wiring.bindings = {
            field: [each._replace(node=each.node + shift) for each in bindings]
            for field, bindings in wiring.bindings.items()
        }
    clips = tuple(_renumbered_clip(clip, shift) for clip in asset.clips)
    return dataclasses.replace(asset, nodes=nodes, clips=clips, wiring=wiring, upright=upright)


def _renumbered_node(node: Node, shift: int) -> Node:
    components = tuple(
        Skin(tuple(joint + shift for joint in each.joints), each.inverse_binds)
        if isinstance(each, Skin)
        else each
        for each in node.components
    )
    parent = None if node.parent is None else node.parent + shift
    return dataclasses.replace(node, parent=parent, components=components)


def _renumbered_clip(clip: Clip, shift: int) -> Clip:
    clip = copy.copy(clip)
    clip.channels = tuple(each._replace(node=each.node + shift) for each in clip.channels)
    clip.made_for = None
    return clip
