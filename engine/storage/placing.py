"""Create the entities of an asset."""

import copy

import esper

from engine.animation.asset import Asset
from engine.components.base import Component
from engine.components.instance import FileIndex, Member
from engine.components.kinds import PLACING_KINDS, kind_of, parts_of
from engine.components.placement import Name, Parent
from engine.components.skin import Skin
from engine.storage.registry import Components, Registry


def spawn_nodes(registry: Registry, asset: Asset, root: int) -> tuple[int, ...]:
    """The new entity for each node. The scene's world must be current and reconciled."""
    cast: list[int] = []
    # An edit to one placement must not reach the others, but what a file shares stays shared.
    copies: dict[int, object] = {}
    links: dict[int, Parent] = {}
    skinned: list[int] = []
    for node in asset.nodes:
        components: Components = {}
        for component in node.components:
            if isinstance(component, Component) and component.writable:
                if id(component) not in copies:
                    copies[id(component)] = copy.copy(component)
                component = copies[id(component)]
            components[type(component)] = component
        if node.parent is None and PLACING_KINDS.isdisjoint(map(kind_of, components)):
            components[Member] = Member(root)
        else:
            parent = root if node.parent is None else cast[node.parent]
            components[Parent] = links.get(parent) or links.setdefault(parent, Parent(parent))
        if node.name is not None:
            components[Name] = Name(node.name)
        if node.index is not None:
            components[FileIndex] = FileIndex(node.index)
        cast.append(esper.create_entity(*components.values()))
        registry.update(cast[-1], components, parts_of(components))
        if Skin in components:
            skinned.append(cast[-1])
    # Joints may come later than their skin.
    for entity in skinned:
        components = registry.components(entity)
        skin = components[Skin]
        joints = tuple(cast[joint] for joint in skin.joints)
        registry.replace(entity, {**components, Skin: Skin(joints, skin.inverse_binds)})
    registry.acknowledge()
    return tuple(cast)
