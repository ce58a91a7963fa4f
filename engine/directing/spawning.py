"""Create entities, alone, in bulk or from an asset, and change their components."""

import copy
from collections.abc import Mapping
from typing import Any

from engine.animation.asset import Asset
from engine.animation.clip import Clip
from engine.collector import paused_collector
from engine.components.base import Component
from engine.components.blend import Blend, Layer
from engine.components.bones import asset_of
from engine.components.bulk import stacked_tracks, varied
from engine.components.instance import ClipPlayer, FileIndex, Instance
from engine.components.path import SplinePath
from engine.components.placement import Member, Name, Parent
from engine.components.playback import Playback
from engine.components.root_motion import RootMotion
from engine.components.skin import Skin
from engine.components.state_machine import StateMachine, Transition
from engine.components.track import KeyframeTrack
from engine.components.track_checks import check_new_track
from engine.directing.timeline import Timeline
from engine.directing.tween import Tween
from engine.ecs.adapter import Components
from engine.ecs.features import KINDS, PLACING, kind_of, parts_of
from engine.ecs.records import NOTHING, Record
from engine.ecs.registry import Registry
from engine.ecs.store import Store
from engine.errors import EngineError, warn
from engine.motion.curve import Curve
from engine.motion.spline import Spline
from engine.routes.playback import RoutePlayback
from engine.routes.table import RoutePlayer
from engine.storage.tweens import Tweens, attributes_set_by

_NEED_THE_ASSET = (Blend, StateMachine, RootMotion)
_NO_COMPONENTS: dict[Any, str] = {
    Curve: "a Curve is not a component; pass KeyframeTrack(attribute=curve)",
    Spline: "a spline is not a component; pass SplinePath(spline, duration)",
    Tween: "a Tween is not a component; use scene.play",
    Timeline: "a Timeline is not a component; use scene.play",
    Transition: "a Transition is not a component; pass it to a StateMachine",
    Layer: "a Layer is not a component; pass Blend(layer)",
    Asset: "an Asset is not a component; use scene.place(asset)",
    Clip: "a Clip is not a component; use scene.place(asset, clip=clip)",
}


def spawn(registry: Registry, components: tuple[object, ...], name: str | None) -> int:
    by_type = _by_type(components)
    if name is not None:
        if not isinstance(name, str):
            raise EngineError(f"an entity's name must be a string, not {name!r}")
        by_type[Name] = Name(name)
    parts = registry.check(None, by_type)
    check_new_track(parts.get(KeyframeTrack), by_type)
    return registry.create(by_type, parts)


def spawn_many(
    registry: Registry,
    count: int,
    components: tuple[object, ...],
    track: Mapping[str, Any] | None,
    fields: Mapping[str, Any],
) -> list[int]:
    shared = _by_type(components)
    if not count:
        return []
    with paused_collector():
        own = varied(count, components, fields)
        if track is not None:
            if KeyframeTrack in shared:
                raise EngineError("give spawn_many a KeyframeTrack or `track`, not both")
            own[KeyframeTrack] = stacked_tracks(count, track)
        check_new_track(shared.get(KeyframeTrack), shared)
        return registry.create_alike(count, shared, own)


def place(
    registry: Registry,
    asset: Asset | Clip,
    components: tuple[object, ...],
    clip: Clip | int | str | None,
    name: str | None,
) -> int:
    if isinstance(asset, Clip):
        asset = asset_of(asset)
    if not isinstance(asset, Asset):
        raise EngineError(f"place takes an Asset, as from read(path), or a Clip, not {asset!r}")
    chosen = None if clip is None or (clip == 0 and not asset.clips) else asset.clip(clip)
    if chosen is not None and not any(isinstance(each, Playback) for each in components):
        components = (*components, Playback(chosen.wrap))
    if chosen is not None:
        _warn_if_held_up(chosen, _by_type(components))
    # These name the asset's clips, so they are checked against it now, and added once it is there.
    later = tuple(each for each in components if isinstance(each, _NEED_THE_ASSET))
    if later:
        parts_of(_by_type((*components, Instance(asset, ()))))
    at_once = tuple(each for each in components if not isinstance(each, _NEED_THE_ASSET))
    root = spawn(registry, at_once, name)
    entities = _spawn_nodes(registry, asset, root)
    added: list[object] = [Instance(asset, entities), *later]
    if chosen is not None:
        added.append(ClipPlayer(chosen, entities))
    if (network := asset.wiring) is not None and clip is not None:
        added.append(RoutePlayer(RoutePlayback(lambda: network), entities))
    registry.replace(root, registry.components(root) | {type(each): each for each in added})
    return root


