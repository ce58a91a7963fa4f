"""Bring the arrays up to date with the components, for all changed entities at once."""

from itertools import compress

import numpy as np

from engine.collector import paused_collector
from engine.components.blend import Blend
from engine.components.instance import ClipPlayer, Layered, Member, RoutePlayer, Slaved
from engine.components.kinds import PLACING_KINDS, Parts, performance_in
from engine.components.look_at import LookAt
from engine.components.markers import Markers
from engine.components.path import SplinePath
from engine.components.placement import Parent, Transform
from engine.components.playback import Playback
from engine.components.shapes import Shape
from engine.components.track import KeyframeTrack
from engine.errors import warn
from engine.motion.easing import Easing
from engine.storage.arranging import arrange_if_worthwhile
from engine.storage.binding import add_channels, find_channels
from engine.storage.blending import follow_blend
from engine.storage.channels import TRACK_RANK, TWEEN_RANK
from engine.storage.look_ats import NO_TARGET
from engine.storage.nodes import NO_PARENT, TRANSFORM_ATTRIBUTES
from engine.storage.records import NOTHING, Record
from engine.storage.store import Storage
from engine.storage.table import KeyedTable

_DEFAULT_PLAYBACK = Playback()
_NO_TRACK = KeyframeTrack()
_PLAYED_KINDS = frozenset({KeyframeTrack, SplinePath, ClipPlayer, RoutePlayer})
"""Adding or replacing one of these restarts the clock."""
_CLOCKED_KINDS = _PLAYED_KINDS | {Markers, Blend}
_BOUND_KINDS = (*_CLOCKED_KINDS, Shape)


def pack_changes(storage: Storage) -> None:
    """Pack what has changed since the last call; with no change, it costs next to nothing."""
    registry = storage.registry
    registry.reconcile()
    while registry.pending or registry.handles.retired:
        records, registry.pending = list(registry.pending.values()), {}
        with paused_collector():
            _pack(storage, records)
        # A Blend's clocks derive from its root's, so they take a second round.
        for record in records:
            if Blend in record.parts or record.ensemble is not None:
                follow_blend(storage, record)


def _pack(storage: Storage, records: list[Record]) -> None:
    registry = storage.registry
    storage.revision += bool(records)
    rebound = [
        r for r in records if r.recurved or not r.packed or any(map(r.replaced, _BOUND_KINDS))
    ]
    blind: list[Record] = []
    tweened = [record for record in records if record.tweens is not NOTHING]
    _drop_tweens(storage, tweened)
    _drop(storage, [record for record in rebound if record.packed])
    if records:
        channels = find_channels(storage, rebound, tweened)
        _pack_nodes(storage, records)
        _pack_drawables(storage, records)
        _pack_clocks(storage, records)
        _pack_followers(
            storage, [r for r in rebound if r.parts.get(SplinePath) is not r.packed.get(SplinePath)]
        )
        if layers := [record for record in records if Layered in record.parts]:
            storage.layers.describe([r.handle for r in layers], [r.parts[Layered] for r in layers])
            storage.clocks["opens"][storage.clocks.rows([r.handle for r in layers])] = 0.0
        add_channels(storage, channels)
        storage.cues.add(rebound)
        blind = _pack_look_ats(storage, records)
        for record in records:
            record.packed, record.recurved = record.parts, False
    storage.banks = {key: bank for key, bank in storage.banks.items() if bank.count}
    storage.poses = {key: bank for key, bank in storage.poses.items() if bank.count}
    storage.loose = {width: table for width, table in storage.loose.items() if table.count}
    arrange_if_worthwhile(storage)
    storage.settled = 0
    for record in blind:
        warn(
            f"the LookAt of {registry.describe(record.entity)} does nothing: its target, entity "
            f"{record.parts[LookAt].target}, is not in this scene or has no place"
        )


