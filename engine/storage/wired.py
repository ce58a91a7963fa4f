"""Keep the entities that play a wiring's curves in step with its events."""

import esper

from engine.animation.asset import Channel, Clip
from engine.components.instance import ClipPlayer, Member, RoutePlayer, Slaved
from engine.routes.playback import Channels
from engine.storage.records import Record
from engine.storage.registry import Registry


def follow_events(registry: Registry, root: Record, time: float) -> bool:
    """Give each source the clock and curves that it has at `time`. Returns whether any changed."""
    wired: RoutePlayer = root.parts[RoutePlayer]
    changed = False
    for source, timing, channels in wired.show.changes_at(time):
        entity = wired.performers.get(source)
        if entity not in registry.records:
            if not channels:
                continue
            entity = wired.performers[source] = esper.create_entity()
            registry.update(entity, {}, {})
        assert entity is not None
        old = registry.components(entity)
        components = {Member: Member(root.entity), **old, Slaved: Slaved(root.entity, *timing)}
        if channels is not None:
            components[ClipPlayer] = _performance(registry, channels, wired)
        if components != old:
            registry.replace(entity, components)
            changed = True
    return changed


def _performance(registry: Registry, channels: Channels, wired: RoutePlayer) -> ClipPlayer:
    cast = tuple(wired.entities[node] for node, _, _ in channels)
    records = map(registry.records.get, cast)
    placeless = {i for i, record in enumerate(records) if record and Member in record.parts}
    numbered = [Channel(i, name, curve) for i, (_, name, curve) in enumerate(channels)]
    return ClipPlayer(Clip("", numbered, verbatim=placeless), cast)