def add(store: Store, record: Record, component: object) -> None:
    _check_is_component(component)
    registry, entity, kind = store.registry, record.entity, kind_of(type(component))
    components = {
        other_type: other
        for other_type, other in registry.components(entity).items()
        if kind is None or kind_of(type(other)) is not kind
    }
    components[type(component)] = component
    if isinstance(component, KeyframeTrack):
        check_new_track(component, components)
    registry.replace(entity, components)
    if kind is not None:
        store[Tweens].end(record, attributes_set_by(component))
        # Adding the very same component again must still count as adding it.
        if component is record.packed.get(kind) or component is record.before.get(kind):
            record.had(kind, NOTHING)


def remove(store: Store, record: Record, component_type: type) -> None:
    registry, entity = store.registry, record.entity
    components = registry.components(entity).copy()
    if components.pop(component_type, None) is None:
        name = getattr(component_type, "__name__", repr(component_type))
        raise EngineError(f"{registry.describe(entity)} has no {name} to remove")
    store[Tweens].end(record)
    registry.replace(entity, components)


def _spawn_nodes(registry: Registry, asset: Asset, root: int) -> tuple[int, ...]:
    """The new entity for each node."""
    entities: list[int] = []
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
        if node.parent is None and PLACING.isdisjoint(map(kind_of, components)):
            components[Member] = Member(root)
        else:
            parent = root if node.parent is None else entities[node.parent]
            components[Parent] = links.get(parent) or links.setdefault(parent, Parent(parent))
        if node.name is not None:
            components[Name] = Name(node.name)
        if node.index is not None:
            components[FileIndex] = FileIndex(node.index)
        entities.append(registry.create(components, parts_of(components)))
        if Skin in components:
            skinned.append(entities[-1])
    # Joints may come later than their skin.
    for entity in skinned:
        components = registry.components(entity)
        joints = tuple(entities[joint] for joint in components[Skin].joints)
        registry.replace(entity, {**components, Skin: Skin(joints, components[Skin].inverse_binds)})
    return tuple(entities)


def _by_type(components: tuple[object, ...]) -> Components:
    by_type: Components = {type(component): component for component in components}
    if len(by_type) < len(components):
        types = [type(component) for component in components]
        twice = next(each for each in types if types.count(each) > 1)
        raise EngineError(f"an entity can have only one {twice.__name__}, but two were given")
    for component_type, component in by_type.items():
        if component_type not in KINDS and kind_of(component_type) is None:
            _check_is_component(component)
    return by_type


def _check_is_component(component: object) -> None:
    """Catch the slips that esper would accept without a word."""
    if isinstance(component, type):
        raise EngineError(f"{component.__name__} is a class; pass {component.__name__}(...)")
    if component is None or type(component) in (list, tuple):
        raise EngineError(f"{component!r} is not a component; pass each one as its own argument")
    for kind, message in _NO_COMPONENTS.items():
        if isinstance(component, kind):
            raise EngineError(message)


def _warn_if_held_up(clip: Clip, components: Components) -> None:
    path, playback = components.get(SplinePath), components.get(Playback)
    if RootMotion in components or StateMachine in components:
        return
    if path and playback and playback.wrap != "clamp" and path.duration > clip.duration > 0:
        warn(
            f"clip {clip.name!r} shares its root's clock with a longer path, so it will hold its "
            "last pose until that ends; put the SplinePath on a Parent to let the clip loop, or "
            "add RootMotion() to have the path drive it"
        )