def _drop_tweens(storage: Storage, records: list[Record]) -> None:
    if records:
        is_target = np.zeros(storage.registry.handles.limit, bool)
        for record in records:
            locations = (*record.loose.values(), *record.driven.values())
            is_target[[record.handle, *(location.handle for location in locations)]] = True
        for (rank, *_), bank in storage.banks.items():
            if rank >= TWEEN_RANK:
                bank.remove(np.flatnonzero(is_target.take(bank["target"])))


def _drop(storage: Storage, unbound: list[Record]) -> None:
    """Remove deleted entities, and the channels of those about to get new ones."""
    handles = storage.registry.handles
    for record in unbound:
        if record.loose and record.replaced(KeyframeTrack) | record.replaced(Shape):
            handles.retired += [location.handle for location in record.loose.values()]
            record.loose = NOTHING
    silenced = handles.retired + [record.handle for record in unbound]
    if not silenced:
        return
    is_silenced, is_retired = np.zeros((2, handles.limit), bool)
    is_silenced[silenced] = is_retired[handles.retired] = True
    stopped = np.sort(storage.clocks.rows(silenced))
    for (rank, *_), bank in storage.banks.items():
        if rank == TRACK_RANK and isinstance(span := bank.clocks.index(), slice):
            # It lies row for row beside the clocks, so there is no need to search it.
            bank.remove(stopped[(stopped >= span.start) & (stopped < span.stop)] - span.start)
        else:
            ended = is_silenced.take(bank["clock"]) | is_retired.take(bank["target"])
            bank.remove(np.flatnonzero(ended))
    for clocked in (*storage.poses.values(), storage.cues):
        if clocked.count:
            clocked.remove(np.flatnonzero(is_silenced.take(clocked["clock"])))
    if storage.field_writers:
        for handle in silenced:
            storage.field_writers.pop(handle, None)
    retired = np.array(handles.retired, np.intp)
    for table in (storage.nodes, storage.clocks, storage.drawables, storage.followers):
        table.discard(retired)
    storage.layers.discard(retired)
    storage.look_ats.discard(retired)
    storage.look_ats.lose_targets(retired)
    for loose in storage.loose.values():
        loose.discard(retired)
    handles.recycle()


def _keep(table: KeyedTable, records: list[Record], belongs: list[bool]) -> list[Record]:
    """The records that belong in a table, after removing the others from it."""
    if all(belongs):
        return records
    table.discard([r.handle for r, inside in zip(records, belongs, strict=True) if not inside])
    return list(compress(records, belongs))


def _pack_nodes(storage: Storage, records: list[Record]) -> None:
    children, known = storage.registry.children, storage.registry.records
    belongs = [
        not TRANSFORM_ATTRIBUTES.isdisjoint(record.parts.get(KeyframeTrack, _NO_TRACK)._names)
        or not PLACING_KINDS.isdisjoint(record.parts)
        or record.entity in children
        or not (Member in record.parts or TRANSFORM_ATTRIBUTES.isdisjoint(record.driven))
        for record in records
    ]
    if placed := _keep(storage.nodes, records, belongs):
        storage.nodes.place(
            [record.handle for record in placed],
            [record.entity for record in placed],
            [
                known[r.parts[Parent].entity].handle if Parent in r.parts else NO_PARENT
                for r in placed
            ],
            [record.parts.get(Transform) for record in placed],
        )


def _pack_drawables(storage: Storage, records: list[Record]) -> None:
    if drawn := _keep(storage.drawables, records, [Shape in record.parts for record in records]):
        storage.drawables.dress(drawn)


def _pack_clocks(storage: Storage, records: list[Record]) -> None:
    clocks, now = storage.clocks, storage.time
    belongs = [not _CLOCKED_KINDS.isdisjoint(record.parts) for record in records]
    playing = _keep(clocks, records, belongs)
    if slaves := [record for record in playing if Slaved in record.parts]:
        timings = [record.parts[Slaved] for record in slaves]
        masters = [storage.registry.records[each.master].handle for each in timings]
        clocks.enslave([record.handle for record in slaves], masters, timings)
        playing = [record for record in playing if Slaved not in record.parts]
    if not playing:
        return
    handles = [record.handle for record in playing]
    playbacks = [record.parts.get(Playback, _DEFAULT_PLAYBACK) for record in playing]
    starts = np.array([_restart_time(r, p, now) for r, p in zip(playing, playbacks, strict=True)])
    running = np.isnan(starts)
    if not running.all():
        new = (~running).tolist()
        entities = [record.entity for record in compress(playing, new)]
        restarted = list(compress(handles, new)), entities, list(compress(playbacks, new))
        clocks.restart(*restarted, starts[~running])
    if running.any():
        clocks.retime(list(compress(handles, running)), list(compress(playbacks, running)), now)
    durations, endless = zip(*map(_extent, playing), strict=True)
    easings = [record.parts.get(Easing) for record in playing]
    clocks.shape(handles, playbacks, durations, endless, easings)
    if any(easings):
        clocks["path_only"][clocks.rows(handles)] = [_only_travels(r.parts) for r in playing]


def _only_travels(parts: Parts) -> bool:
    keyed = KeyframeTrack in parts or ClipPlayer in parts or RoutePlayer in parts
    return not keyed and SplinePath in parts and parts[SplinePath].distance is None


def _extent(record: Record) -> tuple[float, bool]:
    """How long the things that an entity plays last, and whether any goes on after that."""
    parts = record.parts
    track = parts.get(KeyframeTrack, _NO_TRACK)
    duration, endless = track._duration, track._endless
    if SplinePath in parts:
        path = parts[SplinePath]
        duration, endless = max(duration, path.duration), endless or path._timing._endless
    if Markers in parts:
        duration = max([duration, *(time for time, _ in parts[Markers].markers)])
    endless |= Blend in parts
    if (performance := performance_in(parts)) is not None:
        clip = performance.clip
        duration, endless = max(duration, clip.duration), endless or clip.endless
    if RoutePlayer in parts:
        duration, endless = max(duration, parts[RoutePlayer].show.duration), True
    return duration, endless


def _restart_time(record: Record, playback: Playback, now: float) -> float:
    """The scene time at which the clock reads its offset, or NaN if it just runs on."""
    if not record.packed or (Playback in record.parts and record.replaced(Playback)):
        return now if playback.start is None else playback.start
    if _CLOCKED_KINDS.isdisjoint(record.packed) or any(
        kind in record.parts and record.replaced(kind) for kind in _PLAYED_KINDS
    ):
        return now if playback.start is None else max(now, playback.start)
    return np.nan


def _pack_followers(storage: Storage, records: list[Record]) -> None:
    storage.followers.discard([record.handle for record in records])
    if travelling := [record for record in records if SplinePath in record.parts]:
        storage.followers.add(
            [record.handle for record in travelling],
            [record.parts[SplinePath] for record in travelling],
        )


def _pack_look_ats(storage: Storage, records: list[Record]) -> list[Record]:
    """Returns those that have just been given a target which they cannot see."""
    if not (looking := _keep(storage.look_ats, records, [LookAt in r.parts for r in records])):
        return []
    known, look_ats = storage.registry.records, [record.parts[LookAt] for record in looking]
    watched = [each.target if isinstance(each.target, int) else 0 for each in look_ats]
    targets = [known[entity].handle if entity in known else NO_TARGET for entity in watched]
    animated = [
        "rotation" in record.parts.get(KeyframeTrack, _NO_TRACK)._names
        or (SplinePath in record.parts and record.parts[SplinePath].orient)
        or "rotation" in record.driven
        for record in looking
    ]
    retargeted = storage.look_ats.aim([r.handle for r in looking], look_ats, targets, animated)
    unseen = np.equal(targets, NO_TARGET) | (storage.nodes.rows(targets) < 0)
    return [looking[i] for i in np.flatnonzero(retargeted & unseen) if watched[i]]
